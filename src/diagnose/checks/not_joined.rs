//! An instance that has not become a Node, where no Machine Config Server marks the steps of its boot.

use super::{host_failed, unmet_condition};
use crate::diagnose::advice::Advice;
use crate::diagnose::verdict::{DURATION, Verdict};
use crate::lifecycle::Subject;
use crate::model::{Duty, Fact, FactKind as F};
use crate::rules::innermost;
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity};

pub(super) fn check(subject: Subject<'_>, severity: Severity) -> Option<Verdict> {
    // Its own log says more than any controller can.
    if subject.host_failure().is_some_and(|(_, failure)| failure.is_vital) {
        return None;
    }
    let (history, launch) = (subject.history, subject.launch());
    let opening = match launch {
        Some(launch) if launch.entry.is_dated() || subject.at(M::InstanceCreated).is_none() => {
            format!("The instance has not become a Node in {DURATION}.")
        }
        _ => "The instance has not become a Node.".to_owned(),
    };
    let wait = launch.map(|launch| subject.wait_from(launch.time()));
    let verdict =
        Verdict::new(K::SlowStage, severity, opening).about(subject).stage(M::NodeRegistered).during(wait).cite(launch);
    if let Some(off) = subject.switched_off() {
        let verdict = verdict.and("It is powered off.".to_owned()).cause(Cause::PoweredOff);
        return Some(verdict.advise(Advice("node-powered-off")).cite([off]));
    }
    let condition = subject.held_up_by(M::NodeRegistered);
    let refusals = wait.into_iter().flat_map(|wait| history.facts_within(F::IgnitionServeError, wait));
    let verdict = match (condition, refusals.max_by_key(|fact| !fact.detail().is_empty())) {
        (Some(condition), _) if condition.is_fault() => unmet_condition::explain(verdict, history, condition),
        (_, Some(refusal)) if subject.flavours().component_for(Duty::ServeConfig) == refusal.component => {
            config_refused(verdict, subject, refusal)
        }
        (Some(condition), _) => unmet_condition::explain(verdict, history, condition),
        (None, _) => verdict.advise(Advice("not-joined")),
    };
    Some(match subject.host_failure() {
        Some((log, failure)) => host_failed::add_to(verdict, log, failure),
        None => verdict.cite(subject.last(&[F::AwaitingNode])),
    })
}

/// A hosted cluster's ignition server does not log who asks.
fn config_refused(verdict: Verdict, subject: Subject<'_>, refusal: &Fact) -> Verdict {
    let quote = innermost(&subject.history.texts.message(&refusal.entry), "");
    let mut verdict = verdict.and(format!("In that time the ignition server failed with \"{quote}\"."));
    verdict.kind = K::IgnitionFailed;
    verdict.advise(Advice("ignition-failed")).quoting_source_if(true).doubt_unless(false).cite([refusal])
}
