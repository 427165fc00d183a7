//! Behind a load balancer, giving each machine one of the ignition requests that could be its own.

use std::collections::BTreeSet;

use super::clues::Clues;
use super::joining::Joining;
use crate::identity::queue_of_request;
use crate::model::{Basis, Entry, Fact, FactKind as F, Moment, Queue, Whose};

/// The requests that no machine has taken yet, by queue.
pub(super) struct OpenRequests([BTreeSet<Entry>; Queue::ALL.len()]);

impl OpenRequests {
    /// `whose` has an item for each fact.
    pub(super) fn of(facts: &[Fact], whose: &[Whose]) -> Self {
        let mut open = Self(Default::default());
        for (fact, whose) in facts.iter().zip(whose) {
            if fact.kind() == F::IgnitionRequest && matches!(whose, Whose::OneOf(_) | Whose::AnyOf(_)) {
                open.0[queue_of_request(fact) as usize].insert(fact.entry);
            }
        }
        open
    }

    /// Gives each machine the earliest request that no other has taken.
    /// Machines that joined choose first, since they certainly made one.
    pub(super) fn share_out(mut self, clues: &[Clues<'_>], joinings: &[Joining]) -> Vec<Option<Moment>> {
        let mut order: Vec<usize> =
            (0..joinings.len()).filter(|&at| joinings[at].ignition_requested.is_none()).collect();
        order.sort_by_key(|&at| {
            (!joinings[at].anchors.has_joined, joinings[at].instance_created.map(|moment| moment.time()))
        });
        let mut guesses = vec![None; joinings.len()];
        for at in order {
            guesses[at] = self.take(clues[at]).map(|request| Moment::new(request, Basis::Guessed));
        }
        guesses
    }

    /// Every open request of its queue between the first and the last that fit a machine fits it too.
    fn take(&mut self, clues: Clues<'_>) -> Option<Entry> {
        let possible = clues.possible(&[F::IgnitionRequest]);
        let (first, last) = (possible.clone().next()?.entry, possible.clone().next_back()?.entry);
        let queue = if clues.identity.is_control_plane() { Queue::ControlPlane } else { Queue::Workers };
        let open = &mut self.0[queue as usize];
        let request = *open.range(first..=last).next()?;
        open.take(&request)
    }
}
