//! The machines that came, went or changed.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Side;
use super::objects::field_changes;
use crate::lifecycle::{Listed, Subject};
use crate::model::Kind;
use crate::parse::objects::watched::FieldChange;
use crate::vocab::State;

/// The fields of a Node and of a Machine that are worth telling, by how their paths start or end.
const FIELDS: [&str; 10] = [
    "status.nodeInfo.",
    "status.conditions[",
    "status.addresses[",
    "spec.unschedulable",
    "spec.taints[",
    "spec.providerID",
    "metadata.labels.",
    "/currentConfig",
    "/desiredConfig",
    "machineconfiguration.openshift.io/state",
];

#[derive(Serialize)]
pub(crate) struct MachineChange {
    pub(crate) name: String,
    /// `None` on the side that does not have it.
    pub(crate) before: Option<State>,
    pub(crate) after: Option<State>,
    /// For two clusters, the first one's machine that it is held against.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) matched: Option<String>,
    pub(crate) changes: Vec<FieldChange>,
}

impl MachineChange {
    /// `None` if they do not differ.
    fn between(before: Option<Subject<'_>>, after: Option<Subject<'_>>, changes: Vec<FieldChange>) -> Option<Self> {
        let states = [before, after].map(|subject| subject.map(Subject::state));
        let is_unknown = states.contains(&Some(State::Unknown)) && !states.contains(&None);
        let name = after.or(before)?.name().to_owned();
        ((states[0] != states[1] && !is_unknown) || !changes.is_empty()).then(|| Self {
            matched: before.map(|subject| subject.name().to_owned()).filter(|matched| *matched != name),
            name,
            before: states[0],
            after: states[1],
            changes,
        })
    }

    /// Those that are in trouble now come first, then those that came, went or recovered.
    fn rank(&self) -> impl Ord + use<> {
        (self.before == self.after, matches!(self.after, None | Some(State::Ready | State::Deleted)))
    }
}

/// The same machine on the other side, where it may be known only by its Node.
pub(super) fn namesake<'a>(subject: Subject<'_>, there: Side<'a>) -> Option<Subject<'a>> {
    let by = |name: &str| there.history.roster.owner(name, there.history.now).map(|id| there.history.subject(id));
    let is_its_node = |other: &Subject<'_>| !other.identity.is_machine || !subject.identity.is_machine;
    let by_name = by(subject.name()).filter(|other| other.name() == subject.name() || is_its_node(other));
    by_name.or_else(|| by(subject.identity.node.as_deref()?).filter(is_its_node))
}

/// Whether the files of `there` would show how a machine of the other side stands, if their cluster had it.
pub(super) fn could_show(there: Side<'_>, subject: Subject<'_>) -> bool {
    let history = there.history;
    // One file with one object is no list.
    let lists = |listed, kind| {
        listed == Listed::All
            && (history.files.bundle.has_must_gather || history.objects.of_kind(kind).nth(1).is_some())
    };
    let (machines, nodes) =
        (lists(history.coverage.machines, Kind::Machine), lists(history.coverage.nodes, Kind::Node));
    match namesake(subject, there) {
        _ if subject.machine().is_none() && subject.node().is_none() => true,
        Some(same) if same.node().is_some() => true,
        // Only a Node says whether it is Ready.
        Some(same) if subject.node().is_some() => nodes || matches!(same.state(), State::Deleted),
        Some(same) if same.machine().is_some() => true,
        _ => (machines && subject.machine().is_some()) || (nodes && subject.node().is_some()),
    }
}

/// For one cluster.
pub(super) fn by_name(before: Side<'_>, after: Side<'_>) -> Vec<MachineChange> {
    let mut list = Vec::new();
    for now in after.history.subjects() {
        list.extend(match namesake(now, before) {
            Some(then) if could_show(before, now) && could_show(after, then) => {
                let objects = [then, now].map(|it| [it.identity.machine_object, it.identity.node_object]);
                let pairs = objects[0].into_iter().zip(objects[1]).filter_map(|(then, now)| then.zip(now));
                let changes = pairs.flat_map(|(then, now)| field_changes(before, then, after, now));
                let is_told = |path: &str| FIELDS.iter().any(|field| path.starts_with(field) || path.ends_with(field));
                let mut changes = Vec::from_iter(changes.filter(|it| is_told(&it.field)));
                if then.machine().is_some() && now.lacks_machine() {
                    changes.push(FieldChange {
                        field: "Machine".to_owned(),
                        before: Some(then.name().to_owned()),
                        after: None,
                    });
                }
                MachineChange::between(Some(then), Some(now), changes)
            }
            None if could_show(before, now) => MachineChange::between(None, Some(now), Vec::new()),
            _ => None,
        });
    }
    // One that was deleted before both gathers has only dropped out of the logs.
    let went = before
        .history
        .subjects()
        .filter(|&then| then.state() != State::Deleted && namesake(then, after).is_none() && could_show(after, then));
    list.extend(went.filter_map(|then| MachineChange::between(Some(then), None, Vec::new())));
    list.sort_by_key(MachineChange::rank);
    list
}

/// What machines of two clusters are matched by: their pool, else their role.
pub(super) fn group_of(subject: Subject<'_>) -> &str {
    if subject.identity.is_control_plane() { "master" } else { subject.pool().unwrap_or("worker") }
}

/// For two clusters. Within a pool, those that are in the same state are matched first.
pub(super) fn by_pool(before: Side<'_>, after: Side<'_>) -> Vec<MachineChange> {
    let mut pools: BTreeMap<&str, [Vec<Subject<'_>>; 2]> = BTreeMap::new();
    for (at, (side, other)) in [(before, after), (after, before)].into_iter().enumerate() {
        for subject in side.history.subjects().filter(|&subject| could_show(other, subject)) {
            pools.entry(group_of(subject)).or_default()[at].push(subject);
        }
    }
    let mut list = Vec::new();
    for [mut good, candidates] in pools.into_values() {
        let mut bad = Vec::new();
        for now in candidates {
            if let Some(at) = good.iter().position(|then| then.state() == now.state()) {
                good.remove(at);
            } else {
                bad.push(now);
            }
        }
        let pairs = (0..good.len().max(bad.len())).map(|at| (good.get(at).copied(), bad.get(at).copied()));
        list.extend(pairs.filter_map(|(then, now)| MachineChange::between(then, now, Vec::new())));
    }
    list.sort_by_key(MachineChange::rank);
    list
}
