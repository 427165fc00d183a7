//! Peeling the wrappers off an error, down to the part that tells its cause.

use crate::lifecycle::{Clue, Subject};
use crate::rules::Phrase;
use crate::text::{clip, one_line};

/// A shorter error is a bare word or a code, and the whole message says more.
const SAYS_ENOUGH: usize = 16;
const LONGEST_QUOTE: usize = 240;

/// A fact's error, or its whole message where the error alone says too little.
pub(super) fn quote(subject: Subject<'_>, clue: Clue<'_>) -> String {
    if clue.detail().len() >= SAYS_ENOUGH {
        innermost(clue.detail(), subject.name())
    } else {
        quote_message(subject, clue)
    }
}

pub(super) fn quote_message(subject: Subject<'_>, clue: Clue<'_>) -> String {
    innermost(&subject.history.texts.message(&clue.entry), subject.name())
}

/// `machine` is the name with which a controller prefixes its errors.
pub(super) fn innermost(error: &str, machine: &str) -> String {
    let text = structured(error).unwrap_or_else(|| unwrapped(error, machine).to_owned());
    clip(one_line(&text).trim_start_matches(": ").trim_end_matches('.'), LONGEST_QUOTE).into_owned()
}

/// A cloud's answer in JSON or `Key="value"` form, as `status code: message`.
fn structured(error: &str) -> Option<String> {
    let message = field(error, Phrase::ErrorMessageKey)?;
    let heading: Vec<&str> =
        [failed_http_status(error), field(error, Phrase::ErrorCodeKey)].into_iter().flatten().collect();
    Some(format!("{}: {message}", heading.join(" ")))
}

fn failed_http_status(error: &str) -> Option<&str> {
    const DIGITS: usize = 3;
    let (_, rest) = Phrase::BeforeHttpStatus.words().find_map(|word| error.rsplit_once(word))?;
    rest.get(..DIGITS).filter(|status| status.starts_with(['4', '5']))
}

/// The quoted value after the last of a key, however many times it has been escaped.
fn field(text: &str, keys: Phrase) -> Option<&str> {
    keys.words().find_map(|key| {
        let (_, after_key) = text.rsplit_once(key)?;
        let after_sign = after_key.trim_start_matches(['\\', '"']).strip_prefix([':', '='])?;
        let value = after_sign.trim_start().trim_start_matches('\\').strip_prefix('"')?;
        value.split(['"', '\\']).next().filter(|value| !value.is_empty())
    })
}

/// Go errors nest as `outer: inner`.
fn unwrapped<'a>(error: &'a str, machine: &str) -> &'a str {
    let line = error.lines().next().unwrap_or_default();
    let mut rest = Phrase::NetworkError.tail_of(line).unwrap_or(line);
    while let Some((outer, inner)) = rest.split_once(": ") {
        let outer = outer.to_ascii_lowercase();
        let is_wrapper = outer == machine || Phrase::Wrapper.begins(&outer);
        if !is_wrapper || Phrase::TellingWrapper.begins(&outer) {
            break;
        }
        rest = inner;
    }
    rest
}

#[cfg(test)]
mod tests {
    use super::innermost;

    #[test]
    fn keeps_only_what_the_cloud_said() {
        for (error, expected) in [
            (
                "m-1: reconciler failed to Create machine: error launching instance: VcpuLimitExceeded: too many.\n\tstatus code: 400",
                "VcpuLimitExceeded: too many",
            ),
            (
                r#"failed to create nic: StatusCode=401 -- body: {\"error\":\"invalid_client\",\"error_description\":\"AADSTS7000215: Bad secret.\\r\\nTrace\"}"#,
                "401 invalid_client: AADSTS7000215: Bad secret",
            ),
            (
                r#"failed to create vm: StatusCode=0 -- Original Error: Code="SkuNotAvailable" Message="No such size here""#,
                "SkuNotAvailable: No such size here",
            ),
            (
                "no zone: Get \"https://c.example\": dial tcp: lookup c.example: i/o timeout",
                "dial tcp: lookup c.example: i/o timeout",
            ),
            ("failed to launch: error getting AMI: none matches", "error getting AMI: none matches"),
        ] {
            assert_eq!(innermost(error, "m-1"), expected);
        }
    }
}
