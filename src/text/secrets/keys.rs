//! Private keys in PEM, also where each line is an entry of its own, as in a journal.

use std::ops::Range;

use memchr::memmem;

use super::cue::{BASE64_GROUP, Cue, Secret, glimpse, is_base64};
use super::prose::looks_random;

const BEGIN: &str = "-----BEGIN ";
const END: &str = "-----END ";
const DASHES: &str = "-----";
const PRIVATE_KEY: &str = "PRIVATE KEY";
/// Longer than `-----BEGIN PGP PRIVATE KEY BLOCK-----`.
const LONGEST_MARKER: usize = 48;
/// A full line has 64 characters, or 70 in OpenSSH's format.
const LONG_LINE: usize = 40;

pub(super) fn find(cue: Cue<'_>) -> Option<Secret> {
    let label = cue.before().trim_end_matches(|c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == ' ');
    let marker = label.strip_suffix(DASHES).map(str::len)?;
    let body = cue.end + glimpse(cue.after(), LONGEST_MARKER).find(DASHES)? + DASHES.len();
    if cue.text[marker..].starts_with(BEGIN) {
        return Some(body..body + length_through_end(&cue.text[body..]));
    }
    // The start of the key is in another entry.
    let lines = cue.text[..marker].trim_end_matches(|c| is_base64(c) || c == '=' || c == '\n' || c == '\\').len();
    (marker - lines > 1).then_some(lines..marker)
}

/// A key that was cut off has no end, and then takes all that follows.
fn length_through_end(body: &str) -> usize {
    let Some(end) = body.find(END).map(|at| at + END.len()) else {
        let is_only_the_marker = !body.contains(|c: char| c.is_ascii_alphanumeric());
        return if is_only_the_marker { 0 } else { body.len() };
    };
    glimpse(&body[end..], LONGEST_MARKER).find(DASHES).map_or(body.len(), |at| end + at + DASHES.len())
}

/// The part of a message that looks like lines of PEM. Only its surroundings tell a key from a certificate.
pub(crate) fn may_be_of_a_key(message: &str) -> Option<Range<usize>> {
    let text = message.trim_end_matches(['"', '\'', '\n']);
    let unpadded = text.trim_end_matches('=');
    let start = unpadded.trim_end_matches(|c| is_base64(c) || c == '\n').len();
    let lines = &unpadded[start..];
    let last_line = text[start..].rsplit('\n').next().unwrap_or_default();
    let is_padded = unpadded.len() < text.len() && !lines.is_empty() && last_line.len().is_multiple_of(BASE64_GROUP);
    let stands_alone = start == 0 || text[..start].ends_with([' ', '\t', '=', '"', '\'', '>']);
    let is_mixed = || lines.contains(|c: char| c.is_ascii_uppercase());
    let is_line = is_padded || (is_mixed() && (lines.len() >= LONG_LINE || looks_random(lines)));
    (stands_alone && is_line).then_some(start..text.len())
}

/// The bytes of a file on either side of an entry.
pub(crate) struct KeySurroundings<'a> {
    pub(crate) before: &'a [u8],
    pub(crate) after: &'a [u8],
}

#[derive(Clone, Copy, PartialEq)]
enum Marker {
    KeyBegins,
    KeyEnds,
    Other,
}

impl KeySurroundings<'_> {
    /// How far to look each way: a key of 8192 bits has a hundred lines, and others may lie between them.
    pub(crate) const BYTES: u64 = 32 << 10;

    pub(crate) fn mention_a_key(bytes: &[u8]) -> bool {
        memmem::find(bytes, PRIVATE_KEY.as_bytes()).is_some()
    }

    pub(crate) fn are_of_a_key(&self) -> bool {
        let last = [BEGIN, END].iter().filter_map(|marker| memmem::rfind(self.before, marker.as_bytes())).max();
        let next = [BEGIN, END].iter().filter_map(|marker| memmem::find(self.after, marker.as_bytes())).min();
        let above = last.map(|at| Marker::at_start_of(&self.before[at..]));
        let below = next.map(|at| Marker::at_start_of(&self.after[at..]));
        // `journalctl --reverse` has the end first.
        let is_reversed = above == Some(Marker::KeyEnds) && below == Some(Marker::KeyBegins);
        above == Some(Marker::KeyBegins) || below == Some(Marker::KeyEnds) || is_reversed
    }
}

impl Marker {
    fn at_start_of(bytes: &[u8]) -> Self {
        let marker = &bytes[..bytes.len().min(LONGEST_MARKER)];
        match memmem::find(marker, PRIVATE_KEY.as_bytes()) {
            None => Self::Other,
            Some(_) if marker.starts_with(BEGIN.as_bytes()) => Self::KeyBegins,
            Some(_) => Self::KeyEnds,
        }
    }
}
