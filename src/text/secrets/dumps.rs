//! Whole files that hold secrets: private keys, and a daemon's dump or diff of a pull secret.
//!
//! In a journal each of their lines is an entry of its own, and only its surroundings show what it is part of.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::encoded::{BASE64_GROUP, is_base64};
use super::forms::compile;
use super::named::looks_random;

macro_rules! dump_opening {
    () => {
        r"(?: (?: kubelet | docker ) /config\.json | auth\.json | pull-?secret | dockerconfigjson | kubeconfig | shadow
             | htpasswd | \.netrc | \.key | cloud\.conf | clouds\.yaml | credentials )
           [^\n]{0,80}? (?: \( -want \x20 \+got \) | \b contents? | \b diff ) :"
    };
}

pub(super) const CUES: &[&str] = &["-want ", "content", "diff:", ".join("];
/// All that follows the name of such a file, and the rest of a diff that begins as a pull secret does.
pub(super) const FILE: &str = concat!(
    "(?s)",
    dump_opening!(),
    r"(?: \x20* (?: \n | \\n ) \s* | \x20 (?: bytes | strings ) \.Join\( ) (.+) | \.Join\( \W* auths (.+)"
);
/// The data of a Secret, which comes before its kind where keys are sorted.
pub(super) const SECRET_OBJECT: &str = concat!(
    r"(?: (?-i: &Secret\{ ) | kind QUOTE? :\s* QUOTE? Secret \b ) (?s:.*?) \b (?: string )? data QUOTE? : \x20*",
    r" (?: (?: map\[string\] \S*? )? \{ ([^}]+) | \n \x20+ (.+ (?: \n \x20 .+ )*) )",
    r"| \b data QUOTE? : \x20* (?: \{ ([^}]+) \} | \n \x20+ (.+ (?: \n \x20 .+ )*) ) \W* kind QUOTE? :\s* QUOTE? Secret \b"
);

static MARKERS: LazyLock<Regex> = LazyLock::new(|| {
    compile(concat!(
        r"(?<key_begins> -----BEGIN [A-Z\d\x20]* PRIVATE\x20KEY ) | (?<key_ends> -----END [A-Z\d\x20]* PRIVATE\x20KEY )",
        "| (?<dump_begins>",
        dump_opening!(),
        r#") | -----BEGIN | -----END | \}, \x20 "" \) | \( -want"#
    ))
});

/// The part of a message that looks like lines of PEM, or like a piece of a diff.
pub(crate) fn may_be_of_a_dump(message: &str) -> Option<Range<usize>> {
    /// A full line has 64 characters, or 70 in OpenSSH's format.
    const LONG_LINE: usize = 40;
    let piece = message.trim_start_matches(|c: char| c.is_whitespace() || c == '-' || c == '+');
    if piece.starts_with(['"', '`']) && piece.ends_with(',') {
        return Some(message.len() - piece.len()..message.len());
    }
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
pub(crate) struct Surroundings<'a> {
    pub(crate) before: &'a [u8],
    pub(crate) after: &'a [u8],
}

impl Surroundings<'_> {
    /// How far to look each way: a key of 8192 bits has a hundred lines, and others may lie between them.
    pub(crate) const BYTES: u64 = 32 << 10;

    pub(crate) fn mention_a_dump(bytes: &[u8]) -> bool {
        ["PRIVATE KEY", "(-want +got)"].iter().any(|words| memchr::memmem::find(bytes, words.as_bytes()).is_some())
    }

    pub(crate) fn are_of_a_dump(&self) -> bool {
        let (above, below) = (MARKERS.captures_iter(self.before).last(), MARKERS.captures(self.after));
        let is_above = |marker| above.as_ref().is_some_and(|found| found.name(marker).is_some());
        let is_below = |marker| below.as_ref().is_some_and(|found| found.name(marker).is_some());
        // `journalctl --reverse` has the end first.
        let is_reversed = is_above("key_ends") && is_below("key_begins");
        is_above("key_begins") || is_above("dump_begins") || is_below("key_ends") || is_reversed
    }
}
