//! How a fact is tied to a machine: whose it is, and how surely it marks a moment.

use super::entry::Entry;
use super::ids::MachineId;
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

/// Of a guess among more machines than this, only this many are listed.
pub(crate) const MOST_CANDIDATES: usize = 20;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Whose {
    /// It names the machine, or no other could be meant.
    Sure(MachineId),
    /// The best guess among several.
    Probably(MachineId),
    /// Its time fits each of these as well as the others.
    OneOf(Vec<MachineId>),
    /// The same, for too many to list.
    AnyOf(Waiting),
    Nobody,
}

/// The machines that could have caused one kind of line in the Machine Config Server's log, each for a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Queue {
    /// Control plane machines that are booting, and that no request's address names.
    ControlPlane,
    /// The same for all other machines.
    Workers,
    /// Both of those.
    Booting,
    /// Those, and the machines that are known to be asking.
    Asking,
}

impl Queue {
    pub(crate) const ALL: [Self; 4] = [Self::ControlPlane, Self::Workers, Self::Booting, Self::Asking];
}

/// All machines that were in a queue at one moment. Thousands take no more room than one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Waiting {
    pub(crate) queue: Queue,
    /// How many had entered the queue by then, and how many of those had left it.
    pub(crate) entered: usize,
    pub(crate) left: usize,
}

impl Waiting {
    pub(crate) fn size(self) -> usize {
        self.entered - self.left
    }
}

impl Whose {
    /// Nothing where they are too many to list.
    pub(crate) fn candidates(&self) -> &[MachineId] {
        match self {
            Self::Sure(id) | Self::Probably(id) => std::slice::from_ref(id),
            Self::OneOf(ids) => ids,
            Self::AnyOf(_) | Self::Nobody => &[],
        }
    }
}
