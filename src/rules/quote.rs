//! Cutting an error down to the part that tells its cause.

use std::borrow::Cow;

use super::phrases::Phrase;
use crate::text::{clean, clip, clip_start, one_line};

/// What is left when a wrapper is dropped must be this long, or the wrapper says what failed.
const STANDS_ALONE: usize = 28;
const LONGEST_QUOTE: usize = 320;
/// Of a quote that is cut in the middle, this much of the end is kept.
const KEPT_TAIL: usize = 150;
/// A longer word is a digest, a token or an address with its query.
const LONGEST_WORD: usize = 72;
const KEPT_OF_WORD: usize = 56;
const KEPT_OF_DIGEST: usize = 9;

/// `machine` is the name with which a controller prefixes its errors.
pub(crate) fn innermost(error: &str, machine: &str) -> String {
    let error = Phrase::PanicBelow.tail_of(error).unwrap_or(error);
    let error = error_in_json(error).or_else(|| error_of_logger(error)).unwrap_or_else(|| error.to_owned());
    let text = match structured(&error) {
        Some(answer) => one_line(&answer.replace("\\\"", "\"")),
        None => unwrapped(&shorten_words(without_trailer(&error)), machine).to_owned(),
    };
    fit(text.trim_start_matches(": ").trim_end_matches('.'))
}

/// A line that is one JSON object as `message: error key=value…`, without what every line of its logger says.
pub(crate) fn without_json(line: &str) -> Cow<'_, str> {
    const SHOWN_ELSEWHERE: [&str; 10] =
        ["level", "ts", "time", "msg", "message", "error", "err", "v", "caller", "commit"];
    let plain = || {
        let mut text = error_in_json(line.starts_with('{').then_some(line)?)?;
        let fields: serde_json::Map<String, serde_json::Value> = serde_json::from_str(line).ok()?;
        for (key, value) in fields.iter().filter(|(key, _)| !SHOWN_ELSEWHERE.contains(&key.as_str())) {
            // A reference to an object is its name and perhaps its namespace.
            let value = value.get("name").unwrap_or(value);
            let pair = format!("{key}={}", value.as_str().map_or_else(|| value.to_string(), str::to_owned));
            if !Phrase::RoutineKey.begins(&pair) && !pair.ends_with('=') {
                text.extend([" ", &pair]);
            }
        }
        Some(clean(&text).into_owned())
    };
    plain().map_or(Cow::Borrowed(line), Cow::Owned)
}

/// A logger's line that is a JSON object, or ends with one after a tab, as `message: error`.
fn error_in_json(line: &str) -> Option<String> {
    let line = line.lines().next()?;
    let (before, object) = if line.starts_with('{') { ("", line) } else { line.rsplit_once('\t')? };
    let fields: serde_json::Map<String, serde_json::Value> = serde_json::from_str(object).ok()?;
    let first_of = |keys: &[&str]| keys.iter().find_map(|&key| fields.get(key)?.as_str());
    // A cloud's answer has a message too, but no level or time.
    let is_logged = ["level", "ts", "time", "msg"].iter().any(|&key| fields.contains_key(key));
    let message = before
        .rsplit('\t')
        .next()
        .filter(|text| !text.is_empty())
        .or(first_of(&["msg", "message"]).filter(|_| is_logged))?;
    Some(first_of(&["error", "err"]).map_or(message.to_owned(), |error| format!("{message}: {error}")))
}

/// `"message" err="error" key=…` as `message: error`.
fn error_of_logger(line: &str) -> Option<String> {
    let value_of = |key: &str| {
        let value = line.split_once(key)?.1.trim_start();
        // klog prints a value of several lines between `<` and `>`.
        let block =
            value.strip_prefix("<\n").map(|lines| lines.split("\n >").next().unwrap_or(lines).trim().to_owned());
        block.or_else(|| quoted(value))
    };
    let Some(error) = Phrase::ErrorKey.words().find_map(value_of) else {
        let inside = line.strip_prefix('"')?;
        let Some((message, keys)) = inside.split_once("\" ") else {
            return inside.strip_suffix('"').map(str::to_owned);
        };
        return keys.split(' ').next()?.contains('=').then(|| with_own_keys(message, keys));
    };
    // A cloud's answer has such keys too, but not in a logger's line.
    let message = Phrase::MessageKey.words().find_map(value_of).or_else(|| quoted(line.trim_start()))?;
    Some(format!("{}: {error}", message.trim_end_matches(['.', ':'])))
}

