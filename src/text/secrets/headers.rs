//! Credentials in the headers of HTTP.

use super::cue::{Cue, Secret, run_of, strip_word};
use super::prose::{is_stand_in, is_wordy, looks_random};
use super::value::{Assignment, past_quote};

const SCHEMES: &[&str] = &["basic ", "bearer ", "token ", "negotiate ", "ntlm ", "sharedkey ", "oauth ", "apikey "];
const SHORTEST_BEARER_TOKEN: usize = 8;

pub(super) fn authorization(cue: Cue<'_>) -> Option<Secret> {
    let value = header_value(cue)?;
    match SCHEMES.iter().find_map(|scheme| strip_word(value, scheme)) {
        Some(rest) => {
            let credentials = credentials_at_start_of(rest.trim_start());
            let is_spoken_of = is_wordy(credentials) && rest.trim_start()[credentials.len()..].starts_with(' ');
            (!is_stand_in(credentials) && !is_spoken_of).then(|| cue.range_of(credentials))
        }
        None => {
            let credentials = credentials_at_start_of(value);
            (looks_random(credentials) && !credentials.contains(['-', ':'])).then(|| cue.range_of(credentials))
        }
    }
}

/// Outside a header too.
pub(super) fn bearer(cue: Cue<'_>) -> Option<Secret> {
    let token = credentials_at_start_of(cue.after());
    let is_word = is_wordy(token.trim_end_matches(':')) || token.trim_end_matches('=').contains('=');
    (token.len() >= SHORTEST_BEARER_TOKEN && !is_word && !is_stand_in(token)).then(|| cue.range_of(token))
}

pub(super) fn cookie(cue: Cue<'_>) -> Option<Secret> {
    let value = header_value(cue)?;
    let name = run_of(value, |c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    // Open vSwitch numbers its flows with a cookie, which has no name.
    let cookies = value[name.len()..].strip_prefix('=').filter(|_| !name.is_empty())?;
    let cookies = run_of(cookies, |c| !"\n\"'\\]".contains(c));
    (!is_stand_in(cookies)).then(|| cue.range_of(cookies))
}

/// Past the bracket and the quote in which Go and JSON put it.
fn header_value<'a>(cue: Cue<'a>) -> Option<&'a str> {
    let value = Assignment::after_name(cue.after())?.value;
    Some(past_quote(value.strip_prefix('[').unwrap_or(value)))
}

fn credentials_at_start_of(text: &str) -> &str {
    run_of(text, |c| c.is_ascii_alphanumeric() || "-_.~+/=:%".contains(c))
}
