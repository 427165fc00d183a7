//! What differs in the settings of two machines.

use std::collections::{BTreeMap, BTreeSet};

use ratatui::text::Span;

use super::sheet::Sheet;
use crate::model::MachineId;
use crate::parse::document::{self, Syntax, Value};
use crate::text::{clip_start, fit, lossy, one_line};
use crate::tui::context::ViewContext;
use crate::tui::theme;

/// Each with what it is called here.
const OF_MACHINE: [(&str, &str); 2] = [("spec.providerSpec.value", "providerSpec"), ("metadata.labels", "label")];
const OF_NODE: [(&str, &str); 3] =
    [("metadata.labels", "label"), ("status.nodeInfo", "node"), ("spec.taints", "taint")];
const CONFIG_ANNOTATIONS: [&str; 2] = ["currentConfig", "desiredConfig"];
/// These differ between any two machines.
const OWN_KEYS: [&str; 5] = ["/hostname", "bootID", "machineID", "systemUUID", "timeAdded"];
/// Beside these the Node has a newer label that says the same.
const SUPERSEDED: &str = "beta.kubernetes.io/";

type Settings = BTreeMap<String, String>;

fn flatten(name: &str, value: &Value<'_>, into: &mut Settings) {
    match value {
        Value::Null => {}
        Value::Text(text) => drop(into.insert(one_line(name), one_line(if text.is_empty() { "(set)" } else { text }))),
        Value::List(items) => {
            items.iter().enumerate().for_each(|(at, item)| flatten(&format!("{name}[{at}]"), item, into))
        }
        Value::Map(fields) => fields.iter().for_each(|(key, field)| flatten(&format!("{name}.{key}"), field, into)),
    }
}

fn settings(context: &ViewContext<'_>, id: MachineId) -> Settings {
    let (history, identity) = (&context.cluster.history, context.subject(id).identity);
    let mut settings = Settings::new();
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

pub(super) fn write_differences(sheet: &mut Sheet, context: &ViewContext<'_>, machines: [MachineId; 2]) {
    let [left, right] = machines.map(|id| settings(context, id));
    if left.is_empty() || right.is_empty() {
        return sheet.text("Their settings cannot be compared: one has no Machine or Node object.", theme::QUIET);
    }
    // A machine that never joined has none of a Node's settings, which says nothing new.
    let have_nodes = machines.iter().all(|&id| context.subject(id).node().is_some());
    let differs = |name: &&String| match (left.get(*name), right.get(*name)) {
        (Some(one), Some(other)) => one != other,
        _ => have_nodes || name.starts_with("providerSpec"),
    };
    let names: BTreeSet<&String> = left.keys().chain(right.keys()).filter(differs).collect();
    if names.is_empty() {
        return sheet.text("Their providerSpec, zone, labels, OS and config are the same.", theme::QUIET);
    }
    let width = sheet.width / 3;
    let cell = |text: &str| fit(&clip_start(text, width.saturating_sub(1)), width);
    let heading = ["What differs", context.short_name(machines[0]), context.short_name(machines[1])];
    sheet.line(heading.map(|text| Span::styled(cell(text), theme::BOLD)));
    for name in names {
        let value = |settings: &Settings| Span::raw(cell(settings.get(name).map_or("-", String::as_str)));
        sheet.line([Span::styled(cell(name), theme::QUIET), value(&left), value(&right)]);
    }
}
