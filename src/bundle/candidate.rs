//! The files that a walk has found, before they are named and numbered.

use super::layout::Role;
use super::origin::Origin;
use crate::model::Problem;

/// A file that may be worth reading.
pub(super) struct Candidate {
    /// Its path; an archive counts as a folder.
    pub(super) parts: Vec<String>,
    /// Where in `parts` the shown name starts.
    pub(super) top: usize,
    pub(super) role: Role,
    pub(super) named: bool,
    pub(super) origin: Origin,
}

#[derive(Default)]
pub(super) struct Collected {
    pub(super) files: Vec<Candidate>,
    pub(super) problems: Vec<Problem>,
    /// An archive ended early, so a missing object proves nothing.
    pub(super) truncated: bool,
}

impl Collected {
    pub(super) fn merge(mut self, other: Self) -> Self {
        self.files.extend(other.files);
        self.problems.extend(other.problems);
        self.truncated |= other.truncated;
        self
    }

    pub(super) fn problem(parts: &[String], reason: impl ToString) -> Self {
        Self { problems: vec![Problem::new(&parts.join("/"), None, &reason.to_string())], ..Self::default() }
    }
}
