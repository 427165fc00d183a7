//! What a path says about a file. Decides without opening anything, so that
//! most of a must-gather is never read and Secrets never are.
//!
//! Each tool that collects files has a layout. To add one, give it a file here and a row in `classify::LAYOUTS`.
//! A path comes as its parts, with an archive as one more folder.

mod classify;
mod gather_extra;
mod insights;
mod installer;
mod loose;
mod must_gather;
mod placement;
mod role;
mod sosreport;

pub(super) use classify::{closed_root, holds_snapshots, marks_sosreport, named_start, place, skip_of_folder};
pub(crate) use classify::{is_secret_path, role_of_path};
pub(super) use placement::Placement;
pub(super) use placement::Skip;
pub(crate) use role::{Container, Role};
