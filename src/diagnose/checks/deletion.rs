//! `drain-blocked`, `teardown-blocked`, and drains that queue behind each other.

use super::context::Context;
use super::pods::pods_named_in;
use crate::diagnose::quote::quote_message;
use crate::diagnose::situations::{Deletion, Holdup, HookKind};
use crate::diagnose::verdict::Verdict;
use crate::lifecycle::{Clue, STALLS_AFTER, Subject};
use crate::model::{Fact, FactKind as F, Moment};
use crate::rules::Phrase;
use crate::time::{Period, Span, Timestamp};
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity, State};

/// A few failed attempts of 20 s each are normal.
const NORMAL_DRAIN: Span = Span::minutes(2);
/// A drain that ended is worth a finding only if it took this long.
const LONG_DRAIN: Span = Span::minutes(5);
/// The pods that still block a drain are in this many of its last failures.
const RECENT_FAILURES: usize = 6;
/// A MachineSet deletes its first Machine this soon after it decides to.
const SCALING: Span = Span::seconds(5);
const DRAIN_FAILURES: &[F] = &[F::DrainError, F::EvictionRefused];

pub(super) fn blocked(subject: Subject<'_>) -> Option<Verdict> {
    let requested = subject.reached(M::DeleteRequested)?;
    if subject.state() != State::Deleting {
        return long_drain(subject);
    }
    let drained = past_drain(subject, requested);
    let wait = Period { from: drained.unwrap_or(requested), until: subject.history.now };
    let is_stuck = wait.length() > STALLS_AFTER;
    let severity = if is_stuck { Severity::Error } else { Severity::Warning };
    let verdict = match drained {
        Some(_) => hook(subject, HookKind::PreTerminate, severity).or_else(|| teardown(subject, severity))?,
        None => hook(subject, HookKind::PreDrain, severity).unwrap_or_else(|| drain(subject, severity, false)),
    };
    let is_worth_telling = is_stuck || (verdict.cause.is_some() && wait.length() > NORMAL_DRAIN);
    is_worth_telling.then(|| verdict.during(wait).ongoing_if(true))
}

/// Since when there has been nothing to drain.
fn past_drain(subject: Subject<'_>, requested: Timestamp) -> Option<Timestamp> {
    if let Some(drained) = subject.reached(M::DrainFinished) {
        return Some(drained);
    }
    let machine = subject.machine();
    if machine.is_some_and(|machine| !machine.pre_drain_hooks.is_empty()) {
        return None;
    }
    let is_tearing_down = subject.last(&[F::DeleteError, F::Terminating, F::PastDrain]).is_some();
    let never_had_pods = machine.is_some() && !subject.has_joined();
    (is_tearing_down || never_had_pods).then_some(requested)
}

fn long_drain(subject: Subject<'_>) -> Option<Verdict> {
    let period = Period { from: subject.at(M::DeleteRequested)?, until: subject.at(M::DrainFinished)? };
    if period.length() <= LONG_DRAIN {
        return None;
    }
    Some(drain(subject, Severity::Warning, true).during(period)).filter(|verdict| verdict.cause.is_some())
}

/// The object decides whether a hook blocks. Without one, the log's last word does.
fn hook(subject: Subject<'_>, kind: HookKind, severity: Severity) -> Option<Verdict> {
    let names = match (subject.machine(), kind) {
        (Some(machine), HookKind::PreDrain) => machine.pre_drain_hooks.clone(),
        (Some(machine), HookKind::PreTerminate) => machine.pre_terminate_hooks.clone(),
        (None, _) => Vec::new(),
    };
    let blocks = if subject.machine().is_some() { !names.is_empty() } else { log_ends_at_hook(subject, kind) };
    if !blocks {
        return None;
    }
    let verdict = Verdict::new(K::DrainBlocked, severity, Deletion::Hook { kind, names })
        .about(subject)
        .cause(Cause::Hook)
        .stage(if kind == HookKind::PreDrain { M::DrainFinished } else { M::InstanceTerminated })
        .cite(subject.moment(M::DeleteRequested))
        .cite(subject.last(&[F::HookBlocks]));
    Some(verdict)
}

fn log_ends_at_hook(subject: Subject<'_>, kind: HookKind) -> bool {
    let Some(blocked) = subject.last(&[F::HookBlocks]) else { return false };
    if Phrase::PreTerminateHook.begins(blocked.detail()) {
        return kind == HookKind::PreTerminate;
    }
    let drain_began = subject.last(DRAIN_FAILURES).is_some_and(|failure| failure.entry > blocked.entry);
    kind == HookKind::PreDrain && !drain_began
}

