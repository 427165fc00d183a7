//! Which proxy the environment names for an address, by the rules that curl and `oc` follow.
//!
//! ureq's own reading of `NO_PROXY` knows no CIDRs, spaces or subdomains.

use std::net::IpAddr;

use ipnet::IpNet;
use ureq::Proxy;
use ureq::http::Uri;

use super::error::FetchError;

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
