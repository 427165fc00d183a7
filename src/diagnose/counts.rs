//! `count-mismatch`: Machines, replicas and Nodes that do not add up.

use rustc_hash::FxHashMap;

use super::innermost::innermost;
use super::verdict::{Owner, Verdict, controller_logs};
use crate::lifecycle::{History, STALLS_AFTER, Subject};
use crate::model::FactKind as F;
use crate::parse::objects::Body;
use crate::text::{count, list_some};
use crate::time::Span;
use crate::vocab::{FindingKind as K, Level, Milestone as M, Severity, State};

pub(super) fn mismatches(history: &History) -> Vec<Verdict> {
    if !history.holdings.machines || history.holdings.damaged {
        return Vec::new();
    }
    [nodes(history), replicas(history)].into_iter().flatten().collect()
}

/// Only context: each machine without a Node has a finding of its own that says why.
fn nodes(history: &History) -> Option<Verdict> {
    let machines = history.subjects().filter(|s| s.machine().is_some()).count();
    let nodes = history.subjects().filter(|s| s.node().is_some()).count();
    let lacks_node = |s: &Subject<'_>| {
        s.machine().is_some()
            && s.node().is_none()
            && matches!(s.state(), State::Stalled | State::Failed | State::NotReady)
    };
    let nodeless: Vec<Subject<'_>> = history.subjects().filter(lacks_node).collect();
    let machineless: Vec<Subject<'_>> =
        history.subjects().filter(|s| s.node().is_some() && s.machine().is_none()).collect();
    if nodes == 0 || (nodeless.is_empty() && machineless.is_empty()) {
        return None;
    }
    let orphaned = machineless.iter().any(|s| s.node().is_some_and(|node| node.machine.is_some()));
    let summary = format!("There are {} for {}.", count(nodes, "Node"), count(machines, "Machine"));
    let verdict = Verdict::new(
        K::CountMismatch,
        if orphaned { Severity::Warning } else { Severity::Info },
        Owner::MachineApi,
        summary,
    )
    .and((!nodeless.is_empty()).then(|| {
        format!(
            "The other findings say why {} no Node.",
            if nodeless.len() == 1 { "one has".to_owned() } else { format!("{} have", nodeless.len()) }
        )
    }))
    .and((!machineless.is_empty()).then(|| {
        let how = if orphaned { "outlived its Machine" } else { "no Machine, as is usual for a host added by hand" };
        format!("{} {} {how}.", count(machineless.len(), "Node"), if machineless.len() == 1 { "has" } else { "have" })
    }));
    let evidence = nodeless
        .iter()
        .filter_map(|s| s.entry(M::Created))
        .chain(machineless.iter().filter_map(|s| s.entry(M::NodeRegistered)));
    Some(
        verdict
            .cite(evidence)
            .about_all(nodeless.iter().chain(&machineless).copied())
            .step("oc get machines,nodes -A -o wide"),
    )
}

fn replicas(history: &History) -> Option<Verdict> {
    let mut owned: FxHashMap<&str, usize> = FxHashMap::default();
    for s in history.subjects().filter(|s| s.state() != State::Deleted && s.state() != State::Deleting) {
        s.identity.set.iter().for_each(|set| *owned.entry(set).or_default() += 1);
    }
    let (mut wrong, mut evidence, mut stuck_since) = (Vec::new(), Vec::new(), None);
    for held in &history.objects {
        let Body::MachineSet(set) = &held.object.body else { continue };
        let (name, has) = (&held.object.name, owned.get(&*held.object.name).copied().unwrap_or(0));
        if let Some(wanted) = set.replicas.filter(|&wanted| wanted != has && !set.is_cluster_api) {
            wrong.push(format!("{name} asks for {wanted} and has {has}"));
            let newest = history
                .subjects()
                .filter(|s| s.identity.set.as_ref() == Some(name))
                .filter_map(|s| s.at(M::Created))
                .max();
            let unanswered = history
                .facts_of(F::ScaleUp)
                .find(|fact| fact.detail() == name && Some(fact.time() - Span::minutes(1)) > newest);
            if let Some(fact) = unanswered.filter(|fact| has < wanted && history.now.since(fact.time()) > STALLS_AFTER)
            {
                stuck_since = Some(fact.time());
                evidence.push(fact.entry);
            }
            let lines = held.place.line..held.place.line.saturating_add(held.place.lines);
            let is_its = |entry: &crate::model::Entry| {
                entry.file() == held.place.file
                    && lines.contains(&entry.line())
                    && Some(entry.time()) == held.object.created
            };
            evidence.extend(history.rows().iter().find(is_its));
        }
    }
    let complaint = stuck_since.and_then(|since| {
        let rows = history.rows();
        let mut recent = rows.iter().rev().take_while(|entry| entry.time() >= since);
        recent.find(|entry| entry.level() == Level::Error && history.texts.component(entry) == "machineset-controller")
    });
    let says = complaint.map(|entry| {
        format!("Its controller says: \"{}\".", innermost(&history.texts.reader().get(&entry).message, ""))
    });
    let summary = format!("MachineSet replicas do not match their Machines: {}.", list_some(&wrong, 3));
    let severity = if stuck_since.is_some() { Severity::Error } else { Severity::Warning };
    let verdict = Verdict::new(K::CountMismatch, severity, Owner::MachineApi, summary)
        .stage(M::Created)
        .and(says)
        .cite(evidence)
        .cite(complaint);
    (!wrong.is_empty()).then(|| verdict.step(controller_logs("machineset-controller")))
}
