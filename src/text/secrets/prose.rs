//! Telling a secret from what is said about one. `pullSecret: not found` is the diagnosis, and must be left whole.

use super::cue::{glimpse, is_blank, run_of};
use super::value::{Assignment, Value};

/// Words that tell of trouble or of a state, wherever they stand in a value.
const REMARKS: &[&str] = &[
    "absent",
    "cannot",
    "could not",
    "denied",
    "empty",
    "error",
    "exceeded",
    "expired",
    "fail",
    "forbidden",
    "incorrect",
    "invalid",
    "mismatch",
    "missing",
    "not found",
    "notfound",
    "refused",
    "rejected",
    "required",
    "revoked",
    "timeout",
    "unable",
    "unauthorized",
    "unavailable",
    "unknown",
    "unset",
];
const NO_VALUES: &[&str] = &["true", "false", "nil", "null", "none", "eof", "yes", "no", "ok", "set", "redacted"];
/// How `fmt`, YAML and templates begin a structure or a stand-in.
const OPENERS: &[&str] = &["{", "[", "map[", "&{", "${", "$(", "(*", "%s", "%!"];
/// The clause before a name is looked at for this long.
const CLAUSE_BYTES: usize = 120;
const LONGEST_WORD: usize = 15;
const LONGEST_ACRONYM: usize = 4;
const SHORTEST_RANDOM: usize = 8;
const SHORTEST_HEXADECIMAL: usize = 24;

/// It holds nothing, or somebody has hidden it already.
pub(super) fn is_stand_in(value: &str) -> bool {
    let is_variable = |name: &str| name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    // Kubernetes prints a pointer to false as `*false`.
    let pointed_at = value.strip_prefix('*').unwrap_or(value);
    value.chars().all(|c| "*xX.".contains(c))
        || NO_VALUES.iter().any(|word| word.eq_ignore_ascii_case(pointed_at))
        || (OPENERS.iter().any(|opener| value.starts_with(opener)) && !is_odd_password(value))
        || (value.starts_with('<') && value[1..].chars().all(|c| c.is_ascii_alphabetic() || " -_>".contains(c)))
        || value.strip_prefix('$').is_some_and(is_variable)
}

/// One that happens to begin with a bracket.
fn is_odd_password(value: &str) -> bool {
    looks_random(value) && !value.contains(['"', '\'', ':', '\\', '$'])
}

/// A file or an address says where a secret is.
pub(super) fn is_location(value: &str) -> bool {
    let is_path = value.starts_with('/') && !value.split('/').any(|part| looks_random(part) || part.ends_with('='));
    is_path || ["http://", "https://", "file://", "./", "~/"].iter().any(|start| value.starts_with(start))
}

/// Whether what follows `name: ` goes on with a sentence or a chain of errors. `before` ends with the name.
pub(super) fn goes_on_talking(before: &str, value: Value<'_>) -> bool {
    if value.is_quoted {
        return value.text.contains(' ') && has_remark(value.text);
    }
    let word = value.text.trim_end_matches(['.', ':']);
    let is_next_cause = value.text.ends_with(':') && !looks_random(word);
    // An HTTP status, or the name of an error.
    let is_code = word.len() == "401".len() && word.bytes().all(|byte| byte.is_ascii_digit());
    if is_next_cause || (is_code && is_followed_by_words(value.rest)) {
        return true;
    }
    let is_identifier = word.contains(|c: char| c.is_ascii_uppercase() || "._/-".contains(c));
    is_wordy(word)
        && (has_remark(word) || is_followed_by_words(value.rest) || (is_identifier && has_remark(last_clause(before))))
}

/// Made only of words, as `permission`, `ServerFaultCode` and `context.DeadlineExceeded` are.
pub(super) fn is_wordy(text: &str) -> bool {
    let (mut capitals, mut letters) = (0, 0);
    for c in text.chars() {
        match c {
            'A'..='Z' if letters > 0 && letters + capitals.min(1) < "Is".len() => return false,
            'A'..='Z' if letters > 0 => (capitals, letters) = (1, 0),
            'A'..='Z' => capitals += 1,
            'a'..='z' => letters += 1,
            '.' | '_' | '-' | '/' | '#' | '\'' | '(' | ')' => (capitals, letters) = (0, 0),
            _ => return false,
        }
        if letters > LONGEST_WORD || (letters > 0 && capitals > LONGEST_ACRONYM + 1) {
            return false;
        }
    }
    true
}

/// Unlike the name of an object, which is all in lower case.
pub(super) fn looks_random(value: &str) -> bool {
    let has = |is_kind: fn(&u8) -> bool| value.as_bytes().iter().any(is_kind);
    let is_mixed = has(u8::is_ascii_uppercase) && (has(u8::is_ascii_lowercase) || has(u8::is_ascii_digit));
    let is_hexadecimal = value.len() >= SHORTEST_HEXADECIMAL && value.bytes().all(|byte| byte.is_ascii_hexdigit());
    // A condition, such as `Available=True`, is two words.
    let is_words = value.splitn(2, '=').all(|side| !side.is_empty() && is_wordy(side));
    is_hexadecimal || (value.len() >= SHORTEST_RANDOM && is_mixed && !is_words)
}

fn has_remark(text: &str) -> bool {
    let text = glimpse(text, CLAUSE_BYTES).to_ascii_lowercase();
    REMARKS.iter().any(|remark| text.contains(remark))
}

/// And not by the next `name: value`.
fn is_followed_by_words(rest: &str) -> bool {
    let next = rest.trim_start_matches(is_blank);
    if next.len() == rest.len() || next.is_empty() || next.starts_with(['\n', '#']) {
        return false;
    }
    let name = run_of(next, |c| c.is_ascii_alphanumeric() || "_-".contains(c));
    let is_next_field = !name.is_empty() && Assignment::after_name(&next[name.len()..]).is_some();
    !is_next_field || has_remark(next)
}

fn last_clause(before: &str) -> &str {
    let start = before.char_indices().rev().take(CLAUSE_BYTES).take_while(|&(_, c)| c != '\n').last();
    &before[start.map_or(before.len(), |(at, _)| at)..]
}
