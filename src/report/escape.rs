//! Keeping bundle text inert in each format. Control characters are gone before it gets here.

use std::io;

use memchr::{memchr_iter, memchr2};

use crate::text::one_line;

/// Characters that can start markup, a link or a mention in some dialect of Markdown.
const MARKDOWN_SIGNS: &str = "\\`*_{}[]<>#|~@&!$^";

/// A Markdown code span, in which nothing is markup, a link or a mention.
pub(super) fn code(text: &str) -> String {
    let text = one_line(text);
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let pad = if fence.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// Markdown prose. A word that could come alive becomes a code span, since no escape stops a mention.
pub(super) fn prose(text: &str) -> String {
    let mut words = Vec::new();
    for word in one_line(text).split(' ') {
        words.push(if could_come_alive(word) { code(word) } else { word.to_owned() });
    }
    words.join(" ")
}

fn could_come_alive(word: &str) -> bool {
    let is_link = word.contains("://") || word.contains("www.");
    let is_emoji = word.starts_with(':') && word.matches(':').count() > 1;
    is_link || is_emoji || word.contains(|c| MARKDOWN_SIGNS.contains(c))
}

/// `prose` for a table cell, where even a code span cannot hold a bare pipe.
pub(super) fn cell(text: &str) -> String {
    prose(&text.replace('\\', "/")).replace('|', "\\|")
}

pub(super) fn xml(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// Some spreadsheets also split on semicolons and tabs, which would free a formula from the middle of a cell.
/// The csv crate has no setting to quote for both, but it does quote for a carriage return, and cleaned text
/// never holds one. So such a cell gets one on the way in, and loses it on the way out.
const FORCES_QUOTES: u8 = b'\r';

/// Collects rows in memory.
pub(super) struct CsvRows {
    writer: csv::Writer<Vec<u8>>,
    /// Reused, so that a row allocates nothing.
    record: csv::ByteRecord,
    cell: Vec<u8>,
}

impl CsvRows {
    pub(super) fn new(out: Vec<u8>) -> Self {
        Self { writer: csv::Writer::from_writer(out), record: csv::ByteRecord::new(), cell: Vec::new() }
    }

    pub(super) fn push(&mut self, cells: &[&str]) -> io::Result<()> {
        self.record.clear();
        for text in cells {
            self.cell.clear();
            if looks_like_formula(text) {
                self.cell.push(b'\'');
            }
            self.cell.extend_from_slice(text.as_bytes());
            if memchr2(b';', b'\t', text.as_bytes()).is_some() {
                self.cell.push(FORCES_QUOTES);
            }
            self.record.push_field(&self.cell);
        }
        Ok(self.writer.write_byte_record(&self.record)?)
    }

    pub(super) fn into_bytes(self) -> io::Result<Vec<u8>> {
        let marked = self.writer.into_inner().map_err(csv::IntoInnerError::into_error)?;
        // Several times faster than `retain`.
        let (mut bytes, mut start) = (Vec::with_capacity(marked.len()), 0);
        for mark in memchr_iter(FORCES_QUOTES, &marked) {
            bytes.extend_from_slice(&marked[start..mark]);
            start = mark + 1;
        }
        bytes.extend_from_slice(&marked[start..]);
        Ok(bytes)
    }
}

/// A spreadsheet runs such a cell, unless it starts with an apostrophe.
fn looks_like_formula(text: &str) -> bool {
    text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\n'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_and_mentions_are_inert() {
        assert_eq!(code("a `b` c\nd"), "`` a `b` c d ``");
        assert_eq!(
            prose("ask @team about <b>this</b> at https://x.example now"),
            "ask `@team` about `<b>this</b>` at `https://x.example` now"
        );
        assert_eq!(cell("a|b"), "`a\\|b`");
    }

    #[test]
    fn formulas_and_separators_stay_in_their_cell() {
        let mut rows = CsvRows::new(Vec::new());
        rows.push(&["=1+1", " @x", "a;=b", "a\t=b", "", "say \"hi\"\nok"]).unwrap();
        let text = String::from_utf8(rows.into_bytes().unwrap()).unwrap();
        assert_eq!(text, "'=1+1,' @x,\"a;=b\",\"a\t=b\",,\"say \"\"hi\"\"\nok\"\n");
    }
}
