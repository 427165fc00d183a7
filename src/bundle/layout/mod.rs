//! What a path says about a file. Decides without opening anything, so that
//! most of a must-gather is never read and Secrets never are.
//!
//! Each tool that collects files has a layout. To add one, give it a file here and a row in `classify::LAYOUTS`.
//! A path comes as its parts, with an archive as one more folder.

mod classify;
mod gather_extra;
mod installer;
mod loose;
mod must_gather;
mod placement;
mod role;

pub(super) use classify::{named_start, place, worth_entering};
pub(super) use placement::Placement;
pub(crate) use role::Role;
