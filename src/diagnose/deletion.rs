//! `drain-blocked`, `teardown-blocked`, and drains that queue behind each other.

use std::collections::BTreeSet;

use super::innermost::innermost;
use super::verdict::{Owner, SPAN, Verdict, controller_logs, oc_machine};
use crate::lifecycle::{History, STALLS_AFTER, Subject};
use crate::model::{Fact, FactKind as F};
use crate::text::{count, list_some};
use crate::time::Span;
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity, State};

/// A few failed attempts of 20 s each are normal.
const NORMAL_DRAIN: Span = Span::minutes(2);
/// A drain that ended is worth a finding only if it took this long.
const LONG_DRAIN: Span = Span::minutes(5);

pub(super) fn blocked(s: Subject<'_>) -> Option<Verdict> {
    let asked = s.reached(M::DeleteRequested)?;
    let going = s.state() == State::Deleting;
    let severity_after = |waited: Span| if waited > STALLS_AFTER { Severity::Error } else { Severity::Warning };
    let past_drain = s
        .reached(M::DrainFinished)
        .or_else(|| s.last(&[F::DeleteError, F::Terminating]).map(|_| asked))
        .or((!s.has_joined() && s.machine().is_some()).then_some(asked));
    let pre_drain = s.machine().is_some_and(|machine| !machine.pre_drain_hooks.is_empty());
    match past_drain {
        Some(drained) if going && !(pre_drain && s.reached(M::DrainFinished).is_none()) => {
            let waited = s.history.now.since(drained);
            teardown(s, waited, severity_after(waited))
                .filter(|verdict| waited > STALLS_AFTER || (verdict.cause.is_some() && waited > NORMAL_DRAIN))
        }
        _ if going => {
            let waited = s.history.now.since(asked);
            Some(drain(s, waited, severity_after(waited), true))
                .filter(|verdict| waited > STALLS_AFTER || (verdict.cause.is_some() && waited > NORMAL_DRAIN))
        }
        _ => {
            let took = s.stage(M::DrainFinished).filter(|&took| took > LONG_DRAIN)?;
            Some(drain(s, took, Severity::Warning, false)).filter(|verdict| verdict.cause.is_some())
        }
    }
}

/// `"db-0" -n "shop"` as `shop/db-0`.
fn pods_in(text: &str) -> impl Iterator<Item = String> + '_ {
    text.split("pod").skip(1).filter_map(|rest| {
        let rest =
            rest.strip_prefix("s/").or_else(|| rest.strip_prefix(' '))?.trim_start_matches('\\').strip_prefix('"')?;
        let (pod, rest) = rest.split_once('"')?;
        let namespace = rest.strip_prefix(" -n ").and_then(|rest| rest.split('"').nth(1));
        Some(namespace.map_or_else(|| pod.to_owned(), |namespace| format!("{namespace}/{pod}")).replace('\\', ""))
    })
}

fn hook(s: Subject<'_>, hooks: &[String], when: &str, waited: Span, severity: Severity) -> Verdict {
    let named = if hooks.is_empty() { String::new() } else { format!(": {}", list_some(hooks, 3)) };
    let summary = format!("The deletion has waited {SPAN} for a {when} hook{named}.");
    let verdict =
        Verdict::new(K::DrainBlocked, severity, Owner::Administrator, summary).about(s).cause(Cause::Hook).span(waited);
    let verdict = verdict.cite(s.entry(M::DeleteRequested)).cite(s.last(&[F::HookBlocks]));
    verdict.step(format!("Ask the hook's owner why it has not removed it: {}", oc_machine("describe", s)))
}

fn drain(s: Subject<'_>, waited: Span, severity: Severity, ongoing: bool) -> Verdict {
    let hooks = s.machine().map_or(&[][..], |machine| &machine.pre_drain_hooks);
    let failures = s.facts(&[F::DrainError, F::EvictionRefused]);
    let hook_logged = s
        .last(&[F::HookBlocks, F::DrainError, F::EvictionRefused])
        .is_some_and(|fact| fact.kind() == F::HookBlocks && fact.detail() != "pre-terminate");
    if ongoing && (!hooks.is_empty() || (hook_logged && s.machine().is_none())) {
        return hook(s, hooks, "pre-drain", waited, severity).stage(M::DrainFinished);
    }
    let refusal = failures.clone().rfind(|fact| fact.says.cause == Some(Cause::DisruptionBudget));
    let mut texts = s.history.texts.reader();
    let recent: Vec<&Fact> = failures.clone().rev().take(6).collect();
    let mut pods: BTreeSet<String> =
        recent.iter().flat_map(|fact| pods_in(&texts.get(&fact.entry).message).collect::<Vec<_>>()).collect();
    let qualified: Vec<String> = pods.iter().filter_map(|pod| Some(pod.split_once('/')?.1.to_owned())).collect();
    pods.retain(|pod| !qualified.contains(pod));
    let pods = list_some(&Vec::from_iter(pods), 3);
    let (owner, why) = match (refusal, recent.first()) {
        (Some(_), _) => (
            Owner::Workload,
            format!("a disruption budget refuses to let {} be evicted", if pods.is_empty() { "a pod" } else { &pods }),
        ),
        (None, Some(_)) if !pods.is_empty() => (Owner::Workload, format!("{pods} will not terminate")),
        (None, Some(failure)) => {
            (Owner::MachineApi, format!("\"{}\"", innermost(&texts.get(&failure.entry).message, s.name())))
        }
        (None, None) => (Owner::MachineApi, "no log here says why".to_owned()),
    };
    let summary = if ongoing {
        format!("The Node has been draining for {SPAN}: {why}.")
    } else {
        format!("The drain took {SPAN}: {why}.")
    };
    let verdict = Verdict::new(K::DrainBlocked, severity, owner, summary)
        .about(s)
        .stage(M::DrainFinished)
        .cause(refusal.and_then(|fact| fact.says.cause));
    let verdict = verdict
        .span(waited)
        .certain_if(!recent.is_empty())
        .cite(s.entry(M::DeleteRequested))
        .cite(refusal)
        .cite(recent.first().copied());
    verdict.step(if refusal.is_some() {
        "Find the budget that allows no disruption: oc get pdb -A".to_owned()
    } else {
        controller_logs("machine-controller")
    })
}

