//! A scanner for the plain block YAML that `oc` writes.
//!
//! General YAML parsers manage about 20 MB/s, and a large bundle has hundreds of
//! megabytes of Events. This one gives up (`None`) on anything it is not sure of,
//! and the YAML crate takes over; the crate is also its oracle in tests.

use std::borrow::Cow;

use super::value::{Value, is_skipped};

const DEEPEST: usize = 48;

const IS_IN_KEY: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0_u8);
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'/' | b'_' | b'-');
        byte += 1;
    }
    table
};

pub(super) fn parse(text: &str) -> Option<Value<'_>> {
    let mut scanner = Scanner { text, line: "", start: 0, column: 0, next: 0 };
    scanner.advance();
    let value = scanner.block(0)?;
    scanner.line.is_empty().then_some(value)
}

struct Scanner<'a> {
    text: &'a str,
    /// The current line from its first unread character; empty at the end.
    line: &'a str,
    /// Where `line` starts in `text`, and in which column.
    start: usize,
    column: usize,
    next: usize,
}

impl<'a> Scanner<'a> {
    /// Moves to the next line that is not blank.
    fn advance(&mut self) {
        (self.line, self.column, self.start) = ("", 0, self.text.len());
        while self.line.is_empty() && self.next < self.text.len() {
            let rest = &self.text[self.next..];
            let whole = &rest[..memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len())];
            self.column = whole.bytes().take_while(|&b| b == b' ').count();
            self.start = self.next + self.column;
            self.line = whole[self.column..].trim_ascii_end();
            self.next += whole.len() + 1;
        }
    }

    fn consume(&mut self, bytes: usize) {
        let bytes = bytes + self.line[bytes..].bytes().take_while(|&b| b == b' ').count();
        (self.line, self.start, self.column) = (&self.line[bytes..], self.start + bytes, self.column + bytes);
    }

    fn at_dash(&self) -> bool {
        self.line.starts_with("- ") || self.line == "-"
    }

    fn deeper_than(&self, column: usize) -> bool {
        !self.line.is_empty() && self.column > column
    }

    fn at_child_of(&self, key_column: usize) -> bool {
        self.deeper_than(key_column) || (self.column == key_column && self.at_dash())
    }

    /// The length of the key that the line starts with, if it starts with a plain one.
    fn key_len(&self) -> Option<usize> {
        let bytes = self.line.as_bytes();
        let len = bytes.iter().position(|&byte| !IS_IN_KEY[usize::from(byte)])?;
        (len > 0 && bytes[len] == b':' && matches!(bytes.get(len + 1), None | Some(b' '))).then_some(len)
    }

    fn block(&mut self, depth: usize) -> Option<Value<'a>> {
        let column = self.column;
        if depth > DEEPEST {
            return None;
        } else if self.at_dash() {
            let mut items = Vec::new();
            while self.column == column && self.at_dash() {
                self.consume(1);
                let nested = self.at_dash() || self.key_len().is_some();
                items.push(if nested { self.block(depth + 1)? } else { self.scalar(column)? });
            }
            return Some(Value::List(items));
        }
        let mut fields = Vec::with_capacity(8);
        while self.column == column && !self.line.is_empty() {
            let key = &self.line[..self.key_len()?];
            self.consume(key.len() + 1);
            if is_skipped(key) {
                self.advance();
                while self.at_child_of(column) {
                    self.advance();
                }
                continue;
            }
            let value = if self.line.is_empty() {
                self.advance();
                if self.at_child_of(column) { self.block(depth + 1)? } else { Value::Null }
            } else {
                self.scalar(column)?
            };
            fields.push((Cow::Borrowed(key), value));
        }
        (!fields.is_empty()).then_some(Value::Map(fields))
    }

    /// The rest of this line, with all following lines that are indented past `parent`.
    #[inline(always)]
    fn scalar(&mut self, parent: usize) -> Option<Value<'a>> {
        let (start, mut end) = (self.start, self.start + self.line.len());
        let first_line = Some(self.line).filter(|line| !line.is_empty())?;
        self.advance();
        while self.deeper_than(parent) {
            end = self.start + self.line.len();
            self.advance();
        }
        let raw = &self.text[start..end];
        let one_line = raw.len() == first_line.len();
        let text = match raw.as_bytes().first()? {
            _ if raw == "{}" => return Some(Value::Map(Vec::new())),
            _ if raw == "[]" => return Some(Value::List(Vec::new())),
            _ if raw == "null" => return Some(Value::Null),
            b'"' => double_quoted(raw[1..].strip_suffix('"')?)?,
            b'\'' => single_quoted(raw[1..].strip_suffix('\'')?)?,
            // Spaces at the end of a literal belong to it, and `raw` has lost them.
            b'|' if self.text[end..self.start].replace('\r', "").contains(" \n") => return None,
            b'|' => Cow::Owned(literal(first_line, &raw[first_line.len()..])?),
            first if b"[]{}&*!>%@`#?,~\t".contains(first) || raw.starts_with("- ") => return None,
            _ if !is_plain(raw) => return None,
            _ if one_line => Cow::Borrowed(raw),
            _ => Cow::Owned(fold(raw)),
        };
        Some(Value::Text(text))
    }
}

