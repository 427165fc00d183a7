//! Fetching the bytes of single entries after the scan.
//!
//! In time order each file is read nearly front to back, so one growing block a
//! file turns millions of small reads into a few large ones. Nothing is mapped
//! here: a file that shrinks gives an error, not a signal.

use std::io;

use rustc_hash::FxHashMap;

use super::opened::Bundle;
use crate::model::FileId;

const SMALLEST_BLOCK: usize = 2 << 10;
const LARGEST_BLOCK: usize = 128 << 10;
const BUDGET: usize = 8 << 20;

#[derive(Default)]
struct Block {
    start: u64,
    bytes: Vec<u8>,
}

pub(crate) struct BlockCache<'a> {
    bundle: &'a Bundle,
    blocks: FxHashMap<FileId, Block>,
    held: usize,
}

impl<'a> BlockCache<'a> {
    pub(crate) fn new(bundle: &'a Bundle) -> Self {
        Self { bundle, blocks: FxHashMap::default(), held: 0 }
    }

    pub(crate) fn bytes(&mut self, file: FileId, offset: u64, len: usize) -> io::Result<&[u8]> {
        if self.held > BUDGET {
            self.blocks.clear();
            self.held = 0;
        }
        let block = self.blocks.entry(file).or_default();
        let end = block.start + block.bytes.len() as u64;
        if offset < block.start || offset + len as u64 > end {
            let nearby = offset >= block.start && offset < end + LARGEST_BLOCK as u64 / 8;
            let size = if nearby { (block.bytes.len() * 2).min(LARGEST_BLOCK) } else { 0 };
            let size = size.max(SMALLEST_BLOCK).max(len) as u64;
            let before = block.bytes.capacity();
            let extent = self.bundle.content(file)?;
            block.start = offset;
            // Reading ahead can cross the new end of a file that shrank; the entry itself may be whole.
            let read = extent
                .read_into(offset..offset + size, &mut block.bytes)
                .or_else(|_| extent.read_into(offset..offset + len as u64, &mut block.bytes));
            self.held += block.bytes.capacity() - before;
            read.inspect_err(|_| block.bytes.clear())?;
        }
        let from = (offset - block.start) as usize;
        block.bytes.get(from..from + len).ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
    }
}
