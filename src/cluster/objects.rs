//! A machine's objects, read again from their files. Nothing here is masked, so it is for the user's own screen.

use std::collections::BTreeMap;
use std::io;

use super::opened::Cluster;
use crate::load::{Place, fields_at};
use crate::model::{MachineId, ObjectId};
use crate::parse::document::{self, Syntax, Value};
use crate::parse::objects::watched::describe_changes;
use crate::text::{clean_bytes, lossy, one_line};

/// Each with what it is called here.
const OF_MACHINE: [(&str, &str); 2] = [("spec.providerSpec.value", "providerSpec"), ("metadata.labels", "label")];
const OF_NODE: [(&str, &str); 3] =
    [("metadata.labels", "label"), ("status.nodeInfo", "node"), ("spec.taints", "taint")];
const CONFIG_ANNOTATIONS: [&str; 2] = ["currentConfig", "desiredConfig"];
/// These differ between any two machines.
const OWN_KEYS: [&str; 5] = ["/hostname", "bootID", "machineID", "systemUUID", "timeAdded"];
/// Beside these the Node has a newer label that says the same.
const SUPERSEDED: &str = "beta.kubernetes.io/";

fn flatten(name: &str, value: &Value<'_>, into: &mut BTreeMap<String, String>) {
    match value {
        Value::Null => {}
        Value::Text(text) => drop(into.insert(one_line(name), one_line(if text.is_empty() { "(set)" } else { text }))),
        Value::List(items) => {
            items.iter().enumerate().for_each(|(at, item)| flatten(&format!("{name}[{at}]"), item, into))
        }
        Value::Map(fields) => fields.iter().for_each(|(key, field)| flatten(&format!("{name}.{key}"), field, into)),
    }
}

impl Cluster {
    /// Newest first.
    pub(crate) fn revisions_of(&self, object: ObjectId) -> Vec<Place> {
        self.history.objects.revisions(object).rev().map(|revision| revision.place).collect()
    }

    pub(crate) fn text_at(&self, place: Place) -> io::Result<String> {
        self.texts().reader().raw(place).map(|raw| clean_bytes(raw.expose()).into())
    }

    /// What changed from one revision to another, if anything did but a heartbeat.
    pub(crate) fn changes_between(&self, older: Place, newer: Place) -> Option<String> {
        let fields = |place| fields_at(&self.history.files, &place);
        describe_changes(&fields(newer)?.changes_since(&fields(older)?, self.secrets()))
    }

    /// The fields in which machines that should be alike may differ.
    pub(crate) fn settings_of(&self, id: MachineId) -> BTreeMap<String, String> {
        let (history, identity) = (&self.history, self.subject(id).identity);
        let mut settings = BTreeMap::new();
        let mut texts = history.texts.reader();
        for (object, paths) in [(identity.machine_object, &OF_MACHINE[..]), (identity.node_object, &OF_NODE[..])] {
            let Some(Ok(raw)) = object.map(|object| texts.raw(history.objects.place(object))) else { continue };
            let raw = raw.expose();
            let text = lossy(raw);
            let Ok(value) = document::parse(&text, Syntax::of(raw)) else { continue };
            for (path, name) in paths {
                flatten(name, value.at(path), &mut settings);
            }
            for key in CONFIG_ANNOTATIONS {
                flatten(
                    key,
                    value.at("metadata.annotations").get(&format!("machineconfiguration.openshift.io/{key}")),
                    &mut settings,
                );
            }
        }
        settings.retain(|name, _| !name.contains(SUPERSEDED) && !OWN_KEYS.iter().any(|own| name.ends_with(own)));
        settings
    }
}
