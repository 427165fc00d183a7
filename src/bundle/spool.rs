//! Where a file's bytes lie: on disk, or in the spool, which is temporary storage for whatever has to be unpacked.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::disk_file::DiskFile;
use super::extent::{Backing, Extent};
use super::limits::{Limit, Limits};

/// Marks an I/O error as one that must stop the load, not just cost a file.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Refusal(pub(super) String);

impl Refusal {
    pub(super) fn raise(reason: String) -> io::Error {
        io::Error::other(Self(reason))
    }

    pub(super) fn is_behind(error: &io::Error) -> bool {
        error.get_ref().is_some_and(|inner| inner.is::<Self>())
    }
}

pub(super) struct Spool {
    /// Files that no thread is writing to.
    idle: Mutex<Vec<Arc<File>>>,
    written: AtomicU64,
    pub(super) limits: Limits,
}

/// What was copied, and the damage that ended the copy early, if any.
pub(super) struct Spooled {
    pub(super) extent: Extent,
    pub(super) damage: Option<io::Error>,
}

impl Spool {
    pub(super) fn new(limits: Limits) -> Self {
        Self { idle: Mutex::default(), written: AtomicU64::new(0), limits }
    }

    /// Keeps what precedes a read error. Fails only with a `Refusal`.
    pub(super) fn store(&self, source: &mut dyn Read) -> io::Result<Spooled> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let file = match idle {
            Some(file) => file,
            None => Arc::new(tempfile::tempfile().map_err(no_room)?),
        };
        let spooled = self.append(&file, source);
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(file);
        spooled
    }

    fn append(&self, file: &Arc<File>, source: &mut dyn Read) -> io::Result<Spooled> {
        let start = (&**file).seek(SeekFrom::End(0)).map_err(no_room)?;
        let mut extent = Extent { backing: Backing::Spool(Arc::clone(file)), start, len: 0 };
        let mut buffer = [0; 32 << 10];
        loop {
            let read = match source.read(&mut buffer) {
                Ok(0) => return Ok(Spooled { extent, damage: None }),
                Ok(read) => read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) if Refusal::is_behind(&error) => return Err(error),
                Err(error) => return Ok(Spooled { extent, damage: Some(error) }),
            };
            let before = self.written.fetch_add(read as u64, Ordering::Relaxed);
            if before + read as u64 > self.limits.get(Limit::Unpacked) {
                return Err(Refusal::raise(self.limits.exceeded(Limit::Unpacked)));
            }
            (&**file).write_all(&buffer[..read]).map_err(no_room)?;
            extent.len += read as u64;
        }
    }
}

fn no_room(error: io::Error) -> io::Error {
    Refusal::raise(format!(
        "cannot unpack into the temporary directory {}: {error}; set TMPDIR to a directory with more room",
        std::env::temp_dir().display(),
    ))
}

pub(super) enum Origin {
    Disk(Arc<Path>),
    Spooled(Extent),
}

impl Origin {
    pub(super) fn extent(&self) -> io::Result<Extent> {
        Ok(self.extent_with_head(0)?.0)
    }

    /// With its first `len` bytes. For most files, opening costs more than reading does.
    pub(super) fn extent_with_head(&self, len: u64) -> io::Result<(Extent, Vec<u8>)> {
        match self {
            Self::Disk(path) => {
                let file = File::open(path)?;
                let noted = DiskFile::note(path, &file)?;
                let open = Extent { start: 0, len: noted.len, backing: Backing::Open(Arc::new(file)) };
                let head = open.read(0..len)?;
                Ok((Extent { backing: Backing::Disk(Arc::new(noted)), ..open }, head))
            }
            Self::Spooled(extent) => Ok((extent.clone(), extent.read(0..len)?)),
        }
    }
}
