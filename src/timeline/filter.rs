//! Choosing entries. The cheap tests come first; text is decoded only for a regex.

use std::sync::Arc;

use rayon::prelude::*;
use regex::Regex;

use super::index::Position;
use super::links::ByLinkSet;
use super::sieve::{Sieve, Stale};
use super::speakers::{SpeakerGlob, SpeakerTest};
use super::storage::Timeline;
use crate::load::TextReader;
use crate::model::{Entry, MachineId};
use crate::text::{Shape, Slots, one_line};
use crate::time::{Period, Timestamp};
use crate::vocab::{Level, Source};

const ENTRIES_A_THREAD: usize = 16 << 10;
/// Fewer entries than this are decoded faster than every file is searched.
const WORTH_SIEVING: usize = 100_000;

#[derive(Clone, Debug, Default)]
pub(crate) struct Filter {
    /// `None` keeps entries of any machine or of none.
    pub(crate) machines: Option<Vec<MachineId>>,
    /// `None` keeps every source.
    pub(crate) sources: Option<Vec<Source>>,
    pub(crate) level: Option<Level>,
    /// A message must match one of these, if there are any.
    pub(crate) include: Vec<Regex>,
    pub(crate) exclude: Vec<Regex>,
    pub(crate) since: Option<Timestamp>,
    pub(crate) until: Option<Timestamp>,
    pub(crate) speakers: Vec<SpeakerGlob>,
    /// Keeps what was written on these machines, whomever it is about. Only the cluster knows where its pods ran,
    /// so it applies this itself.
    pub(crate) on: Option<Vec<MachineId>>,
    pub(crate) only_pattern: Option<PatternChoice>,
    pub(crate) hidden_patterns: Vec<PatternChoice>,
}

#[derive(Clone, Debug)]
pub(crate) struct PatternChoice {
    pub(crate) text: String,
    /// The nearest that a command line can come to it.
    pub(crate) regex: String,
    /// In order.
    pub(crate) shapes: Arc<[Shape]>,
}

/// The error is one line, fit for a status bar.
pub(crate) fn compile_regex(pattern: &str) -> Result<Regex, String> {
    Regex::new(pattern).map_err(|error| {
        let text = error.to_string();
        let cause = text.lines().last().unwrap_or_default().trim_start_matches("error: ");
        one_line(&format!("'{pattern}' is not a valid regex: {cause}"))
    })
}

impl Filter {
    /// Whether every entry passes.
    pub(crate) fn is_open(&self) -> bool {
        self.machines.is_none()
            && self.sources.is_none()
            && self.level.is_none()
            && self.since.is_none()
            && self.until.is_none()
            && self.speakers.is_empty()
            && self.on.is_none()
            && !self.reads_text()
            && !self.reads_shapes()
    }

    pub(crate) fn keeps_source(&self, source: Source) -> bool {
        self.sources.as_ref().is_none_or(|sources| sources.contains(&source))
    }

    fn reads_text(&self) -> bool {
        !self.include.is_empty() || !self.exclude.is_empty()
    }

    fn reads_shapes(&self) -> bool {
        self.only_pattern.is_some() || !self.hidden_patterns.is_empty()
    }

    fn keeps_shape(&self, shape: Shape) -> bool {
        let has_it = |pattern: &PatternChoice| pattern.shapes.binary_search(&shape).is_ok();
        self.only_pattern.as_ref().is_none_or(has_it) && !self.hidden_patterns.iter().any(has_it)
    }

    fn keeps_message(&self, message: &str) -> bool {
        let is_found = |regex: &Regex| regex.is_match(message);
        (self.include.is_empty() || self.include.iter().any(is_found)) && !self.exclude.iter().any(is_found)
    }
}

/// The part of a filter that needs no text, ready to be run on millions of entries.
struct QuickTests<'a> {
    speakers: Option<&'a SpeakerTest<'a>>,
    machines: Option<ByLinkSet<bool>>,
    sources: Vec<bool>,
    level: Level,
    period: Period,
}

impl<'a> QuickTests<'a> {
    fn of(filter: &Filter, timeline: &Timeline, speakers: Option<&'a SpeakerTest<'a>>) -> Self {
        Self {
            speakers,
            machines: filter.machines.as_ref().map(|machines| timeline.table.naming(machines)),
            sources: Source::ALL.iter().map(|&source| filter.keeps_source(source)).collect(),
            level: filter.level.unwrap_or(Level::Debug),
            period: Period {
                from: filter.since.unwrap_or(Timestamp::MIN),
                until: filter.until.unwrap_or(Timestamp::MAX),
            },
        }
    }

    #[inline]
    fn pass(&self, entry: &Entry) -> bool {
        self.machines.as_ref().is_none_or(|wanted| *wanted.of(entry))
            && self.sources[entry.source() as usize]
            && entry.level() >= self.level
            && self.period.contains(entry.time())
            && self.speakers.is_none_or(|test| test.keeps_file(entry.file()) != Some(false))
    }
}

