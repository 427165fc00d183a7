//! Looking at the two ends of a log before it is scanned.

use std::io;

use crate::bundle::{Bundle, Extent};
use crate::model::FileId;
use crate::parse::count_newlines;
use crate::parse::lines::{Dialect, SAMPLE_BYTES, Sample};
use crate::parse::sniff::content_start;

/// Most logs show a header at once, and there can be a hundred thousand of them.
const GLANCE_BYTES: u64 = 4 << 10;

pub(crate) struct Survey {
    pub(crate) sample: Sample,
    /// Where the log starts, below any shell prompt.
    pub(super) start: u64,
    pub(super) lines_above: u32,
}

impl Survey {
    /// `None` for an empty log. A `loose` one may start with the command that printed it.
    pub(super) fn take(bundle: &Bundle, file: FileId, dialect: Dialect, loose: bool) -> io::Result<Option<Self>> {
        let content = bundle.content(file)?;
        if content.len() == 0 {
            return Ok(None);
        }
        let glance = Self::of_ends(content, GLANCE_BYTES, dialect, loose)?;
        if content.len() <= GLANCE_BYTES || (glance.sample.has_headers && !loose) {
            return Ok(Some(glance));
        }
        Self::of_ends(content, SAMPLE_BYTES, dialect, loose).map(Some)
    }

    /// From the whole lines among `size` bytes at each end.
    fn of_ends(content: &Extent, size: u64, dialect: Dialect, loose: bool) -> io::Result<Self> {
        let head = content.read(0..size)?;
        let start = if loose { content_start(&head) } else { 0 };
        let mut sample = Sample::default();
        if content.len() <= size {
            sample.add(&head[start..], dialect);
        } else {
            let end = memchr::memrchr(b'\n', &head).unwrap_or(head.len());
            sample.add(head.get(start..end).unwrap_or_default(), dialect);
            let tail = content.read(content.len() - size..content.len())?;
            sample.add(&tail[memchr::memchr(b'\n', &tail).unwrap_or(tail.len())..], dialect);
        }
        Ok(Self { sample, start: start as u64, lines_above: count_newlines(&head[..start]) })
    }
}
