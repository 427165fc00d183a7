//! Fetching the bytes of single entries after the scan.
//!
//! In time order each file is read nearly front to back, so one growing buffer a
//! file turns millions of small reads into a few large ones.

use std::io;

use rustc_hash::FxHashMap;

use super::opened::Bundle;
use crate::model::FileId;

const SMALLEST_READ: usize = 2 << 10;
const LARGEST_READ: usize = 128 << 10;
const BUDGET: usize = 4 << 20;

#[derive(Default)]
struct Buffer {
    start: u64,
    bytes: Vec<u8>,
}

pub(crate) struct ReadAhead<'a> {
    bundle: &'a Bundle,
    buffers: FxHashMap<FileId, Buffer>,
    held: usize,
}

impl<'a> ReadAhead<'a> {
    pub(crate) fn new(bundle: &'a Bundle) -> Self {
        Self { bundle, buffers: FxHashMap::default(), held: 0 }
    }

    /// For bytes that the caller has read already.
    pub(crate) fn put(&mut self, file: FileId, offset: u64, bytes: &[u8]) {
        self.keep_to_budget();
        self.held += bytes.len();
        self.buffers.insert(file, Buffer { start: offset, bytes: bytes.to_vec() });
    }

    fn keep_to_budget(&mut self) {
        if self.held > BUDGET {
            self.buffers.clear();
            self.held = 0;
        }
    }

    pub(crate) fn get(&mut self, file: FileId, offset: u64, len: usize) -> io::Result<&[u8]> {
        self.keep_to_budget();
        let buffer = self.buffers.entry(file).or_default();
        let end = buffer.start + buffer.bytes.len() as u64;
        if offset < buffer.start || offset + len as u64 > end {
            let nearby = offset >= buffer.start && offset < end + LARGEST_READ as u64 / 8;
            let size = if nearby { (buffer.bytes.len() * 2).min(LARGEST_READ) } else { 0 };
            let size = size.max(SMALLEST_READ).max(len) as u64;
            let before = buffer.bytes.capacity();
            let extent = self.bundle.content(file)?;
            buffer.start = offset;
            // Reading ahead can cross the new end of a file that shrank; the entry itself may be whole.
            let read = extent
                .read_into(offset..offset + size, &mut buffer.bytes)
                .or_else(|_| extent.read_into(offset..offset + len as u64, &mut buffer.bytes));
            self.held += buffer.bytes.capacity() - before;
            read.inspect_err(|_| buffer.bytes.clear())?;
        }
        let from = (offset - buffer.start) as usize;
        buffer.bytes.get(from..from + len).ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
    }
}
