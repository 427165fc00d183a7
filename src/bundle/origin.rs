//! Where a file's bytes lie: on disk, or in the spool.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::extent::{Backing, Extent};

pub(super) enum Origin {
    Disk(Arc<Path>),
    Spooled(Extent),
}

impl Origin {
    pub(super) fn extent(&self) -> io::Result<Extent> {
        match self {
            Self::Disk(path) => {
                Ok(Extent { backing: Backing::Path(Arc::clone(path)), start: 0, len: path.metadata()?.len() })
            }
            Self::Spooled(extent) => Ok(extent.clone()),
        }
    }
}
