//! Reaching any row of a view of millions, by parsing only the groups around it.
//!
//! The picks are sorted by where their groups begin, and every `PICKS_A_PAGE`th begins a page. A page has the rows
//! from its own start to the next page's. Those come from its own picks, and from earlier picks that reach into it:
//! about one for each log that was being written at the time. Counting the rows that these have left gives the
//! page's exact place, so no row before it is ever read.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::group::{Group, GroupId, Pick, Row};
use super::rows::Notable;
use super::storage::Timeline;
use crate::model::Entry;

const PICKS_A_PAGE: usize = 32;
const PAGES_KEPT: usize = 16;
/// Parsed blocks are kept for the next page, until there are this many more than the last page needed.
const SPARE_BLOCKS: usize = 2048;
/// After this many guesses at a row's page, the search goes on by halves.
const MOST_GUESSES: usize = 4;

pub(super) struct Pager {
    by_start: Arc<[Pick]>,
    marks: Vec<PageMark>,
    cache: Mutex<Cache>,
}

/// What is known of a page without reading it.
struct PageMark {
    start: Entry,
    /// No entry of its own picks is later.
    reach: Entry,
    /// How many rows the picks of earlier pages have. Some of those may lie on this page or after it.
    picked_before: usize,
    has_lifecycle: bool,
    has_lifecycle_or_warning: bool,
}

impl PageMark {
    /// Whether its own picks have such a row. A jump across a quiet day passes the others without touching a group.
    fn has(&self, notable: Notable) -> bool {
        match notable {
            Notable::Lifecycle => self.has_lifecycle,
            Notable::LifecycleOrWarning => self.has_lifecycle_or_warning,
        }
    }
}

struct Page {
    number: usize,
    first_row: usize,
    rows: Vec<Row>,
}

#[derive(Default)]
struct Cache {
    /// The last one used comes first.
    pages: VecDeque<Arc<Page>>,
    blocks: FxHashMap<GroupId, Vec<Entry>>,
}

impl Pager {
    /// `by_start` is not empty.
    pub(super) fn new(timeline: &Timeline, by_start: Arc<[Pick]>) -> Self {
        let (mut marks, mut picked_before) = (Vec::new(), 0);
        for picks in by_start.chunks(PICKS_A_PAGE) {
            let start = timeline.group(picks[0].group).lower_bound();
            let reach = picks.iter().map(|pick| timeline.group(pick.group).upper_bound()).fold(start, Entry::max);
            marks.push(PageMark {
                start,
                reach,
                picked_before,
                has_lifecycle: Notable::Lifecycle.is_among(timeline, picks),
                has_lifecycle_or_warning: Notable::LifecycleOrWarning.is_among(timeline, picks),
            });
            picked_before += picks.iter().map(|pick| pick.entries.len()).sum::<usize>();
        }
        Self { by_start, marks, cache: Mutex::default() }
    }

    pub(super) fn get(&self, timeline: &Timeline, row: usize) -> Option<Row> {
        let row_on = |page: &Page| page.rows.get(row.checked_sub(page.first_row)?).copied();
        let nearest = {
            let mut cache = self.cache();
            if let Some(page) = cache.find(|page| row_on(page).is_some()) {
                return row_on(&page);
            }
            cache.pages.iter().min_by_key(|page| page.first_row.abs_diff(row)).cloned()
        };
        // Pages that lie near each other have about as many rows left over from earlier picks.
        let left_over_at = |page: &Page| self.marks[page.number].picked_before - page.first_row;
        let mut left_over = nearest.map_or(0, |page| left_over_at(&page));
        let (mut pages, mut guesses) = (0..self.marks.len(), 0);
        while !pages.is_empty() {
            let number = if guesses < MOST_GUESSES {
                let after = self.marks.partition_point(|mark| mark.picked_before <= row + left_over);
                after.saturating_sub(1).clamp(pages.start, pages.end - 1)
            } else {
                pages.start.midpoint(pages.end)
            };
            let page = self.page(timeline, number);
            match row_on(&page) {
                Some(found) => return Some(found),
                None if row < page.first_row => pages.end = number,
                None => pages.start = number + 1,
            }
            left_over = left_over_at(&page);
            guesses += 1;
        }
        None
    }

    pub(super) fn seek(&self, timeline: &Timeline, is_before: impl Fn(&Entry) -> bool) -> usize {
        let Some(number) = self.marks.partition_point(|mark| is_before(&mark.start)).checked_sub(1) else { return 0 };
        let page = self.page(timeline, number);
        page.first_row + page.rows.partition_point(|row| is_before(&row.entry))
    }

    /// Like `seek`, but it reads nothing, and counts all rows of a group that begins before.
    pub(super) fn seek_roughly(&self, timeline: &Timeline, is_before: impl Fn(&Entry) -> bool) -> usize {
        let Some(number) = self.marks.partition_point(|mark| is_before(&mark.start)).checked_sub(1) else { return 0 };
        let begun =
            self.picks_of(number).iter().take_while(|pick| is_before(&timeline.group(pick.group).lower_bound()));
        self.marks[number].picked_before + begun.map(|pick| pick.entries.len()).sum::<usize>()
    }

