//! Whether the cluster is well at the gather, in one word and in one sentence.

use std::collections::BTreeSet;

use super::checked::Checked;
use super::finding::Finding;
use super::incident::{Incident, Standing};
use crate::episodes::Episodes;
use crate::lifecycle::{History, Subject};
use crate::text::{capitalised, count, for_count, list_all, list_some};
use crate::time::Span;
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity, State, vocabulary};

/// A headline names this many incidents.
const INCIDENTS_NAMED: usize = 3;
const OPERATORS_NAMED: usize = 5;

vocabulary! {
    /// How the cluster stands at the gather.
    pub enum Status {
        /// The Nodes were judged, and nothing that is wrong lasts.
        Healthy = "healthy",
        /// A warning still lasts.
        Degraded = "degraded",
        /// There is an error.
        Broken = "broken",
        /// The files cannot show it.
        Unknown = "unknown",
    }
}

impl Status {
    pub(super) fn of(history: &History, findings: &[Finding], checked: &Checked) -> Self {
        let lasting = || findings.iter().filter(|finding| Standing::of(finding) == Standing::Lasts);
        let shows_nodes = history.coverage.nodes.any() && !history.coverage.has_damage && checked.machines_judged > 0;
        if lasting().any(|finding| finding.severity == Severity::Error) {
            Self::Broken
        } else if lasting().any(|finding| finding.until.is_none()) {
            Self::Degraded
        } else if shows_nodes && lasting().next().is_none() {
            Self::Healthy
        } else {
            Self::Unknown
        }
    }
}

pub(super) fn headline(status: Status, history: &History, episodes: &Episodes, findings: &[Finding]) -> String {
    let incidents = Incident::all(findings);
    let of_standing = |standing| incidents.iter().filter(move |incident| incident.standing() == standing);
    let mut wrong: Vec<String> = Vec::new();
    let causes = || of_standing(Standing::Lasts).map(|incident| incident.cause);
    let operators = causes().filter(|cause| cause.kind == K::OperatorDegraded);
    let operators = Vec::from_iter(operators.filter_map(|cause| cause.topic.as_deref()));
    for cause in causes() {
        let clause = match cause.kind {
            K::OperatorDegraded if operators.len() > 1 => {
                format!("{} operators are not well ({})", operators.len(), list_some(&operators, OPERATORS_NAMED))
            }
            _ => what_is_wrong(history, cause),
        };
        wrong.extend(Some(clause).filter(|clause| !wrong.contains(clause)));
    }
    if wrong.len() > INCIDENTS_NAMED {
        let more = wrong.split_off(INCIDENTS_NAMED - 1).len();
        wrong.push(format!("{more} more things are wrong"));
    }
    let wrong = Some(list_all(&wrong)).filter(|wrong| !wrong.is_empty());
    let clauses = match status {
        Status::Broken | Status::Degraded => [wrong, nodes(history)],
        Status::Healthy => [nodes(history), under_way(history, episodes)],
        Status::Unknown if history.coverage.has_damage => [Some("some objects are damaged".to_owned()), wrong],
        Status::Unknown => [Some("these files do not show how the Nodes stand".to_owned()), wrong],
    };
    let now =
        format!("{}: {}.", capitalised(status.as_str()), Vec::from_iter(clauses.into_iter().flatten()).join("; "));
    let past = of_standing(Standing::Over).next().filter(|_| matches!(status, Status::Healthy | Status::Unknown));
    match past {
        Some(incident) => format!("{now} {}.", what_happened(history, episodes, incident)),
        None => now,
    }
}

fn nodes(history: &History) -> Option<String> {
    let nodes: Vec<_> = history.subjects().filter_map(|subject| subject.node()).collect();
    let ready = nodes.iter().filter(|node| node.ready == Some(true)).count();
    let are = for_count(nodes.len(), "is", "are");
    (!nodes.is_empty()).then(|| format!("{ready} of {} {are} Ready", count(nodes.len(), "Node")))
}

fn under_way(history: &History, episodes: &Episodes) -> Option<String> {
    if let Some(release) = episodes.releases().find(|release| release.until.is_none()) {
        return Some(format!("the {} is under way", release.kind));
    }
    let joining = history.subjects().filter(|subject| subject.state() == State::Provisioning).count();
    (joining > 0).then(|| format!("{} {} still joining", count(joining, "machine"), for_count(joining, "is", "are")))
}

