//! `controller-restarted`: the machines that waited on a controller while it was down.

use std::cmp::Reverse;

use super::context::Context;
use super::stall::{lasting_severity, stall_severity};
use crate::diagnose::quote::innermost;
use crate::diagnose::situations::{Aside, Downtime, Involvement};
use crate::diagnose::verdict::Verdict;
use crate::episodes::{CONTROLLER_DOWN, Episode};
use crate::lifecycle::{History, Subject};
use crate::time::{Period, Span};
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity};

/// One for each machine and each outage that it waited through, longest wait first.
pub(super) fn waits(context: &Context<'_>) -> Vec<Verdict> {
    let mut verdicts = Vec::new();
    for outage in context.episodes.of_cluster_kind(CONTROLLER_DOWN) {
        if outage.waits.is_empty() && outage.until.is_none() {
            verdicts.extend(of_outage(outage, context.history, Severity::Warning, Involvement::Nobody));
        }
        for wait in &outage.waits {
            let subject = context.history.subject(wait.machine);
            let still_waits = outage.until.is_none() && subject.machine().is_some();
            let severity = if still_waits { Severity::Error } else { Severity::Warning };
            verdicts.extend(verdict(outage, subject, severity, wait.lasted, Involvement::Waited));
        }
    }
    verdicts.sort_by_key(|verdict| Reverse(verdict.duration));
    verdicts
}

/// The outage that leaves a machine still waiting for `stage`.
pub(super) fn to_blame(context: &Context<'_>, subject: Subject<'_>, stage: M) -> Option<Verdict> {
    let held_it_up = |outage: &&Episode| {
        outage.component.is_some_and(|component| component.ends(stage)) && outage.wait_of(subject.id).is_some()
    };
    let outage = context.episodes.of_cluster_kind(CONTROLLER_DOWN).rfind(held_it_up)?;
    let is_down = outage.until.is_none();
    // One that is running again is to blame only if it keeps dying.
    let keeps_dying = outage.cause != Some(Cause::LeaseLost) && stall_severity(subject) == Some(Severity::Error);
    if !is_down && !keeps_dying {
        return None;
    }
    let waited = outage.wait_of(subject.id)?;
    Some(verdict(outage, subject, lasting_severity(subject), waited, Involvement::Blamed)?.doubt_unless(is_down))
}

fn verdict(
    outage: &Episode,
    subject: Subject<'_>,
    severity: Severity,
    waited: Span,
    role: Involvement,
) -> Option<Verdict> {
    Some(of_outage(outage, subject.history, severity, role)?.about(subject).costing(waited))
}

fn of_outage(outage: &Episode, history: &History, severity: Severity, role: Involvement) -> Option<Verdict> {
    let (cause, from) = (outage.cause?, outage.start.time());
    let stop = outage.steps.first().map(|step| history.texts.message(&step.moment.entry));
    let last_words = stop.filter(|_| cause == Cause::Crash).map(|message| innermost(&message, ""));
    let downtime =
        Downtime { component: outage.component?, cause, last_words, from, until: outage.until, role: Aside(role) };
    let verdict = Verdict::new(K::ControllerRestarted, severity, downtime)
        .cause(cause)
        .during(Period { from, until: outage.until.unwrap_or(history.now) })
        .ongoing_if(outage.until.is_none())
        .cite(outage.steps.iter().map(|step| step.moment));
    Some(verdict)
}