fn teardown(s: Subject<'_>, waited: Span, severity: Severity) -> Option<Verdict> {
    let hooks = s.machine().map_or(&[][..], |machine| &machine.pre_terminate_hooks);
    if !hooks.is_empty()
        || (s.machine().is_none() && s.last(&[F::HookBlocks]).is_some_and(|fact| fact.detail() == "pre-terminate"))
    {
        return Some(hook(s, hooks, "pre-terminate", waited, severity).stage(M::InstanceTerminated));
    }
    let error = s.facts(&[F::DeleteError, F::CloudDeleteError]).max_by_key(|fact| fact.says.cause.is_some());
    // A log that simply ends shows no blockage.
    s.machine().map(drop).or(error.map(drop))?;
    let cause = error
        .and_then(|fact| fact.says.cause)
        .map(|cause| if cause == Cause::Credentials { Cause::Permissions } else { cause });
    let mut texts = s.history.texts.reader();
    let why = error.map_or("no log here says why".to_owned(), |fact| {
        format!("\"{}\"", innermost(&texts.get(&fact.entry).message, s.name()))
    });
    let (owner, step) = match cause {
        Some(Cause::Volumes) => {
            (Owner::Workload, "Find what keeps the volumes attached: oc get volumeattachments".to_owned())
        }
        Some(_) => (
            Owner::Cloud,
            "Let the Machine API's cloud identity delete the instance, and check for termination protection or a lock"
                .to_owned(),
        ),
        None => (Owner::MachineApi, controller_logs("machine-controller")),
    };
    let verdict = Verdict::new(
        K::TeardownBlocked,
        severity,
        owner,
        format!("There is nothing left to drain, and after {SPAN} the instance will not go: {why}."),
    );
    let verdict = verdict.about(s).cause(cause).stage(M::InstanceTerminated).span(waited).certain_if(error.is_some());
    Some(verdict.cite(s.entry(M::DrainFinished).or(s.entry(M::DeleteRequested))).cite(error).step(step))
}

/// Context for a scale-down in which each drain timed out once and held up the next.
pub(super) fn queued_drains(history: &History) -> Vec<Verdict> {
    let timed_out = |s: &Subject<'_>| s.first(&[F::DrainError]).is_some() && s.at(M::NodeDeleted).is_some();
    let mut machines: Vec<_> =
        history.subjects().filter(timed_out).filter_map(|s| Some((s.moment(M::DeleteRequested)?, s))).collect();
    machines.sort_by_key(|(asked, _)| asked.entry);
    let verdict = |batch: &[(crate::lifecycle::Moment, Subject<'_>)]| {
        let first = batch.first().filter(|_| batch.len() > 1)?.0;
        let scaled = history
            .facts_of(F::ScaleDown)
            .find(|fact| (Span::ZERO..Span::seconds(5)).contains(&first.time().since(fact.time())));
        let last = batch.iter().filter_map(|(_, s)| s.entry(M::NodeDeleted)).max()?;
        let attempt = batch[0].1.first(&[F::DrainError])?.time().since(first.time());
        let summary = format!(
            "The last Node went {SPAN} after the scale-down: {} drained one after the other, each after an attempt that timed out ({attempt} for the first).",
            count(batch.len(), "machine")
        );
        let verdict = Verdict::new(K::SlowStage, Severity::Info, Owner::MachineApi, summary)
            .about_all(batch.iter().map(|(_, s)| *s))
            .stage(M::NodeDeleted);
        let verdict = verdict
            .span(last.time().since(scaled.map_or(first.time(), Fact::time)))
            .cite(scaled)
            .cite([first.entry, last]);
        Some(
            verdict
                .cite(batch.iter().filter_map(|(_, s)| s.first(&[F::DrainError])))
                .step("Allow at least 40 s a machine wherever something waits for a scale-down"),
        )
    };
    machines.chunk_by(|(_, a), (b, _)| a.at(M::NodeDeleted) >= Some(b.time())).filter_map(verdict).collect()
}
