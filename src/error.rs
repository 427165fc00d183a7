//! What stops a whole call. Damage to one file or record is a `Problem` instead.

use std::path::PathBuf;

/// Why a bundle could not be opened or queried.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A path that was named cannot be opened.
    #[error("{}: {cause}; expected a must-gather directory, an archive, a log or a JSON or YAML file", path.display())]
    #[non_exhaustive]
    Open {
        /// The path as given.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The paths hold nothing that machline reads.
    #[error("{0}")]
    NothingRead(String),
    /// The input is past a limit, or there is no room to unpack it.
    #[error("{0}")]
    Refused(String),
    /// The paths describe more than one cluster.
    #[error("{0}")]
    SeveralClusters(String),
    /// A rule file is wrong.
    #[error("{0}")]
    Rules(String),
    /// A filter is wrong, or names no machine.
    #[error("{0}")]
    Query(String),
}
