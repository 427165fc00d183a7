//! Putting the entries of many groups in order, on all cores.

use std::sync::Arc;

use rayon::prelude::*;

use super::group::{Pick, Row};
use super::storage::Timeline;
use crate::load::TextReader;

/// Enough that each file is read in long runs, and few enough that their rows take a megabyte or two.
const PICKS_A_BATCH: usize = 512;
const FEWEST_PICKS_A_THREAD: usize = 64;

/// Sorted by where their groups begin, which is the order in which a merge needs them.
pub(super) fn by_start(timeline: &Timeline, picks: &[Pick]) -> Arc<[Pick]> {
    let mut picks = picks.to_vec();
    // The stable sort gains from each file's blocks being nearly in order already.
    picks.par_sort_by_key(|pick| timeline.group(pick.group).lower_bound());
    picks.into()
}

/// The rows of `picks`, in no order.
fn read(timeline: &Timeline, picks: &[Pick]) -> Vec<Row> {
    let mut picks = picks.to_vec();
    picks.sort_unstable_by_key(|pick| pick.group);
    let read_some = |reader: &mut TextReader<'_>, picks: &[Pick]| {
        let mut rows = Vec::with_capacity(picks.iter().map(|pick| pick.entries.len()).sum());
        for pick in picks {
            rows.extend(pick.rows(&timeline.group(pick.group).entries(reader)));
        }
        rows
    };
    picks.par_chunks(FEWEST_PICKS_A_THREAD).map_init(|| timeline.texts.reader(), read_some).collect::<Vec<_>>().concat()
}

/// Yields every row once, in order, some thousands at a time.
pub(crate) struct Batches {
    timeline: Arc<Timeline>,
    by_start: Arc<[Pick]>,
    next: usize,
    /// Read already, but a group that is still unread may have an earlier row.
    waiting: Vec<Row>,
}

impl Batches {
    pub(super) fn new(timeline: &Arc<Timeline>, by_start: Arc<[Pick]>) -> Self {
        Self { timeline: Arc::clone(timeline), by_start, next: 0, waiting: Vec::new() }
    }
}

impl Iterator for Batches {
    type Item = Vec<Row>;

    fn next(&mut self) -> Option<Vec<Row>> {
        if self.next == self.by_start.len() {
            return None;
        }
        // Where lines are far out of order many rows wait, and a longer step keeps the work on them linear.
        let step = PICKS_A_BATCH.max(self.waiting.len() / FEWEST_PICKS_A_THREAD);
        let end = self.by_start.len().min(self.next + step);
        let mut ready = read(&self.timeline, &self.by_start[self.next..end]);
        ready.append(&mut self.waiting);
        self.next = end;
        if let Some(unread) = self.by_start.get(end) {
            let horizon = self.timeline.group(unread.group).lower_bound();
            self.waiting.extend(ready.extract_if(.., |row| row.entry >= horizon));
        }
        ready.par_sort_by_key(|row| row.entry);
        Some(ready)
    }
}
