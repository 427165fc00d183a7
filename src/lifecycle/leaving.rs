//! Choosing the entry that marks a machine's failure, and each milestone of its removal.

use super::clues::{Clue, Clues};
use crate::model::{FactKind as F, Moment};
use crate::rules::Phrase;
use crate::time::Span;
use crate::vocab::Source;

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
    pub(super) fn of(clues: Clues<'_>, had_instance: bool) -> Self {
        let stamped = clues.first(&[F::DeletionStamped]).map(Clue::stated);
        let delete_requested = stamped.or_else(|| step(clues, &[F::DeleteAttempt]));
        // A Node that is still there was registered again, unless its Machine is going too.
        let node_is_back = clues.node().is_some() && delete_requested.is_none();
        let node_deleted = if node_is_back { None } else { step(clues, &[F::NodeDeleted]) };
        // The Event is sent when the provider is done, which can be long before the object goes.
        let machine_deleted = step(clues, &[F::MachineDeleted])
            .filter(|moment| clues.machine().is_none() || moment.entry.source() != Source::Event);
        let first_missed = delete_requested.and_then(|asked| {
            clues.all(&[F::InstanceAbsent, F::InstanceDead]).find(|missing| missing.time() >= asked.time())
        });
        let stated_end = stated_termination(clues, first_missed.is_some() || machine_deleted.is_some());
        let deduced_end = if had_instance { first_missed.map(Clue::deduced) } else { None };
        Self {
            failed: failed(clues),
            delete_requested,
            drain_finished: step(clues, &[F::Drained]),
            instance_terminated: stated_end.or(deduced_end),
            node_deleted,
            machine_deleted,
        }
    }
}

fn failed(clues: Clues<'_>) -> Option<Moment> {
    let logged = clues.all(&[F::Phase]).find(|phase| Phrase::FailedPhase.begins(phase.detail()));
    match (logged, clues.first(&[F::MachineFailed])) {
        (Some(logged), Some(object)) if logged.time().since(object.time()) > LOGGED_WITHIN => Some(object.deduced()),
        (Some(logged), _) => Some(logged.stated()),
        (None, object) => object.map(Clue::deduced),
    }
}

/// A step of deletion, from the best source. One from before the Machine was made is an earlier namesake's.
fn step<'a>(clues: Clues<'a>, kinds: &'a [F]) -> Option<Moment> {
    let created = clues.first(&[F::MachineCreated]).map(Clue::time);
    let from = |source| clues.all(kinds).find(|clue| clue.source() == source && Some(clue.time()) >= created);
    [Source::Controller, Source::Event, Source::Object].into_iter().find_map(from).map(Clue::stated)
}

/// `did_go` is whether anything else shows that the instance is gone.
fn stated_termination(clues: Clues<'_>, did_go: bool) -> Option<Moment> {
    // With two instances, the end of the stray one is not the machine's.
    let own_id = clues.machine().and_then(|machine| machine.instance_id.as_deref());
    let is_own = |clue: &Clue<'_>| match (own_id, &clue.says.instance) {
        (Some(own_id), Some(other)) => other.ends_with(own_id),
        _ => true,
    };
    if let Some(record) = clues.all(&[F::CloudTerminated]).chain(clues.all(&[F::CloudDeleting])).find(is_own) {
        return Some(record.stated());
    }
    // The controller says "terminating" on every try, so only the try that worked counts.
    let last_error = clues.all(&[F::DeleteError]).next_back().map(Clue::time);
    let worked = |clue: &Clue<'_>| {
        clue.source() == Source::Installer || clue.kind == F::Terminated || (did_go && Some(clue.time()) > last_error)
    };
    clues.all(&[F::Terminating, F::Terminated]).filter(is_own).find(worked).map(Clue::stated)
}
