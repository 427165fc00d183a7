//! `controller-restarted`: the machines that waited on a controller while it was down.

use std::cmp::Reverse;

use super::{Context, lasting_severity, stall_severity};
use crate::diagnose::verdict::{DURATION, Details, Verdict};
use crate::episodes::{CONTROLLER_DOWN, Episode};
use crate::lifecycle::{History, Subject};
use crate::rules::innermost;
use crate::time::Span;
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity};

/// One for each machine and each time that it waited, longest wait first.
pub(super) fn waits(context: &Context<'_>) -> Vec<Verdict> {
    let mut verdicts = Vec::new();
    for down in context.episodes.of_cluster_kind(CONTROLLER_DOWN) {
        if down.waits.is_empty() && down.until.is_none() {
            // A container is started again at once after it has lost its lease, and then writes another log.
            let is_routine = down.cause == Some(Cause::LeaseLost)
                && context.history.objects.pods().next().is_none()
                && !context.history.is_hand_picked(down.start.entry.file());
            verdicts.extend(verdict(
                context.history,
                down,
                if is_routine { Severity::Info } else { Severity::Warning },
                false,
            ));
        }
        for wait in &down.waits {
            let subject = context.history.subject(wait.machine);
            let still_waits = down.until.is_none() && subject.machine().is_some();
            let severity = if still_waits { Severity::Error } else { Severity::Warning };
            verdicts
                .extend(verdict(context.history, down, severity, false).map(|it| with_wait(it, subject, wait.lasted)));
        }
    }
    verdicts.sort_by_key(|verdict| Reverse(verdict.duration));
    verdicts
}

/// The controller that leaves a machine still waiting for `stage`.
pub(super) fn to_blame(context: &Context<'_>, subject: Subject<'_>, stage: M) -> Option<Verdict> {
    let mut downs = context.episodes.of_cluster_kind(CONTROLLER_DOWN).rev();
    let (down, waited) = downs.find_map(|down| {
        Some((down, down.wait_of(subject.id).filter(|_| down.component.is_some_and(|it| it.ends(stage)))?))
    })?;
    let is_down = down.until.is_none();
    // One that is running again is to blame only if it keeps dying.
    let keeps_dying = down.cause != Some(Cause::LeaseLost) && stall_severity(subject) == Some(Severity::Error);
    let verdict = verdict(context.history, down, lasting_severity(subject), true).filter(|_| is_down || keeps_dying)?;
    Some(with_wait(verdict, subject, waited).doubt_unless(is_down))
}

fn with_wait(verdict: Verdict, subject: Subject<'_>, waited: Span) -> Verdict {
    verdict.and(format!("Machines waited {DURATION} on it.")).about(subject).costing(waited)
}

fn verdict(history: &History, down: &Episode, severity: Severity, is_blamed: bool) -> Option<Verdict> {
    let (component, cause, from) = (down.component?, down.cause?, down.start.time().clock());
    let what = match cause {
        Cause::Oom => "was OOM-killed",
        Cause::LeaseLost => "lost its lease",
        _ => "crashed",
    };
    let clause = match down.until {
        Some(until) => format!("{component} {what} and was idle from {from} to {}", until.clock()),
        None => format!("{component} {what} at {from} and is not seen working again"),
    };
    let crash =
        down.steps.first().filter(|_| cause == Cause::Crash).map(|step| history.texts.message(&step.moment.entry));
    let mut verdict = Verdict::new(K::ControllerRestarted, severity, format!("{clause}."))
        .and(crash.map(|message: String| format!("It ended with \"{}\".", innermost(&message, ""))))
        .details(Details::ControllerDown { component, is_blamed })
        .cause(cause)
        .during(down.period(history.now))
        .ongoing_if(down.until.is_none())
        .cite(down.steps.iter().map(|step| step.moment));
    verdict.summary.as_cause = Some(clause);
    Some(verdict)
}
