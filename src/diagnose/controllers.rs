//! `controller-restarted`: when a lifecycle controller was down, and who waited on it.

use super::innermost::quote;
use super::verdict::{Owner, SPAN, Verdict, controller_logs, oc_machine};
use super::{Context, cloud};
use crate::lifecycle::{History, Subject};
use crate::model::{Entry, Fact, FactKind as F};
use crate::time::{Span, Timestamp};
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity, Source};

/// A shorter wait for a lease is not worth a finding.
const NOTICEABLE: Span = Span::seconds(20);

/// For each controller, the waits that it ends: from a milestone to another.
const DUTIES: [(&str, &[(M, M)]); 3] = [
    ("machine-controller", &[(M::Created, M::InstanceCreated), (M::DeleteRequested, M::MachineDeleted)]),
    ("nodelink-controller", &[(M::NodeRegistered, M::ServingCsrApproved)]),
    (
        "machine-approver-controller",
        &[(M::ClientCsrCreated, M::ClientCsrApproved), (M::ServingCsrCreated, M::ServingCsrApproved)],
    ),
];

#[derive(Clone, Debug)]
pub(crate) struct Outage {
    pub(crate) component: &'static str,
    pub(crate) from: Timestamp,
    /// `None` if it was still down at the gather.
    pub(crate) until: Option<Timestamp>,
    cause: Cause,
    duties: &'static [(M, M)],
    pub(super) evidence: Vec<Entry>,
}

pub(super) fn outages(history: &History) -> Vec<Outage> {
    let mut outages = Vec::new();
    let is_failure = |fact: &Fact| matches!(fact.kind(), F::LeaseLost | F::Crash | F::ContainerFailed);
    if !history.facts.iter().any(is_failure) {
        return outages;
    }
    for (component, duties) in DUTIES {
        let facts: Vec<&Fact> =
            history.facts.iter().filter(|fact| history.texts.component(&fact.entry) == component).collect();
        let mut rest = &facts[..];
        while let Some(start) = rest.iter().position(|fact| is_failure(fact)) {
            rest = &rest[start..];
            // A pod's times are whole seconds, and a dying process logs a little more.
            let settled = rest[0].time() + Span::seconds(1);
            let is_alive = |fact: &&Fact| {
                fact.entry.source() == Source::Controller
                    && !is_failure(fact)
                    && (fact.time() > settled || fact.kind() == F::LeaseAcquired)
            };
            // A restarted controller fills its caches long before it holds the lease.
            let is_work = |fact: &&Fact| is_alive(fact) && !matches!(fact.kind(), F::Identity | F::NodeSeen);
            let restart = || {
                rest.iter()
                    .rposition(|fact| fact.kind() == F::ContainerStarted)
                    .filter(|&at| !rest[at..].iter().any(|fact| is_failure(fact) && fact.time() > rest[at].time()))
            };
            let end = rest.iter().position(is_work).or_else(restart).or_else(|| rest.iter().position(is_alive));
            let (during, after) = rest.split_at(end.unwrap_or(rest.len()));
            // The causes are declared from the most to the least telling.
            let cause = during
                .iter()
                .filter(|fact| is_failure(fact))
                .filter_map(|fact| fact.says.cause)
                .min()
                .unwrap_or(Cause::Crash);
            let telling = during.iter().find(|fact| fact.says.cause == Some(cause));
            let from = telling.filter(|fact| fact.time() <= settled).unwrap_or(&rest[0]).time();
            let evidence = [telling, after.first()].into_iter().flatten().map(|fact| fact.entry).collect();
            outages.push(Outage {
                component,
                from,
                until: after.first().map(|fact| fact.time()),
                cause,
                duties,
                evidence,
            });
            rest = after.get(1..).unwrap_or_default();
        }
    }
    outages
}

impl Outage {
    /// As a clause without its full stop.
    pub(super) fn describe(&self) -> String {
        let what = match self.cause {
            Cause::Oom => "was OOM-killed",
            Cause::LeaseLost => "lost its lease",
            _ => "crashed",
        };
        match self.until {
            Some(until) => {
                format!("{} {what} and was idle from {} to {}", self.component, self.from.clock(), until.clock())
            }
            None => format!("{} {what} at {} and has not worked since", self.component, self.from.clock()),
        }
    }

    /// How much of the time from `start` to `end` it was down, if any.
    pub(super) fn overlap(&self, start: Timestamp, end: Timestamp) -> Option<Span> {
        Some(self.until.map_or(end, |until| until.min(end)).since(self.from.max(start)))
            .filter(|&span| span >= Span::ZERO)
    }

    /// Whether the wait for `stage` is one that this controller ends.
    pub(super) fn delays(&self, stage: M) -> bool {
        self.duties.iter().any(|&(from, to)| from < stage && stage <= to)
    }

