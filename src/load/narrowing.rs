//! Reading only as much in step two as one query needs.
//!
//! Invariant: every entry that passes the query is read. Others may be read too, so the query is still applied.

use aho_corasick::AhoCorasick;
use rustc_hash::FxHashSet;

use super::plan::Log;
use super::scan::{Chunk, Parsing};
use super::word_sieve::WordSieve;
use crate::model::FileId;
use crate::parse::lines;
use crate::text::{Needles, searcher};
use crate::time::{Period, Span};

const DAY: Span = Span::hours(24);
/// A search for more dates than this is no longer fast.
const MOST_DAYS: i64 = 32;

/// The default reads everything.
#[derive(Default)]
pub(crate) struct Narrowing {
    pub(crate) names: Option<Names>,
    pub(crate) words: Option<WordSieve>,
    pub(crate) period: Option<Period>,
}

/// How the entries of a few machines are found.
pub(crate) struct Names {
    pub(crate) needles: AhoCorasick,
    /// Every line of a host's own log is its entry, whether it names the host or not.
    pub(crate) own_logs: FxHashSet<FileId>,
}

impl Narrowing {
    pub(super) fn parsing(&self, log: &Log, chunk: Chunk<'_>) -> Parsing<'_> {
        if let Some(period) = self.period
            && let Some(lines) = lines::lines_if_outside(chunk.bytes, chunk.format, period)
        {
            return Parsing::Nothing { lines };
        }
        if let Some(names) = &self.names
            && !names.own_logs.contains(&chunk.file)
        {
            return Parsing::Hits(&names.needles);
        }
        match self.words.as_ref().and_then(|words| words.needles_in_lines(chunk.bytes, log.dialect)) {
            Some(needles) => Parsing::Hits(needles),
            None => Parsing::Whole,
        }
    }

    pub(super) fn needles_in_events(&self) -> Option<&dyn Needles> {
        match &self.names {
            Some(names) => Some(&names.needles),
            None => self.words.as_ref()?.needles_in_events(),
        }
    }

    /// The days of the period, as a list of Events that is shifted so writes them. The API server writes only UTC.
    pub(super) fn days_in_events(&self, shift: Span) -> Option<AhoCorasick> {
        let period = self.period.filter(|period| period.length() <= DAY * MOST_DAYS)?;
        let mut days = Vec::new();
        let mut day = (period.from - shift).midnight();
        while day <= period.until - shift && days.len() <= MOST_DAYS as usize + 1 {
            days.push(day.date());
            day = day + DAY;
        }
        searcher(days)
    }
}
