//! Whose a fact is.

use super::ids::MachineId;

/// A guess among more machines than this is a `Crowd`, of which only this many are listed.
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
    AnyOf(Crowd),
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
pub(crate) struct Crowd {
    pub(crate) queue: Queue,
    /// How many had entered the queue by then, and how many of those had left it.
    pub(crate) entered: usize,
    pub(crate) left: usize,
}

impl Crowd {
    pub(crate) fn size(self) -> usize {
        self.entered - self.left
    }
}

impl Whose {
    /// Nothing for a crowd.
    pub(crate) fn candidates(&self) -> &[MachineId] {
        match self {
            Self::Sure(id) | Self::Probably(id) => std::slice::from_ref(id),
            Self::OneOf(ids) => ids,
            Self::AnyOf(_) | Self::Nobody => &[],
        }
    }
}