fn drain(subject: Subject<'_>, severity: Severity, is_over: bool) -> Verdict {
    let last_failure = subject.facts(DRAIN_FAILURES).next_back();
    // A budget that has since given way is not what holds the drain up now.
    let is_current = |refusal: &Clue<'_>| {
        is_over || last_failure.is_some_and(|last| last.time().since(refusal.time()) <= LONG_DRAIN)
    };
    let refusal = subject.facts(DRAIN_FAILURES).rfind(|failure| failure.cause() == Some(Cause::DisruptionBudget));
    let refusal = refusal.filter(is_current);
    let pods = blocking_pods(subject);
    let awaits_pods = |failure: Clue<'_>| Phrase::PodLingers.is_in(&subject.history.texts.message(&failure.entry));
    let holdup = match last_failure {
        _ if refusal.is_some() => Holdup::Budget { pods },
        Some(failure) if !pods.is_empty() && awaits_pods(failure) => Holdup::Terminating { pods },
        Some(failure) => Holdup::Quoted(quote_message(subject, failure)),
        None => Holdup::Unexplained,
    };
    Verdict::new(K::DrainBlocked, severity, Deletion::Drain { holdup, is_over })
        .about(subject)
        .stage(M::DrainFinished)
        .cause(refusal.and_then(Clue::cause))
        .doubt_unless(last_failure.is_some())
        .cite(subject.moment(M::DeleteRequested))
        .cite(refusal)
        .cite(last_failure)
}

fn blocking_pods(subject: Subject<'_>) -> Vec<String> {
    let recent = subject.facts(DRAIN_FAILURES).rev().take(RECENT_FAILURES);
    pods_named_in(recent.map(|failure| subject.history.texts.message(&failure.entry)))
}

fn teardown(subject: Subject<'_>, severity: Severity) -> Option<Verdict> {
    let error = subject.facts(&[F::DeleteError, F::CloudDeleteError]).max_by_key(|error| error.cause().is_some());
    // A log that simply ends shows no blockage.
    if subject.machine().is_none() && error.is_none() {
        return None;
    }
    // These credentials made the instance, so it is the one call that is refused.
    let cause = match error.and_then(Clue::cause) {
        Some(Cause::Credentials) => Some(Cause::Permissions),
        cause => cause,
    };
    let situation = Deletion::Teardown { error: error.map(|error| quote_message(subject, error)) };
    let verdict = Verdict::new(K::TeardownBlocked, severity, situation)
        .about(subject)
        .cause(cause)
        .stage(M::InstanceTerminated)
        .doubt_unless(error.is_some())
        .cite(subject.moment(M::DrainFinished).or(subject.moment(M::DeleteRequested)))
        .cite(error);
    Some(verdict)
}

/// A drain that timed out once and then ended.
struct RetriedDrain<'a> {
    subject: Subject<'a>,
    requested: Moment,
    timeout: Clue<'a>,
    node_deleted: Moment,
}

/// Context for a scale-down in which each drain timed out once and held up the next.
pub(super) fn queued_drains(context: &Context<'_>) -> Vec<Verdict> {
    let mut drains = Vec::new();
    for subject in context.history.subjects() {
        if let Some(timeout) = subject.first(&[F::DrainError])
            && let Some(requested) = subject.moment(M::DeleteRequested)
            && let Some(node_deleted) = subject.moment(M::NodeDeleted)
        {
            drains.push(RetriedDrain { subject, requested, timeout, node_deleted });
        }
    }
    drains.sort_by_key(|drain| drain.requested.entry);
    let queues = drains.chunk_by(|drain, next| drain.node_deleted.time() >= next.requested.time());
    queues.filter_map(|queue| judge_queue(context, queue)).collect()
}

fn judge_queue(context: &Context<'_>, queue: &[RetriedDrain<'_>]) -> Option<Verdict> {
    let [first, _, ..] = queue else { return None };
    let began = first.requested.time();
    let led_to_it = |fact: &&Fact| (Span::ZERO..SCALING).contains(&began.since(fact.time()));
    let scale_down = context.history.facts_of(F::ScaleDown).find(led_to_it);
    let last_gone = queue.iter().map(|drain| drain.node_deleted).max_by_key(|moment| moment.entry)?;
    let situation = Deletion::QueuedDrains { machines: queue.len(), first_attempt: first.timeout.time().since(began) };
    let verdict = Verdict::new(K::SlowStage, Severity::Info, situation)
        .about_all(queue.iter().map(|drain| drain.subject))
        .stage(M::NodeDeleted)
        .during(Period { from: scale_down.map_or(began, Fact::time), until: last_gone.time() })
        .cite(scale_down)
        .cite([first.requested, last_gone])
        .cite(queue.iter().map(|drain| drain.timeout));
    Some(verdict)
}
