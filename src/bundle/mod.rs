//! Paths and archives in, classified files out. All reading of a bundle happens here.
//!
//! Invariant: inputs are never written to, and files are numbered in the order
//! of their names, so results do not depend on the order of arguments or members.

mod archive;
mod candidate;
mod collect;
mod compression;
mod decode;
mod disk_file;
mod extent;
mod input;
mod layout;
mod limits;
mod naming;
mod opened;
mod origin;
mod part;
mod provenance;
mod read_ahead;
mod spool;
mod text_file;
mod unopened;
mod volumes;

pub(crate) use decode::is_binary;
pub(crate) use extent::Extent;
pub(crate) use input::{Input, ReadOptions};
pub(crate) use layout::{Container, Role, is_secret_path, role_of_path};
pub(crate) use limits::{Limit, Limits};
pub(crate) use opened::Bundle;
pub(crate) use part::PartText;
pub(crate) use provenance::{Provenance, REMOVED, is_removal_notice};
pub(crate) use read_ahead::ReadAhead;
pub(crate) use text_file::{read_small_text, read_text};
