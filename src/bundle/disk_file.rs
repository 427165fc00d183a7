//! A file on disk that is read again long after it was first seen, and may have changed since.

use std::fs::{File, Metadata};
use std::hash::BuildHasher;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::SystemTime;

use rustc_hash::FxBuildHasher;

/// A file that has grown is taken for the same one if this much of its old end still stands where it stood.
const END_BYTES: usize = 256;

/// Opened for each read, so that descriptors scale with threads, not files.
pub(super) struct DiskFile {
    path: Arc<Path>,
    pub(super) len: u64,
    modified: Option<SystemTime>,
    end_hash: u64,
    has_changed: AtomicBool,
}

impl DiskFile {
    /// `file` is the one at `path`.
    pub(super) fn note(path: &Arc<Path>, file: &File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        Ok(Self {
            path: Arc::clone(path),
            len: metadata.len(),
            modified: metadata.modified().ok(),
            end_hash: hash_before(file, metadata.len())?,
            has_changed: AtomicBool::new(false),
        })
    }

    /// Fails if the file was rewritten, since offsets in the old one would show the wrong text. Appending is no harm.
    pub(super) fn open(&self) -> io::Result<File> {
        let file = File::open(&self.path).inspect_err(|error| {
            self.has_changed.fetch_or(error.kind() == io::ErrorKind::NotFound, Relaxed);
        })?;
        if !self.is_intact(&file, &file.metadata()?) {
            self.has_changed.store(true, Relaxed);
            return Err(io::Error::other("the file has changed since it was opened"));
        }
        Ok(file)
    }

    /// Whether any read so far has found it rewritten or removed.
    pub(super) fn has_changed(&self) -> bool {
        self.has_changed.load(Relaxed)
    }

    fn is_intact(&self, file: &File, now: &Metadata) -> bool {
        if now.len() > self.len {
            return hash_before(file, self.len).is_ok_and(|hash| hash == self.end_hash);
        }
        now.len() == self.len && now.modified().ok() == self.modified
    }
}

fn hash_before(file: &File, end: u64) -> io::Result<u64> {
    let mut buffer = [0; END_BYTES];
    let bytes = &mut buffer[..end.min(END_BYTES as u64) as usize];
    read_exact_at(file, bytes, end - bytes.len() as u64)?;
    Ok(FxBuildHasher.hash_one(&*bytes))
}

#[cfg(unix)]
pub(super) fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}

#[cfg(windows)]
pub(super) fn read_exact_at(file: &File, mut buffer: &mut [u8], mut offset: u64) -> io::Result<()> {
    while !buffer.is_empty() {
        let read = std::os::windows::fs::FileExt::seek_read(file, buffer, offset)?;
        if read == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        buffer = &mut buffer[read..];
        offset += read as u64;
    }
    Ok(())
}
