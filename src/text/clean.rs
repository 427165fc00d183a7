//! Making text from a bundle safe to show.

use std::borrow::Cow;
use std::fmt::Write;

/// Characters that move a terminal's cursor, reorder text or are illegal in XML.
fn is_unsafe(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// The byte that starts a colour code.
pub(crate) const ESCAPE: u8 = 0x1b;

/// The length of the colour code at the start of `bytes`, if one is there.
pub(crate) fn colour_code_len(bytes: &[u8]) -> Option<usize> {
    let parameters = bytes.strip_prefix(b"\x1b[")?;
    let end = parameters.iter().take(64).position(|b| !b.is_ascii_digit() && *b != b';')?;
    matches!(parameters[end], b'm' | b'K').then_some(end + 3)
}

/// Drops colour codes and spells out other control characters. Keeps newlines and tabs.
///
/// All text from a bundle passes through here once, after decoding.
pub(crate) fn clean(text: &str) -> Cow<'_, str> {
    // No early exit, so that the compiler can vectorise the common case.
    let plain =
        text.bytes().fold(true, |plain, b| plain & ((b.wrapping_sub(b' ') < 0x5f) | (b == b'\n') | (b == b'\t')));
    if plain || !text.chars().any(is_unsafe) {
        return Cow::Borrowed(text);
    }
    let mut out = String::with_capacity(text.len());
    let mut resume = 0;
    for (at, c) in text.char_indices() {
        if at < resume {
            continue;
        }
        if let Some(len) = colour_code_len(&text.as_bytes()[at..]) {
            resume = at + len;
        } else if !is_unsafe(c) {
            out.push(c);
        } else if c != '\r' || !matches!(text.as_bytes().get(at + 1), None | Some(b'\n')) {
            let _ = write!(out, "<U+{:04X}>", u32::from(c));
        }
    }
    Cow::Owned(out)
}

/// `String::from_utf8_lossy`, but several times faster on valid text.
pub(crate) fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    std::str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// `clean` for bytes that may not be UTF-8.
pub(crate) fn clean_bytes(bytes: &[u8]) -> Cow<'_, str> {
    match std::str::from_utf8(bytes) {
        Ok(text) => clean(text),
        Err(_) => Cow::Owned(clean(&String::from_utf8_lossy(bytes)).into_owned()),
    }
}

/// Cleans `text` and puts it on one line with single spaces.
pub(crate) fn one_line(text: &str) -> String {
    // Thousands of files' names pass through here, and nearly all are like this.
    if text.bytes().all(|byte| byte.is_ascii_graphic()) {
        return text.to_owned();
    }
    let text = clean(text);
    let mut out = String::with_capacity(text.len());
    for word in text.split_ascii_whitespace() {
        if !out.is_empty() {
            out.push(' ');
        }
        out.push_str(word);
    }
    out
}

pub(crate) fn is_elision(text: &[u8]) -> bool {
    let text = text.trim_ascii();
    let inside = text.strip_prefix(b"[").and_then(|text| text.strip_suffix(b"]")).unwrap_or(text);
    let is_dots = inside.len() >= "..".len() && inside.iter().all(|&byte| byte == b'.');
    is_dots || inside == "…".as_bytes() || inside.eq_ignore_ascii_case(b"snip") || text.eq_ignore_ascii_case(b"<snip>")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_become_visible() {
        assert_eq!(clean("\x1b[1;31mred\x1b[0m\tok\r\n"), "red\tok\n");
        assert_eq!(clean("a\x1b]0;t\x07\u{9b}\u{202e}\rb"), "a<U+001B>]0;t<U+0007><U+009B><U+202E><U+000D>b");
        assert_eq!(clean_bytes(b"caf\xe9"), "caf\u{fffd}");
    }
}
