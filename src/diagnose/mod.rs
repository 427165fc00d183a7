//! Findings: what went wrong, for whom, and what to do next.
//!
//! Invariants: the final state decides and log text only explains; a broken
//! machine gets one error; and what the files cannot show is never called absent.

mod boot;
mod cloud;
mod controllers;
mod counts;
mod coverage;
mod csr;
mod deletion;
mod finding;
mod innermost;
mod instance;
mod node;
mod remediation;
mod slow;
mod test_overlap;
mod verdict;

pub(crate) use controllers::Outage;
pub use finding::{Evidence, Finding};
use verdict::Verdict;

use crate::lifecycle::{History, STALLS_AFTER, Subject};
use crate::time::{Span, Timestamp};
use crate::vocab::{Milestone as M, Severity, State};

pub(crate) struct Diagnosis {
    /// Worst first.
    pub(crate) findings: Vec<Finding>,
    /// Those that some machine waited through.
    pub(crate) outages: Vec<Outage>,
    findings_of: Vec<Vec<usize>>,
}

impl Diagnosis {
    pub(crate) fn findings_about(&self, id: crate::model::MachineId) -> impl Iterator<Item = &Finding> {
        self.findings_of[id.index()].iter().map(|&index| &self.findings[index])
    }
}

/// What the checks share.
struct Context<'a> {
    history: &'a History,
    outages: Vec<Outage>,
    coverage: coverage::Coverage,
}

pub(crate) fn diagnose(history: &History) -> Diagnosis {
    let context =
        Context { history, outages: controllers::outages(history), coverage: coverage::Coverage::of(history) };
    let mut verdicts = Vec::new();
    for s in history.subjects() {
        verdicts.extend(why_not_joined(&context, s));
        verdicts.extend(deletion::blocked(s));
        verdicts.extend(instance::duplicated(s));
        verdicts.extend(cloud::recovered_create(s));
        verdicts.extend(boot::recovered_ignition(s));
    }
    verdicts.extend(cloud::unreachable(history));
    verdicts.extend(controllers::waits(&context));
    verdicts.extend(remediation::loops(history));
    let slow = slow::stages(&context, &verdicts);
    verdicts.extend(slow);
    verdicts.extend(deletion::queued_drains(history));
    verdicts.extend(csr::surplus(history));
    verdicts.extend(counts::mismatches(history));
    verdicts.extend(test_overlap::find(history));
    verdicts.extend(coverage::gaps(&context));
    let outages = context
        .outages
        .iter()
        .filter(|outage| history.subjects().any(|s| outage.held_up(s).is_some()))
        .cloned()
        .collect();
    let findings = finding::merge(history, verdicts);
    let mut findings_of = vec![Vec::new(); history.roster.machines.len()];
    for (index, finding) in findings.iter().enumerate() {
        for id in finding.parts.iter().flat_map(|part| &part.machines) {
            let own = &mut findings_of[id.index()];
            if own.last() != Some(&index) {
                own.push(index);
            }
        }
    }
    Diagnosis { findings, outages, findings_of }
}

/// Walks the steps of joining in order, and stops at the first that explains the machine's state.
fn why_not_joined(context: &Context<'_>, s: Subject<'_>) -> Vec<Verdict> {
    let mut verdicts = instance::vanished(s);
    if verdicts.iter().any(|verdict| verdict.severity > Severity::Info) {
        return verdicts;
    }
    if s.has_joined() {
        verdicts.extend(node::troubles(context, s));
    } else if s.story.csrs.is_empty() {
        let refused = cloud::refused(s);
        let stuck = || {
            if s.has_instance() {
                boot::stuck(context, s)
            } else {
                controllers::never_launched(context, s).into_iter().collect()
            }
        };
        verdicts.extend(refused.map_or_else(stuck, |refused| vec![refused]));
    } else {
        verdicts.extend(csr::client_stuck(context, s));
    }
    if s.state() == State::Failed && !verdicts.iter().any(|verdict| verdict.severity == Severity::Error) {
        verdicts.extend(cloud::failed_without_explanation(s));
    }
    verdicts
}

impl Subject<'_> {
    /// Until when it was expected to make progress.
    fn waited_until(self) -> Timestamp {
        let ends = [M::Failed, M::DeleteRequested, M::MachineDeleted].map(|milestone| self.reached(milestone));
        let vanished =
            self.last(crate::model::FactKind::ALL).filter(|_| self.state() == State::Deleted).map(|fact| fact.time());
        ends.into_iter().flatten().min().or(vanished).unwrap_or(self.history.now)
    }

    fn waited_since(self, milestone: M) -> Option<Span> {
        Some(self.waited_until().since(self.at(milestone)?))
    }

    /// How bad it is that the machine has not got further, if that is bad at all.
    fn stall(self) -> Option<Severity> {
        match self.state() {
            State::Stalled => Some(Severity::Error),
            State::Deleting | State::Deleted => {
                let progress = self
                    .moments()
                    .filter(|(milestone, _)| *milestone < M::Failed)
                    .map(|(_, moment)| moment.time())
                    .max()?;
                let watched = self.at(M::InstanceRequested).is_some();
                (watched && self.waited_until().since(progress) > STALLS_AFTER).then_some(Severity::Warning)
            }
            _ => None,
        }
    }

    /// The severity of a fault that the machine never got over.
    fn lasting_fault(self) -> Severity {
        if matches!(self.state(), State::Deleting | State::Deleted) { Severity::Warning } else { Severity::Error }
    }
}
