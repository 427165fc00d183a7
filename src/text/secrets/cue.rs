//! A place at which a secret may be, and the small steps by which a form reads on from there.

use std::ops::Range;

/// Four characters hold three bytes.
pub(super) const BASE64_GROUP: usize = 4;

/// Bytes of a text that are to be hidden. Both ends lie between characters.
pub(super) type Secret = Range<usize>;

/// One of a form's words, found in a text.
#[derive(Clone, Copy)]
pub(super) struct Cue<'a> {
    pub(super) text: &'a str,
    pub(super) start: usize,
    pub(super) end: usize,
}

impl<'a> Cue<'a> {
    pub(super) fn before(self) -> &'a str {
        &self.text[..self.start]
    }

    pub(super) fn word(self) -> &'a str {
        &self.text[self.start..self.end]
    }

    pub(super) fn after(self) -> &'a str {
        &self.text[self.end..]
    }

    /// Where `part` lies in the text. It must be a slice of it.
    pub(super) fn range_of(self, part: &str) -> Secret {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + part.len()
    }

    pub(super) fn begins_a_word(self) -> bool {
        !self.before().ends_with(|c: char| c.is_ascii_alphanumeric())
    }
}

/// The start of `text` that is all such characters.
pub(super) fn run_of(text: &str, belongs: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|c| !belongs(c)).unwrap_or(text.len())]
}

/// No more than `bytes` of its start, so that a text full of cues is not read again for each.
pub(super) fn glimpse(text: &str, bytes: usize) -> &str {
    let mut end = bytes.min(text.len());
    while !text.is_char_boundary(end) {
        end -= 1;
    }
    &text[..end]
}

pub(super) fn is_blank(c: char) -> bool {
    c == ' ' || c == '\t'
}

pub(super) fn strip_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(word.len())?;
    start.eq_ignore_ascii_case(word).then_some(rest)
}

pub(super) fn is_base64(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '+' || c == '/'
}