/// The entries to choose from.
#[derive(Clone, Copy)]
struct Candidates<'a> {
    entries: &'a [Entry],
    /// `None` is all of them.
    among: Option<&'a [Position]>,
}

impl Candidates<'_> {
    fn len(self) -> usize {
        self.among.map_or(self.entries.len(), <[Position]>::len)
    }

    #[inline]
    fn position(self, number: usize) -> Position {
        self.among.map_or(number as Position, |among| among[number])
    }

    fn has_many(self, passes: impl Fn(&Entry) -> bool) -> bool {
        let mut passing = (0..self.len()).filter(|&number| passes(&self.entries[self.position(number) as usize]));
        passing.nth(WORTH_SIEVING).is_some()
    }

    fn keep(self, passes: impl Fn(&Entry) -> bool + Sync) -> Vec<Position> {
        let keep_in_batch = |first: usize| {
            let positions = (first..self.len().min(first + ENTRIES_A_THREAD)).map(|number| self.position(number));
            positions.filter(|&position| passes(&self.entries[position as usize])).collect::<Vec<Position>>()
        };
        (0..self.len()).into_par_iter().step_by(ENTRIES_A_THREAD).map(keep_in_batch).collect::<Vec<_>>().concat()
    }
}

pub(super) fn keep(
    timeline: &Timeline,
    among: Option<&[Position]>,
    passes: impl Fn(&Entry) -> bool + Sync,
) -> Vec<Position> {
    Candidates { entries: &timeline.entries, among }.keep(passes)
}

/// The entries that pass, among `among` or else among all.
pub(super) fn apply(
    filter: &Filter,
    timeline: &Timeline,
    among: Option<&[Position]>,
    stale: Stale<'_>,
) -> Vec<Position> {
    let speakers = (!filter.speakers.is_empty()).then(|| SpeakerTest::new(&filter.speakers, &timeline.texts));
    let quick = QuickTests::of(filter, timeline, speakers.as_ref());
    let left =
        by_quick_tests_and_regexes(filter, timeline, Candidates { entries: &timeline.entries, among }, &quick, stale);
    if speakers.is_none() && !filter.reads_shapes() {
        return left;
    }
    let keep_in_batch = |(reader, slots): &mut (TextReader<'_>, Slots), batch: &[Position]| {
        let mut passes = |position: Position| {
            let entry = &timeline.entries[position as usize];
            speakers.as_ref().is_none_or(|test| test.keeps(entry, reader))
                && (!filter.reads_shapes() || filter.keeps_shape(slots.shape_of(&reader.opening(entry).message)))
        };
        if stale() { Vec::new() } else { batch.iter().copied().filter(|&position| passes(position)).collect() }
    };
    let tools = || (timeline.texts.reader(), Slots::default());
    left.par_chunks(ENTRIES_A_THREAD).map_init(tools, keep_in_batch).collect::<Vec<Vec<Position>>>().concat()
}

fn by_quick_tests_and_regexes(
    filter: &Filter,
    timeline: &Timeline,
    candidates: Candidates<'_>,
    quick: &QuickTests<'_>,
    stale: Stale<'_>,
) -> Vec<Position> {
    if !filter.reads_text() {
        return candidates.keep(|entry| quick.pass(entry));
    }
    let has_include = !filter.include.is_empty();
    let sieve = if candidates.has_many(|entry| quick.pass(entry)) {
        Sieve::new(&timeline.texts.files, if has_include { &filter.include } else { &filter.exclude }, stale)
    } else {
        None
    };
    let cannot_match = |entry: &Entry| sieve.as_ref().is_some_and(|sieve| sieve.rules_out(entry));
    if has_include {
        let left = candidates.keep(|entry| quick.pass(entry) && !cannot_match(entry));
        by_text(filter, timeline, &left, |_| false, stale)
    } else {
        by_text(filter, timeline, &candidates.keep(|entry| quick.pass(entry)), cannot_match, stale)
    }
}

/// The `candidates` whose messages pass.
fn by_text(
    filter: &Filter,
    timeline: &Timeline,
    candidates: &[Position],
    passes_unread: impl Fn(&Entry) -> bool + Sync,
    stale: Stale<'_>,
) -> Vec<Position> {
    // A clone of a regex has its own scratch space, which threads would otherwise fight over.
    let tools = || (timeline.texts.reader(), filter.clone());
    let keep_in_batch = |(reader, filter): &mut (TextReader<'_>, Filter), batch: &[Position]| {
        let mut kept = Vec::new();
        if stale() {
            return kept;
        }
        for &position in batch {
            let entry = &timeline.entries[position as usize];
            if passes_unread(entry) || filter.keeps_message(&reader.message(entry)) {
                kept.push(position);
            }
        }
        kept
    };
    candidates.par_chunks(ENTRIES_A_THREAD).map_init(tools, keep_in_batch).collect::<Vec<_>>().concat()
}
