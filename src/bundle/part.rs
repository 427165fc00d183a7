//! A part of a file that holds several kinds of thing. It is read as a file of its own, under the same name.

use crate::model::FileId;

/// Where a line of a part was in its file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LineOrigin {
    /// Where it starts in the part.
    pub(crate) offset: u64,
    /// Counted from 1.
    pub(crate) line: u32,
    /// How many entries precede it on that line.
    pub(crate) record: u32,
}

#[derive(Debug, Default)]
pub(crate) struct PartText {
    pub(crate) bytes: Vec<u8>,
    /// One for each line.
    pub(crate) origins: Vec<LineOrigin>,
}

impl PartText {
    pub(crate) fn push(&mut self, text: &[u8], line: u32, record: u32) {
        self.origins.push(LineOrigin { offset: self.bytes.len() as u64, line, record });
        self.bytes.extend_from_slice(text);
        self.bytes.push(b'\n');
    }

    pub(crate) fn append(&mut self, other: Self) {
        let start = self.bytes.len() as u64;
        self.origins.extend(other.origins.iter().map(|origin| LineOrigin { offset: start + origin.offset, ..*origin }));
        self.bytes.extend(other.bytes);
    }
}

pub(crate) struct Part {
    pub(crate) whole: FileId,
    pub(super) origins: Vec<LineOrigin>,
}

impl Part {
    /// The file's number for a line of the part. Both count from 1.
    pub(crate) fn line_in_whole(&self, line: u32) -> u32 {
        let origin = self.origins.get(line.saturating_sub(1) as usize).or(self.origins.last());
        origin.map_or(line, |origin| origin.line)
    }

    pub(crate) fn record_at(&self, offset: u64) -> u32 {
        let at = self.origins.partition_point(|origin| origin.offset < offset);
        self.origins.get(at).map_or(0, |origin| origin.record)
    }
}
