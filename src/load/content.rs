//! The bytes of a file that holds documents, and where in the file each document lies.

use super::files::Files;
use crate::model::FileId;
use crate::parse::count_newlines;
use crate::parse::document::Item;
use crate::parse::lines::SAMPLE_BYTES;
use crate::parse::sniff::content_start;

/// Where an object or record lies in its file.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub(crate) file: FileId,
    pub(crate) offset: u64,
    pub(crate) len: usize,
    /// Its first line, counted from 1.
    pub(crate) line: u32,
    pub(crate) lines: u32,
}

/// A file's bytes below any shell prompt, or some of them.
pub(super) struct Content<'a> {
    files: &'a Files,
    pub(super) file: FileId,
    pub(super) bytes: &'a [u8],
    offset: u64,
    lines_above: u32,
}

impl<'a> Content<'a> {
    /// `top` starts where the file does.
    pub(super) fn new(files: &'a Files, file: FileId, top: &'a [u8]) -> Self {
        let (prompt, bytes) = top.split_at(content_start(&top[..top.len().min(SAMPLE_BYTES as usize)]));
        Self::further_down(files, file, bytes, prompt.len() as u64, count_newlines(prompt))
    }

    pub(super) fn further_down(files: &'a Files, file: FileId, bytes: &'a [u8], offset: u64, lines_above: u32) -> Self {
        Self { files, file, bytes, offset, lines_above }
    }

    /// How many lines the file has down to the end of these bytes.
    pub(super) fn lines_through(&self) -> u32 {
        self.lines_above.saturating_add(count_newlines(self.bytes))
    }

    /// The line of the file, counted from 1.
    pub(super) fn line(&self, from_zero: u32) -> u32 {
        self.files.bundle.line_in_whole(self.file, from_zero.saturating_add(self.lines_above).saturating_add(1))
    }

    pub(super) fn place(&self, item: &Item) -> Place {
        Place {
            file: self.file,
            offset: self.offset + item.range.start as u64,
            len: item.range.len(),
            line: self.line(item.line),
            lines: count_newlines(&self.bytes[item.range.clone()]) + 1,
        }
    }
}
