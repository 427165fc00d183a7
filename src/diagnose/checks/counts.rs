//! `count-mismatch`: Machines, replicas and Nodes that do not add up.

use rustc_hash::FxHashMap;

use super::context::Context;
use crate::diagnose::quote::innermost;
use crate::diagnose::situations::{Counts, Shortfall};
use crate::diagnose::verdict::Verdict;
use crate::lifecycle::{History, STALLS_AFTER, Subject};
use crate::model::{Component, Entry, Fact, FactKind as F, Moment, ObjectId};
use crate::time::{Span, Timestamp};
use crate::vocab::{FindingKind as K, Level, Milestone as M, Severity, State};

/// A Machine is made this soon after the MachineSet decides to.
const SCALING: Span = Span::minutes(1);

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
    let (mut sets, mut grounds, mut stuck_since) = (Vec::new(), Vec::new(), None);
    for (id, object, set) in history.objects.machine_sets().filter(|(.., set)| !set.is_cluster_api) {
        let members = members.get(&*object.name).map_or(&[][..], Vec::as_slice);
        let has = members.iter().filter(|member| !member.is_leaving()).count();
        let Some(wanted) = set.replicas.filter(|&wanted| wanted != has) else { continue };
        if has < wanted
            && let Some(scale_up) = unanswered_scale_up(history, &object.name, members)
        {
            stuck_since = Some(scale_up.time());
            grounds.push(scale_up.entry);
        }
        grounds.extend(creation_of(history, id));
        sets.push(Shortfall { machine_set: object.name.clone(), wanted, has });
    }
    if sets.is_empty() {
        return None;
    }
    let error = stuck_since.and_then(|since| last_error_since(history, since));
    let complaint = error.map(|entry| innermost(&history.texts.message(&entry), ""));
    let severity = if stuck_since.is_some() { Severity::Error } else { Severity::Warning };
    let verdict = Verdict::new(K::CountMismatch, severity, Counts::Replicas { sets, complaint })
        .stage(M::Created)
        .ongoing_if(true)
        .cite(grounds.into_iter().chain(error).map(Moment::stated));
    Some(verdict)
}

/// The set decided long ago to add a Machine, and none has come since.
fn unanswered_scale_up<'a>(history: &'a History, set: &str, members: &[Subject<'_>]) -> Option<&'a Fact> {
    let newest = members.iter().filter_map(|member| member.at(M::Created)).max();
    let is_unanswered = |fact: &&Fact| fact.detail() == set && Some(fact.time() - SCALING) > newest;
    history.facts_of(F::ScaleUp).find(is_unanswered).filter(|fact| history.now.since(fact.time()) > STALLS_AFTER)
}

fn creation_of(history: &History, id: ObjectId) -> Option<Entry> {
    let (place, created) = (history.objects.place(id), history.objects.get(id).created?);
    let lines = place.line..place.line.saturating_add(place.lines);
    history
        .rows()
        .iter()
        .find(|entry| entry.file() == place.file && lines.contains(&entry.line()) && entry.time() == created)
}

fn last_error_since(history: &History, since: Timestamp) -> Option<Entry> {
    let is_its_error = |entry: &Entry| {
        let component = history.files.log(entry.file()).and_then(|log| log.component);
        entry.level() == Level::Error && component == Some(Component::MachineSetController)
    };
    history.rows().iter().rev().take_while(|entry| entry.time() >= since).find(is_its_error)
}
