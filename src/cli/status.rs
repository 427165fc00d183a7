//! How a command ended, which decides the exit status.

use std::io;

use crate::error::Error;
use crate::report::save::SaveError;

pub(super) type CommandResult = Result<Health, Failure>;

/// Whether a command that did its job found an error in the cluster.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Health {
    Fine,
    Broken,
}

/// Why a command did not do its job.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error(transparent)]
    Input(#[from] Error),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
    #[error(transparent)]
    Save(#[from] SaveError),
    #[error("{0}")]
    Other(String),
}
