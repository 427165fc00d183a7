//! CSV that is safe to open in a spreadsheet.

use std::io;

use memchr::{memchr_iter, memchr2};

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
    fn formulas_and_separators_stay_in_their_cell() {
        let mut rows = CsvRows::new(Vec::new());
        rows.push(&["=1+1", " @x", "a;=b", "a\t=b", "", "say \"hi\"\nok"]).unwrap();
        let text = String::from_utf8(rows.into_bytes().unwrap()).unwrap();
        assert_eq!(text, "'=1+1,' @x,\"a;=b\",\"a\t=b\",,\"say \"\"hi\"\"\nok\"\n");
    }
}
