//! A machine's state at the gather. Objects decide; logs count only where there are none.

use super::coverage::{Coverage, Listed};
use super::csrs::CsrStatus;
use super::hosts::{HostFailure, HostLog};
use super::milestones::Milestones;
use super::records::Records;
use crate::model::FactKind as F;
use crate::parse::objects::{CsrKind, MachinePhase, Node};
use crate::time::Span;
use crate::vocab::{Milestone as M, State};

pub(crate) const STALLS_AFTER: Span = Span::minutes(10);
/// One pass of the controller takes less than this.
const ONE_PASS: Span = Span::minutes(1);
/// What the controller says while it is still bringing a machine up.
const STILL_AT_WORK: &[F] =
    &[F::AwaitingNode, F::CreateError, F::LookupError, F::CreateAttempt, F::InstancePending, F::InstanceAbsent];

pub(super) fn judge(
    records: Records<'_>,
    milestones: &Milestones,
    log: Option<&HostLog>,
    coverage: &Coverage,
) -> State {
    let judge = Judge { records, milestones, failure: log.and_then(HostLog::vital_failure), coverage };
    if judge.began_after_gather() {
        State::Unknown
    } else if judge.is_gone() {
        State::Deleted
    } else if judge.is_being_deleted() {
        State::Deleting
    } else if judge.has_failed() {
        State::Failed
    } else if let Some(node) = records.node() {
        judge.by_node(node)
    } else if let Some(status) = records.install_status().filter(|_| !records.identity.is_machine) {
        match status.kind {
            F::InstallDone => State::Ready,
            F::InstallBlocked => State::Stalled,
            F::InstallFailed | F::InstallAbandoned => State::Failed,
            _ => State::Provisioning,
        }
    } else if milestones.has_joined() {
        judge.with_node_missing()
    } else if records.identity.is_machine {
        judge.of_machine_before_node()
    } else {
        judge.of_host_before_node()
    }
}

struct Judge<'a> {
    records: Records<'a>,
    milestones: &'a Milestones,
    /// What keeps it from working, by its own log.
    failure: Option<&'a HostFailure>,
    coverage: &'a Coverage,
}

