//! Reading only as much in step two as one query needs.
//!
//! Invariant: every entry that passes the query is read. Others may be read too, so the query is still applied.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use memchr::memmem::Finder;
use regex::{Regex, bytes};
use rustc_hash::FxHashSet;

use super::plan::Log;
use super::scan::{Chunk, Parsing};
use crate::model::FileId;
use crate::parse::lines;
use crate::parse::lines::Dialect;
use crate::text::{MASK, Needles, Phrases, Word, required_words, searcher};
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
        match self
            .words
            .as_ref()
            .and_then(|words| words.needles_in_lines(chunk.bytes, log.dialect).filter(|_| chunk.is_plain))
        {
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

/// A control character is shown as this many hexadecimal digits.
const ESCAPE_DIGITS: usize = 4;
/// With some numbers, these are added to the message of an Event that was repeated.
const EVENT_ADDITIONS: [&str; 2] = ["times", "until"];

/// What a file may have where a message has spaces: logrus closes its quotes there.
const GAP: &str = r"(?-u:\\[nrt]|[^[:alnum:]])+";

/// Marks a line that the runtime cut in two, perhaps inside a word.
static PARTIAL_MARK: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(" P "));

/// A clone has its own scratch space, which threads would otherwise fight over.
#[derive(Clone)]
pub(crate) struct WordSieve {
    patterns: Vec<Regex>,
    in_lines: Option<Phrases>,
    in_events: Option<bytes::Regex>,
    /// It is tried on messages after they are masked.
    pub(super) sees_masked: bool,
}

impl WordSieve {
    /// For messages that match any of `patterns`. `None` if there are none.
    pub(crate) fn new(patterns: &[Regex], sees_masked: bool) -> Option<Self> {
        if patterns.is_empty() {
            return None;
        }
        let required = |is_usable: fn(&Word) -> bool| {
            // A word of the mask itself is not in the file.
            let is_usable =
                &|word: &Word| is_usable(word) && !(sees_masked && MASK.contains(&word.text.to_lowercase()));
            let words = patterns.iter().map(|pattern| required_words(pattern.as_str(), is_usable));
            Some(words.collect::<Option<Vec<_>>>()?.concat())
        };
        let in_lines = required(stands_in_line).and_then(|words| {
            let gapped = |word: &Word| Vec::from_iter(word.phrase.split_whitespace().map(regex::escape)).join(GAP);
            let phrases = any_of(words.iter().map(|word| (gapped(word), word.ignores_case)))?;
            Some(Phrases {
                words: any_of(words.iter().map(|word| (regex::escape(&word.text), word.ignores_case)))?,
                phrases,
            })
        });
        // An Event's message has its object's kind in lower case.
        let in_events = required(stands_in_event)
            .and_then(|words| any_of(words.iter().map(|word| (regex::escape(&word.text), true))));
        Some(Self { patterns: patterns.to_vec(), in_lines, in_events, sees_masked })
    }

    pub(crate) fn matches(&self, message: &str) -> bool {
        self.patterns.iter().any(|pattern| pattern.is_match(message))
    }

    /// Finds every entry of these plain lines that could match. `None` if any could.
    fn needles_in_lines(&self, bytes: &[u8], dialect: Dialect) -> Option<&dyn Needles> {
        let needles = self.in_lines.as_ref()?;
        let may_hide_words = dialect == Dialect::Audit || (dialect != Dialect::Journal && has_partial_line(bytes));
        if may_hide_words { None } else { Some(needles) }
    }

    pub(super) fn needles_in_events(&self) -> Option<&dyn Needles> {
        Some(self.in_events.as_ref()?)
    }

    pub(crate) fn rules_out_lines(&self, bytes: &[u8], dialect: Dialect) -> bool {
        self.needles_in_lines(bytes, dialect).is_some_and(|needles| !needles.are_in(bytes) && lines::is_plain(bytes))
    }

    /// For an entry whose message stands in its file as it is shown.
    pub(super) fn rules_out_verbatim(&self, lines: &[u8]) -> bool {
        self.in_lines.as_ref().is_some_and(|needles| !needles.are_in(lines))
    }

    pub(crate) fn rules_out_event(&self, item: &[u8]) -> bool {
        self.needles_in_events().is_some_and(|needles| !needles.are_in(item))
    }
}

/// Each choice says whether it ignores case.
fn any_of(choices: impl Iterator<Item = (String, bool)>) -> Option<bytes::Regex> {
    let group = |(choice, ignores_case)| format!("(?{}:{choice})", if ignores_case { "i" } else { "" });
    bytes::Regex::new(&Vec::from_iter(choices.map(group)).join("|")).ok()
}

fn has_partial_line(bytes: &[u8]) -> bool {
    PARTIAL_MARK.find_iter(bytes).any(|at| bytes[..at].ends_with(b"stdout") || bytes[..at].ends_with(b"stderr"))
}

fn stands_in_line(word: &Word) -> bool {
    word.text.len() > ESCAPE_DIGITS || !word.text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn stands_in_event(word: &Word) -> bool {
    let lower = word.text.to_ascii_lowercase();
    stands_in_line(word)
        && lower.bytes().any(|byte| !byte.is_ascii_digit() && byte != b'-')
        && !EVENT_ADDITIONS.iter().any(|addition| addition.contains(&lower))
}
