//! Objects as a watch gives them, and the fields in which two revisions differ.

use std::collections::BTreeMap;

use crate::parse::document::Value;
use crate::text::{Secrets, clip, one_line};
use crate::time::Timestamp;
use crate::vocab::vocabulary;

const FIELDS_SHOWN: usize = 12;
const LONGEST_VALUE: usize = 160;
/// They change along with other fields, which say more.
const BOOKKEEPING: [&str; 4] = ["generation", "observedGeneration", "lastTransitionTime", "lastUpdateTime"];

/// Nothing reads these. The first two are bulky, and the others may hold any file or script, secrets included.
const WITHHELD: [&str; 18] = [
    "managedFields",
    "images",
    "kubectl.kubernetes.io/last-applied-configuration",
    "userData",
    "user-data",
    "customData",
    "startup-script",
    "sysprep-specialize-script-ps1",
    "files",
    "users",
    "env",
    "token",
    "bootstrapTokens",
    "bootCommands",
    "preKubeadmCommands",
    "postKubeadmCommands",
    "ignitionConfigOverride",
    "ignitionConfigOverrides",
];

vocabulary! {
    pub(crate) enum Change {
        Added = "ADDED",
        Modified = "MODIFIED",
        Deleted = "DELETED",
    }
}

/// Whether a field changes while nothing happens.
pub(crate) fn is_heartbeat(key: &str) -> bool {
    matches!(key, "resourceVersion" | "lastHeartbeatTime" | "lastProbeTime" | "lastUpdated" | "checkedInAt")
}

/// Whether a field, or a list's item of this name, is neither recorded nor shown as changed.
pub(crate) fn is_withheld(key: &str) -> bool {
    WITHHELD.contains(&key)
}

/// What a watch adds to a revision.
pub(crate) struct Watched {
    pub(crate) change: Change,
    /// When it arrived. A recording states that, and `oc` does not.
    pub(crate) seen: Option<Timestamp>,
}

impl Watched {
    /// With the object inside, if `value` is an event of a watch.
    pub(crate) fn unwrap<'v, 'a>(value: &'v Value<'a>) -> Option<(Self, &'v Value<'a>)> {
        let (change, object) = (Change::from_word(value.get("type").str())?, value.get("object"));
        object.at("metadata.name").text()?;
        Some((Self { change, seen: value.get("time").time() }, object))
    }
}

/// One revision's.
pub(crate) struct Fields {
    /// The key is a path, as in `status.conditions[Ready]`.
    by_path: BTreeMap<String, String>,
}

impl Fields {
    pub(crate) fn of(object: &Value<'_>) -> Self {
        let mut by_path = BTreeMap::new();
        flatten(object, String::new(), &mut by_path);
        Self { by_path }
    }

    /// `None` if only a heartbeat lies between them.
    pub(crate) fn changes_since(&self, before: &Self, secrets: Secrets) -> Option<String> {
        // Masked with its path, which may be what shows it to be a secret, and before it is cut.
        let shown = |path: &str, value: Option<&String>| {
            let Some(value) = value else { return "none".to_owned() };
            // Such as a certificate.
            if value.len() > 2 * LONGEST_VALUE && !value.contains(' ') {
                return format!("{} characters", value.len());
            }
            let label = format!("{}: ", path.strip_suffix("].value").unwrap_or(path).replace('[', "."));
            let masked = secrets.mask(format!("{label}{value}"));
            let value = masked.strip_prefix(&label).unwrap_or(&masked);
            clip(&one_line(value), LONGEST_VALUE).into_owned()
        };
        let removed = before.by_path.keys().filter(|path| !self.by_path.contains_key(*path));
        let mut paths = Vec::from_iter(self.by_path.keys().chain(removed));
        paths.retain(|path| self.by_path.get(*path) != before.by_path.get(*path));
        // The status comes first, then the spec, and then the metadata.
        paths.sort_by_key(|path| (std::cmp::Reverse(path.split('.').next()), *path));
        let mut changes = Vec::new();
        for path in paths.iter().take(FIELDS_SHOWN) {
            let new = shown(path, self.by_path.get(*path));
            changes.push(match before.by_path.get(*path) {
                None => format!("{path} = {new}"),
                old => format!("{path} = {new} (was {})", shown(path, old)),
            });
        }
        changes.extend((paths.len() > FIELDS_SHOWN).then(|| format!("and {} more", paths.len() - FIELDS_SHOWN)));
        (!changes.is_empty()).then(|| changes.join("; "))
    }
}

fn flatten(value: &Value<'_>, path: String, fields: &mut BTreeMap<String, String>) {
    match value {
        Value::Null => {}
        Value::Text(text) => drop(fields.insert(path, text.to_string())),
        Value::List(items) if !items.is_empty() && items.iter().all(|item| item.text().is_some()) => {
            fields.insert(path, Vec::from_iter(items.iter().map(Value::str)).join(", "));
        }
        Value::List(items) => {
            // An item that has a name keeps it when the list is reordered.
            let names = Vec::from_iter(items.iter().map(name_of));
            for (at, (item, name)) in items.iter().zip(&names).enumerate() {
                if name.as_deref().is_some_and(is_withheld) {
                    continue;
                }
                let name = name.as_deref().filter(|_| !names[..at].contains(name));
                let path = format!("{path}[{}]", name.map_or(at.to_string(), str::to_owned));
                if let Some(summary) = summary_of(item) {
                    fields.insert(path, summary);
                    continue;
                }
                for (key, value) in item.fields().iter().filter(|(_, value)| name.is_none() || value.text() != name) {
                    flatten_field(key, value, &path, fields);
                }
            }
        }
        Value::Map(own) => own.iter().for_each(|(key, value)| flatten_field(key, value, &path, fields)),
    }
}

fn name_of(item: &Value<'_>) -> Option<String> {
    let name = item.any(&["type", "name", "key"]).text()?;
    Some(item.get("effect").text().map_or(name.to_owned(), |effect| format!("{name}:{effect}")))
}

/// A condition or a taint is one field. A condition's message has a row of its own.
fn summary_of(item: &Value<'_>) -> Option<String> {
    match (item.get("status").text(), item.get("reason").text()) {
        (Some(status), Some(reason)) => Some(format!("{status}, {reason}")),
        (Some(status), None) => Some(status.to_owned()),
        (None, _) => item.get("effect").text().map(|_| item.get("value").text().unwrap_or("set").to_owned()),
    }
}

fn flatten_field(key: &str, value: &Value<'_>, path: &str, fields: &mut BTreeMap<String, String>) {
    if !is_heartbeat(key) && !is_withheld(key) && !BOOKKEEPING.contains(&key) {
        flatten(value, if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") }, fields);
    }
}
