//! Making text from a bundle safe to show, and small helpers for wording.

mod secrets;

use std::borrow::Cow;
use std::fmt::Write;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub(crate) use secrets::mask_secrets;

/// Characters that move a terminal's cursor, reorder text or are illegal in XML.
fn is_unsafe(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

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

/// Cuts `text` to `width` terminal columns, ending in an ellipsis if anything was cut.
pub(crate) fn clip(text: &str, width: usize) -> Cow<'_, str> {
    if text.len() <= width || text.width() <= width {
        return Cow::Borrowed(text);
    }
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used < width
    };
    let mut out: String = text.chars().take_while(fits).collect();
    if width > 0 {
        out.push('…');
    }
    Cow::Owned(out)
}

/// What is left of `text` after its first `columns` terminal columns.
pub(crate) fn skip_columns(text: &str, columns: usize) -> &str {
    let mut passed = 0;
    text.trim_start_matches(|c: char| {
        passed += c.width().unwrap_or(0);
        passed <= columns && columns > 0
    })
}

/// `clip` for a name, whose end is what tells it from its siblings.
pub(crate) fn clip_start(name: &str, width: usize) -> String {
    match name.width().saturating_sub(width) {
        0 => name.to_owned(),
        excess => format!("…{}", skip_columns(name, excess + 1)),
    }
}

/// `clip`, then spaces up to exactly `width` columns.
pub(crate) fn fit(text: &str, width: usize) -> String {
    let text = clip(text, width);
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

/// Breaks `text` into lines of at most `width` columns, at spaces where it can.
pub(crate) fn wrap(text: &str, width: usize) -> Vec<String> {
    let width = width.max(2);
    let mut lines = Vec::new();
    for paragraph in text.replace('\t', "    ").split('\n') {
        let (mut line, mut used) = (String::new(), 0);
        for word in paragraph.split_inclusive(' ') {
            let needed = word.trim_end().width();
            if used > 0 && used + needed > width && needed <= width {
                lines.push(std::mem::take(&mut line).trim_end().to_owned());
                used = 0;
            }
            for c in word.chars() {
                let columns = c.width().unwrap_or(0);
                if used + columns > width && c != ' ' {
                    lines.push(std::mem::take(&mut line).trim_end().to_owned());
                    used = 0;
                }
                line.push(c);
                used += columns;
            }
        }
        lines.push(line.trim_end().to_owned());
    }
    lines
}

/// `1 machine`, `2 machines`.
pub(crate) fn count(n: usize, noun: &str) -> String {
    match (n, noun.strip_suffix("ry")) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{n} {stem}ries"),
        _ => format!("{n} {noun}s"),
    }
}

/// `a, b, c and 4 more`.
pub(crate) fn list_some<S: AsRef<str>>(items: &[S], most: usize) -> String {
    let shown: Vec<&str> = items.iter().take(most).map(AsRef::as_ref).collect();
    match items.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Quotes `word` for a POSIX shell, where it needs it.
pub(crate) fn shell_quote(word: &str) -> Cow<'_, str> {
    if !word.is_empty() && word.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_./:=+,@".contains(&b)) {
        Cow::Borrowed(word)
    } else {
        Cow::Owned(format!("'{}'", word.replace('\'', r"'\''")))
    }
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

    #[test]
    fn wide_characters_count_twice() {
        assert_eq!(fit("日本語の名前", 6), "日本… ");
        assert_eq!(wrap("日本語 ab cd", 5), ["日本", "語 ab", "cd"]);
    }

    #[test]
    fn shell_words_survive_quoting() {
        assert_eq!(shell_quote("a/b.log"), "a/b.log");
        assert_eq!(shell_quote("it's $x"), r"'it'\''s $x'");
    }
}
