//! Requests, and trying them again.

use std::sync::Arc;
use std::time::Duration;

use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use super::error::FetchError;

const TRIES: u32 = 6;
/// Doubled after each try.
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const CONNECTS_WITHIN: Duration = Duration::from_secs(15);
/// A large file may take any time, so only silence is limited.
const LONGEST_SILENCE: Duration = Duration::from_secs(30);
pub(super) const CONNECTIONS: usize = 8;

/// Why one try failed.
pub(super) enum Setback {
    Passing(FetchError),
    Final(FetchError),
}

impl Setback {
    pub(super) fn network(error: impl std::fmt::Display) -> Self {
        Self::Passing(FetchError::Network(error.to_string()))
    }
}

impl From<std::io::Error> for Setback {
    fn from(error: std::io::Error) -> Self {
        Self::Final(FetchError::Disk(error))
    }
}

pub(super) struct Client(Agent);

impl Client {
    /// It takes its proxy from the usual variables.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, which public files can do without")]
    pub(super) fn new() -> Self {
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .http_status_as_error(false)
            .user_agent(concat!("machline/", env!("CARGO_PKG_VERSION")))
            .max_idle_connections_per_host(CONNECTIONS)
            .timeout_resolve(Some(CONNECTS_WITHIN))
            .timeout_connect(Some(CONNECTS_WITHIN))
            .timeout_per_read(Some(LONGEST_SILENCE))
            .timeout_per_write(Some(LONGEST_SILENCE));
        Self(config.build().new_agent())
    }

    /// One try. The body is as it was sent, packed or not.
    pub(super) fn get(&self, url: &str, headers: &[(&str, &str)]) -> Result<Response<Body>, Setback> {
        let request = headers.iter().fold(self.0.get(url), |request, &(name, value)| request.header(name, value));
        let response = request.call().map_err(|error| match error {
            ureq::Error::Io(_) | ureq::Error::Timeout(_) | ureq::Error::ConnectionFailed | ureq::Error::Protocol(_) => {
                Setback::network(error)
            }
            _ => Setback::Final(FetchError::Network(error.to_string())),
        })?;
        match response.status().as_u16() {
            200..300 => Ok(response),
            code @ (401 | 403) => Err(Setback::Final(FetchError::Closed(code))),
            404 | 410 => Err(Setback::Final(FetchError::Missing)),
            code @ (408 | 429 | 500..) => Err(Setback::Passing(FetchError::Status(code))),
            code => Err(Setback::Final(FetchError::Status(code))),
        }
    }
}

pub(super) fn with_retries<T>(mut attempt: impl FnMut() -> Result<T, Setback>) -> Result<T, FetchError> {
    let (mut pause, mut tries) = (FIRST_PAUSE, 1);
    loop {
        match attempt() {
            Ok(result) => return Ok(result),
            Err(Setback::Passing(_)) if tries < TRIES => std::thread::sleep(pause),
            Err(Setback::Passing(error) | Setback::Final(error)) => return Err(error),
        }
        (pause, tries) = (pause * 2, tries + 1);
    }
}
