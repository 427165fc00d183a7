//! The password in an address, such as a proxy's.

use super::cue::{Cue, Secret, glimpse, run_of};
use super::prose::{is_stand_in, looks_random};
use super::value::{Alphabet, Value, past_quote};

/// Of a user's name, a password and a host together.
const LONGEST_AUTHORITY: usize = 4096;
const SHORTEST_TOKEN: usize = 20;

/// Go takes a password that holds a `#`, `/` or `?` to end there, and complains of its start as a port.
pub(super) const BAD_PORT: &str = "invalid port ";

pub(super) fn after_scheme(cue: Cue<'_>) -> Option<Secret> {
    let password = password_in(cue.after()).or_else(|| cut_password_in(cue.after()))?;
    Some(cue.range_of(password))
}

pub(super) fn taken_for_a_port(cue: Cue<'_>) -> Option<Secret> {
    let quoted = Value::at_start_of(glimpse(cue.after(), LONGEST_AUTHORITY), Alphabet::Any);
    let port = quoted.text.strip_prefix(':')?;
    may_be_password(port).then(|| cue.range_of(port))
}

/// The address that Go quotes before that complaint has lost everything from the `#` on, and so has no `@`.
fn cut_password_in(text: &str) -> Option<&str> {
    let address = address_at_start_of(text).trim_end_matches('\\');
    let complaint = past_quote(&text[address.len()..]).strip_prefix(": ")?;
    if !complaint.starts_with(BAD_PORT) {
        return None;
    }
    let (_, port) = address.split_once(':')?;
    may_be_password(port).then_some(port)
}

fn may_be_password(port: &str) -> bool {
    port.contains(char::is_alphabetic) && !is_stand_in(port)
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
