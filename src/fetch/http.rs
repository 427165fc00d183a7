//! Requests: through which proxy, and trying them again.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use backon::{BlockingRetryable, ExponentialBuilder};
use ipnet::IpNet;
use ureq::http::{Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body, Proxy};

use super::error::FetchError;

const RETRIES: usize = 5;
/// Doubled after each try.
const FIRST_PAUSE: Duration = Duration::from_millis(200);
/// If the server asks for a longer pause, the user is told instead.
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
const CONNECTS_WITHIN: Duration = Duration::from_secs(15);
/// A large file may take any time, so only silence is limited.
const LONGEST_SILENCE: Duration = Duration::from_secs(30);
pub(super) const CONNECTIONS: usize = 8;
pub(super) const NOT_MODIFIED: u16 = 304;

pub(super) struct Client(Agent);

impl Client {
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
    pub(super) fn get(&self, url: &str, headers: &[(&str, &str)]) -> Result<Response<Body>, FetchError> {
        let request = headers.iter().fold(self.0.get(url), |request, &(name, value)| request.header(name, value));
        let proxy = for_url(url, |name| std::env::var(name).ok())?;
        let response = request.config().proxy(proxy).build().call().map_err(failure)?;
        match response.status().as_u16() {
            200..300 | NOT_MODIFIED => Ok(response),
            code @ (401 | 403) => Err(FetchError::Closed(code)),
            404 | 410 => Err(FetchError::Missing),
            code => Err(match retry_after(&response) {
                Some(pause) => FetchError::Busy { code, pause },
                None => FetchError::Status(code),
            }),
        }
    }
}

fn failure(error: ureq::Error) -> FetchError {
    let tls = match &error {
        ureq::Error::Rustls(tls) => Some(tls),
        ureq::Error::Io(error) => error.get_ref().and_then(|inner| inner.downcast_ref()),
        _ => None,
    };
    match (&error, tls) {
        (_, Some(rustls::Error::InvalidCertificate(cause))) => FetchError::Untrusted(cause.to_string()),
        (
            ureq::Error::Io(_) | ureq::Error::Timeout(_) | ureq::Error::ConnectionFailed | ureq::Error::Protocol(_),
            None,
        ) => FetchError::network(error),
        _ => FetchError::Unreachable(error.to_string()),
    }
}

pub(super) fn header<'r>(response: &'r Response<Body>, name: &str) -> Option<&'r str> {
    response.headers().get(name)?.to_str().ok()
}

/// The header gives seconds or a date.
fn retry_after(response: &Response<Body>) -> Option<Duration> {
    let value = header(response, "retry-after")?.trim();
    let until_date =
        || Some(httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    value.parse().ok().map(Duration::from_secs).or_else(until_date)
}

pub(super) fn with_retries<T>(attempt: impl FnMut() -> Result<T, FetchError>) -> Result<T, FetchError> {
    let may_pass = |error: &FetchError| match error {
        FetchError::Network(_) | FetchError::Status(408 | 429 | 500..) => true,
        FetchError::Busy { pause, .. } => *pause <= LONGEST_PAUSE,
        _ => false,
    };
    let wait_as_asked = |error: &FetchError, usual: Duration| {
        if let FetchError::Busy { pause, .. } = error {
            std::thread::sleep(pause.saturating_sub(usual));
        }
    };
    let pauses = ExponentialBuilder::new().with_min_delay(FIRST_PAUSE).with_max_times(RETRIES);
    attempt.retry(pauses).when(may_pass).notify(wait_as_asked).call()
}

pub(super) fn for_url(url: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Option<Proxy>, FetchError> {
    let get = |name: &str| variable(name).or_else(|| variable(&name.to_lowercase())).filter(|value| !value.is_empty());
    let uri: Uri = url.parse().map_err(|error| FetchError::Address(format!("the address is not valid: {error}")))?;
    let mut names = ["HTTPS_PROXY", "ALL_PROXY", "HTTP_PROXY"];
    if uri.scheme_str() == Some("http") {
        names.reverse();
    }
    let Some((name, address)) = names.into_iter().find_map(|name| Some((name, get(name)?))) else { return Ok(None) };
    let invalid = |_| FetchError::Address(format!("{name} is no address of an HTTP or SOCKS proxy"));
    let proxy = Proxy::new(address.trim()).map_err(invalid)?;

    let mut builder = Proxy::builder(proxy.protocol()).host(proxy.host()).port(proxy.port());
    if let Some(username) = proxy.username() {
        builder = builder.username(username).password(proxy.password().unwrap_or_default());
    }
    // The exceptions go with the proxy, so that they hold for a redirect too.
    let host = uri.host().unwrap_or_default();
    let ip: Option<IpAddr> = host.trim_matches(['[', ']']).parse().ok();
    for entry in get("NO_PROXY").unwrap_or_default().split([',', ' ']).filter(|entry| !entry.is_empty()) {
        let network = entry.parse::<IpNet>().or_else(|_| entry.parse::<IpAddr>().map(IpNet::from));
        let is_in_network = network.is_ok_and(|network| ip.is_some_and(|ip| network.contains(&ip)));
        builder = if is_in_network || uri.authority().is_some_and(|authority| authority == entry) {
            builder.no_proxy(host)
        } else {
            builder.no_proxy(entry).no_proxy(&format!(".{entry}"))
        };
    }
    builder.build().map(Some).map_err(invalid)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_is_read_as_curl_reads_it() {
        let variable = |name: &str| match name {
            "https_proxy" => Some("http://joe:p%40ss@proxy.example:3128".to_owned()),
            "NO_PROXY" => Some("a.example, .b.example,192.0.2.0/25 , 2001:db8::/32,c.example:8443".to_owned()),
            _ => None,
        };
        let is_direct = |host: &str| {
            let url = format!("https://{host}/a.tgz");
            let proxy = for_url(&url, variable).unwrap().unwrap();
            assert_eq!(proxy.password(), Some("p@ss"));
            proxy.is_no_proxy(&url.parse().unwrap())
        };
        for host in ["a.example", "x.a.example", "x.b.example", "192.0.2.7:8080", "[2001:db8::1]", "c.example:8443"] {
            assert!(is_direct(host), "{host}");
        }
        for host in ["aa.example", "192.0.2.200", "c.example"] {
            assert!(!is_direct(host), "{host}");
        }
    }
}