    /// The first entry after `here` that is `wanted`. Only `notable` ones are asked.
    pub(super) fn first_after(
        &self,
        timeline: &Timeline,
        here: Entry,
        notable: Notable,
        wanted: impl Fn(&Entry) -> bool,
    ) -> Option<Entry> {
        let mut best: Option<Entry> = None;
        for (number, mark) in self.marks.iter().enumerate() {
            if best.is_some_and(|best| best < mark.start) {
                break;
            }
            if mark.reach <= here || !mark.has(notable) {
                continue;
            }
            let picks = self.picks_of(number).iter().map(|&pick| notable.within(timeline, pick));
            let could_win = |group: Group<'_>| group.upper_bound() > here;
            self.cache().each_row(timeline, picks, could_win, |Row { entry, .. }| {
                if entry > here && best.is_none_or(|best| entry < best) && wanted(&entry) {
                    best = Some(entry);
                }
            });
        }
        best
    }

    /// `first_after`, backwards.
    pub(super) fn last_before(
        &self,
        timeline: &Timeline,
        here: Entry,
        notable: Notable,
        wanted: impl Fn(&Entry) -> bool,
    ) -> Option<Entry> {
        let mut best: Option<Entry> = None;
        for number in (0..self.marks.partition_point(|mark| mark.start < here)).rev() {
            let to_beat = best;
            let mark = &self.marks[number];
            if Some(mark.reach) < to_beat || !mark.has(notable) {
                continue;
            }
            let picks = self.picks_of(number).iter().map(|&pick| notable.within(timeline, pick));
            let could_win = |group: Group<'_>| Some(group.upper_bound()) > to_beat;
            self.cache().each_row(timeline, picks, could_win, |Row { entry, .. }| {
                if entry < here && Some(entry) > best && wanted(&entry) {
                    best = Some(entry);
                }
            });
        }
        best
    }

    fn picks_of(&self, page: usize) -> &[Pick] {
        &self.by_start[page * PICKS_A_PAGE..self.by_start.len().min((page + 1) * PICKS_A_PAGE)]
    }

    fn page(&self, timeline: &Timeline, number: usize) -> Arc<Page> {
        let mut cache = self.cache();
        if let Some(page) = cache.find(|page| page.number == number) {
            return page;
        }
        let PageMark { start, picked_before, .. } = self.marks[number];
        let end = self.marks.get(number + 1).map(|next| next.start);
        let reaches_in = |group: Group<'_>| group.upper_bound() >= start;
        let mut picks = Vec::new();
        for earlier in (0..=number).filter(|&earlier| self.marks[earlier].reach >= start) {
            picks.extend(self.picks_of(earlier).iter().filter(|pick| reaches_in(timeline.group(pick.group))));
        }
        cache.make_room(&picks);

        let (mut rows, mut unshown) = (Vec::new(), 0);
        cache.each_row(timeline, picks.into_iter(), reaches_in, |row| {
            if row.entry >= start {
                unshown += 1;
                if end.is_none_or(|end| row.entry < end) {
                    rows.push(row);
                }
            }
        });
        rows.sort_by_key(|row| row.entry);
        let picked_here: usize = self.picks_of(number).iter().map(|pick| pick.entries.len()).sum();
        let page = Arc::new(Page { number, first_row: picked_before + picked_here - unshown, rows });
        cache.pages.truncate(PAGES_KEPT - 1);
        cache.pages.push_front(Arc::clone(&page));
        page
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Cache {
    fn find(&mut self, is_it: impl Fn(&Page) -> bool) -> Option<Arc<Page>> {
        let page = self.pages.remove(self.pages.iter().position(|page| is_it(page))?)?;
        self.pages.push_front(Arc::clone(&page));
        Some(page)
    }

    fn make_room(&mut self, needed: &[Pick]) {
        if self.blocks.len() > needed.len() + SPARE_BLOCKS {
            self.blocks = needed.iter().filter_map(|pick| self.blocks.remove_entry(&pick.group)).collect();
        }
    }

    /// Runs on the caller's thread alone, since that is the one that draws, and all others may be busy.
    fn each_row(
        &mut self,
        timeline: &Timeline,
        picks: impl Iterator<Item = Pick>,
        matters: impl Fn(Group<'_>) -> bool,
        mut visit: impl FnMut(Row),
    ) {
        let mut reader = timeline.texts.reader();
        for pick in picks.filter(|pick| !pick.entries.is_empty()) {
            let entries = match timeline.group(pick.group) {
                group if !matters(group) => continue,
                Group::Held(entries) => entries,
                Group::Block(block) => self.blocks.entry(pick.group).or_insert_with(|| reader.entries_of(block)),
            };
            pick.rows(entries).for_each(&mut visit);
        }
    }
}
