//! `count-mismatch`: Machines, replicas and Nodes that do not add up.

use rustc_hash::FxHashMap;

use super::context::Context;
use crate::diagnose::complaints::{last_naming, last_of_component};
use crate::diagnose::situations::{Counts, Shortfall};
use crate::diagnose::verdict::Verdict;
use crate::lifecycle::{History, STALLS_AFTER, Subject};
use crate::model::{Component, Entry, Fact, FactKind as F, Moment, ObjectId};
use crate::time::Span;
use crate::vocab::{FindingKind as K, Milestone as M, Severity, State};

/// A Machine is made this soon after the MachineSet decides to.
const SCALING: Span = Span::minutes(1);
/// An Event is dated by its first time, and kept for this long after its last.
const EVENTS_LAST: Span = Span::hours(3);

pub(super) fn mismatches(context: &Context<'_>) -> Vec<Verdict> {
    if !context.history.holdings.has_all_machines() {
        return Vec::new();
    }
    [nodes(context.history), replicas(context.history)].into_iter().flatten().collect()
}

/// Only context: each machine without a Node has a finding of its own that says why.
fn nodes(history: &History) -> Option<Verdict> {
    let (mut without_node, mut without_machine) = (Vec::new(), Vec::new());
    for subject in history.subjects() {
        let is_broken = matches!(subject.state(), State::Stalled | State::Failed | State::NotReady);
        match (subject.machine(), subject.node()) {
            (Some(_), None) if is_broken => without_node.push(subject),
            (None, Some(_)) => without_machine.push(subject),
            _ => {}
        }
    }
    let nodes = history.subjects().filter_map(Subject::node).count();
    if nodes == 0 || (without_node.is_empty() && without_machine.is_empty()) {
        return None;
    }
    let are_orphans = without_machine.iter().filter_map(|subject| subject.node()).any(|node| node.machine.is_some());
    let situation = Counts::Nodes {
        nodes,
        machines: history.subjects().filter_map(Subject::machine).count(),
        without_node: without_node.len(),
        without_machine: without_machine.len(),
        are_orphans,
    };
    let verdict =
        Verdict::new(K::CountMismatch, if are_orphans { Severity::Warning } else { Severity::Info }, situation)
            .ongoing_if(true)
            .cite(without_node.iter().filter_map(|subject| subject.moment(M::Created)))
            .cite(without_machine.iter().filter_map(|subject| subject.moment(M::NodeRegistered)))
            .about_all(without_node.into_iter().chain(without_machine));
    Some(verdict)
}

fn replicas(history: &History) -> Option<Verdict> {
    let mut members: FxHashMap<&str, Vec<Subject<'_>>> = FxHashMap::default();
    for subject in history.subjects() {
        if let Some(set) = &subject.identity.set {
            members.entry(set).or_default().push(subject);
        }
    }
    let (mut sets, mut grounds, mut complaint, mut is_stuck) = (Vec::new(), Vec::new(), None, false);
    for (id, object, set) in history.objects.machine_sets() {
        let members = members.get(&*object.name).map_or(&[][..], Vec::as_slice);
        let has = members.iter().filter(|member| !member.is_leaving()).count();
        let Some(wanted) = set.replicas.filter(|&wanted| wanted != has) else { continue };
        let scale_up = unanswered_scale_up(history, &object.name, members).filter(|_| has < wanted);
        let since = scale_up.map_or(history.now - EVENTS_LAST, Fact::time);
        let by_controller = || last_of_component(history, Component::MachineSetController, scale_up?.time());
        let own_complaint = last_naming(history, &object.name, since).or_else(by_controller);
        // Cluster API's sets differ from their Machines in every rollout, and may mirror the Machine API's.
        if set.is_cluster_api && own_complaint.is_none() {
            continue;
        }
        is_stuck |= scale_up.is_some() || (has < wanted && own_complaint.is_some());
        complaint = complaint.or(own_complaint);
        grounds.extend(scale_up.map(|fact| fact.entry));
        grounds.extend(creation_of(history, id));
        sets.push(Shortfall { machine_set: object.name.clone(), wanted, has, is_cluster_api: set.is_cluster_api });
    }
    if sets.is_empty() {
        return None;
    }
    grounds.extend(complaint.as_ref().map(|complaint| complaint.entry));
    let situation = Counts::Replicas { sets, complaint: complaint.map(|complaint| complaint.quote) };
    let verdict = Verdict::new(K::CountMismatch, if is_stuck { Severity::Error } else { Severity::Warning }, situation)
        .stage(M::Created)
        .ongoing_if(true)
        .cite(grounds.into_iter().map(Moment::stated));
    Some(verdict)
}

/// The set decided long ago to add a Machine, and none has come since.
fn unanswered_scale_up<'a>(history: &'a History, set: &str, members: &[Subject<'_>]) -> Option<&'a Fact> {
    let newest = members.iter().filter_map(|member| member.at(M::Created)).max();
    let is_unanswered = |fact: &&Fact| fact.detail() == set && Some(fact.time() - SCALING) > newest;
    history.facts_of(F::ScaleUp).find(is_unanswered).filter(|fact| history.now.since(fact.time()) > STALLS_AFTER)
}

pub(super) fn creation_of(history: &History, id: ObjectId) -> Option<Entry> {
    let (place, created) = (history.objects.place(id), history.objects.get(id).created?);
    let lines = place.line..place.line.saturating_add(place.lines);
    history
        .rows()
        .iter()
        .find(|entry| entry.file() == place.file && lines.contains(&entry.line()) && entry.time() == created)
}
