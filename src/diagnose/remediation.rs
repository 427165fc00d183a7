//! `remediation-loop`: a health check deletes machines before they can join.

use std::collections::BTreeMap;

use super::verdict::{Owner, SPAN, Verdict};
use crate::lifecycle::{History, Subject};
use crate::model::FactKind as F;
use crate::time::Span;
use crate::vocab::{FindingKind as K, Milestone as M, Severity, State};

/// With no remediation for this long, and nothing waiting, the loop has stopped.
const COOLED_OFF: Span = Span::minutes(30);

pub(super) fn loops(history: &History) -> Vec<Verdict> {
    let mut sets: BTreeMap<Option<&str>, Vec<Subject<'_>>> = BTreeMap::new();
    for s in history.subjects().filter(|s| s.identity.is_machine) {
        sets.entry(s.identity.set.as_deref()).or_default().push(s);
    }
    sets.into_iter().filter_map(|(set, machines)| of_set(history, set, &machines)).collect()
}

fn of_set(history: &History, set: Option<&str>, machines: &[Subject<'_>]) -> Option<Verdict> {
    let is_gone = |s: &Subject<'_>| matches!(s.state(), State::Deleted | State::Deleting);
    let mut victims: Vec<_> = (machines.iter().filter(|s| !s.has_joined()))
        .filter_map(|&s| Some((s.first(&[F::Remediated]).or(s.first(&[F::Unhealthy]).filter(|_| is_gone(&s)))?, s)))
        .collect();
    victims.sort_by_key(|(fact, _)| fact.entry);
    let [(first, _), .., (last, last_victim)] = victims[..] else { return None };
    // Several deleted in one sweep are not a loop until a replacement is deleted too.
    if last.time().since(first.time()) < Span::minutes(1) {
        return None;
    }
    let successors =
        || machines.iter().filter(|s| !is_gone(s) && s.at(M::Created) >= Some(last.time() - Span::minutes(1)));
    let ended = successors().any(|s| s.has_joined())
        || (successors().next().is_none() && history.now.since(last.time()) > COOLED_OFF);
    let reason = last_victim.last(&[F::Unhealthy]);
    let because = reason.map(|fact| format!(" (\"{}\")", crate::text::clip(fact.detail(), 80))).unwrap_or_default();
    let outcome = if ended { "It has stopped." } else { "It is still going, and each deletion destroys the evidence." };
    let summary = format!(
        "In {SPAN} a health check deleted {} machines of {} before they could join{because}. {outcome}",
        victims.len(),
        set.unwrap_or("one role")
    );
    let verdict = Verdict::new(
        K::RemediationLoop,
        if ended { Severity::Warning } else { Severity::Error },
        Owner::Administrator,
        summary,
    );
    let verdict = verdict
        .about_all(victims.iter().map(|(_, s)| *s))
        .stage(M::NodeRegistered)
        .span(last.time().since(first.time()));
    Some(verdict.cite(victims.iter().map(|(fact, _)| *fact)).cite(reason).step(
        "Pause the MachineHealthCheck or raise its nodeStartupTimeout, then find out why one machine does not join",
    ))
}
