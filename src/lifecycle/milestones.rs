//! The milestones of a machine's first join and of its removal.

use super::clues::Clues;
use super::joining::{Joining, Traces};
use super::leaving::Leaving;
use super::open_requests::OpenRequests;
use crate::model::Moment;
use crate::time::Timestamp;
use crate::vocab::Milestone as M;

pub(super) struct Milestones {
    joining: Joining,
    /// Where no request names the machine.
    guessed_ignition: Option<Moment>,
    leaving: Leaving,
    now: Timestamp,
}

/// One for each machine.
pub(super) fn find_all(clues: &[Clues<'_>], traces: &Traces, requests: OpenRequests) -> Vec<Milestones> {
    let mut joinings = Vec::new();
    for (&clues, &first_named) in clues.iter().zip(&traces.first_named) {
        joinings.push(Joining::of(clues, first_named, traces.oldest_event));
    }
    let guesses = requests.share_out(clues, &joinings);
    let mut all = Vec::new();
    for ((&clues, joining), guessed_ignition) in clues.iter().zip(joinings).zip(guesses) {
        let leaving = Leaving::of(clues, joining.instance_created.is_some());
        all.push(Milestones { joining, guessed_ignition, leaving, now: clues.now });
    }
    all
}

impl Milestones {
    pub(super) fn get(&self, milestone: M) -> Option<Moment> {
        let Self { joining, leaving, .. } = self;
        match milestone {
            M::Created => joining.anchors.created,
            M::InstanceRequested => joining.anchors.instance_requested,
            M::InstanceCreated => joining.instance_created,
            M::IgnitionRequested => joining.ignition_requested.or(self.guessed_ignition),
            M::FirstbootFinished => joining.firstboot_finished,
            M::ClientCsrCreated => joining.client_csr.created,
            M::ClientCsrApproved => joining.client_csr.approved,
            M::NodeRegistered => joining.anchors.node_registered,
            M::ServingCsrCreated => joining.serving_csr.created,
            M::ServingCsrApproved => joining.serving_csr.approved,
            M::NodeReady => joining.node_ready,
            M::Failed => leaving.failed,
            M::DeleteRequested => leaving.delete_requested,
            M::DrainFinished => leaving.drain_finished,
            M::InstanceTerminated => leaving.instance_terminated,
            M::NodeDeleted => leaving.node_deleted,
            M::MachineDeleted => leaving.machine_deleted,
        }
    }

    pub(super) fn all(&self) -> impl Iterator<Item = (M, Moment)> + '_ {
        M::ALL.iter().filter_map(|&milestone| Some((milestone, self.get(milestone)?)))
    }

    /// Its time, unless that is after the gather.
    pub(super) fn reached(&self, milestone: M) -> Option<Timestamp> {
        Some(self.get(milestone)?.time()).filter(|&time| time <= self.now)
    }

    /// The last before the gather.
    pub(super) fn latest(&self) -> Option<(M, Moment)> {
        let reached = self.all().filter(|(_, moment)| moment.time() <= self.now);
        reached.max_by_key(|(_, moment)| moment.time())
    }

    pub(super) fn has_joined(&self) -> bool {
        self.joining.anchors.has_joined
    }

    pub(super) fn was_adopted(&self) -> bool {
        self.joining.anchors.was_adopted
    }
}
