//! The one way to read a timeline: some of its entries, in order, numbered from zero.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::by_file::{self, FileCount};
use super::filter::Filter;
use super::group::{Group, Outline, Pick, Row, Slot};
use super::links::{ByLinkSet, Links};
use super::merge::{self, Batches};
use super::pager::Pager;
use super::sifting::{self, PICKS_A_THREAD, Stale};
use super::storage::Timeline;
use crate::load::TextReader;
use crate::model::{Entry, Link, LinkSet, Mask};
use crate::vocab::Level;

/// Cheap to clone. Clones share what has been read.
#[derive(Clone)]
pub(crate) struct Rows {
    timeline: Arc<Timeline>,
    selection: Arc<Selection>,
}

impl Rows {
    pub(crate) fn all(timeline: Timeline) -> Self {
        Self { selection: Arc::new(Selection::new(timeline.picks())), timeline: Arc::new(timeline) }
    }

    /// The rows of those of `entries` that are in the timeline's lifecycle.
    pub(crate) fn of_lifecycle_entries(&self, entries: &[Entry]) -> Self {
        // The lifecycle's groups come first, so an entry's position in it is its slot.
        let slot = |entry| Some(Slot(self.timeline.lifecycle.binary_search(entry).ok()? as u32));
        self.only(entries.iter().filter_map(slot).collect())
    }

    /// The timeline that these are rows of.
    pub(crate) fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.selection.len
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Fast near a row that was read before. To go through all, use `batches` or `visit`.
    #[inline]
    pub(crate) fn get(&self, row: usize) -> Option<Entry> {
        Some(self.row(row)?.entry)
    }

    #[inline]
    pub(crate) fn row(&self, row: usize) -> Option<Row> {
        if let Some(entries) = self.as_lifecycle() {
            return Some(Row { entry: *entries.get(row)?, slot: Slot(row as u32) });
        }
        match self.order() {
            Order::Listed(rows) => rows.get(row).copied(),
            Order::Paged(_) if row >= self.len() => None,
            Order::Paged(pager) => pager.get(&self.timeline, row),
        }
    }

    pub(crate) fn first(&self) -> Option<Entry> {
        self.get(0)
    }

    pub(crate) fn last(&self) -> Option<Entry> {
        self.get(self.len().checked_sub(1)?)
    }

    /// How many rows come before the first that is not `is_before`, which must go by the timeline's order alone.
    pub(crate) fn seek(&self, is_before: impl Fn(&Entry) -> bool) -> usize {
        if let Some(entries) = self.as_lifecycle() {
            return entries.partition_point(is_before);
        }
        match self.order() {
            Order::Listed(rows) => rows.partition_point(|row| is_before(&row.entry)),
            Order::Paged(pager) => pager.seek(&self.timeline, is_before),
        }
    }

    /// `seek` for a picture of the whole. In a large view it reads nothing, and may count some later rows.
    pub(crate) fn seek_roughly(&self, is_before: impl Fn(&Entry) -> bool) -> usize {
        match self.as_lifecycle().is_none().then(|| self.order()) {
            Some(Order::Paged(pager)) => pager.seek_roughly(&self.timeline, is_before),
            _ => self.seek(is_before),
        }
    }

    /// The row that shows `entry`, if one does.
    pub(crate) fn row_of(&self, entry: &Entry) -> Option<usize> {
        let row = self.seek(|other| other < entry);
        (self.get(row)? == *entry).then_some(row)
    }

    pub(crate) fn holds(&self, slot: Slot) -> bool {
        self.selection.holds(slot)
    }

    /// The machines that a row belongs to, but only some of many.
    #[inline]
    pub(crate) fn links(&self, row: usize) -> &[Link] {
        self.get(row).map_or(&[], |entry| self.links_of(&entry).listed)
    }

