//! The shapes of host names, addresses and instance ids.

use std::net::IpAddr;

const SHORTEST_INSTANCE_ID: usize = 4;

/// The last part of a provider id, or a bare id, in lower case.
pub(super) fn instance_key(id: &str) -> Option<String> {
    let last = id.trim_end_matches('/').rsplit('/').next()?;
    (last.len() >= SHORTEST_INSTANCE_ID).then(|| last.to_ascii_lowercase())
}

pub(crate) fn is_localhost(name: &[u8]) -> bool {
    name == b"localhost" || name.starts_with(b"localhost.")
}

pub(super) fn first_label(name: &str) -> &str {
    name.split('.').next().unwrap_or(name)
}

pub(super) fn canonical_host(name: &str) -> String {
    name.trim_end_matches('.').to_ascii_lowercase()
}

/// What an item of `status.addresses` can be.
pub(super) enum Address {
    /// In its canonical spelling.
    Ip(String),
    HostName,
    /// It does not tell one host from another.
    Useless,
}

impl Address {
    pub(super) fn of(text: &str) -> Self {
        let without_zone = text.split('%').next().unwrap_or(text);
        match without_zone.parse::<IpAddr>() {
            Ok(address) if names_one_host(address) => Self::Ip(address.to_canonical().to_string()),
            Ok(_) => Self::Useless,
            // must-gather-clean writes `x-ipv4-0000000001-x` for each address, consistently.
            Err(_) if text.starts_with("x-ipv") && text.ends_with("-x") => Self::Ip(text.to_owned()),
            // Its other obfuscation turns every address into the same row of x's.
            Err(_) if text.bytes().all(|b| matches!(b, b'x' | b'.' | b':')) => Self::Useless,
            Err(_) => Self::HostName,
        }
    }
}

fn names_one_host(address: IpAddr) -> bool {
    let is_link_local = match address {
        IpAddr::V4(v4) => v4.is_link_local(),
        IpAddr::V6(v6) => v6.is_unicast_link_local(),
    };
    !(is_link_local || address.is_loopback() || address.is_unspecified() || address.is_multicast())
}
