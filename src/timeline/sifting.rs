//! Applying a filter, group by group. Summaries are asked first, then a block's bytes, and last its entries.

use rayon::prelude::*;

use super::filter::{Filter, SpeakerTest};
use super::group::{Group, Outline, Pick};
use super::links::ByLinkSet;
use super::storage::Timeline;
use crate::load::{Block, TextReader, WordSieve};
use crate::model::{Entry, Mask};
use crate::text::Slots;
use crate::time::Period;
use crate::vocab::{Level, Source};

pub(super) const PICKS_A_THREAD: usize = 256;
const SHARES_A_THREAD: usize = 8;

/// Says whether whoever asked has lost interest in the answer.
pub(crate) type Stale<'a> = &'a (dyn Fn() -> bool + Sync);

/// What `keep` leaves of each pick. Each thread gets its own `tools`.
pub(super) fn narrow<T>(
    picks: &[Pick],
    stale: Stale<'_>,
    tools: impl Fn() -> T + Sync + Send,
    keep: impl Fn(&mut T, Pick) -> Mask + Sync,
) -> Vec<Pick> {
    let narrow_some = |tools: &mut T, picks: &[Pick]| {
        let mut kept = Vec::new();
        for &pick in if stale() { &[] } else { picks } {
            let entries = keep(tools, pick);
            if !entries.is_empty() {
                kept.push(Pick { entries, ..pick });
            }
        }
        kept
    };
    // Even a few picks are slow if their entries are Events.
    let at_a_time = picks.len().div_ceil(rayon::current_num_threads() * SHARES_A_THREAD).clamp(1, PICKS_A_THREAD);
    picks.par_chunks(at_a_time).map_init(tools, narrow_some).collect::<Vec<_>>().concat()
}

pub(super) fn apply(filter: &Filter, timeline: &Timeline, picks: &[Pick], stale: Stale<'_>) -> Vec<Pick> {
    let quick = QuickTests {
        speakers: (!filter.speakers.is_empty()).then(|| SpeakerTest::new(&filter.speakers, &timeline.texts)),
        machines: filter.machines.as_ref().map(|machines| timeline.table.naming(machines)),
        sources: Source::ALL.iter().map(|&source| filter.keeps_source(source)).collect(),
        level: filter.level.unwrap_or(Level::Debug),
        period: filter.period(),
    };
    let (include, exclude) = (
        WordSieve::new(&filter.include, filter.searches_masked),
        WordSieve::new(&filter.exclude, filter.searches_masked),
    );
    let sifter = || Sifter {
        filter,
        quick: &quick,
        include: include.clone(),
        was_searched: timeline.was_searched_for(filter),
        exclude: exclude.clone(),
        reader: timeline.texts.reader(),
        slots: Slots::default(),
    };
    narrow(picks, stale, sifter, |sifter, pick| sifter.keep(timeline.group(pick.group), pick.entries))
}

/// The part of a filter that needs no text, ready to be run on millions of entries.
struct QuickTests<'a> {
    speakers: Option<SpeakerTest<'a>>,
    machines: Option<ByLinkSet<bool>>,
    sources: Vec<bool>,
    level: Level,
    period: Period,
}

impl QuickTests<'_> {
    #[inline]
    fn pass(&self, outline: &Outline) -> bool {
        self.machines.as_ref().is_none_or(|wanted| *wanted.get(outline.links))
            && self.sources[outline.source as usize]
            && self.speakers.as_ref().is_none_or(|test| test.keeps_file(outline.file) != Some(false))
    }
}

/// One thread's means of applying a filter.
struct Sifter<'a> {
    filter: &'a Filter,
    quick: &'a QuickTests<'a>,
    include: Option<WordSieve>,
    /// Only the lifecycle's entries can fail `include`.
    was_searched: bool,
    exclude: Option<WordSieve>,
    reader: TextReader<'a>,
    slots: Slots,
}

impl Sifter<'_> {
    fn keep(&mut self, group: Group<'_>, among: Mask) -> Mask {
        let mut among = group.keeping(among, |outline| self.quick.pass(outline));
        if let Group::Block(block) = group {
            among = among & block.at_least(self.quick.level);
            if among.is_empty() || self.keeps_none_of(block) {
                return Mask::NONE;
            }
            if self.keeps_all_of(block) {
                return among;
            }
        }
        let entries = group.entries(&mut self.reader);
        among.keeping(|index| self.keeps(&entries[index]))
    }

    fn keeps_none_of(&mut self, block: &Block) -> bool {
        self.quick.period.overlap(block.period).is_none()
            || self.include.as_ref().is_some_and(|sieve| self.reader.rules_out_block(block, sieve))
    }

    fn keeps_all_of(&mut self, block: &Block) -> bool {
        self.quick.period.covers(block.period)
            && self.quick.speakers.as_ref().is_none_or(|test| test.keeps_file(block.file) == Some(true))
            && self.include.is_none()
            && !self.filter.reads_shapes()
            && self.exclude.as_ref().is_none_or(|sieve| self.reader.rules_out_block(block, sieve))
    }

    fn keeps(&mut self, entry: &Entry) -> bool {
        let Self { filter, quick, include, was_searched, exclude, reader, slots } = self;
        let include = include.as_ref().filter(|_| entry.is_lifecycle() || !*was_searched);
        entry.level() >= quick.level
            && quick.period.contains(entry.time())
            && include.is_none_or(|sieve| reader.matches(entry, sieve))
            && exclude.as_ref().is_none_or(|sieve| !reader.matches(entry, sieve))
            && quick.speakers.as_ref().is_none_or(|test| test.keeps(entry, reader))
            && (!filter.reads_shapes() || filter.keeps_shape(slots.shape_of(&reader.opening(entry).message)))
    }
}
