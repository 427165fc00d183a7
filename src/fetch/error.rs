//! Why a download did not work. Each message says what to do.

use std::io;
use std::time::Duration;

#[derive(Debug, thiserror::Error)]
pub(crate) enum FetchError {
    #[error("{0}")]
    Address(String),
    #[error(
        "it needs a login (HTTP {0}), and machline sends no credentials; download it with a tool that can log in, \
         such as `gcloud storage cp -r`, and give the folder as PATH"
    )]
    Closed(u16),
    #[error("nothing is there; check the address, and whether the run is so old that it has expired")]
    Missing,
    #[error("the server answered with HTTP {0}; try again later")]
    Status(u16),
    #[error("the server answered with HTTP {code}; try again in {} seconds, as it asks", pause.as_secs())]
    Busy { code: u16, pause: Duration },
    #[error(
        "the server's certificate is not trusted ({0}); if your company or its proxy has its own authority, \
         set SSL_CERT_FILE to a PEM file with that authority's certificate"
    )]
    Untrusted(String),
    #[error(
        "the server sent a page, and not the file. It probably wants a login, and machline sends no credentials; \
         download the file in your browser, and give it as PATH"
    )]
    LoginPage,
    /// Unlike `Network`, another try would end the same way.
    #[error("{0}; check the address, the network and HTTPS_PROXY")]
    Unreachable(String),
    #[error("{0}; check the network and HTTPS_PROXY, then run the command again to go on where it stopped")]
    Network(String),
    #[error("cannot write the download: {0}; set XDG_CACHE_HOME to a folder with more room")]
    Disk(#[from] io::Error),
    /// The run is there, and cannot be used.
    #[error("{0}")]
    Unusable(String),
}

impl FetchError {
    pub(super) fn network(cause: impl std::fmt::Display) -> Self {
        Self::Network(cause.to_string())
    }
}
