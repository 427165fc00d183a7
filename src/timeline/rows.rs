//! The one way to read a timeline: some of its entries, in order, numbered from zero.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::filter::{self, Filter};
use super::index::{Likeness, Position, is_notable};
use super::links::ByLinkSet;
use super::sieve::Stale;
use super::storage::Timeline;
use crate::load::TextReader;
use crate::model::{Entry, Link};

const ROWS_A_BATCH: usize = 8 << 10;

/// Cheap to clone.
#[derive(Clone)]
pub(crate) struct Rows {
    timeline: Arc<Timeline>,
    /// In order. `None` is every entry, which needs no list: that matters with millions.
    chosen: Option<Arc<Vec<Position>>>,
}

impl Rows {
    pub(crate) fn all(timeline: &Arc<Timeline>) -> Self {
        Self { timeline: Arc::clone(timeline), chosen: None }
    }

    /// The rows of those of `entries` that the timeline has.
    pub(crate) fn of_entries(timeline: &Arc<Timeline>, entries: &[Entry]) -> Self {
        let position = |entry| Some(timeline.entries.binary_search(entry).ok()? as Position);
        let mut positions: Vec<Position> = entries.iter().filter_map(position).collect();
        positions.sort_unstable();
        positions.dedup();
        Self::all(timeline).with(positions)
    }

    /// The timeline that these are rows of.
    pub(crate) fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.chosen.as_ref().map_or(self.timeline.entries.len(), |chosen| chosen.len())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub(crate) fn get(&self, row: usize) -> Option<Entry> {
        self.timeline.entries.get(self.position(row)?).copied()
    }

    pub(crate) fn first(&self) -> Option<Entry> {
        self.get(0)
    }

    pub(crate) fn last(&self) -> Option<Entry> {
        self.get(self.len().checked_sub(1)?)
    }

    /// How many rows come before the first that is not `is_before`.
    pub(crate) fn seek(&self, is_before: impl Fn(&Entry) -> bool) -> usize {
        self.rows_before(self.timeline.entries.partition_point(is_before))
    }

    /// The row that shows `entry`, if one does.
    pub(crate) fn row_of(&self, entry: &Entry) -> Option<usize> {
        let row = self.seek(|other| other < entry);
        (self.get(row)? == *entry).then_some(row)
    }

    /// The machines that a row belongs to.
    #[inline]
    pub(crate) fn links(&self, row: usize) -> &[Link] {
        self.get(row).map_or(&[], |entry| self.timeline.table.get(entry.link_set()))
    }

    /// Works something out once for each set of links, however many rows share it.
    pub(crate) fn map_links<T>(&self, each: impl FnMut(&[Link]) -> T) -> ByLinkSet<T> {
        self.timeline.table.map(each)
    }

    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = Entry> + Clone + '_ {
        (0..self.len()).filter_map(|row| self.get(row))
    }

    /// One for each of these rows, or fewer once `stale` says so.
    pub(crate) fn likenesses(&self, rows: Range<usize>, stale: Stale<'_>) -> Vec<Likeness> {
        let of_batch = |reader: &mut TextReader<'_>, first: usize| -> Vec<Likeness> {
            let batch = first..if stale() { first } else { rows.end.min(first + ROWS_A_BATCH) };
            batch.filter_map(|row| self.likeness(row, reader)).collect()
        };
        rows.clone()
            .into_par_iter()
            .step_by(ROWS_A_BATCH)
            .map_init(|| self.reader(), of_batch)
            .collect::<Vec<_>>()
            .concat()
    }

    fn likeness(&self, row: usize, reader: &mut TextReader<'_>) -> Option<Likeness> {
        let (position, entry) = (self.position(row)?, self.get(row)?);
        let known = self.timeline.index.get().and_then(|index| index.likeness(position as Position));
        Some(known.unwrap_or_else(|| Likeness::of(&entry, reader)))
    }

    /// Those that pass `filter`. Gives up, with a partial answer, once `stale` says so.
    pub(crate) fn filtered(&self, filter: &Filter, stale: Stale<'_>) -> Self {
        if filter.is_open() {
            return self.clone();
        }
        if let (None, Some(index), Some(machines)) = (&self.chosen, self.timeline.index.get(), &filter.machines) {
            let theirs = self.with(index.positions_of(&self.timeline.table.naming(machines)));
            return theirs.filtered(&Filter { machines: None, ..filter.clone() }, stale);
        }
        self.with(filter::apply(filter, &self.timeline, self.chosen.as_deref().map(Vec::as_slice), stale))
    }

    /// Those that pass a test that needs no text.
    pub(crate) fn keeping(&self, passes: impl Fn(&Entry) -> bool + Sync) -> Self {
        self.with(filter::keep(&self.timeline, self.chosen.as_deref().map(Vec::as_slice), passes))
    }

    pub(crate) fn reader(&self) -> TextReader<'_> {
        self.timeline.texts.reader()
    }

    /// Only these rows, which must be in order.
    pub(crate) fn only(&self, rows: impl IntoIterator<Item = usize>) -> Self {
        self.with(rows.into_iter().filter_map(|row| Some(self.position(row)? as Position)).collect())
    }

    /// The first row after `row` that is `wanted`, among those of the lifecycle and those with a warning or an error.
    pub(crate) fn next_notable(&self, row: usize, wanted: impl Fn(&Entry) -> bool) -> Option<usize> {
        let fits = |&row: &usize| self.get(row).is_some_and(|entry| is_notable(&entry) && wanted(&entry));
        let Some(notable) = self.shortcut_to_notable() else { return (row + 1..self.len()).find(fits) };
        let here = self.position(row)? as Position;
        let later = &notable[notable.partition_point(|&position| position <= here)..];
        later.iter().filter_map(|&position| self.row_at(position)).find(fits)
    }

    /// `next_notable`, backwards.
    pub(crate) fn previous_notable(&self, row: usize, wanted: impl Fn(&Entry) -> bool) -> Option<usize> {
        let fits = |&row: &usize| self.get(row).is_some_and(|entry| is_notable(&entry) && wanted(&entry));
        let Some(notable) = self.shortcut_to_notable() else { return (0..row).rfind(fits) };
        let here = self.position(row)? as Position;
        let earlier = &notable[..notable.partition_point(|&position| position < here)];
        earlier.iter().filter_map(|&position| self.row_at(position)).rfind(fits)
    }

    /// The index's list, where it is shorter than these rows.
    fn shortcut_to_notable(&self) -> Option<&[Position]> {
        let notable = &self.timeline.index.get()?.notable;
        if notable.len() < self.len() { Some(notable) } else { None }
    }

    fn with(&self, positions: Vec<Position>) -> Self {
        Self { timeline: Arc::clone(&self.timeline), chosen: Some(Arc::new(positions)) }
    }

    #[inline]
    fn position(&self, row: usize) -> Option<usize> {
        match &self.chosen {
            Some(chosen) => Some(*chosen.get(row)? as usize),
            None => (row < self.len()).then_some(row),
        }
    }

    fn rows_before(&self, position: usize) -> usize {
        match &self.chosen {
            Some(chosen) => chosen.partition_point(|&other| (other as usize) < position),
            None => position,
        }
    }

    fn row_at(&self, position: Position) -> Option<usize> {
        let row = self.rows_before(position as usize);
        (self.position(row)? == position as usize).then_some(row)
    }
}