/// Most of a logger's keys only say which object it is working on.
fn with_own_keys(message: &str, keys: &str) -> String {
    let own: Vec<&str> = keys.split(' ').filter(|key| !Phrase::RoutineKey.begins(key)).collect();
    if own.is_empty() { message.to_owned() } else { format!("{message} ({})", own.join(" ")) }
}

/// The string that `text` starts with, without its quotes and escapes. It may have been cut off.
fn quoted(text: &str) -> Option<String> {
    let mut chars = text.strip_prefix('"')?.chars();
    let mut value = String::new();
    while let Some(c) = chars.next() {
        match c {
            '"' => break,
            '\\' => value.extend(chars.next().map(unescape)),
            _ => value.push(c),
        }
    }
    (!value.is_empty()).then_some(value)
}

fn unescape(c: char) -> char {
    match c {
        'n' => '\n',
        't' => '\t',
        _ => c,
    }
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
        let after_sign = after_key.trim_start_matches(['\\', '"']).strip_prefix([':', '='])?.trim_start();
        let (escapes, value) =
            after_sign.split_at(after_sign.find('"').filter(|&at| at == 0 || after_sign.starts_with('\\'))?);
        // A quote inside the value has more backslashes before it than the value's own.
        let is_its_end = |&(at, _): &(usize, &str)| {
            let before = &value[1..at];
            before.len() - before.trim_end_matches('\\').len() == escapes.len()
        };
        let end = value.match_indices('"').skip(1).find(is_its_end).map_or(value.len(), |(at, _)| at);
        let first_line = value[1..end].split("\\r").next()?.split("\\n").next()?;
        Some(first_line.trim_end_matches('\\')).filter(|line| !line.is_empty())
    })
}

fn without_trailer(error: &str) -> &str {
    let end = Phrase::ErrorTrailer.words().filter_map(|word| error.find(word)).min();
    &error[..end.unwrap_or(error.len())]
}

/// Also puts the text on one line.
fn shorten_words(text: &str) -> String {
    let mut words = Vec::new();
    for word in one_line(text).split(' ') {
        // What closes the word also separates it from the next error.
        let body = word.trim_end_matches([':', '"', ',', ')', ']', '\'']);
        words.push(format!("{}{}", shorten(body), &word[body.len()..]));
    }
    words.join(" ")
}

fn shorten(word: &str) -> Cow<'_, str> {
    let longest = if word.contains(['?', '=', '{']) { LONGEST_WORD } else { 2 * LONGEST_WORD };
    match word.split_once("@sha256:") {
        Some((image, digest)) if image.len() <= longest => {
            format!("{image}@sha256:{}", clip(digest, KEPT_OF_DIGEST)).into()
        }
        _ if word.len() > longest => clip(word, KEPT_OF_WORD),
        _ => word.into(),
    }
}

/// Go errors nest as `outer: inner`. Drops the outer ones that name nothing, and more if the rest is too long.
fn unwrapped<'a>(error: &'a str, machine: &str) -> &'a str {
    let mut rest = error;
    while let Some((outer, inner)) = rest.split_once(": ") {
        let is_empty_wrapper = is_empty_wrapper(outer, machine) && stands_alone(inner);
        let needs_room = rest.len() > LONGEST_QUOTE && inner.len() >= KEPT_TAIL && !is_the_cause(outer);
        if outer != machine && !is_empty_wrapper && !needs_room {
            break;
        }
        rest = inner;
    }
    rest
}

fn stands_alone(error: &str) -> bool {
    error.len() >= STANDS_ALONE || error.split_once(": ").is_some_and(|(outer, _)| is_the_cause(outer))
}

fn is_empty_wrapper(outer: &str, machine: &str) -> bool {
    let lower = outer.to_ascii_lowercase();
    let without_machine =
        if machine.is_empty() { lower.clone() } else { lower.replace(machine, "").replace("\"\"", "") };
    let names_something = without_machine.contains(|c: char| c.is_ascii_digit() || "\"'/.-_(".contains(c));
    Phrase::Wrapper.begins(&lower) && !Phrase::TellingWrapper.begins(&lower) && !names_something
}

