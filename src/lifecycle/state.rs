//! A machine's state at the gather. Objects decide; logs count only where there are none.

use super::clues::Clues;
use super::csrs::CsrStory;
use super::hosts::{Ailment, HostLog};
use super::milestones::Milestones;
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

/// Which kinds of object the bundle has. Without any of a kind, a missing one means nothing.
#[derive(Clone, Copy)]
pub(crate) struct Holdings {
    pub(crate) machines: bool,
    pub(crate) nodes: bool,
    pub(crate) csrs: bool,
    /// Some machine is known to be of the control plane.
    pub(crate) control_plane: bool,
    /// Some objects were lost to damage.
    pub(crate) damaged: bool,
    /// Some are from tables or descriptions, which people filter.
    pub(crate) summarised: bool,
}

impl Holdings {
    /// A Machine that has no object here does not exist.
    pub(crate) fn has_all_machines(self) -> bool {
        self.machines && !self.damaged && !self.summarised
    }

    pub(crate) fn has_all_nodes(self) -> bool {
        self.nodes && !self.damaged && !self.summarised
    }
}

pub(super) fn judge(clues: Clues<'_>, milestones: &Milestones, log: Option<&HostLog>, holdings: Holdings) -> State {
    let case = Case { clues, milestones, ailment: log.and_then(HostLog::vital_ailment), holdings };
    if case.began_after_gather() {
        State::Unknown
    } else if case.is_gone() {
        State::Deleted
    } else if case.is_being_deleted() {
        State::Deleting
    } else if case.has_failed() {
        State::Failed
    } else if let Some(node) = clues.node() {
        case.by_node(node)
    } else if milestones.has_joined() {
        case.with_node_missing()
    } else if clues.identity.is_machine {
        case.of_machine_before_node()
    } else {
        case.of_host_before_node()
    }
}

struct Case<'a> {
    clues: Clues<'a>,
    milestones: &'a Milestones,
    /// What keeps it from working, by its own log.
    ailment: Option<&'a Ailment>,
    holdings: Holdings,
}

impl Case<'_> {
    fn has_reached(&self, milestone: M) -> bool {
        self.milestones.reached(milestone).is_some()
    }

    fn phase(&self) -> Option<MachinePhase> {
        self.clues.machine()?.phase
    }

    /// No milestone for a long time.
    fn is_quiet(&self) -> bool {
        self.milestones.latest().is_none_or(|(_, moment)| self.clues.now.since(moment.time()) > STALLS_AFTER)
    }

    fn on_its_way(&self) -> State {
        // A Machine's host may be only minutes into its retries. A lone log is all that there will be.
        let is_stuck = self.ailment.is_some_and(|ailment| ailment.is_final() || !self.clues.identity.is_machine);
        if is_stuck || self.is_quiet() { State::Stalled } else { State::Provisioning }
    }

    /// It has milestones, and none is from before the gather, where `latest` stops.
    fn began_after_gather(&self) -> bool {
        self.milestones.all().next().is_some() && self.milestones.latest().is_none()
    }

    /// Objects are collected before logs, so a Machine made in between has lines and no object yet.
    fn is_too_new_for_an_object(&self) -> bool {
        let is_new = |time| self.clues.now.since(time) < STALLS_AFTER;
        self.milestones.get(M::Created).is_some_and(|created| is_new(created.time()))
            && !self.is_quiet()
            && !self.milestones.has_joined()
            && !self.has_reached(M::DeleteRequested)
            && self.clues.first(&[F::Remediated]).is_none()
    }

    fn is_gone(&self) -> bool {
        if self.has_reached(M::MachineDeleted) {
            return true;
        }
        if self.clues.machine().is_some() || self.clues.node().is_some() {
            return false;
        }
        if self.clues.identity.is_machine {
            self.holdings.has_all_machines() && !self.is_too_new_for_an_object()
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
            None => self.has_reached(M::Failed),
        }
    }

    fn by_node(&self, node: &Node) -> State {
        if node.ready == Some(true) {
            State::Ready
        } else if !self.is_quiet() && !self.has_reached(M::NodeReady) {
            State::Provisioning
        } else {
            State::NotReady
        }
    }

    /// It had a Node, and the bundle has no object for that.
    fn with_node_missing(&self) -> State {
        if self.holdings.has_all_nodes() && self.clues.machine().is_some() {
            State::NotReady
        } else if !self.holdings.nodes && self.ailment.is_some() {
            State::Unknown
        } else if !self.holdings.nodes && self.has_reached(M::NodeReady) {
            State::Ready
        } else {
            State::Unknown
        }
    }

    fn of_machine_before_node(&self) -> State {
        if self.phase() == Some(MachinePhase::Running) {
            return State::Unknown;
        }
        let exists = self.clues.machine().is_some() || (self.holdings.machines && self.is_too_new_for_an_object());
        if exists || self.controller_is_still_at_it() { self.on_its_way() } else { State::Unknown }
    }

    /// A log that merely stops proves no stall.
    fn controller_is_still_at_it(&self) -> bool {
        let Some(work) = self.clues.last(STILL_AT_WORK) else { return false };
        let moved_on =
            self.clues.last(&[F::InstanceExists]).is_some_and(|seen| seen.time().since(work.time()) > ONE_PASS);
        self.clues.now.since(work.time()) <= STALLS_AFTER && !moved_on
    }

    fn of_host_before_node(&self) -> State {
        if self.waits_for_approval() || self.is_booting() {
            self.on_its_way()
        } else if self.is_quiet() {
            State::Unknown
        } else {
            State::Provisioning
        }
    }

    /// A serving CSR, or one that nobody files again, is what a host that is gone leaves behind.
    fn waits_for_approval(&self) -> bool {
        let is_left_behind = |csr: &CsrStory| self.holdings.machines && csr.is_abandoned(self.clues.now);
        let is_live = |csr: &CsrStory| csr.has_object && csr.kind == CsrKind::Client && !is_left_behind(csr);
        self.clues.csrs().iter().any(is_live) && self.clues.csrs().iter().all(|csr| csr.approved.is_none())
    }

    /// Without Nodes to miss it among, only its own errors show that it has not joined.
    fn is_booting(&self) -> bool {
        let began =
            self.clues.first(&[F::IgnitionRequest, F::HostIgnitionAttempt, F::HostPull, F::HostFirstboot]).is_some();
        began && self.clues.csrs().is_empty() && (self.holdings.nodes || self.ailment.is_some())
    }
}
