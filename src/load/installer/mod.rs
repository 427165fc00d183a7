//! The installer's log, read as a list of tries to install a cluster.
//!
//! Invariant: a try is known by where its lines stand and by their levels. The phrases only sharpen that.

mod cause;
mod lines;
mod tries;

pub(crate) use cause::DetailKind;
pub(crate) use tries::{InstallFailure, InstallOutcome, InstallStep, InstallTry, install_tries};