/// A cloud's error code, or a sentence, is followed by details and not by a deeper error.
fn is_the_cause(outer: &str) -> bool {
    let is_code = !outer.contains(' ') && outer.chars().filter(char::is_ascii_uppercase).count() > 1;
    let is_shouted = !outer.contains(|c: char| c.is_ascii_lowercase());
    (is_code && !is_shouted && !Phrase::Wrapper.begins(&outer.to_ascii_lowercase())) || outer.contains(". ")
}

/// The cause may be at either end, so it is the middle that goes.
fn fit(text: &str) -> String {
    if text.chars().count() <= LONGEST_QUOTE {
        return text.to_owned();
    }
    format!("{} {}", clip(text, LONGEST_QUOTE - KEPT_TAIL), clip_start(text, KEPT_TAIL))
}

#[cfg(test)]
mod tests {
    use super::{innermost, without_json};

    #[test]
    fn a_json_line_is_shown_by_its_message_and_its_own_keys() {
        let line = r#"{"level":"INFO","time":"2031-03-04T10:00:00Z","logger":"c","message":"launched","zone":"a\u001b[2J","NodeClaim":{"name":"n-1"}}"#;
        let shown = without_json(line);
        assert!(
            shown.starts_with("launched ") && shown.contains("NodeClaim=n-1") && shown.contains("zone=a"),
            "{shown}"
        );
        assert!(!shown.contains(['\u{1b}', '{']) && !shown.contains("logger"), "{shown}");
        assert_eq!(without_json(r#"{"a":1}"#), r#"{"a":1}"#);
    }

    #[test]
    fn keeps_only_what_the_cloud_said() {
        for (error, expected) in [
            (
                "m-1: reconciler failed to Create machine: error launching instance: VcpuLimitExceeded: too many cores.\n\tstatus code: 400",
                "VcpuLimitExceeded: too many cores",
            ),
            (
                r#"failed to create nic: StatusCode=401 -- body: {\"error\":\"invalid_client\",\"error_description\":\"AADSTS7000215: Bad secret.\\r\\nTrace\"}"#,
                "401 invalid_client: AADSTS7000215: Bad secret",
            ),
            (
                r#"failed to create vm: StatusCode=0 -- Original Error: Code="SkuNotAvailable" Message="No size \"D9\" here""#,
                r#"SkuNotAvailable: No size "D9" here"#,
            ),
            (
                "failed to create vm: PUT https://c.example/vm\n-----\nRESPONSE 409: 409 Conflict\nERROR CODE: Full\n-----\n{\n \"error\": {\n  \"code\": \"Full\",\n  \"message\": \"No room.\"\n }\n}",
                "409 Full: No room",
            ),
            ("failed to launch: error getting AMI: none matches", "error getting AMI: none matches"),
        ] {
            assert_eq!(innermost(error, "m-1"), expected);
        }
    }

    #[test]
    fn keeps_what_failed_and_why() {
        for (error, expected) in [
            ("failed to list zones: context deadline exceeded", "failed to list zones: context deadline exceeded"),
            (
                r#""Unable to register node" err="Post \"https://api.example\": EOF" node="n-1""#,
                r#"Post "https://api.example": EOF"#,
            ),
            (
                r#" "msg"="Reconciler error" "error"="panic: the pump is dry [recovered]" "name"="m-1""#,
                "panic: the pump is dry [recovered]",
            ),
            ("reconciling\npanic: index out of range\n\ngoroutine 1 [running]:", "panic: index out of range"),
        ] {
            assert_eq!(innermost(error, "m-1"), expected);
        }
    }

    #[test]
    fn the_cause_survives_any_length_of_wrappers() {
        let wrappers = "while syncing pool/worker-7 with its 12 parts: ".repeat(40);
        assert!(innermost(&format!("{wrappers}the gasket has blown"), "").ends_with(": the gasket has blown"));
        let details = "Ask the account's owner for more. ".repeat(40);
        assert!(innermost(&format!("{wrappers}NoGaskets: None left. {details}"), "").contains("NoGaskets: None left"));
    }
}
