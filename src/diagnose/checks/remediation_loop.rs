//! `remediation-loop`: a health check or the autoscaler deletes machines before they can join.

use std::collections::BTreeMap;

use super::Context;
use crate::diagnose::advice::Advice;
use crate::diagnose::verdict::{DURATION, Verdict};
use crate::lifecycle::{MachineFact, Subject};
use crate::model::FactKind as F;
use crate::text::clip;
use crate::time::{Period, Span};
use crate::vocab::{FindingKind as K, Milestone as M, Severity};

/// With no remediation for this long, and nothing waiting, the loop has stopped.
const COOLED_OFF: Span = Span::minutes(30);
/// One pass of a health check, with the making of replacements, takes less than this.
const ONE_PASS: Span = Span::minutes(1);
const LONGEST_REASON: usize = 80;

pub(super) fn check(context: &Context<'_>) -> Vec<Verdict> {
    let mut sets: BTreeMap<Option<&str>, Vec<Subject<'_>>> = BTreeMap::new();
    for subject in context.history.subjects().filter(|subject| subject.identity.is_machine) {
        sets.entry(subject.identity.set.as_deref()).or_default().push(subject);
    }
    sets.into_iter().filter_map(|(set, machines)| of_set(set.unwrap_or("one role"), &machines)).collect()
}

/// The decision to delete a machine that never joined.
fn removal(subject: Subject<'_>) -> Option<MachineFact<'_>> {
    let unhealthy = subject.first(&[F::Unhealthy]).filter(|_| subject.is_leaving());
    subject.first(&[F::Remediated, F::AutoscalerGaveUp]).or(unhealthy).filter(|_| !subject.has_joined())
}

fn of_set(set: &str, machines: &[Subject<'_>]) -> Option<Verdict> {
    let mut removed: Vec<_> = machines.iter().filter_map(|&subject| Some((subject, removal(subject)?))).collect();
    removed.sort_by_key(|(_, removal)| removal.entry);
    let [(_, first), .., (last_machine, last)] = removed[..] else { return None };
    // Several deleted in one pass are not a loop until a replacement is deleted too.
    let period =
        Some(Period { from: first.time(), until: last.time() }).filter(|period| period.length() >= ONE_PASS)?;
    let mut successors =
        machines.iter().filter(|other| !other.is_leaving() && other.at(M::Created) >= Some(period.until - ONE_PASS));
    let has_cooled_off =
        successors.clone().next().is_none() && last_machine.history.now.since(period.until) > COOLED_OFF;
    let has_stopped = has_cooled_off || successors.any(|successor| successor.has_joined());

    let reason = last_machine.facts(&[F::Unhealthy]).rfind(|reason| !reason.detail().is_empty());
    let why = reason.map(|reason| format!(" (\"{}\")", clip(reason.detail(), LONGEST_REASON))).unwrap_or_default();
    let is_by_autoscaler = last.kind == F::AutoscalerGaveUp;
    let remover = if is_by_autoscaler { "the autoscaler" } else { "a health check" };
    let outlook =
        if has_stopped { "It has stopped." } else { "It is still going, and each deletion destroys the evidence." };
    let summary = format!(
        "In {DURATION} {remover} deleted {} machines of {set} before they could join{why}. {outlook}",
        removed.len()
    );
    let verdict =
        Verdict::new(K::RemediationLoop, if has_stopped { Severity::Warning } else { Severity::Error }, summary)
            .advise(is_by_autoscaler.then_some(Advice("autoscaler-loop")))
            .about_all(removed.iter().map(|&(subject, _)| subject));
    Some(verdict.stage(M::NodeRegistered).during(period).cite(removed.iter().map(|&(_, removal)| removal)).cite(reason))
}
