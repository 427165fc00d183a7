//! Numbers that stand for files, objects, facts and machines. Each is an index into one list.

use crate::vocab::Via;

macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(pub(crate) u32);

        impl $name {
            pub(crate) fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

index_type! {
    /// Files are numbered in the order of their names.
    FileId
}

index_type! {
    /// Objects are numbered in the order of their files.
    ObjectId
}

index_type! {
    /// Facts are numbered in the order of their entries.
    FactId
}

index_type! {
    /// Machines are numbered in the order of their names.
    MachineId
}

impl FileId {
    /// Entries keep a file's number in this many bits.
    pub(crate) const BITS: u32 = 22;
}

/// Says that an entry belongs to a machine, and why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Link {
    pub(crate) machine: MachineId,
    pub(crate) via: Via,
}
