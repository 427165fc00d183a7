//! The connection to the API server.

use std::error::Error;
use std::path::Path;
use std::pin::{Pin, pin};
use std::time::{Duration, SystemTime};

use futures_util::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};
use kube::client::AuthError;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::text::{Secrets, one_line};

/// The cluster may be struggling already. Streams count only until they are open.
const MOST_AT_ONCE: usize = 4;
/// A proxy may hold back a quiet stream's headers, and that must not keep other requests waiting.
const LONGEST_TURN: Duration = Duration::from_secs(1);
/// It includes the waits that the server asks for with 429.
pub(super) const PATIENCE: Duration = Duration::from_secs(60);
const PING_PATIENCE: Duration = Duration::from_secs(10);
const LONGEST_LINE: u64 = 16 << 20;
const NO_KUBECONFIG: &str = "there is no kubeconfig; log in with `oc login`, or give --kubeconfig FILE";

pub(super) struct Api {
    client: Client,
    pub(super) context: String,
    server: String,
    turns: Semaphore,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum ApiError {
    #[error("{message} ({code})")]
    Status { code: u16, message: String },
    #[error("{0}")]
    Connection(String),
}

impl ApiError {
    pub(super) fn code(&self) -> Option<u16> {
        match self {
            Self::Status { code, .. } => Some(*code),
            Self::Connection(_) => None,
        }
    }

    /// It is forbidden, or not served.
    pub(super) fn is_refusal(&self) -> bool {
        matches!(self.code(), Some(403..=405))
    }

    pub(super) fn of(error: &(dyn Error + 'static)) -> Self {
        let root = causes(error).last().unwrap_or(error);
        Self::Connection(plugin_failure(error).unwrap_or_else(|| one_line(&Secrets::Masked.mask(root.to_string()))))
    }
}

impl From<kube::Error> for ApiError {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => Self::Status { code: status.code, message: one_line(&status.message) },
            other => Self::of(&other),
        }
    }
}

impl Api {
    /// Sends nothing yet, but may run the kubeconfig's exec plugin.
    pub(super) async fn connect(kubeconfig: Option<&Path>, context: Option<&str>) -> Result<Self, String> {
        let (mut config, context) = match read_kubeconfig(kubeconfig)? {
            Some(file) => {
                let current = file.current_context.clone().filter(|name| !name.is_empty());
                let name = context.map(str::to_owned).or(current);
                let name = name.ok_or("the kubeconfig has no current context; give --context NAME")?;
                if !file.contexts.iter().any(|known| known.name == name) {
                    return Err(format!("the kubeconfig has no context {name}; `oc config get-contexts` lists them"));
                }
                let options = KubeConfigOptions { context: Some(name.clone()), ..KubeConfigOptions::default() };
                (Config::from_custom_kubeconfig(file, &options).await.map_err(unusable)?, name)
            }
            None if context.is_some() => return Err(NO_KUBECONFIG.to_owned()),
            None => (Config::incluster().map_err(|_| NO_KUBECONFIG)?, "in-cluster".to_owned()),
        };
        // A log may be quiet for hours.
        config.read_timeout = None;
        let server = config.cluster_url.host().unwrap_or_default().to_owned();
        let plugin = config.auth_info.exec.as_ref().and_then(|exec| exec.command.clone()).unwrap_or_default();
        let client = Client::try_from(config).map_err(|error| match &error {
            kube::Error::Auth(AuthError::AuthExecStart(cause)) => {
                format!("cannot run the login plugin {plugin}: {cause}")
            }
            _ => plugin_failure(&error).unwrap_or_else(|| unusable(error)),
        })?;
        Ok(Self { client, context: one_line(&context), server, turns: Semaphore::new(MOST_AT_ONCE) })
    }

    /// What to tell a user whose very first request has failed.
    pub(super) fn explain(&self, error: &ApiError) -> String {
        let Self { server, context, .. } = self;
        match error {
            ApiError::Status { code: 401 | 403, .. } => {
                format!("{server} does not accept the credentials of {context}, which may have expired; log in again")
            }
            ApiError::Connection(cause) if cause.contains("UnknownIssuer") || cause.contains("BadSignature") => {
                format!("the certificate of {server} is from a CA that {context} does not trust; add that CA to it")
            }
            _ => format!("cannot read from {server} ({context}): {error}"),
        }
    }

