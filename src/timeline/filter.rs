//! Choosing entries. The cheap tests come first; text is decoded only for a regex.

use rayon::prelude::*;
use regex::Regex;

use super::index::Position;
use super::links::ByLinkSet;
use super::sieve::{Sieve, Stale};
use super::storage::Timeline;
use crate::load::TextReader;
use crate::model::{Entry, MachineId};
use crate::text::one_line;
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
            && !self.reads_text()
    }

    pub(crate) fn keeps_source(&self, source: Source) -> bool {
        self.sources.as_ref().is_none_or(|sources| sources.contains(&source))
    }

    fn reads_text(&self) -> bool {
        !self.include.is_empty() || !self.exclude.is_empty()
    }

    fn keeps_message(&self, message: &str) -> bool {
        let is_found = |regex: &Regex| regex.is_match(message);
        (self.include.is_empty() || self.include.iter().any(is_found)) && !self.exclude.iter().any(is_found)
    }
}

/// The part of a filter that needs no text, ready to be run on millions of entries.
struct QuickTests {
    machines: Option<ByLinkSet<bool>>,
    sources: Vec<bool>,
    level: Level,
    period: Period,
}

impl QuickTests {
    fn of(filter: &Filter, timeline: &Timeline) -> Self {
        Self {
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

/// The entries that pass, among `among` or else among all.
pub(super) fn apply(
    filter: &Filter,
    timeline: &Timeline,
    among: Option<&[Position]>,
    stale: Stale<'_>,
) -> Vec<Position> {
    let (candidates, quick) = (Candidates { entries: &timeline.entries, among }, QuickTests::of(filter, timeline));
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
