//! What a layout is, and what it can say of a path.

use super::role::Role;

pub(crate) enum Placement {
    /// `top` is the index of the first part that belongs in the file's shown name.
    Read {
        role: Role,
        top: usize,
    },
    /// Of no use if it lies within a known layout. Anywhere else its name proves nothing, and its content decides.
    Aside,
    Skipped(Skip),
}

/// Why a file is not opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Skip {
    Secret,
    OtherKind,
    OtherData,
    Housekeeping,
    OutOfScope,
}

impl Skip {
    pub(crate) fn reason(self) -> &'static str {
        match self {
            Self::Secret => "Secrets, ConfigMaps and keys are never opened",
            Self::OtherKind => "objects of kinds that say nothing about machines",
            Self::OtherData => "what the collector adds besides logs and objects; give one as a PATH to have it read",
            Self::Housekeeping => "the bookkeeping of git, macOS, CloudTrail or a download",
            Self::OutOfScope => "logs of pods outside the lifecycle, which `--scope all` reads",
        }
    }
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
    /// What lies in these is `Aside`.
    pub(super) side_folders: &'static [&'static str],
}

pub(super) fn stem(name: &str) -> &str {
    name.split('.').next().unwrap_or(name)
}
