//! A run of bytes on disk or in memory. Holds the crate's only `unsafe`.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::{Deref, Range};
use std::sync::Arc;

use memmap2::{Mmap, MmapOptions};

use super::disk_file::{DiskFile, read_exact_at};

/// Below this size a plain read beats setting up a mapping.
const SMALLEST_MAPPING: usize = 256 << 10;

#[derive(Clone)]
pub(super) enum Backing {
    Disk(Arc<DiskFile>),
    Open(Arc<File>),
    /// A file of the spool, which only ever grows.
    Spool(Arc<File>),
    Memory(Arc<[u8]>),
    /// Several, end to end.
    Joined(Arc<[Extent]>),
}

#[derive(Clone)]
pub(crate) struct Extent {
    pub(super) backing: Backing,
    pub(super) start: u64,
    pub(super) len: u64,
}

/// Bytes lent by an `Extent`.
pub(crate) enum Bytes {
    Read(Vec<u8>),
    Mapped(Mmap),
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Read(bytes) => bytes,
            Self::Mapped(map) => map,
        }
    }
}

impl Extent {
    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    pub(super) fn has_changed(&self) -> bool {
        matches!(&self.backing, Backing::Disk(file) if file.has_changed())
    }

    pub(super) fn skip(mut self, bytes: u64) -> Self {
        let bytes = bytes.min(self.len);
        self.start += bytes;
        self.len -= bytes;
        self
    }

    fn clamp(&self, range: Range<u64>) -> (u64, usize) {
        let start = range.start.min(self.len);
        let len = range.end.min(self.len).saturating_sub(start);
        (self.start + start, usize::try_from(len).unwrap_or(usize::MAX))
    }

    /// Copies out the part of `range` that exists.
    pub(crate) fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut buffer = Vec::new();
        self.read_into(range, &mut buffer)?;
        Ok(buffer)
    }

    pub(crate) fn read_into(&self, range: Range<u64>, buffer: &mut Vec<u8>) -> io::Result<()> {
        let (start, len) = self.clamp(range);
        buffer.try_reserve_exact(len.saturating_sub(buffer.len()))?;
        buffer.resize(len, 0);
        self.fill(start, buffer)
    }

    fn fill(&self, start: u64, buffer: &mut [u8]) -> io::Result<()> {
        match &self.backing {
            _ if buffer.is_empty() => Ok(()),
            Backing::Disk(file) => read_exact_at(&file.open()?, buffer, start),
            Backing::Open(file) | Backing::Spool(file) => read_exact_at(file, buffer, start),
            Backing::Memory(bytes) => bytes.get(start as usize..).unwrap_or_default().read_exact(buffer),
            Backing::Joined(pieces) => fill_from(pieces, start, buffer),
        }
        .map_err(|error| if error.kind() == io::ErrorKind::UnexpectedEof { shrank() } else { error })
    }

    /// Maps `range` where that pays and is safe, and reads it otherwise.
    ///
    /// A user's file is never mapped: if it shrank meanwhile, the process would die of SIGBUS.
    pub(super) fn map(&self, range: Range<u64>) -> io::Result<Bytes> {
        let (start, len) = self.clamp(range.clone());
        let mapped = match &self.backing {
            Backing::Spool(file) if len >= SMALLEST_MAPPING => map(file, start, len),
            _ => None,
        };
        match mapped {
            Some(map) => Ok(Bytes::Mapped(map)),
            None => self.read(range).map(Bytes::Read),
        }
    }

    /// For several reads in a row, which then share one descriptor.
    pub(crate) fn held_open(&self) -> io::Result<Self> {
        match &self.backing {
            Backing::Disk(file) => Ok(Self { backing: Backing::Open(Arc::new(file.open()?)), ..*self }),
            _ => Ok(self.clone()),
        }
    }

    pub(super) fn stream(&self) -> io::Result<Stream> {
        Ok(Stream { extent: self.held_open()?, position: 0 })
    }
}

fn fill_from(pieces: &[Extent], mut start: u64, mut buffer: &mut [u8]) -> io::Result<()> {
    for piece in pieces {
        let (from, len) = piece.clamp(start..start.saturating_add(buffer.len() as u64));
        let (own, rest) = buffer.split_at_mut(len);
        piece.fill(from, own)?;
        buffer = rest;
        start = start.saturating_sub(piece.len);
    }
    Ok(())
}

fn shrank() -> io::Error {
    io::Error::other("the file shrank while it was open")
}

/// `None` where the file system cannot map.
#[allow(unsafe_code)]
fn map(spool: &File, start: u64, len: usize) -> Option<Mmap> {
    // SAFETY: the file has no name, so only this process can write to it, and the spool only appends.
    unsafe { MmapOptions::new().offset(start).len(len).populate().map(spool) }.ok()
}

/// An `Extent` as `Read + Seek`, for decompressors.
pub(super) struct Stream {
    extent: Extent,
    position: u64,
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (start, len) = self.extent.clamp(self.position..self.position.saturating_add(buffer.len() as u64));
        self.extent.fill(start, &mut buffer[..len])?;
        self.position += len as u64;
        Ok(len)
    }
}

impl Seek for Stream {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(delta) => self.extent.len.checked_add_signed(delta),
            SeekFrom::Current(delta) => self.position.checked_add_signed(delta),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
