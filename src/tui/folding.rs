//! Folding repeats into the row that they repeat.
//!
//! Reconcile chatter repeats as a cycle of several lines, so a line folds into
//! the first of its shape since its machine's last milestone, adjacent or not.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::cluster::Cluster;
use crate::cluster::view::{Likeness, Row, Rows, Slot, TextReader};
use crate::time::{Span, Timestamp};

/// Folding reads every message and remembers each row that is left, so a larger view is not folded.
pub(crate) const MOST_FOLDED: usize = 8_000_000;
/// A repeat after a longer pause is news again.
const FOLDS_WITHIN: Span = Span::minutes(20);
const FEWEST_ROWS_A_THREAD: usize = 4 << 10;

/// What one row stands for.
#[derive(Clone, Copy)]
pub(crate) struct Fold {
    pub(crate) count: usize,
    pub(crate) last: Timestamp,
    pub(crate) shape: Likeness,
}

/// Rows fold together only if this is the same for them.
#[derive(PartialEq, Eq, Hash)]
struct FoldKey {
    shape: Likeness,
    /// How many milestones the row's machine had reached by then.
    milestones: u32,
}

pub(super) struct Folder<'a> {
    cluster: &'a Cluster,
    rows: &'a Rows,
    /// By machine.
    milestones_reached: Vec<u32>,
    /// Those of `folds` that a later row can still join.
    open: FxHashMap<FoldKey, usize>,
    folds: Vec<Fold>,
    /// The first row of each fold.
    kept: Vec<Slot>,
}

impl<'a> Folder<'a> {
    pub(super) fn new(cluster: &'a Cluster, rows: &'a Rows) -> Self {
        let milestones_reached = vec![0; cluster.machine_count()];
        Self { cluster, rows, milestones_reached, open: FxHashMap::default(), folds: Vec::new(), kept: Vec::new() }
    }

    /// Batches must come in order.
    pub(super) fn add(&mut self, batch: &[Row], keeps_its_row: impl Fn(&Row, Likeness) -> bool) {
        for (row, shape) in batch.iter().zip(self.shapes_of(batch)) {
            let time = row.entry.time();
            let key = FoldKey { shape, milestones: self.milestones_at(row) };
            if let Some(&index) = self.open.get(&key)
                && time.since(self.folds[index].last) <= FOLDS_WITHIN
                && !keeps_its_row(row, shape)
            {
                self.folds[index].count += 1;
                self.folds[index].last = time;
                continue;
            }
            self.open.insert(key, self.folds.len());
            self.folds.push(Fold { count: 1, last: time, shape });
            self.kept.push(row.slot);
        }
        if let Some(last) = batch.last() {
            self.open.retain(|_, index| last.entry.time().since(self.folds[*index].last) <= FOLDS_WITHIN);
        }
    }

    /// The rows that are left, and a fold for each.
    pub(super) fn finish(self) -> (Rows, Vec<Fold>) {
        (self.rows.only(self.kept), self.folds)
    }

    fn shapes_of(&self, batch: &[Row]) -> Vec<Likeness> {
        let shape = |reader: &mut TextReader<'_>, row: &Row| Likeness::of(&row.entry, reader);
        batch.par_iter().with_min_len(FEWEST_ROWS_A_THREAD).map_init(|| self.rows.reader(), shape).collect()
    }

    /// How many milestones the row's machine has reached, this row's included.
    fn milestones_at(&mut self, Row { entry, .. }: &Row) -> u32 {
        let links = self.rows.links_of(entry).listed;
        if let Some(milestone) = self.cluster.milestone_at(entry) {
            for link in links {
                if self.cluster.subject(link.machine).entry(milestone) == Some(*entry) {
                    self.milestones_reached[link.machine.index()] += 1;
                }
            }
        }
        links.first().map_or(0, |link| self.milestones_reached[link.machine.index()])
    }
}
