//! Ruling out most of a file before a regex search decodes any of it.
//!
//! A regex is run on messages, which differ from the bytes that they are made of: quotes are undone, lines joined,
//! and an Event's fields put together. A plain word survives all that, so the bytes are searched for one.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use regex::{Regex, bytes};

use crate::parse::lines::Dialect;
use crate::text::{ESCAPE, Needles, Word, required_words};

/// A control character is shown as this many hexadecimal digits.
const ESCAPE_DIGITS: usize = 4;
/// With some numbers, these are added to the message of an Event that was repeated.
const EVENT_ADDITIONS: [&str; 2] = ["times", "until"];

/// Marks a line that the runtime cut in two, perhaps inside a word.
static PARTIAL_MARK: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(" P "));

/// A clone has its own scratch space, which threads would otherwise fight over.
#[derive(Clone)]
pub(crate) struct WordSieve {
    patterns: Vec<Regex>,
    in_lines: Option<bytes::Regex>,
    in_events: Option<bytes::Regex>,
}

impl WordSieve {
    /// For messages that match any of `patterns`. `None` if there are none.
    pub(crate) fn new(patterns: &[Regex]) -> Option<Self> {
        if patterns.is_empty() {
            return None;
        }
        let search = |is_usable: &dyn Fn(&Word) -> bool, ignores_case: bool| {
            let mut choices = Vec::new();
            for pattern in patterns {
                for word in required_words(pattern.as_str(), is_usable)? {
                    let flags = if ignores_case || word.ignores_case { "i" } else { "" };
                    choices.push(format!("(?{flags}:{})", regex::escape(&word.text)));
                }
            }
            bytes::Regex::new(&choices.join("|")).ok()
        };
        // An Event's message has its object's kind in lower case.
        let in_events = search(&stands_in_event, true);
        Some(Self { patterns: patterns.to_vec(), in_lines: search(&stands_in_line, false), in_events })
    }

    pub(crate) fn matches(&self, message: &str) -> bool {
        self.patterns.iter().any(|pattern| pattern.is_match(message))
    }

    /// Finds every entry of these lines that could match. `None` if any could.
    pub(super) fn needles_in_lines(&self, bytes: &[u8], dialect: Dialect) -> Option<&dyn Needles> {
        let needles = self.in_lines.as_ref()?;
        let may_hide_words = dialect == Dialect::Audit
            || memchr::memchr(ESCAPE, bytes).is_some()
            || (dialect != Dialect::Journal && has_partial_line(bytes));
        if may_hide_words { None } else { Some(needles) }
    }

    pub(super) fn needles_in_events(&self) -> Option<&dyn Needles> {
        Some(self.in_events.as_ref()?)
    }

    pub(crate) fn rules_out_lines(&self, bytes: &[u8], dialect: Dialect) -> bool {
        self.needles_in_lines(bytes, dialect).is_some_and(|needles| !needles.are_in(bytes))
    }

    pub(crate) fn rules_out_event(&self, item: &[u8]) -> bool {
        self.needles_in_events().is_some_and(|needles| !needles.are_in(item))
    }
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