    /// Returns the server's time, if it states one.
    pub(super) async fn ping(&self) -> Result<Option<SystemTime>, ApiError> {
        let request = http::Request::get("/api").body(kube::client::Body::empty()).map_err(|it| ApiError::of(&it))?;
        let response = within(PING_PATIENCE, async { Ok(self.client.send(request).await?) }).await?;
        let status = response.status();
        if !status.is_success() {
            let message = status.canonical_reason().unwrap_or_default().to_owned();
            return Err(ApiError::Status { code: status.as_u16(), message });
        }
        Ok(response.headers().get("date").and_then(|date| httpdate::parse_http_date(date.to_str().ok()?).ok()))
    }

    pub(super) async fn json<T: DeserializeOwned>(&self, path: &str) -> Result<T, ApiError> {
        serde_json::from_slice(&self.bytes(path, u64::MAX, PATIENCE).await?).map_err(|error| ApiError::of(&error))
    }

    /// At most the first `most` bytes.
    pub(super) async fn bytes(&self, path: &str, most: u64, patience: Duration) -> Result<Vec<u8>, ApiError> {
        let _turn = self.turns.acquire().await;
        let read = async {
            let mut bytes = Vec::new();
            self.open(path).await?.0.take(most).read_to_end(&mut bytes).await.map_err(|it| ApiError::of(&it))?;
            Ok(bytes)
        };
        within(patience, read).await
    }

    pub(super) async fn lines(&self, path: &str, patience: Duration) -> Result<Lines, ApiError> {
        let turn = self.turns.acquire().await;
        let mut opening = pin!(within(patience, self.open(path)));
        if let Ok(opened) = timeout(LONGEST_TURN, &mut opening).await {
            return opened;
        }
        drop(turn);
        opening.await
    }

    async fn open(&self, path: &str) -> Result<Lines, ApiError> {
        let request = http::Request::get(path).body(Vec::new()).map_err(|error| ApiError::of(&error))?;
        Ok(Lines(Box::pin(self.client.request_stream(request).await?)))
    }
}

pub(super) struct Lines(Pin<Box<dyn AsyncBufRead + Send>>);

impl Lines {
    /// With its line ending. `None` at the end, where a line that was cut short is left for the next request.
    pub(super) async fn next(&mut self) -> Result<Option<Vec<u8>>, ApiError> {
        let mut line = Vec::new();
        (&mut self.0).take(LONGEST_LINE).read_until(b'\n', &mut line).await.map_err(|error| ApiError::of(&error))?;
        Ok(line.ends_with(b"\n").then_some(line))
    }
}

fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| error.source())
}

/// The library's own words would quote the plugin's standard output, where its token goes.
fn plugin_failure(error: &(dyn Error + 'static)) -> Option<String> {
    match causes(error).find_map(|cause| cause.downcast_ref())? {
        AuthError::AuthExecRun { out, .. } => {
            let complaint = one_line(&Secrets::Masked.mask(String::from_utf8_lossy(&out.stderr)));
            Some(format!("the login plugin failed ({}) {complaint}", out.status).trim_end().to_owned())
        }
        AuthError::AuthExecParse(_) => Some("the login plugin printed no ExecCredential".to_owned()),
        _ => None,
    }
}

async fn within<T>(patience: Duration, work: impl Future<Output = Result<T, ApiError>>) -> Result<T, ApiError> {
    let late = |_| Err(ApiError::Connection(format!("no answer in {} seconds", patience.as_secs())));
    timeout(patience, work).await.unwrap_or_else(late)
}

/// `None` if none was named, and there is none at home.
fn read_kubeconfig(named: Option<&Path>) -> Result<Option<Kubeconfig>, String> {
    let is_in_environment = std::env::var_os("KUBECONFIG").is_some_and(|paths| !paths.is_empty());
    let is_at_home = std::env::home_dir().is_some_and(|home| home.join(".kube/config").exists());
    match named {
        Some(path) => Kubeconfig::read_from(path).map(Some).map_err(unusable),
        None if is_in_environment || is_at_home => Kubeconfig::read().map(Some).map_err(unusable),
        None => Ok(None),
    }
}

/// Only the first line, since a parser goes on to quote the file, and that holds credentials.
fn unusable(error: impl std::fmt::Display) -> String {
    let error = error.to_string();
    format!("cannot use the kubeconfig: {}", Secrets::Masked.mask(error.lines().next().unwrap_or_default()))
}