impl Judge<'_> {
    fn has_reached(&self, milestone: M) -> bool {
        self.milestones.reached(milestone).is_some()
    }

    fn phase(&self) -> Option<MachinePhase> {
        self.records.machine()?.phase
    }

    /// No milestone for a long time.
    fn is_quiet(&self) -> bool {
        self.milestones.latest().is_none_or(|(_, moment)| self.records.now.since(moment.time()) > STALLS_AFTER)
    }

    fn on_its_way(&self) -> State {
        // A Machine's host may be only minutes into its retries. A lone log is all that there will be.
        let is_stuck = self.failure.is_some_and(|failure| failure.is_final() || !self.records.identity.is_machine);
        if is_stuck || self.is_quiet() { State::Stalled } else { State::Provisioning }
    }

    /// It has milestones, and none is from before the gather, where `latest` stops.
    fn began_after_gather(&self) -> bool {
        self.milestones.all().next().is_some() && self.milestones.latest().is_none()
    }

    /// Objects are collected before logs, so a Machine made in between has lines and no object yet.
    fn is_too_new_for_an_object(&self) -> bool {
        let is_new = |time| self.records.now.since(time) < STALLS_AFTER;
        self.milestones.get(M::Created).is_some_and(|created| is_new(created.time()))
            && !self.is_quiet()
            && !self.milestones.has_joined()
            && !self.has_reached(M::DeleteRequested)
            && self.records.first(&[F::Remediated]).is_none()
    }

    fn is_gone(&self) -> bool {
        if self.has_reached(M::MachineDeleted) {
            return true;
        }
        if self.records.machine().is_some() || self.records.node().is_some() {
            return false;
        }
        if self.records.identity.is_machine {
            self.coverage.machines == Listed::All && !self.is_too_new_for_an_object()
        } else {
            self.has_reached(M::NodeDeleted)
        }
    }

    fn is_being_deleted(&self) -> bool {
        self.has_reached(M::DeleteRequested) || self.phase() == Some(MachinePhase::Deleting)
    }

    fn has_failed(&self) -> bool {
        match self.phase() {
            Some(phase) => phase == MachinePhase::Failed,
            None => self.has_reached(M::Failed) || self.is_spare_host_in_error(),
        }
    }

    /// A BareMetalHost without a Machine has no phase but its own error.
    fn is_spare_host_in_error(&self) -> bool {
        !self.records.identity.is_machine
            && self.records.node().is_none()
            && self.records.last(&[F::ProviderFailed]).is_some()
    }

    fn by_node(&self, node: &Node) -> State {
        if node.ready == Some(true) {
            State::Ready
        } else if !node.is_silent && !self.is_quiet() && !self.has_reached(M::NodeReady) {
            State::Provisioning
        } else {
            State::NotReady
        }
    }

    /// It had a Node, and the bundle has no object for that.
    fn with_node_missing(&self) -> State {
        let nodes = self.coverage.nodes_of(self.records);
        if nodes == Listed::All && self.records.machine().is_some() {
            State::NotReady
        } else if let Some(is_ready) = self.records.machine().and_then(|machine| machine.is_node_ready) {
            match is_ready {
                true => State::Ready,
                false if self.is_quiet() => State::NotReady,
                false => State::Provisioning,
            }
        } else if !nodes.any() && self.failure.is_some() {
            State::Unknown
        } else if !nodes.any() && self.has_reached(M::NodeReady) {
            State::Ready
        } else {
            State::Unknown
        }
    }

    fn of_machine_before_node(&self) -> State {
        if self.phase() == Some(MachinePhase::Running) {
            return State::Unknown;
        }
        let exists =
            self.records.machine().is_some() || (self.coverage.machines.any() && self.is_too_new_for_an_object());
        let would_log_join = self.records.flavours().of_machine.logs_joins() && self.has_reached(M::InstanceCreated);
        if exists || would_log_join || self.controller_is_still_at_it() { self.on_its_way() } else { State::Unknown }
    }

    /// A log that merely stops proves no stall.
    fn controller_is_still_at_it(&self) -> bool {
        let Some(work) = self.records.last(STILL_AT_WORK) else { return false };
        let moved_on =
            self.records.last(&[F::InstanceExists]).is_some_and(|seen| seen.time().since(work.time()) > ONE_PASS);
        self.records.now.since(work.time()) <= STALLS_AFTER && !moved_on
    }

    fn of_host_before_node(&self) -> State {
        if self.waits_for_approval()
            || self.is_booting()
            || (self.failure.is_some() && self.coverage.nodes == Listed::All)
        {
            self.on_its_way()
        } else if self.is_quiet() {
            State::Unknown
        } else {
            State::Provisioning
        }
    }

    /// A serving CSR, or one that nobody files again, is what a host that is gone leaves behind.
    fn waits_for_approval(&self) -> bool {
        let is_left_behind = |csr: &CsrStatus| self.coverage.machines.any() && csr.is_abandoned(self.records.now);
        let is_live = |csr: &CsrStatus| csr.has_object && csr.kind == CsrKind::Client && !is_left_behind(csr);
        self.records.csrs().iter().any(is_live) && self.records.csrs().iter().all(|csr| csr.approved.is_none())
    }

    /// Without Nodes to miss it among, only its own errors show that it has not joined.
    fn is_booting(&self) -> bool {
        let began =
            self.records.first(&[F::IgnitionRequest, F::HostIgnitionAttempt, F::HostPull, F::HostFirstboot]).is_some();
        began && self.records.csrs().is_empty() && (self.coverage.nodes.any() || self.failure.is_some())
    }
}
