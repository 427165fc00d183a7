//! Where a file's bytes lie: on disk, or in the spool.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::disk_file::DiskFile;
use super::extent::{Backing, Extent};

pub(super) enum Origin {
    Disk(Arc<Path>),
    Spooled(Extent),
}

impl Origin {
    pub(super) fn extent(&self) -> io::Result<Extent> {
        match self {
            Self::Disk(path) => {
                let file = DiskFile::note(path)?;
                Ok(Extent { start: 0, len: file.len, backing: Backing::Disk(Arc::new(file)) })
            }
            Self::Spooled(extent) => Ok(extent.clone()),
        }
    }
}