/// Whether no key or comment hides in an unquoted scalar.
fn is_plain(raw: &str) -> bool {
    let bytes = raw.as_bytes();
    memchr::memchr2_iter(b':', b'#', bytes).all(|at| match bytes[at] {
        b':' => bytes.get(at + 1).is_some_and(|next| !next.is_ascii_whitespace()),
        _ => at > 0 && !bytes[at - 1].is_ascii_whitespace(),
    })
}

/// A line break is a space, and each blank line a newline.
fn fold(raw: &str) -> String {
    let mut out = String::with_capacity(raw.len());
    let mut lines = raw.split('\n').enumerate().peekable();
    let mut after_blank = false;
    while let Some((index, line)) = lines.next() {
        let last = lines.peek().is_none();
        let line = if index == 0 { line } else { line.trim_ascii_start() };
        let line = if last { line } else { line.trim_ascii_end() };
        if index > 0 && line.is_empty() && !last {
            out.push('\n');
            after_blank = true;
            continue;
        } else if index > 0 && !after_blank {
            out.push(' ');
        }
        after_blank = false;
        out.push_str(line);
    }
    out
}

fn single_quoted(inner: &str) -> Option<Cow<'_, str>> {
    if !inner.contains(['\'', '\n']) {
        return Some(Cow::Borrowed(inner));
    }
    // Each quote is written twice.
    let (folded, mut out) = (fold(inner), String::with_capacity(inner.len()));
    let mut rest = &*folded;
    while let Some((before, after)) = rest.split_once('\'') {
        out.extend([before, "'"]);
        rest = after.strip_prefix('\'')?;
    }
    Some(Cow::Owned(out + rest))
}

fn double_quoted(inner: &str) -> Option<Cow<'_, str>> {
    if memchr::memchr3(b'\\', b'\n', b'"', inner.as_bytes()).is_none() {
        return Some(Cow::Borrowed(inner));
    }
    let mut out = String::with_capacity(inner.len());
    let mut rest = inner;
    loop {
        let plain = &rest[..rest.find('\\').unwrap_or(rest.len())];
        if plain.contains('"') {
            return None;
        }
        out.push_str(&fold(plain));
        let Some(escape) = rest[plain.len()..].strip_prefix('\\') else { return Some(Cow::Owned(out)) };
        rest = escape.get(1..)?;
        match escape.as_bytes().first()? {
            b'n' => out.push('\n'),
            b't' => out.push('\t'),
            b'r' => out.push('\r'),
            &same @ (b'"' | b'\\' | b' ' | b'/') => out.push(char::from(same)),
            b'\n' => rest = Some(rest.trim_start_matches(' ')).filter(|rest| !rest.starts_with(['\n', '\r']))?,
            _ => return None,
        }
    }
}

fn literal(header: &str, body: &str) -> Option<String> {
    let ending = match header {
        "|" => "\n",
        "|-" => "",
        _ => return None,
    };
    let mut lines = body.lines().skip(1).peekable();
    let first = lines.peek().filter(|line| !line.trim_ascii().is_empty())?;
    let indent = &first[..first.bytes().take_while(|&b| b == b' ').count()];
    let lines: Option<Vec<&str>> =
        lines.map(|line| line.strip_prefix(indent).or(line.is_empty().then_some(""))).collect();
    Some(lines?.join("\n") + ending)
}