/// A clause without a capital or a full stop.
pub(crate) fn what_is_wrong(history: &History, finding: &Finding) -> String {
    let who = match &finding.machines[..] {
        [] => "a host".to_owned(),
        [only] => only.clone(),
        several => count(several.len(), "machine"),
    };
    let (is, has, s) = for_count(finding.machines.len().max(1), ("is", "has", "s"), ("are", "have", ""));
    let topic = finding.topic.as_deref().unwrap_or_default();
    let ids = || finding.parts.iter().flat_map(|part| &part.machines).map(|&id| history.subject(id));
    let are_nodes_ready = ids().all(|subject| subject.node().is_some_and(|node| node.ready == Some(true)));
    match finding.kind {
        K::CreateFailed => format!("{who} {has} no instance"),
        K::InstanceVanished | K::InstanceInterrupted | K::RequeueIgnored => format!("{who} {has} lost an instance"),
        K::InstanceDuplicated => format!("{who} {has} two instances"),
        K::IgnitionNotReached | K::IgnitionFailed => format!("{who} get{s} no Ignition config"),
        K::SlowStage if finding.machines.is_empty() => "the install has not completed".to_owned(),
        K::EvidenceGap if finding.machines.is_empty() => "much was not collected".to_owned(),
        K::SilentAfterIgnition | K::SlowStage | K::EvidenceGap => format!("{who} {has} not become Ready"),
        K::CsrNotApproved if finding.stage == Some(M::ServingCsrApproved) => {
            format!("{who} {has} no serving certificate")
        }
        K::CsrNotApproved => format!("{who} wait{s} for a CSR's approval"),
        K::NodeNotLinked => format!("{who} {is} not linked to a Node"),
        K::NodeNotReady if ids().all(|subject| subject.node().is_none() && subject.lacks_node()) => {
            format!("{who} {has} lost a Node")
        }
        K::NodeNotReady if are_nodes_ready => format!("{who} {is} not fit for use"),
        K::NodeNotReady => format!("{who} {is} not Ready"),
        K::DrainBlocked if finding.cause == Some(Cause::Hook) => format!("{who} wait{s} for a deletion hook"),
        K::DrainBlocked => format!("{who} cannot be drained"),
        K::TeardownBlocked if finding.machines.is_empty() => "a deletion is stuck".to_owned(),
        K::TeardownBlocked => format!("{who} cannot be deleted"),
        K::HostFailed => format!("{who} {has} a fault on the host"),
        K::UpdateStuck if finding.cause == Some(Cause::Paused) => "a paused pool holds up an update".to_owned(),
        K::UpdateStuck if finding.machines.is_empty() => "an update is stuck".to_owned(),
        K::UpdateStuck => format!("the update of {who} is stuck"),
        K::ControllerRestarted => "a controller is down".to_owned(),
        K::CloudUnreachable => "the cloud cannot be reached".to_owned(),
        K::ControlPlaneUnavailable => "the API server is unavailable".to_owned(),
        K::RemediationLoop => "a health check keeps deleting new machines".to_owned(),
        K::CountMismatch | K::CsrSurplus => "the counts of machines do not add up".to_owned(),
        K::InstallFailed => "the install has failed".to_owned(),
        K::OperatorDegraded => format!("the {topic} operator is not well"),
        K::EtcdUnhealthy if topic.is_empty() => "etcd is unhealthy".to_owned(),
        K::EtcdUnhealthy => format!("etcd has the alarm {topic}"),
        K::PodFailing => format!("pods of {topic} are failing"),
        K::AlertFiring => format!("the alert {topic} fires"),
        K::UnexplainedError | K::TestOverlap | K::UpdateUnderWay | K::UnexpectedReboot => {
            "there are errors that nothing explains".to_owned()
        }
    }
}

fn what_happened(history: &History, episodes: &Episodes, incident: &Incident<'_>) -> String {
    let cause = incident.cause;
    let when = match episodes.releases().find(|release| release.period(history.now).contains(cause.from)) {
        Some(release) => format!("During the {}", release.kind),
        None => "Earlier".to_owned(),
    };
    let parts = || incident.findings().flat_map(|finding| &finding.parts);
    let ids = BTreeSet::from_iter(parts().flat_map(|part| &part.machines));
    let is_worker = |subject: Subject<'_>| subject.identity.role.as_deref() == Some("worker");
    let who =
        count(ids.len(), if ids.iter().all(|&&id| is_worker(history.subject(id))) { "worker" } else { "machine" });
    // The waits of its effects are what it cost. Its own length is only how long it lasted.
    let waits = incident.effects.iter().flat_map(|effect| &effect.parts).map(|part| part.cost);
    let longest = waits.max().or(parts().map(|part| part.cost).max()).filter(|&span| span >= Span::seconds(1));
    let by = longest.map(|span| format!(" by up to {}", span.in_words())).unwrap_or_default();
    let trouble = match cause.kind {
        K::ControlPlaneUnavailable => "trouble with the API server",
        K::ControllerRestarted => "a controller's restart",
        K::CloudUnreachable => "trouble reaching the cloud",
        K::CreateFailed => "refusals by the cloud",
        K::IgnitionFailed => "trouble with Ignition",
        K::DrainBlocked => "a blocked drain",
        K::SlowStage => "a slow stage",
        K::NodeNotReady => {
            return format!("{when}, {who} {} not Ready for a time", for_count(ids.len(), "was", "were"));
        }
        K::UnexpectedReboot => return format!("{when}, {who} rebooted without an update"),
        K::InstanceInterrupted => return format!("{when}, the cloud took back {}", count(ids.len(), "spot instance")),
        K::HostFailed if !ids.is_empty() => return format!("{when}, {who} had a fault on the host"),
        K::InstallFailed => return format!("{when}, a try to install failed"),
        _ => return format!("{when}, there was trouble that is now over ({})", cause.kind),
    };
    if ids.is_empty() { format!("{when}, there was {trouble}") } else { format!("{when}, {trouble} delayed {who}{by}") }
}
