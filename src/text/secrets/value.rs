//! Reading a value, in quotes or without, from JSON, YAML, Go or a shell, however often it was escaped.

use super::cue::{is_blank, run_of};

/// Quotes as HTML and JSON may spell them. Any may follow backslashes.
const QUOTES: [&str; 7] = ["\"", "'", "`", "&quot;", "&#34;", "u0022", "x22"];

/// Where a value without quotes ends, besides at white space.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Alphabet {
    /// Anything, as in a password that a person chose.
    Any,
    /// No punctuation that could part it from the next field.
    Token,
}

#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    pub(super) text: &'a str,
    pub(super) is_quoted: bool,
    /// What follows it, and its closing quote.
    pub(super) rest: &'a str,
}

impl<'a> Value<'a> {
    pub(super) fn at_start_of(text: &'a str, alphabet: Alphabet) -> Self {
        if let Some(quote) = quote_at_start_of(text) {
            let inside = &text[quote.len()..];
            let end = closing(inside, quote).unwrap_or(inside.find('\n').unwrap_or(inside.len()));
            let rest = &inside[end..];
            return Self { text: &inside[..end], is_quoted: true, rest: rest.strip_prefix(quote).unwrap_or(rest) };
        }
        let bare = match alphabet {
            Alphabet::Token => run_of(text, |c| !c.is_whitespace() && !"\"'`\\,;&)]}<".contains(c)),
            Alphabet::Any => without_closers(run_of(text, |c| !c.is_whitespace())),
        };
        Self { text: bare, is_quoted: false, rest: &text[bare.len()..] }
    }
}

/// With the backslashes before it.
pub(super) fn quote_at_start_of(text: &str) -> Option<&str> {
    let backslashes = run_of(text, |c| c == '\\').len();
    let quote = QUOTES.iter().find(|&quote| text[backslashes..].starts_with(quote))?;
    let is_mere_word = backslashes == 0 && quote.starts_with(|c: char| c.is_ascii_alphabetic());
    if is_mere_word { None } else { Some(&text[..backslashes + quote.len()]) }
}

pub(super) fn past_quote(text: &str) -> &str {
    &text[quote_at_start_of(text).map_or(0, str::len)..]
}

/// What follows the `:` or `=` after a name, and which of the two it was.
pub(super) struct Assignment<'a> {
    pub(super) value: &'a str,
    /// A colon and a space, which also part the causes of an error.
    pub(super) may_be_prose: bool,
}

impl<'a> Assignment<'a> {
    pub(super) fn after_name(text: &'a str) -> Option<Self> {
        let signs = past_quote(text).trim_start_matches(is_blank);
        let rest = [":=", "=>", "=", ":"].iter().find_map(|sign| signs.strip_prefix(sign))?;
        let value = rest.trim_start_matches(is_blank);
        // The sentence `--password= is empty` assigns nothing, unlike `password = x`.
        let is_empty = text.starts_with('=') && rest.len() > value.len() && !text.starts_with("=>");
        let may_be_prose = is_empty || (signs.starts_with(':') && rest.len() > value.len());
        Some(Self { value, may_be_prose })
    }
}

/// A quote that has more backslashes than the opening one is part of the value.
fn closing(inside: &str, quote: &str) -> Option<usize> {
    inside.match_indices(quote).map(|(at, _)| at).find(|&at| !inside[..at].ends_with('\\'))
}

/// Leaves out the end of the string, list or structure that a bare value stands in.
fn without_closers(word: &str) -> &str {
    let end = ["\",\"", "\"}", "\\n"].iter().filter_map(|closer| word.find(closer)).min();
    word[..end.unwrap_or(word.len())].trim_end_matches(['"', '\'', '\\', ',', ';', ')', ']', '}'])
}
