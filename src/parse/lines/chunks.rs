//! Cutting a large log into chunks that can be scanned on different cores.
//!
//! Cuts depend on the file alone, never on the number of threads.

use std::io;
use std::ops::Range;

use super::LogFormat;
use super::scan::surely_starts;
use crate::bundle::Extent;
use crate::parse::split_lines;

/// How far to look for the start of an entry before settling for the start of a line.
const SEARCH: usize = 1 << 20;

pub(crate) struct Chunks {
    pub(crate) ranges: Vec<Range<u64>>,
    /// A line is past the limit, and the file was given up from there.
    pub(crate) gave_up: bool,
}

pub(crate) fn split(content: &Extent, mut start: u64, size: u64, format: &LogFormat) -> io::Result<Chunks> {
    let mut ranges = Vec::new();
    while content.len().saturating_sub(start) > size + size / 2 && format.retimed.is_empty() {
        let Some(cut) = next_cut(content, start + size, format)? else {
            let whole_lines = memchr::memrchr(b'\n', &content.read(start..start + size)?).map_or(0, |at| at + 1);
            ranges.push(start..start + whole_lines as u64);
            return Ok(Chunks { ranges, gave_up: true });
        };
        ranges.push(start..cut);
        start = cut;
    }
    ranges.push(start..content.len());
    Ok(Chunks { ranges, gave_up: false })
}

fn next_cut(content: &Extent, from: u64, format: &LogFormat) -> io::Result<Option<u64>> {
    let mut size = 16 << 10;
    loop {
        let bytes = content.read(from..from + size as u64)?;
        let whole = memchr::memrchr(b'\n', &bytes).map_or(0, |at| at + 1);
        // The first line is cut off, and the second is needed as context for the third.
        let mut starts = split_lines(&bytes[..whole]).map(|(start, _)| start).skip(2);
        if let Some(start) = starts.find(|&start| surely_starts(&bytes, start, format)) {
            return Ok(Some(from + start as u64));
        } else if bytes.len() < size {
            return Ok(Some(content.len()));
        } else if size >= SEARCH && whole > 0 {
            return Ok(Some(from + whole as u64));
        } else if whole == 0 && size > format.longest_line {
            return Ok(None);
        }
        size *= 2;
    }
}
