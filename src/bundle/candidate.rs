//! The files that a walk has found, before they are named and numbered.

use std::collections::BTreeSet;

use super::layout::{Role, Skip};
use super::origin::Origin;
use super::unopened::Unopened;
use crate::model::Problem;

/// A file that may be worth reading.
pub(super) struct Candidate {
    /// Its path; an archive counts as a folder.
    pub(super) parts: Vec<String>,
    /// Where in `parts` the shown name starts.
    pub(super) top: usize,
    pub(super) role: Role,
    pub(super) named: bool,
    pub(super) in_layout: bool,
    pub(super) url: Option<String>,
    pub(super) origin: Origin,
}

#[derive(Default)]
pub(super) struct Collected {
    pub(super) files: Vec<Candidate>,
    /// Whether these are read depends on `roots`, which only the whole walk gives.
    pub(super) asides: Vec<Candidate>,
    /// The folders that hold a known layout.
    pub(super) roots: Roots,
    /// Those of them in which no loose file is read either.
    pub(super) closed_roots: Roots,
    pub(super) unopened: Unopened,
    pub(super) problems: Vec<Problem>,
    /// An archive ended early, so a missing object proves nothing.
    pub(super) truncated: bool,
}

#[derive(Default)]
pub(super) struct Roots(BTreeSet<Vec<String>>);

impl Roots {
    pub(super) fn add(&mut self, folder: &[String]) {
        if !self.0.contains(folder) {
            self.0.insert(folder.to_vec());
        }
    }

    pub(super) fn cover(&self, file: &[String]) -> bool {
        (0..file.len()).any(|depth| self.0.contains(&file[..depth]))
    }
}

impl Collected {
    pub(super) fn merge(mut self, other: Self) -> Self {
        self.files.extend(other.files);
        self.asides.extend(other.asides);
        self.roots.0.extend(other.roots.0);
        self.closed_roots.0.extend(other.closed_roots.0);
        self.unopened.merge(other.unopened);
        self.problems.extend(other.problems);
        self.truncated |= other.truncated;
        self
    }

    pub(super) fn problem(parts: &[String], reason: impl ToString) -> Self {
        Self { problems: vec![Problem::new(&parts.join("/"), None, &reason.to_string())], ..Self::default() }
    }

    pub(super) fn skipped(parts: &[String], why: Skip) -> Self {
        let mut this = Self::default();
        this.unopened.add(why, parts);
        this
    }
}
