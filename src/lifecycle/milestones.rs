//! The milestones of a machine's first join, and choosing the entries that mark its failure and its removal.

use super::joining::{FirstMentions, Joining, OpenRequests};
use super::records::{MachineFact, Records};
use crate::model::{FactKind as F, Moment};
use crate::rules::Phrase;
use crate::time::{Span, Timestamp};
use crate::vocab::{Milestone as M, Source};

pub(super) struct Milestones {
    joining: Joining,
    /// Where no request names the machine.
    guessed_ignition: Option<Moment>,
    leaving: Leaving,
    now: Timestamp,
}

/// One for each machine.
pub(super) fn find_all(records: &[Records<'_>], traces: &FirstMentions, requests: OpenRequests) -> Vec<Milestones> {
    let mut joinings = Vec::new();
    for (&records, &first_named) in records.iter().zip(&traces.first_named) {
        joinings.push(Joining::of(records, first_named, traces.oldest_event));
    }
    let guesses = requests.share_out(records, &joinings);
    let mut all = Vec::new();
    for ((&records, joining), guessed_ignition) in records.iter().zip(joinings).zip(guesses) {
        let leaving = Leaving::of(records, joining.instance_created.is_some());
        all.push(Milestones { joining, guessed_ignition, leaving, now: records.now });
    }
    all
}

impl Milestones {
    pub(super) fn get(&self, milestone: M) -> Option<Moment> {
        let Self { joining, leaving, .. } = self;
        match milestone {
            M::Created => joining.stated.created,
            M::InstanceRequested => joining.stated.instance_requested,
            M::InstanceCreated => joining.instance_created,
            M::IgnitionRequested => joining.ignition_requested.or(self.guessed_ignition),
            M::FirstbootFinished => joining.firstboot_finished,
            M::ClientCsrCreated => joining.client_csr.created,
            M::ClientCsrApproved => joining.client_csr.approved,
            M::NodeRegistered => joining.stated.node_registered,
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
        self.joining.stated.has_joined
    }

    pub(super) fn was_adopted(&self) -> bool {
        self.joining.stated.was_adopted
    }
}

/// A log line later than this after the object's time only repeats that the Machine has failed.
const LOGGED_WITHIN: Span = Span::seconds(5);

pub(super) struct Leaving {
    pub(super) failed: Option<Moment>,
    pub(super) delete_requested: Option<Moment>,
    pub(super) drain_finished: Option<Moment>,
    pub(super) instance_terminated: Option<Moment>,
    pub(super) node_deleted: Option<Moment>,
    pub(super) machine_deleted: Option<Moment>,
}

impl Leaving {
    pub(super) fn of(records: Records<'_>, had_instance: bool) -> Self {
        let stamped = records.first(&[F::DeletionStamped]).map(MachineFact::stated);
        let delete_requested = stamped.or_else(|| step(records, &[F::DeleteAttempt]));
        // A Node that is still there was registered again, unless its Machine is going too.
        let node_is_back = records.node().is_some() && delete_requested.is_none();
        let node_deleted = if node_is_back { None } else { step(records, &[F::NodeDeleted]) };
        // The Event is sent when the provider is done, which can be long before the object goes.
        let machine_deleted = step(records, &[F::MachineDeleted])
            .filter(|moment| records.machine().is_none() || moment.entry.source() != Source::Event);
        let first_missed = delete_requested.and_then(|asked| {
            records.facts(&[F::InstanceAbsent, F::InstanceDead]).find(|missing| missing.time() >= asked.time())
        });
        let stated_end = stated_termination(records, first_missed.is_some() || machine_deleted.is_some());
        let deduced_end = if had_instance { first_missed.map(MachineFact::deduced) } else { None };
        Self {
            failed: failed(records),
            delete_requested,
            drain_finished: step(records, &[F::Drained]),
            instance_terminated: stated_end.or(deduced_end),
            node_deleted,
            machine_deleted,
        }
    }
}

fn failed(records: Records<'_>) -> Option<Moment> {
    let logged = records.facts(&[F::Phase]).find(|phase| Phrase::FailedPhase.begins(phase.detail()));
    match (logged, records.first(&[F::MachineFailed])) {
        (Some(logged), Some(object)) if logged.time().since(object.time()) > LOGGED_WITHIN => Some(object.deduced()),
        (Some(logged), _) => Some(logged.stated()),
        (None, Some(object)) => Some(object.deduced()),
        (None, None) => {
            let is_failure = |status: &MachineFact<'_>| matches!(status.kind, F::InstallFailed | F::InstallAbandoned);
            records.install_status().filter(is_failure).map(MachineFact::stated)
        }
    }
}

/// A step of deletion, from the best source. One from before the Machine was made is an earlier namesake's.
fn step<'a>(records: Records<'a>, kinds: &'a [F]) -> Option<Moment> {
    let created = records.first(&[F::MachineCreated]).map(MachineFact::time);
    let from = |source| records.facts(kinds).find(|fact| fact.source() == source && Some(fact.time()) >= created);
    [Source::Controller, Source::Event, Source::Object].into_iter().find_map(from).map(MachineFact::stated)
}

/// `did_go` is whether anything else shows that the instance is gone.
fn stated_termination(records: Records<'_>, did_go: bool) -> Option<Moment> {
    // With two instances, the end of the stray one is not the machine's.
    let own_id = records.machine().and_then(|machine| machine.instance_id.as_deref());
    let is_own = |fact: &MachineFact<'_>| match (own_id, &fact.says.instance) {
        (Some(own_id), Some(other)) => other.ends_with(own_id),
        _ => true,
    };
    if let Some(record) = records.facts(&[F::CloudTerminated]).chain(records.facts(&[F::CloudDeleting])).find(is_own) {
        return Some(record.stated());
    }
    // The controller says "terminating" on every try, so only the try that worked counts.
    let last_error = records.facts(&[F::DeleteError]).next_back().map(MachineFact::time);
    let worked = |fact: &MachineFact<'_>| {
        fact.source() == Source::Installer || fact.kind == F::Terminated || (did_go && Some(fact.time()) > last_error)
    };
    records.facts(&[F::Terminating, F::Terminated]).filter(is_own).find(worked).map(MachineFact::stated)
}
