//! `count-mismatch`: Machines, replicas and Nodes that do not add up.

use rustc_hash::FxHashMap;

use super::{Context, NAMES_SHOWN};
use crate::diagnose::advice::Advice;
use crate::diagnose::verdict::Verdict;
use crate::lifecycle::{History, Listed, STALLS_AFTER, Subject};
use crate::model::{Duty, Fact, FactKind as F};
use crate::text::{count, for_count, list_some};
use crate::time::Span;
use crate::vocab::{FindingKind as K, Milestone as M, Severity, State};

/// A Machine is made this soon after the MachineSet decides to.
const SCALING: Span = Span::minutes(1);
/// An Event is dated by its first time, and kept for this long after its last.
const EVENTS_LAST: Span = Span::hours(3);

pub(super) fn check(context: &Context<'_>) -> Vec<Verdict> {
    match context.history.coverage.machines {
        Listed::All => nodes(context.history).into_iter().chain(replicas(context.history)).collect(),
        Listed::Some | Listed::None => Vec::from_iter(unready_sets(context.history)),
    }
}

/// Only context: each machine without a Node has a finding of its own that says why.
fn nodes(history: &History) -> Option<Verdict> {
    // Elsewhere it is usual for only some of the Nodes to have a Machine here.
    history.flavours.has_config_server().then_some(())?;
    let is_broken = |subject: &Subject<'_>| matches!(subject.state(), State::Stalled | State::Failed | State::NotReady);
    let (machines, nodes) =
        (history.subjects().filter(|it| it.machine().is_some()), history.subjects().filter(|it| it.node().is_some()));
    let without_node: Vec<Subject<'_>> =
        machines.clone().filter(|subject| subject.lacks_node() && is_broken(subject)).collect();
    let without_machine: Vec<Subject<'_>> = nodes.clone().filter(|subject| subject.lacks_machine()).collect();
    if without_node.is_empty() && without_machine.is_empty() {
        return None;
    }
    let (nodes, lone_machines, lone_nodes) = (nodes.count(), without_node.len(), without_machine.len());
    let are_orphans = without_machine.iter().filter_map(|subject| subject.node()).any(|node| node.machine.is_some());
    let how = match are_orphans {
        true => for_count(lone_nodes, "has outlived its Machine", "have outlived their Machines"),
        false => for_count(
            lone_nodes,
            "has no Machine, as is usual for a host added by hand",
            "have no Machine, as is usual for hosts added by hand",
        ),
    };
    let summary = format!(
        "There {} {} for {}.",
        for_count(nodes, "is", "are"),
        count(nodes, "Node"),
        count(machines.count(), "Machine")
    );
    let lacking = format!("{} {}", count(lone_machines, "Machine"), for_count(lone_machines, "has", "have"));
    let verdict = Verdict::new(K::CountMismatch, if are_orphans { Severity::Warning } else { Severity::Info }, summary)
        .and_if(lone_machines > 0, &format!("The other findings say why {lacking} no Node."))
        .and_if(lone_nodes > 0, &format!("{} {how}.", count(lone_nodes, "Node")))
        .ongoing_if(true)
        .cite(without_node.iter().filter_map(|subject| subject.moment(M::Created)))
        .cite(without_machine.iter().filter_map(|subject| subject.moment(M::NodeRegistered)));
    Some(verdict.about_all(without_node.into_iter().chain(without_machine)))
}

fn replicas(history: &History) -> Option<Verdict> {
    let mut members: FxHashMap<&str, Vec<Subject<'_>>> = FxHashMap::default();
    for subject in history.subjects() {
        members.entry(subject.identity.set.as_deref().unwrap_or_default()).or_default().push(subject);
    }
    let (mut sets, mut evidence, mut lead, mut is_stuck) = (Vec::new(), Vec::new(), None, false);
    for (id, object, set) in history.objects.machine_sets() {
        let members = members.get(&*object.name).map_or(&[][..], Vec::as_slice);
        let has = members.iter().filter(|member| !member.is_leaving()).count();
        let Some(wanted) = set.replicas.filter(|&wanted| wanted != has) else { continue };
        let scale_up = unanswered_scale_up(history, &object.name, members).filter(|_| has < wanted);
        let since = scale_up.map_or(history.now - EVENTS_LAST, Fact::time);
        let error = history
            .error_naming(&object.name, since)
            .or_else(|| history.error_of_controller(Duty::Scale, scale_up?.time()));
        // A second flavour's sets may only mirror the cluster's own, or differ from their Machines in every rollout.
        if object.flavour != history.flavours.of_cluster && error.is_none() {
            continue;
        }
        is_stuck |= scale_up.is_some() || (has < wanted && error.is_some());
        lead = lead.or(error);
        evidence.extend(scale_up.map(|fact| fact.entry).into_iter().chain(history.creation_of(id)));
        sets.push(format!("{} asks for {wanted} and has {has}", object.name));
    }
    sets.first()?;
    let mismatch = for_count(
        sets.len(),
        "A MachineSet's replicas do not match its Machines",
        "MachineSets' replicas do not match their Machines",
    );
    let severity = if is_stuck {
        Severity::Error
    } else if history.is_being_installed() {
        Severity::Info
    } else {
        Severity::Warning
    };
    let verdict = Verdict::new(K::CountMismatch, severity, format!("{mismatch}: {}.", list_some(&sets, NAMES_SHOWN)))
        .and(lead.as_ref().map(|lead| format!("A lead: the last complaint is \"{}\".", lead.text)))
        .advise(Advice("replicas-missing"));
    Some(verdict.stage(M::Created).ongoing_if(true).cite(evidence).cite(lead.map(|lead| lead.entry)))
}

/// The set decided long ago to add a Machine, and none has come since.
fn unanswered_scale_up<'a>(history: &'a History, set: &str, members: &[Subject<'_>]) -> Option<&'a Fact> {
    let newest = members.iter().filter_map(|member| member.at(M::Created)).max();
    let is_unanswered = |fact: &&Fact| fact.detail() == set && Some(fact.time() - SCALING) > newest;
    history.facts_of(F::ScaleUp).find(is_unanswered).filter(|fact| history.now.since(fact.time()) > STALLS_AFTER)
}

/// Only the sets' own counts can be held against them where the Machines are not all there.
fn unready_sets(history: &History) -> Option<Verdict> {
    let (mut sets, mut evidence) = (Vec::new(), Vec::new());
    for (id, object, set) in history.objects.machine_sets() {
        let Some(wanted) = set.replicas.filter(|&wanted| set.ready < wanted) else { continue };
        sets.push(format!("{} asks for {wanted}, has {} and counts {} as ready", object.name, set.current, set.ready));
        evidence.extend(history.creation_of(id));
    }
    sets.first()?;
    let is_explained = history.subjects().any(|subject| matches!(subject.state(), State::Stalled | State::Failed));
    let which = for_count(sets.len(), "A MachineSet is", "MachineSets are");
    let summary = format!("{which} short of ready Machines: {}.", list_some(&sets, NAMES_SHOWN));
    let verdict = Verdict::new(
        K::CountMismatch,
        if is_explained || history.is_being_installed() { Severity::Info } else { Severity::Warning },
        summary,
    );
    Some(verdict.advise(Advice("sets-not-ready")).ongoing_if(true).cite(evidence))
}
