//! Inputs that grow. Whatever arrives is appended to a recording, and a newer snapshot is loaded from the files.
//!
//! Invariant: a recording's files only ever grow, so an older snapshot can still read its rows.

mod copy;
mod follower;
mod recording;

pub(crate) use copy::keep_copies;
pub(crate) use follower::Follower;
pub(crate) use recording::{Feed, Recording, TemporaryRecording};
