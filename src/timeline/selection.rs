//! Which entries a view shows, and what has been worked out about them so far.

use std::sync::{Arc, OnceLock};

use super::by_file::{self, FileCount};
use super::group::{Pick, Row, Slot};
use super::merge::{self, Batches};
use super::pager::Pager;
use super::storage::Timeline;
use crate::model::Mask;

/// A view within both of these limits is read whole, after which every row of it is instant.
const MOST_LISTED_ROWS: usize = 128 << 10;
const MOST_LISTED_PICKS: usize = 8 << 10;

pub(super) struct Selection {
    /// By group. None is empty.
    pub(super) picks: Vec<Pick>,
    pub(super) len: usize,
    by_start: OnceLock<Arc<[Pick]>>,
    order: OnceLock<Order>,
    by_file: OnceLock<Vec<FileCount>>,
}

/// How a row is found by its number.
pub(super) enum Order {
    Listed(Vec<Row>),
    Paged(Pager),
}

impl Selection {
    pub(super) fn new(picks: Vec<Pick>) -> Self {
        let len = picks.iter().map(|pick| pick.entries.len()).sum();
        Self { picks, len, by_start: OnceLock::new(), order: OnceLock::new(), by_file: OnceLock::new() }
    }

    pub(super) fn of_slots(mut slots: Vec<Slot>) -> Self {
        slots.sort_unstable();
        let mut picks = Vec::new();
        for same_group in slots.chunk_by(|one, other| one.group() == other.group()) {
            let mut entries = Mask::NONE;
            for slot in same_group {
                entries.insert(slot.index());
            }
            picks.push(Pick { group: same_group[0].group(), entries });
        }
        Self::new(picks)
    }

    pub(super) fn holds(&self, slot: Slot) -> bool {
        let found = self.picks.binary_search_by_key(&slot.group(), |pick| pick.group);
        found.is_ok_and(|at| self.picks[at].entries.has(slot.index()))
    }

    pub(super) fn batches(&self, timeline: &Arc<Timeline>) -> Batches {
        Batches::new(timeline, self.by_start(timeline))
    }

    pub(super) fn order(&self, timeline: &Arc<Timeline>) -> &Order {
        self.order.get_or_init(|| {
            if self.len <= MOST_LISTED_ROWS && self.picks.len() <= MOST_LISTED_PICKS {
                Order::Listed(self.batches(timeline).flatten().collect())
            } else {
                Order::Paged(Pager::new(timeline, self.by_start(timeline)))
            }
        })
    }

    /// The same rows, reached as those of a large view are.
    #[cfg(test)]
    pub(super) fn paged(&self, timeline: &Timeline) -> Self {
        let order = OnceLock::from(Order::Paged(Pager::new(timeline, self.by_start(timeline))));
        Self { order, ..Self::new(self.picks.clone()) }
    }

    pub(super) fn by_file(&self, timeline: &Timeline) -> &[FileCount] {
        self.by_file.get_or_init(|| by_file::count(timeline, &self.picks))
    }

    fn by_start(&self, timeline: &Timeline) -> Arc<[Pick]> {
        Arc::clone(self.by_start.get_or_init(|| merge::by_start(timeline, &self.picks)))
    }
}
