//! Whose a fact is.

use super::ids::MachineId;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Whose {
    /// It names the machine, or no other could be meant.
    Sure(MachineId),
    /// The best guess among several.
    Probably(MachineId),
    /// Its time fits each of these as well as the others.
    OneOf(Vec<MachineId>),
    Nobody,
}

impl Whose {
    pub(crate) fn candidates(&self) -> &[MachineId] {
        match self {
            Self::Sure(id) | Self::Probably(id) => std::slice::from_ref(id),
            Self::OneOf(ids) => ids,
            Self::Nobody => &[],
        }
    }
}
