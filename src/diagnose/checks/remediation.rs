//! `remediation-loop`: a health check or the autoscaler deletes machines before they can join.

use std::collections::BTreeMap;

use super::context::Context;
use crate::diagnose::situations::RemediationLoop;
use crate::diagnose::verdict::Verdict;
use crate::lifecycle::{Clue, Subject};
use crate::model::FactKind as F;
use crate::text::clip;
use crate::time::{Period, Span};
use crate::vocab::{FindingKind as K, Milestone as M, Severity};

/// With no remediation for this long, and nothing waiting, the loop has stopped.
const COOLED_OFF: Span = Span::minutes(30);
/// One sweep of a health check, with the making of replacements, takes less than this.
const ONE_SWEEP: Span = Span::minutes(1);
const LONGEST_REASON: usize = 80;

struct Victim<'a> {
    subject: Subject<'a>,
    removal: Clue<'a>,
}

impl<'a> Victim<'a> {
    fn of(subject: Subject<'a>) -> Option<Self> {
        if subject.has_joined() {
            return None;
        }
        let condemned = subject.first(&[F::Unhealthy]).filter(|_| subject.is_leaving());
        Some(Self { subject, removal: subject.first(&[F::Remediated, F::AutoscalerGaveUp]).or(condemned)? })
    }
}

pub(super) fn loops(context: &Context<'_>) -> Vec<Verdict> {
    let mut sets: BTreeMap<Option<&str>, Vec<Subject<'_>>> = BTreeMap::new();
    for subject in context.history.subjects().filter(|subject| subject.identity.is_machine) {
        sets.entry(subject.identity.set.as_deref()).or_default().push(subject);
    }
    sets.into_iter().filter_map(|(set, machines)| of_set(context, set, &machines)).collect()
}

fn of_set(context: &Context<'_>, set: Option<&str>, machines: &[Subject<'_>]) -> Option<Verdict> {
    let mut victims: Vec<Victim<'_>> = machines.iter().copied().filter_map(Victim::of).collect();
    victims.sort_by_key(|victim| victim.removal.entry);
    let [first, .., last] = &victims[..] else { return None };
    let period = Period { from: first.removal.time(), until: last.removal.time() };
    // Several deleted in one sweep are not a loop until a replacement is deleted too.
    if period.length() < ONE_SWEEP {
        return None;
    }
    let is_successor =
        |other: &&Subject<'_>| !other.is_leaving() && other.at(M::Created) >= Some(period.until - ONE_SWEEP);
    let successors: Vec<&Subject<'_>> = machines.iter().filter(is_successor).collect();
    let has_cooled_off = successors.is_empty() && context.history.now.since(period.until) > COOLED_OFF;
    let has_stopped = has_cooled_off || successors.iter().any(|successor| successor.has_joined());

    let reason = last.subject.facts(&[F::Unhealthy]).rfind(|reason| !reason.detail().is_empty());
    let situation = RemediationLoop {
        is_by_autoscaler: last.removal.kind == F::AutoscalerGaveUp,
        victims: victims.len(),
        machine_set: set.map(str::to_owned),
        reason: reason.map(|reason| clip(reason.detail(), LONGEST_REASON).into_owned()),
        has_stopped,
    };
    let severity = if has_stopped { Severity::Warning } else { Severity::Error };
    let verdict = Verdict::new(K::RemediationLoop, severity, situation)
        .about_all(victims.iter().map(|victim| victim.subject))
        .stage(M::NodeRegistered)
        .during(period)
        .cite(victims.iter().map(|victim| victim.removal))
        .cite(reason);
    Some(verdict)
}
