//! The password in an address, such as a proxy's.

use super::cue::{Cue, Secret, glimpse, run_of};
use super::prose::{is_stand_in, looks_random};
use super::value::past_quote;

/// Of a user's name, a password and a host together.
const LONGEST_AUTHORITY: usize = 4096;
const SHORTEST_TOKEN: usize = 20;

pub(super) fn after_scheme(cue: Cue<'_>) -> Option<Secret> {
    password_in(cue.after()).map(|password| cue.range_of(password))
}

/// A proxy is often given without a scheme.
pub(super) fn of_proxy(cue: Cue<'_>) -> Option<Secret> {
    let address = past_quote(cue.after());
    let has_scheme = address_at_start_of(address).contains("://");
    if has_scheme { None } else { password_in(address).map(|password| cue.range_of(password)) }
}

fn address_at_start_of(text: &str) -> &str {
    run_of(glimpse(text, LONGEST_AUTHORITY), |c| !c.is_whitespace() && c != '"')
}

/// A user's name and a password may both hold an `@`, and people do not escape the `/` or `#` in a password either.
fn password_in(text: &str) -> Option<&str> {
    let address = address_at_start_of(text);
    let authority = run_of(address, |c| !"/?#".contains(c));
    let Some((user, after_colon)) = authority.split_once(':') else {
        let (token, _) = authority.split_once('@')?;
        return (token.len() >= SHORTEST_TOKEN && looks_random(token)).then_some(token);
    };
    let port = run_of(after_colon, |c| c.is_ascii_digit());
    let rest = &address[user.len() + ":".len()..];
    let is_port = !port.is_empty() && !rest[port.len()..].starts_with(|c: char| c.is_alphanumeric());
    let before_next_address = rest.split("://").next().unwrap_or(rest);
    let end = match after_colon.rfind('@') {
        Some(at) if after_colon[at..].contains(['.', ':']) => at,
        // What follows is hardly a host, so it may be more of the password.
        Some(at) => before_next_address.rfind('@').unwrap_or(at),
        None if is_port => return None,
        None => before_next_address.find('@')?,
    };
    let (password, host) = rest.split_at(end);
    let is_image = host.starts_with("@sha256:");
    (!user.starts_with('[') && !is_image && !is_stand_in(password)).then_some(password)
}
