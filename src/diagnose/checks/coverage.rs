//! Which spans the logs cover, so that "did not happen" can be told from "not in this bundle".

use rustc_hash::FxHashMap;

use crate::diagnose::situations::ServerGap;
use crate::lifecycle::{History, HostLog, STALLS_AFTER, Subject};
use crate::model::Component;
use crate::time::{Span, Timestamp};
use crate::vocab::{Milestone as M, State};

/// No instance boots to Ignition faster than this.
const FASTEST_BOOT: Span = Span::seconds(10);
/// A controller takes up a Machine that is this much older than its log as if it were new.
const CONTROLLER_START: Span = Span::minutes(1);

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
    /// When the machine controller's log starts.
    pub(super) controller: Option<Timestamp>,
    has_approver_log: bool,
    /// Hosts that wait on a CSR, and that no Machine is known to stand for.
    pub(super) strangers: Vec<String>,
}

impl Coverage {
    pub(super) fn of(history: &History) -> Self {
        let is_stranger = |host: &Subject<'_>| {
            !host.identity.is_machine && !host.has_joined() && !host.csrs().is_empty() && host.state() != State::Unknown
        };
        let pod_names = history.objects.pods().map(|(_, object, _)| &object.name);
        Self {
            servers: log_starts(history, Component::ConfigServer),
            server_pods: pod_names.filter(|name| name.starts_with(Component::ConfigServer.as_str())).count(),
            controller: log_starts(history, Component::MachineController).into_iter().min(),
            has_approver_log: history.has_log_of(Component::Approver),
            strangers: history.subjects().filter(is_stranger).map(|host| host.name().to_owned()).collect(),
        }
    }

    /// Whether a request by an instance created at `launch` would be in the logs.
    pub(super) fn server_reach(&self, launch: Timestamp) -> Reach {
        let Some(&earliest) = self.servers.iter().min() else { return Reach::Misses };
        let all_were_logging = self.servers.iter().all(|&start| start <= launch + FASTEST_BOOT);
        if all_were_logging && self.servers.len() >= self.server_pods {
            Reach::Covers
        } else if earliest <= launch + STALLS_AFTER {
            Reach::Partly
        } else {
            Reach::Misses
        }
    }

    pub(super) fn server_gap(&self) -> ServerGap {
        let (logs, pods) = (self.servers.len(), self.server_pods);
        match self.servers.iter().max() {
            None => ServerGap::NoLog,
            Some(_) if logs < pods => ServerGap::SomePods { logs, pods },
            Some(&latest) => ServerGap::StartsLate(latest),
        }
    }

    /// A waiting kubelet files a new CSR every 15 minutes, so any CSR list or approver log would show one.
    pub(super) fn would_show_csr(&self, subject: Subject<'_>) -> bool {
        let holdings = subject.history.holdings;
        // A must-gather has no file for a kind of which there is no object.
        let has_empty_list = holdings.nodes && subject.history.files.bundle.has_must_gather;
        let may_be_unseen = holdings.damaged || (holdings.summarised && !subject.history.nameless_csrs().is_empty());
        let has_records = !may_be_unseen && (holdings.csrs || self.has_approver_log || has_empty_list);
        has_records || subject.host_log().and_then(HostLog::vital_ailment).is_some()
    }

    pub(super) fn controller_saw(&self, subject: Subject<'_>) -> bool {
        match (self.controller, subject.at(M::Created)) {
            (Some(log_starts), Some(created)) => log_starts <= created + CONTROLLER_START,
            _ => false,
        }
    }
}

/// When the log of each of a component's pods starts.
fn log_starts(history: &History, component: Component) -> Vec<Timestamp> {
    let mut by_pod: FxHashMap<Option<&str>, Timestamp> = FxHashMap::default();
    for (file, log) in history.files.logs().filter(|(_, log)| log.component == Some(component)) {
        if let Some(period) = history.dating.period(file) {
            let start = by_pod.entry(log.pod.as_deref()).or_insert(period.from);
            *start = period.from.min(*start);
        }
    }
    by_pod.into_values().collect()
}
