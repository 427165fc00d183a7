//! What to open, and how to read it.

use std::path::PathBuf;

use super::limits::Limits;

/// What to open.
#[derive(Clone)]
pub(crate) enum Input {
    Paths(Vec<PathBuf>),
    /// Relative paths with their content.
    Memory(Vec<(String, Vec<u8>)>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ReadOptions {
    pub(crate) mmap: bool,
    /// Whether logs outside the lifecycle will ever be wanted.
    pub(crate) other_pods: bool,
    /// Whether to walk even the folders in which nothing is read, so as to count their files.
    pub(crate) count_all: bool,
    pub(crate) limits: Limits,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self { mmap: true, other_pods: true, count_all: false, limits: Limits::default() }
    }
}
