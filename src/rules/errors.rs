//! Choosing the error that explains a failure.
//!
//! Whoever looks for one adds the lines that are about its subject, in order. Repeats of a message form a group.
//! The groups that were got past are dropped, and the rest are ranked.

use std::cmp::Reverse;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use rustc_hash::FxHashMap;

use super::phrases::Phrase;
use crate::model::Entry;
use crate::text::{Slots, Wording};
use crate::time::{Span, Timestamp};
use crate::vocab::{Level, Source};

/// Fewer repeats than this may be bad luck.
const PERSISTENT: usize = 3;
/// A program that retries does so at least this often.
pub(crate) const LONGEST_BACKOFF: Span = Span::minutes(20);
const SHORTEST_PATIENCE: Span = Span::minutes(1);
/// A line that only states an exit status is no longer than this.
const LONGEST_BARE_OUTCOME: usize = 64;

/// How closely a line bears on the subject, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Relevance {
    /// Its program logs errors all day, or only happened to write at the time.
    Nearby,
    /// It is by the subject, or names it.
    Own,
    /// It is by whoever knows best, or by something without which the subject cannot work.
    Decisive,
}

/// How much a line says, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Detail {
    /// That something ended badly, and not why.
    BareOutcome,
    /// Anything else that a program said.
    Remark,
    Error,
}

impl Detail {
    pub(crate) fn of(text: &str, is_error: bool) -> Self {
        if text.is_empty() || (text.len() <= LONGEST_BARE_OUTCOME && Phrase::BareOutcome.is_in(text)) {
            Self::BareOutcome
        } else if is_error {
            Self::Error
        } else {
            Self::Remark
        }
    }
}

/// The fields are compared in order, and greater explains more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Weight {
    pub(crate) detail: Detail,
    pub(crate) relevance: Relevance,
    /// Its words settle a cause.
    pub(crate) has_cause: bool,
}

impl Weight {
    pub(crate) fn of_error(text: &str, relevance: Relevance) -> Self {
        Self { detail: Detail::of(text, true), relevance, has_cause: false }
    }
}

/// The repeats of one message. `T` is whatever the caller needs to know of the last.
pub(crate) struct ErrorGroup<T> {
    pub(crate) first: Entry,
    previous: Timestamp,
    pub(crate) last: Entry,
    pub(crate) count: usize,
    pub(crate) weight: Weight,
    pub(crate) line: T,
}

impl<T> ErrorGroup<T> {
    pub(crate) fn is_persistent(&self) -> bool {
        self.count >= PERSISTENT
    }

    /// Its next repeats were not yet overdue at `end`.
    pub(crate) fn may_go_on_at(&self, end: Timestamp) -> bool {
        let patience = (self.last.time().since(self.previous) * 3).clamp(SHORTEST_PATIENCE, LONGEST_BACKOFF);
        end.since(self.last.time()) <= patience
    }
}

pub(crate) struct Errors<T> {
    groups: FxHashMap<(Wording, Relevance), ErrorGroup<T>>,
    slots: Slots,
}

impl<T> Default for Errors<T> {
    fn default() -> Self {
        Self { groups: FxHashMap::default(), slots: Slots::default() }
    }
}

impl<T> Errors<T> {
    /// Returns the group that the line now ends.
    pub(crate) fn add(&mut self, entry: Entry, text: &str, weight: Weight, line: T) -> &mut ErrorGroup<T> {
        let key = (self.slots.wording_of(text), weight.relevance);
        let group = match self.groups.remove(&key) {
            Some(ErrorGroup { first, last, count, .. }) => {
                ErrorGroup { first, previous: last.time(), last: entry, count: count + 1, weight, line }
            }
            None => ErrorGroup { first: entry, previous: entry.time(), last: entry, count: 1, weight, line },
        };
        self.groups.entry(key).or_insert(group)
    }

    /// For a caller that gathers something from all of a group's lines.
    pub(crate) fn add_with(&mut self, entry: Entry, text: &str, weight: Weight, gather: impl FnOnce(&mut T))
    where
        T: Default,
    {
        let earlier = self.groups.get_mut(&(self.slots.wording_of(text), weight.relevance));
        let mut line = earlier.map(|group| std::mem::take(&mut group.line)).unwrap_or_default();
        gather(&mut line);
        self.add(entry, text, weight, line);
    }

    /// Best first, without those that the subject `got_past`.
    pub(crate) fn ranked(self, mut got_past: impl FnMut(&ErrorGroup<T>) -> bool) -> Vec<ErrorGroup<T>> {
        let mut groups: Vec<ErrorGroup<T>> = self.groups.into_values().filter(|group| !got_past(group)).collect();
        // An object's condition is dated by when it began, and still holds.
        let is_logged = |group: &ErrorGroup<T>| group.last.source() != Source::Object;
        let newest = groups.iter().filter(|group| is_logged(group)).map(|group| group.last.time()).max();
        groups.sort_by_key(|group| {
            let is_current = !is_logged(group) || Some(group.last.time() + LONGEST_BACKOFF) >= newest;
            Reverse((group.weight, is_current, group.last.level() == Level::Error, group.is_persistent(), group.last))
        });
        groups
    }

    pub(crate) fn best(self) -> Option<ErrorGroup<T>> {
        self.ranked(|_| false).into_iter().next()
    }
}

static ERROR_WORDS: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostLongest).ascii_case_insensitive(true);
    builder.build(Phrase::ErrorWord.words()).ok()
});

/// For lines that state no level, or that log an error as information.
pub(crate) fn has_error_word(text: &[u8]) -> bool {
    let Some(words) = &*ERROR_WORDS else { return false };
    words.find_iter(text).any(|word| {
        let (before, after) = (&text[..word.start()], &text[word.end()..]);
        let says_no_error = || Phrase::NoError.words().any(|word| after.starts_with(word.as_bytes()));
        !before.last().is_some_and(|&byte| joins_words(byte) || byte == b'=')
            && !word_goes_on(after)
            && !says_no_error()
    })
}

/// As in a flag, a path or a field's name.
fn joins_words(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-_/.".contains(&byte)
}

fn word_goes_on(after: &[u8]) -> bool {
    match after {
        [b'.', next, ..] => next.is_ascii_alphanumeric(),
        [b'.'] | [] => false,
        [next, ..] => joins_words(*next),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{FileId, Form};

    #[test]
    fn only_whole_words_tell_of_an_error() {
        for text in ["modprobe: ERROR: no module", "the mount failed.", "Can't open it", r#""error"=null then failed"#]
        {
            assert!(has_error_word(text.as_bytes()), "{text}");
        }
        for text in
            ["--fail-on-error=true", "failureThreshold: 3", "errors=remount-ro", "at errors.go:12", r#""error"=null"#]
        {
            assert!(!has_error_word(text.as_bytes()), "{text}");
        }
    }

    #[test]
    fn a_specific_error_that_goes_on_beats_a_status_and_an_old_one() {
        let mut errors = Errors::default();
        for (minute, text) in
            [(0, "the disk is full"), (60, "try 1: no route"), (61, "try 2: no route"), (62, "exit status 1")]
        {
            let entry = Entry::new(Timestamp::EPOCH + Span::minutes(minute), Source::Node, Level::Error);
            let entry = entry.located(Form::Lines, FileId(0), minute as u32, 0, 0);
            errors.add(entry, text, Weight::of_error(text, Relevance::Own), text);
        }
        let ranked: Vec<_> = errors.ranked(|_| false).iter().map(|group| (group.line, group.count)).collect();
        assert_eq!(ranked, [("try 2: no route", 2), ("the disk is full", 1), ("exit status 1", 1)]);
    }
}