    /// For how long the machine waited on the controller while it was down.
    pub(super) fn held_up(&self, s: Subject<'_>) -> Option<Span> {
        let wait = |&(from, to): &(M, M)| {
            let start = s.at(from).filter(|_| from != M::Created || !s.was_adopted())?;
            let linked = s.first(&[F::NodeLinked]).filter(|_| from == M::NodeRegistered).map(Fact::time);
            // An end that was never recorded is not a wait that never ended.
            let open = match from {
                M::Created => !s.has_instance() && !s.has_joined(),
                M::NodeRegistered => s.machine().is_some_and(|machine| machine.node.is_none()),
                M::DeleteRequested => s.machine().is_some(),
                _ => s.story.csrs.iter().any(|csr| csr.has_object && csr.approved.is_none()),
            };
            let now = if from == M::DeleteRequested { s.history.now } else { s.waited_until() };
            // A controller that runs out of memory also fails to keep a booting machine's addresses current.
            let joined = s.at(M::NodeRegistered).filter(|_| from == M::Created && self.cause == Cause::Oom);
            let end = joined.or(linked).or(s.at(to)).or(open.then_some(now))?;
            self.overlap(start, end)
                .filter(|&span| span >= NOTICEABLE || self.cause != Cause::LeaseLost || self.until.is_none())
        };
        self.duties.iter().filter(|_| s.identity.is_machine).filter_map(wait).max()
    }

    pub(super) fn next_step(&self) -> String {
        match self.cause {
            Cause::Oom => {
                "Compare the container's memory use with its limit and with its Node's free memory".to_owned()
            }
            Cause::LeaseLost => {
                "Check the API server and etcd at that time: a lease is lost when they stop answering".to_owned()
            }
            _ => format!("{} --previous", controller_logs(self.component)),
        }
    }

    fn verdict(&self, s: Subject<'_>, severity: Severity, waited: Span) -> Verdict {
        let summary = format!("{}. Machines waited {SPAN} on it.", self.describe());
        Verdict::new(K::ControllerRestarted, severity, Owner::MachineApi, summary)
            .about(s)
            .cause(self.cause)
            .span(waited)
            .cite(self.evidence.iter().copied())
            .step(self.next_step())
    }
}

/// The outage that leaves a machine still waiting for `stage`.
pub(super) fn to_blame(context: &Context<'_>, s: Subject<'_>, stage: M) -> Option<Verdict> {
    let (outage, waited) = context
        .outages
        .iter()
        .filter(|outage| outage.delays(stage))
        .filter_map(|outage| Some((outage, outage.held_up(s)?)))
        .next_back()?;
    // One that is running again is to blame only if it keeps dying.
    let is_down = outage.until.is_none();
    (is_down || (outage.cause != Cause::LeaseLost && s.stall() == Some(Severity::Error)))
        .then(|| outage.verdict(s, s.lasting_fault(), waited).certain_if(is_down))
}

/// A Machine with no instance and no refusal.
pub(super) fn never_launched(context: &Context<'_>, s: Subject<'_>) -> Option<Verdict> {
    if !s.identity.is_machine {
        return None;
    } else if let Some(verdict) = to_blame(context, s, M::InstanceCreated) {
        return Some(verdict);
    }
    let severity = s.stall().filter(|_| !cloud::is_unreachable(s))?;
    let (kind, stage, what) = match s.at(M::InstanceRequested) {
        Some(_) => (
            K::SlowStage,
            M::InstanceCreated,
            "The controller asked for the instance, and after {} it neither exists nor has been refused.",
        ),
        None if context.coverage.controller_saw(s) => {
            (K::SlowStage, M::InstanceRequested, "In {} the machine controller has not tried to create the instance.")
        }
        None => (
            K::EvidenceGap,
            M::InstanceCreated,
            "After {} the Machine has no instance, and no machine-controller log covers that time to say why.",
        ),
    };
    let verdict = Verdict::new(kind, severity, Owner::MachineApi, what.replace("{}", SPAN))
        .about(s)
        .stage(stage)
        .certain_if(kind != K::EvidenceGap);
    let verdict = verdict
        .span(s.waited_since(M::InstanceRequested).or(s.waited_since(M::Created)))
        .cite(s.entry(M::Created))
        .cite(s.entry(M::InstanceRequested));
    let waiting = s.last(&[F::CreateWaiting]);
    let verdict = verdict.and(waiting.map(|fact| format!("It says: \"{}\".", quote(s, fact)))).cite(waiting);
    Some(verdict.step(controller_logs("machine-controller")).step(oc_machine("describe", s)))
}

/// Each machine's longest wait on each kind of outage that is not already its error.
pub(super) fn waits(context: &Context<'_>) -> Vec<Verdict> {
    let mut verdicts = Vec::new();
    for s in context.history.subjects() {
        let mut held: Vec<(&Outage, Span)> =
            context.outages.iter().filter_map(|outage| Some((outage, outage.held_up(s)?))).collect();
        held.sort_by_key(|(outage, waited)| {
            (outage.cause, outage.component != "nodelink-controller", std::cmp::Reverse(*waited))
        });
        held.dedup_by_key(|(outage, _)| outage.cause);
        let severity = |outage: &Outage| {
            if outage.until.is_none() && s.machine().is_some() { Severity::Error } else { Severity::Warning }
        };
        verdicts.extend(held.into_iter().map(|(outage, waited)| outage.verdict(s, severity(outage), waited)));
    }
    verdicts
}
