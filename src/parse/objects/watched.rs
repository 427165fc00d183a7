//! Objects as a watch gives them, and the fields in which two revisions differ.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::masking::is_opaque;
use crate::parse::document::Value;
use crate::text::{MASK, Secrets, clip, fnv, one_line};
use crate::time::Timestamp;
use crate::vocab::vocabulary;

const FIELDS_SHOWN: usize = 12;
const LONGEST_VALUE: usize = 160;
/// They change along with other fields, which say more.
const BOOKKEEPING: [&str; 6] =
    ["generation", "observedGeneration", "lastTransitionTime", "lastUpdateTime", "relatedObjects", LAST_APPLIED];
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
/// Such a field may turn something on, as `spotMarketOptions` does.
const EMPTY: &str = "{}";

/// Nothing reads these. The first two are bulky, and the others often hold secrets.
const WITHHELD: [&str; 5] = ["managedFields", "images", LAST_APPLIED, "users", "env"];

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

/// Whether a field, or a list's item of this name, is not recorded, and is masked where it changes.
pub(crate) fn is_withheld(key: &str) -> bool {
    WITHHELD.contains(&key) || is_opaque(key)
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

    pub(crate) fn get(&self, path: &str) -> Option<&str> {
        self.by_path.get(path).map(String::as_str)
    }

    /// Heartbeats are left out. The status comes first, then the spec, and then the metadata.
    pub(crate) fn changes_since(&self, before: &Self, secrets: Secrets) -> Vec<FieldChange> {
        // Masked with its path, which may be what shows it to be a secret, and before it is cut.
        let shown = |path: &str, value: &str| {
            if value.starts_with(MASK) {
                return MASK.to_owned();
            }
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
        let is_filled = |fields: &Self, path: &String| {
            fields
                .by_path
                .range(format!("{path}.")..)
                .next()
                .is_some_and(|(next, _)| next.starts_with(&format!("{path}.")))
        };
        paths.retain(|path| {
            !is_filled(self, path) && !is_filled(before, path) || self.get(path).or(before.get(path)) != Some(EMPTY)
        });
        paths.sort_by_key(|path| (std::cmp::Reverse(path.split('.').next()), *path));
        let change = |path: &String| {
            let [before, after] = [before, self].map(|fields| fields.get(path).map(|value| shown(path, value)));
            FieldChange { field: one_line(path), before, after }
        };
        paths.into_iter().map(change).collect()
    }
}

/// Its values are masked, and cut if they are long.
#[derive(Serialize)]
pub(crate) struct FieldChange {
    pub(crate) field: String,
    pub(crate) before: Option<String>,
    pub(crate) after: Option<String>,
}

impl fmt::Display for FieldChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} = {}", self.field, self.after.as_deref().unwrap_or("none"))?;
        self.before.iter().try_for_each(|before| write!(f, " (was {before})"))
    }
}

/// The first few, on one line. `None` if there are none.
pub(crate) fn describe_changes(changes: &[FieldChange]) -> Option<String> {
    let mut words = Vec::from_iter(changes.iter().take(FIELDS_SHOWN).map(FieldChange::to_string));
    words.extend((changes.len() > FIELDS_SHOWN).then(|| format!("and {} more", changes.len() - FIELDS_SHOWN)));
    (!words.is_empty()).then(|| words.join("; "))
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
                let is_masked = name.as_deref().is_some_and(is_withheld);
                let name = name.as_deref().filter(|_| !names[..at].contains(name));
                let path = format!("{path}[{}]", name.map_or(at.to_string(), str::to_owned));
                if is_masked {
                    fields.insert(path, masked(item));
                    continue;
                }
                if let Some(summary) = summary_of(item) {
                    fields.insert(path, summary);
                    continue;
                }
                for (key, value) in item.fields().iter().filter(|(_, value)| name.is_none() || value.text() != name) {
                    flatten_field(key, value, &path, fields);
                }
            }
        }
        Value::Map(own) if own.is_empty() => drop(fields.insert(path, EMPTY.to_owned())),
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
    let path = if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") };
    match key {
        _ if is_heartbeat(key) || BOOKKEEPING.contains(&key) || value.is_null() => {}
        _ if is_withheld(key) => drop(fields.insert(path, masked(value))),
        _ => flatten(value, path, fields),
    }
}

/// It differs where the values do, and is never shown.
fn masked(value: &Value<'_>) -> String {
    format!("{MASK}{}", fnv(format!("{value:?}").into_bytes()))
}
