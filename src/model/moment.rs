//! A point in a story, with the entry that shows it.

use super::entry::Entry;
use crate::time::Timestamp;

/// How well an entry shows what it is taken to show, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Basis {
    Stated,
    /// The entry is surely about this machine, but only suggests the time.
    Deduced,
    /// That the entry is about this machine is a guess.
    Guessed,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment {
    pub(crate) entry: Entry,
    pub(crate) basis: Basis,
    /// The entry's own, unless its text tells of another time.
    time: Timestamp,
}

impl Moment {
    pub(crate) fn new(entry: Entry, basis: Basis) -> Self {
        Self { entry, basis, time: entry.time() }
    }

    pub(crate) fn stated(entry: Entry) -> Self {
        Self::new(entry, Basis::Stated)
    }

    /// For an entry that tells of an earlier time, as a table of boots does.
    pub(crate) fn at(self, time: Timestamp) -> Self {
        Self { time, ..self }
    }

    pub(crate) fn time(&self) -> Timestamp {
        self.time
    }

    pub(crate) fn is_inferred(&self) -> bool {
        self.basis != Basis::Stated || !self.entry.is_dated()
    }
}
