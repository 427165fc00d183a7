//! The folder in which downloads are kept, and keeping it within its limit.
//!
//! Each run or file has a folder with `files/`, which machline opens, and `state/`, which has its list and whatever is
//! half downloaded. Anything here may be deleted at any time when machline is not running.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use etcetera::BaseStrategy;

use super::error::FetchError;
use crate::text::fnv;

/// A new layout gets a new folder, and the old one is only ever removed.
const VERSION: &str = "v1";
const STATE_VERSION: &str = "1";
const LOCK: &str = "lock";
const LONGEST_LABEL: usize = 80;

pub(crate) struct Cache {
    pub(crate) folder: PathBuf,
}

/// One run's folder. Another process waits until this is dropped.
pub(super) struct RunFolder {
    pub(super) files: PathBuf,
    pub(super) state: PathBuf,
    /// Whatever is in the way of a download may be replaced.
    pub(super) may_replace: bool,
    _lock: File,
}

impl RunFolder {
    pub(super) fn open(files: PathBuf, state: PathBuf, may_replace: bool) -> Result<Self, FetchError> {
        fs::create_dir_all(&files)?;
        fs::create_dir_all(&state)?;
        let lock = File::create(state.join(LOCK))?;
        lock.lock()?;
        // Its time says when the run was last looked at.
        lock.set_modified(SystemTime::now())?;
        // Release 0.2 wrote no version, and the same files.
        match fs::read_to_string(state.join("version")).unwrap_or_default().trim() {
            STATE_VERSION => {}
            "" => fs::write(state.join("version"), format!("{STATE_VERSION}\n"))?,
            _ => {
                let newer = format!("{} is from a newer machline; name a new folder", state.display());
                return Err(FetchError::Unusable(newer));
            }
        }
        Ok(Self { files, state, may_replace, _lock: lock })
    }

    pub(super) fn taken_by(&self, what: &str) -> FetchError {
        FetchError::Unusable(format!("{} holds {what}; name a new folder, or give --force", self.files.display()))
    }

    /// Where the start of a file is kept until the rest has come.
    pub(super) fn partial(&self, key: &str) -> PathBuf {
        self.state.join(format!("{:016x}.part", fnv(key.bytes())))
    }
}

impl Cache {
    pub(crate) fn of_user() -> Option<Self> {
        Some(Self { folder: etcetera::choose_base_strategy().ok()?.cache_dir().join("machline").join("downloads") })
    }

    /// `key` tells it from every other, and `label` is for whoever looks into the cache.
    pub(super) fn run_folder(&self, key: &str, label: &str) -> Result<RunFolder, FetchError> {
        let label: String =
            label.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).take(LONGEST_LABEL).collect();
        let folder = self.folder.join(VERSION).join(format!("{label}-{:016x}", fnv(key.bytes())));
        RunFolder::open(folder.join("files"), folder.join("state"), true)
    }

    /// Removes what was looked at longest ago, but none of `in_use`, until `most` bytes are left. Returns how many are.
    pub(crate) fn trim(&self, most: u64, in_use: &[PathBuf]) -> u64 {
        let mut runs = Vec::new();
        for folder in fs::read_dir(self.folder.join(VERSION)).into_iter().flatten().flatten() {
            runs.push(KeptRun::at(folder.path()));
        }
        runs.sort();
        let mut total: u64 = runs.iter().map(|run| run.size).sum();
        for run in runs {
            let is_spared = total <= most || in_use.iter().any(|path| path.starts_with(&run.folder));
            if !is_spared && !run.is_downloading() && fs::remove_dir_all(&run.folder).is_ok() {
                total -= run.size;
            }
        }
        total
    }
}

/// The one that was looked at longest ago sorts first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct KeptRun {
    last_used: Option<SystemTime>,
    size: u64,
    folder: PathBuf,
    lock: PathBuf,
}

impl KeptRun {
    fn at(folder: PathBuf) -> Self {
        let lock = folder.join("state").join(LOCK);
        let last_used = fs::metadata(&lock).and_then(|lock| lock.modified()).ok();
        Self { last_used, size: size_of(&folder), folder, lock }
    }

    fn is_downloading(&self) -> bool {
        File::open(&self.lock).is_ok_and(|lock| lock.try_lock().is_err())
    }
}

fn size_of(path: &Path) -> u64 {
    match fs::symlink_metadata(path) {
        Ok(folder) if folder.is_dir() => {
            fs::read_dir(path).into_iter().flatten().flatten().map(|entry| size_of(&entry.path())).sum()
        }
        Ok(file) => file.len(),
        Err(_) => 0,
    }
}
