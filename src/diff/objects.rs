//! The operators, and the objects that shape machines, whose fields have changed.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Side;
use crate::load::fields_at;
use crate::model::{FactKind, Kind, ObjectId};
use crate::parse::objects::watched::FieldChange;
use crate::vocab::vocabulary;

const KINDS: [Kind; 5] = [Kind::MachineSet, Kind::Pool, Kind::ClusterVersion, Kind::Infrastructure, Kind::Related];
/// Long lists that follow from other fields, and what only a catalogue of updates changes.
const UNTOLD: [&str; 7] = [
    "spec.configuration.source[",
    "status.configuration.source[",
    "status.history[",
    "status.availableUpdates[",
    "status.conditionalUpdates[",
    "status.certExpirys[",
    "status.versionHash",
];

vocabulary! {
    /// Worst first.
    pub(crate) enum OperatorState {
        Unavailable = "unavailable",
        Degraded = "degraded",
        Progressing = "progressing",
        Available = "available",
    }
}

#[derive(Serialize)]
pub(crate) struct OperatorChange {
    pub(crate) name: String,
    /// `None` on the side that does not have it.
    pub(crate) before: Option<OperatorState>,
    pub(crate) after: Option<OperatorState>,
    pub(crate) version_before: Option<String>,
    pub(crate) version_after: Option<String>,
}

#[derive(Serialize)]
pub(crate) struct ObjectChange {
    pub(crate) kind: String,
    pub(crate) namespace: String,
    pub(crate) name: String,
    pub(crate) change: Existence,
    pub(crate) changes: Vec<FieldChange>,
}

vocabulary! {
    pub(crate) enum Existence {
        Added = "added",
        Removed = "removed",
        Modified = "modified",
    }
}

/// A table shows too few fields to be held against an object.
pub(super) fn field_changes(before: Side<'_>, then: ObjectId, after: Side<'_>, now: ObjectId) -> Vec<FieldChange> {
    let fields = |side: Side<'_>, id| {
        let (files, objects) = (&side.history.files, &side.history.objects);
        fields_at(files, &objects.place(id)).filter(|_| !objects.get(id).is_from_table)
    };
    let both = fields(before, then).zip(fields(after, now));
    both.map(|(then, now)| now.changes_since(&then, after.history.files.secrets)).unwrap_or_default()
}

/// Each key with its id on either side. Nothing, unless both sides hold some of the kind.
fn pair_up<'a>(before: Side<'a>, after: Side<'a>, kind: Kind) -> BTreeMap<[&'a str; 4], [Option<ObjectId>; 2]> {
    let mut pairs: BTreeMap<_, [Option<ObjectId>; 2]> = BTreeMap::new();
    for (at, (side, other)) in [(before, after), (after, before)].into_iter().enumerate() {
        let is_shown = other.history.objects.of_kind(kind).next().is_some();
        for (id, it) in side.history.objects.of_kind(kind).filter(|_| is_shown) {
            pairs.entry([&*it.kind, &*it.namespace, &*it.name, it.flavour.name()]).or_default()[at] = Some(id);
        }
    }
    pairs
}

fn state_of(side: Side<'_>, id: ObjectId) -> OperatorState {
    let states = side.history.facts_from(id).filter_map(|fact| match fact.kind() {
        FactKind::OperatorUnwell if fact.says.detail.as_deref() == Some("Available") => {
            Some(OperatorState::Unavailable)
        }
        FactKind::OperatorUnwell => Some(OperatorState::Degraded),
        FactKind::OperatorWorking => Some(OperatorState::Progressing),
        _ => None,
    });
    states.min().unwrap_or(OperatorState::Available)
}

/// The worst come first, and last those of which only the version differs.
pub(super) fn operators(before: Side<'_>, after: Side<'_>) -> Vec<OperatorChange> {
    let mut list = Vec::new();
    for ([_, _, name, _], [then, now]) in pair_up(before, after, Kind::ClusterOperator) {
        let version = |side: Side<'_>, id: Option<ObjectId>| side.history.objects.operator(id?)?.version.clone();
        list.push(OperatorChange {
            name: name.to_owned(),
            before: then.map(|id| state_of(before, id)),
            after: now.map(|id| state_of(after, id)),
            version_before: version(before, then),
            version_after: version(after, now),
        });
    }
    list.retain(|it| it.before != it.after || it.version_before != it.version_after);
    list.sort_by_key(|it| (it.before == it.after, it.after.unwrap_or(OperatorState::Available)));
    list
}

pub(super) fn others(before: Side<'_>, after: Side<'_>) -> Vec<ObjectChange> {
    let mut list = Vec::new();
    for ([kind, namespace, name, _], ids) in KINDS.into_iter().flat_map(|kind| pair_up(before, after, kind)) {
        let (change, mut changes) = match ids {
            [Some(then), Some(now)] => (Existence::Modified, field_changes(before, then, after, now)),
            [Some(_), None] => (Existence::Removed, Vec::new()),
            [None, _] => (Existence::Added, Vec::new()),
        };
        changes.retain(|it| !UNTOLD.iter().any(|start| it.field.starts_with(start)));
        // Someone changed the spec, and the status followed.
        changes.sort_by_key(|it| !it.field.starts_with("spec."));
        if change != Existence::Modified || !changes.is_empty() {
            let [kind, namespace, name] = [kind, namespace, name].map(str::to_owned);
            list.push(ObjectChange { kind, namespace, name, change, changes });
        }
    }
    list
}
