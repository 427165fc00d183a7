//! What time each source covers, so that "not in this bundle" is never read as "did not happen".

use rustc_hash::FxHashMap;

use super::Context;
use super::verdict::{Owner, Verdict};
use crate::lifecycle::{History, STALLS_AFTER, Subject};
use crate::model::FactKind as F;
use crate::parse::objects::Body;
use crate::text::count;
use crate::time::{Span, Timestamp};
use crate::vocab::{FindingKind as K, Milestone as M, Severity, Source, State};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    Covers,
    /// Some servers' logs are missing, or start a little late.
    Partly,
    Misses,
}

pub(super) struct Coverage {
    /// When each Machine Config Server pod's log starts.
    servers: Vec<Timestamp>,
    server_pods: usize,
    controller: Option<Timestamp>,
    approver: Option<Timestamp>,
    /// Hosts that wait on a CSR, and that no Machine is known to stand for.
    pub(super) strangers: Vec<String>,
}

impl Coverage {
    pub(super) fn of(history: &History) -> Self {
        let files = &history.files;
        let starts = |wanted: &dyn Fn(&crate::load::Log) -> bool| {
            let mut by_pod: FxHashMap<Option<&str>, Timestamp> = FxHashMap::default();
            for (file, log) in files.logs().filter(|(_, log)| wanted(log)) {
                let Some(first) = history.dating.period(file).map(|p| p.from) else { continue };
                by_pod.entry(log.pod.as_deref()).and_modify(|start| *start = first.min(*start)).or_insert(first);
            }
            by_pod.into_values().collect::<Vec<_>>()
        };
        let is_stranger = |s: &Subject<'_>| {
            !s.identity.is_machine && !s.has_joined() && !s.story.csrs.is_empty() && s.state() != State::Unknown
        };
        let is_server = |held: &&crate::load::PlacedObject| {
            matches!(held.object.body, Body::Pod(_)) && held.object.name.starts_with("machine-config-server")
        };
        Self {
            strangers: history.subjects().filter(is_stranger).map(|s| s.name().to_owned()).collect(),
            servers: starts(&|log| log.source == Source::Mcs),
            server_pods: history.objects.iter().filter(is_server).count(),
            controller: starts(&|log| log.program == "machine-controller").into_iter().min(),
            approver: starts(&|log| log.program == "machine-approver-controller").into_iter().min(),
        }
    }

    /// Whether a request by an instance created at `since` would be in the logs.
    pub(super) fn server_reach(&self, since: Timestamp) -> Reach {
        // No instance boots to Ignition faster than this.
        let in_time = self.servers.iter().filter(|&&start| start <= since + Span::seconds(10)).count();
        match self.servers.iter().min() {
            Some(_) if in_time == self.servers.len() && in_time >= self.server_pods => Reach::Covers,
            Some(&start) if start <= since + STALLS_AFTER => Reach::Partly,
            _ => Reach::Misses,
        }
    }

    pub(super) fn server_gap(&self) -> String {
        match self.servers.iter().max() {
            None => "there is no Machine Config Server log".to_owned(),
            Some(_) if self.servers.len() < self.server_pods => {
                format!("only {} of {} Machine Config Server pods left a log", self.servers.len(), self.server_pods)
            }
            Some(start) => format!("a Machine Config Server log starts only at {}", start.date_and_clock()),
        }
    }

    /// A waiting kubelet files a new CSR every 15 minutes, so any CSR list or approver log would show one.
    pub(super) fn would_show_csr(&self, s: Subject<'_>) -> bool {
        let holdings = s.history.holdings;
        s.first(&[F::HostError]).is_some()
            || (!holdings.damaged
                && (holdings.csrs
                    || self.approver.is_some()
                    || (holdings.nodes && s.history.files.bundle.has_must_gather)))
    }

    pub(super) fn controller_saw(&self, s: Subject<'_>) -> bool {
        self.controller.zip(s.at(M::Created)).is_some_and(|(start, created)| start <= created + Span::minutes(1))
    }
}

/// Gaps that no single machine's finding mentions.
pub(super) fn gaps(context: &Context<'_>) -> Vec<Verdict> {
    let history = context.history;
    let gap = |summary: String| Verdict::new(K::EvidenceGap, Severity::Info, Owner::Administrator, summary);
    let mut verdicts = Vec::new();
    let unknown: Vec<Subject<'_>> = history.subjects().filter(|s| s.state() == State::Unknown).collect();
    if !unknown.is_empty() {
        let why = match history.holdings {
            holdings if holdings.damaged => "some objects are damaged or cut off (see `machline sources`)",
            holdings if !holdings.nodes => "these files hold no Node objects",
            _ => "no Machine or Node object is left of them",
        };
        let verdict =
            gap(format!("The state of {} is unknown: {why}.", count(unknown.len(), "machine"))).stage(M::NodeReady);
        let verdict = verdict.cite(unknown.iter().filter_map(|s| Some(s.latest()?.1.entry))).about_all(unknown);
        verdicts.push(verdict.step("Add a whole must-gather, or the output of: oc get machines,nodes,csr -A -o yaml"));
    }
    let rows = history.rows();
    let mut records = rows.iter().filter(|entry| entry.source() == Source::Cloud).peekable();
    if let Some(&first) = records.peek().filter(|_| history.holdings.machines)
        && records.all(|record| history.timeline.links(&record).is_empty())
    {
        let verdict = gap("No cloud record in these files names a machine of this cluster.".to_owned()).cite([first]);
        verdicts
            .push(verdict.step("Export the audit log of this cluster's account and region, for the time in question"));
    }

    let predates = |s: &Subject<'_>| {
        s.machine().is_some()
            && s.has_joined()
            && !s.was_adopted()
            && s.at(M::InstanceRequested).is_none()
            && !context.coverage.controller_saw(*s)
    };
    let old: Vec<Subject<'_>> = history.subjects().filter(predates).collect();
    if let Some(start) = context.coverage.controller.filter(|_| !old.is_empty()) {
        let verdict = gap(format!(
            "{} joined before the controller's log starts ({}), so their early stages cannot be timed.",
            count(old.len(), "machine"),
            start.date_and_clock()
        ));
        let verdict = verdict
            .stage(M::InstanceRequested)
            .cite(old.iter().take(3).filter_map(|s| s.entry(M::Created)))
            .about_all(old);
        verdicts.push(verdict.step(
            "To study a join, gather within an hour of it: CSRs are collected after one hour, and Events after three",
        ));
    }
    verdicts
}