    /// `entry` must come from these rows.
    #[inline]
    pub(crate) fn links_of(&self, entry: &Entry) -> Links<'_> {
        self.links_in(entry.link_set())
    }

    #[inline]
    pub(crate) fn links_in(&self, set: LinkSet) -> Links<'_> {
        self.timeline.table.get(set)
    }

    /// Works something out once for each set of links, however many rows share it.
    pub(crate) fn map_links<T>(&self, each: impl FnMut(Links<'_>) -> T) -> ByLinkSet<T> {
        self.timeline.table.map(each)
    }

    /// Row by row, from either end. For more than the lifecycle, `batches` is much faster.
    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = Entry> + Clone + '_ {
        (0..self.len()).filter_map(|row| self.get(row))
    }

    /// Every row in order, read on all cores and not kept.
    pub(crate) fn batches(&self) -> Batches {
        self.selection.batches(&self.timeline)
    }

    /// Hands every entry to one of several visitors, in no order. This reads each file front to back, and once.
    pub(crate) fn visit<V: Send>(
        &self,
        stale: Stale<'_>,
        visitor: impl Fn() -> V + Sync + Send,
        visit: impl Fn(&mut V, &Entry, &mut TextReader<'_>) + Sync + Send,
    ) -> impl ParallelIterator<Item = V> {
        let visit_some = move |mut visitor: V, picks: &[Pick]| {
            let mut reader = self.reader();
            for pick in if stale() { &[] } else { picks } {
                let entries = self.timeline.group(pick.group).entries(&mut reader);
                for row in pick.rows(&entries) {
                    visit(&mut visitor, &row.entry, &mut reader);
                }
            }
            visitor
        };
        self.selection.picks.par_chunks(PICKS_A_THREAD).fold(visitor, visit_some)
    }

    pub(crate) fn by_file(&self) -> &[FileCount] {
        self.selection.by_file(&self.timeline)
    }

    /// Those that pass `filter`. Gives up, with a partial answer, once `stale` says so.
    pub(crate) fn filtered(&self, filter: &Filter, stale: Stale<'_>) -> Self {
        if filter.is_open() {
            return self.clone();
        }
        self.with(Selection::new(sifting::apply(filter, &self.timeline, &self.selection.picks, stale)))
    }

    /// Those that pass a test that needs no parsing.
    pub(crate) fn keeping(&self, passes: impl Fn(&Outline) -> bool + Sync) -> Self {
        let keep = |_: &mut (), pick: Pick| self.timeline.group(pick.group).keeping(pick.entries, &passes);
        self.with(Selection::new(sifting::narrow(&self.selection.picks, &|| false, || (), keep)))
    }

    pub(crate) fn reader(&self) -> TextReader<'_> {
        self.timeline.texts.reader()
    }

    pub(crate) fn only(&self, slots: Vec<Slot>) -> Self {
        self.with(Selection::of_slots(slots))
    }

    /// The first row after `row` that is `wanted`, which only `notable` ones can be.
    pub(crate) fn next_notable(&self, row: usize, notable: Notable, wanted: impl Fn(&Entry) -> bool) -> Option<usize> {
        let Order::Paged(pager) = self.order() else {
            return (row + 1..self.len()).find(|&row| self.get(row).is_some_and(|entry| wanted(&entry)));
        };
        self.row_of(&pager.first_after(&self.timeline, self.get(row)?, notable, wanted)?)
    }

    /// `next_notable`, backwards.
    pub(crate) fn previous_notable(
        &self,
        row: usize,
        notable: Notable,
        wanted: impl Fn(&Entry) -> bool,
    ) -> Option<usize> {
        let Order::Paged(pager) = self.order() else {
            return (0..row).rfind(|&row| self.get(row).is_some_and(|entry| wanted(&entry)));
        };
        self.row_of(&pager.last_before(&self.timeline, self.get(row)?, notable, wanted)?)
    }

    /// Does now what the first look at these rows would, so that it can be done off the drawing thread.
    pub(crate) fn prepare(&self, place: Option<Entry>) {
        self.order();
        self.first();
        self.last();
        if let Some(place) = place {
            self.row_of(&place);
        }
    }

    /// The same rows, reached as those of a large view are.
    #[cfg(test)]
    pub(crate) fn paged(&self) -> Self {
        self.with(self.selection.paged(&self.timeline))
    }

    /// The whole lifecycle is in order as it stands, and a diagnosis reads it many times.
    #[inline]
    fn as_lifecycle(&self) -> Option<&[Entry]> {
        let lifecycle = &self.timeline.lifecycle;
        (self.timeline.is_only_lifecycle() && self.len() == lifecycle.len()).then_some(lifecycle)
    }

    fn order(&self) -> &Order {
        self.selection.order(&self.timeline)
    }

    fn with(&self, selection: Selection) -> Self {
        Self { timeline: Arc::clone(&self.timeline), selection: Arc::new(selection) }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Notable {
    Lifecycle,
    /// Those of the lifecycle, and those with a warning or an error.
    LifecycleOrWarning,
}

impl Notable {
    /// The part of `pick` that is notable. Nothing is parsed to find it.
    pub(super) fn within(self, timeline: &Timeline, pick: Pick) -> Pick {
        if timeline.is_of_lifecycle(pick.group) {
            return pick;
        }
        if self == Self::Lifecycle {
            return Pick { entries: Mask::NONE, ..pick };
        }
        let entries = match timeline.group(pick.group) {
            Group::Held(entries) => pick.entries.keeping(|index| entries[index].level() >= Level::Warning),
            Group::Block(block) => pick.entries & block.at_least(Level::Warning),
        };
        Pick { entries, ..pick }
    }

    pub(super) fn is_among(self, timeline: &Timeline, picks: &[Pick]) -> bool {
        picks.iter().any(|&pick| !self.within(timeline, pick).entries.is_empty())
    }
}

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
