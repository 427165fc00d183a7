//! What a layout is, and what it can say of a path.

use super::role::Role;

pub(crate) enum Placement {
    /// `top` is the index of the first part that belongs in the file's shown name.
    Read {
        role: Role,
        top: usize,
    },
    Irrelevant,
    Secret,
}

impl Placement {
    /// A file to read, whose shown name starts after the folders `above`.
    pub(super) fn below(above: &[&str], role: Role) -> Self {
        Self::Read { role, top: above.len() }
    }
}

pub(super) struct Layout {
    /// `None` leaves the path to the next layout.
    pub(super) place: fn(&[&str]) -> Option<Placement>,
    /// Passed over wherever they lie, since a bundle can be unpacked at any depth.
    pub(super) irrelevant_folders: &'static [&'static str],
}

pub(super) fn stem(name: &str) -> &str {
    name.split('.').next().unwrap_or(name)
}
