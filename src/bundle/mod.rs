//! Paths and archives in, classified files out. All reading of a bundle happens here.
//!
//! Invariant: inputs are never written to, and files are numbered in the order
//! of their names, so results do not depend on the order of arguments or members.

mod archive;
mod collect;
mod compression;
mod decode;
mod disk_file;
mod extent;
mod layout;
mod limits;
mod naming;
mod opened;
mod read_ahead;
mod spool;
mod unopened;
mod volumes;

pub(crate) use decode::{is_binary, is_markup, read_small_text, read_text};
pub(crate) use extent::Extent;
pub(crate) use layout::{
    Container, HealthFile, RECORDING_NOTES, Role, Skip, is_gather_log, is_secret_path, other_kind_of_path,
    resource_of_path, role_of_path,
};
pub(crate) use limits::{Limit, Limits};
pub(crate) use naming::{Provenance, REMOVED, is_removal_notice};
pub(crate) use opened::{Bundle, Input, PartText, ReadOptions, Setting};
pub(crate) use read_ahead::ReadAhead;
