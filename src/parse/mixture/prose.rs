//! Telling a person's words from a program's, where neither has a time or a level.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::rules::{Phrase, has_error_word};
use crate::text::lossy;

/// A line with fewer words may be anything.
const SENTENCE_WORDS: usize = 4;
/// No program says this much before its first colon.
const LONG_CLAUSE_WORDS: usize = 12;
/// Of a sentence's words, at least this many in ten are plain ones.
const PLAIN_IN_TEN: usize = 7;
/// An error quoted in a sentence is known by being wrapped at least this often.
const FEWEST_WRAPPINGS: usize = 2;

/// A numbered item, a prompt or a test's step, in the middle of a line.
static NEW_ITEM: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?-u) (?:\d{1,2}\) [A-Z\[]|\$ [a-z]|STEP: |~~~|```)").ok());

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Prose {
    No,
    /// Programs write such lines too.
    Perhaps,
    Surely,
}

fn is_plain(word: &str) -> bool {
    let word = word.trim_matches(|c: char| ".,:;!?()".contains(c));
    !word.is_empty() && word.chars().all(|c| c.is_alphabetic() || "'’".contains(c))
}

/// Outside quotes, since a message may quote anything.
fn unquoted(text: &str) -> String {
    text.split(['"', '`']).step_by(2).collect::<Vec<_>>().join(" ")
}

/// What follows a colon may be a server's answer, and those are worded like anyone's.
fn first_clause<'a>(words: &'a [&'a str]) -> &'a [&'a str] {
    &words[..words.iter().position(|word| word.ends_with(':')).map_or(words.len(), |at| at + 1)]
}

/// No program writes so, not even in full sentences.
pub(super) fn is_personal(line: &[u8]) -> bool {
    let text = lossy(line.trim_ascii());
    let outside = unquoted(&text);
    let is_personal = |word: &&str| {
        let word = word.trim_matches(|c: char| ".,:!?()".contains(c));
        Phrase::PersonalWord.words().any(|own| own == word || (own.len() > 1 && own.eq_ignore_ascii_case(word)))
    };
    first_clause(&outside.split_whitespace().collect::<Vec<_>>()).iter().any(is_personal)
        || Phrase::ReportHeading.begins(&text)
}

pub(super) fn of(line: &[u8]) -> Prose {
    let text = lossy(line.trim_ascii());
    let outside = unquoted(&text);
    let words: Vec<&str> = outside.split_whitespace().collect();
    let first_clause = first_clause(&words);
    let is_long_winded = first_clause.iter().filter(|word| is_plain(word)).count() >= LONG_CLAUSE_WORDS
        && text.starts_with(char::is_uppercase)
        && !opens_error(&text);
    if is_long_winded || is_personal(line) {
        return Prose::Surely;
    }
    let plain = words.iter().filter(|word| is_plain(word)).count();
    let is_mostly_plain = plain > 0 && plain * 10 >= words.len() * PLAIN_IN_TEN;
    let is_capitalised = text.trim_start_matches(['*', '-', ' ']).starts_with(char::is_uppercase);
    let ends_as_sentence = text.ends_with(['.', '?', '!', ':']) && !text.contains(": ");
    if is_mostly_plain && is_capitalised && ends_as_sentence && words.len() >= SENTENCE_WORDS && !opens_error(&text) {
        Prose::Surely
    } else if is_mostly_plain || (is_capitalised && plain >= SENTENCE_WORDS) {
        Prose::Perhaps
    } else {
        Prose::No
    }
}

/// Not so `phase: Failed`.
pub(super) fn has_enough_words(line: &[u8]) -> bool {
    line.trim_ascii().split(|&byte| byte == b' ').count() >= SENTENCE_WORDS
}

fn opens_error(text: &str) -> bool {
    Phrase::ErrorOpening
        .words()
        .any(|word| text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word)))
}

/// Whether a line is by itself an error as programs word them.
pub(super) fn is_error(line: &[u8]) -> bool {
    let text = lossy(line.trim_ascii());
    let text = text.trim_start_matches(['"', '`']);
    let is_wrapped = unquoted(text).contains(": ") && has_error_word(text.as_bytes()) && has_enough_words(line);
    // A report's `Summary: ...`, or a footnote's `[1]: ...`.
    let is_labelled =
        text.starts_with(['[', '*', '-']) || Phrase::ReportHeading.begins(text) || text.starts_with("Bug ");
    !is_labelled && of(line) != Prose::Surely && (opens_error(text) || is_wrapped)
}

/// An error that a sentence leads up to, as in `For example: failed to create x: unable to y: z`.
pub(super) fn quoted_error(line: &[u8]) -> Option<Range<usize>> {
    let text = std::str::from_utf8(line).ok()?;
    for (at, lead) in text.match_indices([':', '"', '`']) {
        let start = at + 1 + usize::from(lead == ":");
        let Some(rest) = text.get(start..).filter(|_| lead != ":" || text[at..].starts_with(": ")) else { continue };
        let quote = if lead == ":" { rest } else { rest.rsplit_once(lead).map_or(rest, |(inside, _)| inside) };
        let first_clause = quote.split(": ").next().unwrap_or_default();
        let names_subject =
            !first_clause.contains(' ') && quote.get(first_clause.len() + ": ".len()..).is_some_and(opens_error);
        if opens_error(quote) || names_subject {
            let quote = &quote[..resumes_at(quote.as_bytes())];
            let is_source_code = ["%v", "%w", "%s"].iter().any(|verb| quote.contains(verb));
            if quote.matches(": ").count() >= FEWEST_WRAPPINGS && !is_source_code {
                return Some(start..start + quote.len());
            }
        }
    }
    None
}

/// Where a person's words take over from a message that was run together with them.
pub(super) fn resumes_at(message: &[u8]) -> usize {
    let mut end = NEW_ITEM.as_ref().and_then(|item| item.find(message)).map_or(message.len(), |item| item.start());
    for words in Phrase::ReportHeading.words().chain(Phrase::PersonResumes.words()) {
        let begins_word = |&at: &usize| at > 0 && message[at - 1] == b' ';
        end = memchr::memmem::find_iter(&message[..end], words).find(begins_word).unwrap_or(end);
    }
    message[..end].trim_ascii_end().len()
}
