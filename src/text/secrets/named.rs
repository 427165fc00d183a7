//! A value under a name that says it is secret: `password: x`, `--client-secret x`, `<token>x</token>`.
//!
//! Such a value is hidden unless it is plainly an error, a path or a stand-in. `pullSecret: not found` is the
//! diagnosis, and must be left whole.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::Secret;
use super::forms::compile;

/// Every name in `NAME` holds one of these.
pub(super) const CUES: &[&str] = &[
    "pass",
    "pw",
    "psk",
    "secret",
    "token",
    "key",
    "auth",
    "cred",
    "dockercfg",
    "dockerconfig",
    "sig=",
    "signature",
    "cookie",
];

/// The end of a name, and what leads from it to the value.
pub(super) static NAME: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r#"(?: (?<password> pass (?: word | wd | phrase | code )? | (?: \b | _ | root ) (?: pwd? | psk ) | (?-i: Pwd | PWD ) )
             | (?<key> token | docker (?: cfg | configjson ) | (?: \b | _ | 26 ) sig | _cookie | signature | key [-_]? data
                 | (?: client | app | api | shared | webhook | consumer | token | credential ) [-_.\x20]? secret
                 | (?: secret | access | account | api | private | encryption | master | shared | license | activation
                     | (?: \b | _ ) signing | auth | storage | subscription ) [-_.\x20]? key )
             | secret | auth | cred (?: ential )? s? | (?: _ | -- ) key )
           (?: [-_.]? (?: hash | data | value | string | b64 | base64 | \d ) )?
           (?: (?: QUOTE | [\s,] | \\n )+ (?: value QUOTE? \s* [:=] | -v \x20 | --value ) \s*
             | (?<element> (?: </key> \s* <string | QUOTE? (?: \x20 [\w:-]+ = QUOTE [^<>\n]* )? ) > ) \s*
             | (?: QUOTE | [*_\]] | </\w+> )* (?: \x20 (?: for \x20 [^\s:]+ (?: \x20 \S+ )? | \( [^()\n]* \) ) )? [\x20\t]*
               (?<sign> := | => | -> | [=:|] ) (?: \*\*? \x20 | </\w+> )? (?<space> [\x20\t]+ )? (?: [|>] [-+]? (?: \r?\n | \\n ) \s* )?
             | QUOTE* (?<list> , ) \x20*
             | (?<words> QUOTE* [\x20\t]+ (?: (?: is | was | to | set \x20 to ) :? \x20+ )? ) )"#,
    )
});

/// What opens a value: its type as Go prints that, a list's bracket, Python's prefix, and quotes.
pub(super) static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    compile(r"^ (?: (?: (?: \( [\w=]+ \) \x20 )+ | string\( | \[\]string\{ ) | \[ | <\w+> )? (?: [ub]? (QUOTE{1,3}) )?")
});

/// A plan of changes gives the old value and then the new one.
static NEW_VALUE: LazyLock<Regex> = LazyLock::new(|| compile(r#"^ " \x20 [-=]> \x20 " ([^"\n]+)"#));

/// Where a password with spaces in it ends.
static NEXT_FIELD: LazyLock<Regex> =
    LazyLock::new(|| compile(r#"\n | \\n | ,\x20 | \t | \x20 [\x20\#|(-] | \x20 [\w.-]+ [:=] | \\*" | $"#));

/// Words that tell of trouble or of a state.
const REMARKS: &str = "absent bad cannot could couldn denied deprecated empty err error exceeded expired expires fail \
    failed failure fault forbidden illegal incorrect invalid malformed mismatch missing must no not refused rejected \
    required revoked timed timeout unable unauthorized unavailable unexpected unknown unset unsupported wrong";
const NO_VALUES: &str = "true false nil null none eof yes no ok set redacted";
/// These make a request safe to repeat, or say where a list goes on. They tie a call to its machine.
const HARMLESS_NAMES: &str = "clienttoken nexttoken pagetoken continuetoken idempotencytoken bypass";
/// Enough of a value, and of the clause before its name, to judge it by.
const JUDGED_BYTES: usize = 200;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Chosen by a person, so it may be anything.
    Password,
    /// Made by a program.
    Key,
    /// It often holds the name of a Secret object, or a setting.
    Vague,
}

/// How a name leads to its value.
#[derive(Clone, Copy, PartialEq)]
enum Link {
    Assignment,
    /// A colon and a space, which also part the causes of an error.
    Colon,
    /// Only a space or a comma, as in a sentence.
    Space,
}

pub(super) fn secrets_in(text: &str) -> Vec<Secret> {
    let (mut secrets, mut from) = (Vec::new(), 0);
    while let Some(found) = next_name(text.as_bytes(), from) {
        let (whole, has) = (found.get_match(), |group| found.name(group).is_some());
        let (Some(before), Some(rest)) = (text.get(..whole.start()), text.get(whole.end()..)) else { break };
        let clause = ending(before, JUDGED_BYTES).rsplit('\n').next().unwrap_or_default();
        let outside = clause.trim_end_matches(is_of_name);
        let name = run_of(start(&text[before.len() - (clause.len() - outside.len())..], JUDGED_BYTES), is_of_name);
        let sign = found.name("sign").map(|sign| sign.as_bytes());
        let is_flag = name.starts_with("--");
        let link = match sign {
            Some(b":") if has("space") => Link::Colon,
            Some(b"|") => Link::Space,
            None if has("words") || has("list") => {
                if is_flag {
                    Link::Colon
                } else {
                    Link::Space
                }
            }
            _ => Link::Assignment,
        };
        let kind = match (has("password"), has("key")) {
            (true, _) => Kind::Password,
            (_, true) => Kind::Key,
            _ if name == "auth" && outside.ends_with(['"', '\'', ';']) => Kind::Key,
            _ => Kind::Vague,
        };
        let mut value = Value::at_start_of(start(rest, JUDGED_BYTES), kind, outside);
        if has("element") {
            value = Value { text: run_of(start(rest, JUDGED_BYTES), |c| c != '<'), is_quoted: true };
        }
        let is_unclosed = has("element") && !start(rest, 8 * JUDGED_BYTES).contains("</");
        // The end of a path, as in `open /etc/passwd: ...`, or of an image's name before its tag.
        let is_tag = !has("space") && value.text.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit());
        let is_file =
            outside.ends_with('/') && sign.is_some_and(|sign| sign == b":") && (is_wordy(value.text) || is_tag);
        let is_in_arn = outside.rsplit(' ').next().is_some_and(|word| word.starts_with("arn:"));
        let is_next_key = start(rest, JUDGED_BYTES)
            .split_once(value.text)
            .is_some_and(|(_, after)| after.trim_start_matches('\\').starts_with("\":"));
        from = whole.end();
        if is_unclosed
            || is_file
            || is_in_arn
            || (has("list") && (!value.is_quoted || is_next_key))
            || is_harmless(name, link)
            || !value.is_secret(kind, link, clause, rest)
        {
            continue;
        }
        let mut hidden =
            if has("element") { run_of(rest, |c| c != '<') } else { Value::at_start_of(rest, kind, outside).text };
        let offset = hidden.as_ptr().addr() - text.as_ptr().addr();
        if kind == Kind::Password && link == Link::Colon && !is_flag && !value.is_quoted {
            let line = &text[offset..];
            let end = NEXT_FIELD.find_at(start(line, JUDGED_BYTES).as_bytes(), hidden.len().min(JUDGED_BYTES / 2));
            let words = line.get(..end.map_or(0, |end| end.start())).unwrap_or_default();
            if words.len() > hidden.len() && !has_remark(&words[hidden.len()..]) {
                hidden = words;
            }
        }
        from = offset + hidden.len();
        secrets.push(offset..from);
        let new_value = NEW_VALUE.captures(&text.as_bytes()[from..]).and_then(|found| found.get(1));
        secrets.extend(new_value.map(|value| from + value.start()..from + value.end()));
    }
    secrets
}

/// The search for what follows a name can run to the end of the text, so each search sees only a part of that.
fn next_name(text: &[u8], from: usize) -> Option<Captures<'_>> {
    const STEP: usize = 2 * JUDGED_BYTES;
    (from..text.len()).step_by(STEP).find_map(|from| {
        let found = NAME.captures_at(&text[..text.len().min(from + 2 * STEP)], from)?;
        (found.get_match().start() < from + STEP).then_some(found)
    })
}

fn is_of_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_.".contains(c)
}

fn is_harmless(name: &str, link: Link) -> bool {
    let plain = name.to_ascii_lowercase().replace(['-', '_', '.'], "");
    // Go's tests print `--- PASS: TestName`.
    HARMLESS_NAMES.split(' ').any(|harmless| plain.ends_with(harmless)) || (name == "PASS" && link == Link::Colon)
}

#[derive(Clone, Copy)]
struct Value<'a> {
    text: &'a str,
    is_quoted: bool,
}

impl<'a> Value<'a> {
    /// `outside` is what precedes the name.
    fn at_start_of(text: &'a str, kind: Kind, outside: &str) -> Self {
        let opening = OPENING.captures(text.as_bytes());
        let inside = &text[opening.as_ref().map_or(0, |opening| opening.get_match().end())..];
        if let Some(quote) = opening.and_then(|opening| text.get(opening.get(1)?.range())) {
            // A quote that has more backslashes than the opening one is part of the value.
            let closing = inside.match_indices(quote).map(|(at, _)| at).find(|&at| !inside[..at].ends_with('\\'));
            let is_empty =
                inside.starts_with([',', ' ', '}', ']', ')', '\n']) && quote.matches(['"', '\'']).count() == 2;
            let end = if is_empty { 0 } else { closing.unwrap_or_else(|| run_of(inside, |c| c != '\n').len()) };
            return Self { text: &inside[..end], is_quoted: true };
        }
        if kind != Kind::Password || outside.ends_with(['?', '&']) {
            return Self {
                text: run_of(inside, |c| !c.is_whitespace() && !"\"'`\\,;&)]}<".contains(c)),
                is_quoted: false,
            };
        }
        // A password may hold anything but the end of the string, list or structure that it stands in.
        let word = run_of(if inside.len() + 1 == text.len() { text } else { inside }, |c| !c.is_whitespace());
        let end = ["\",\"", "\"}", "\\n", ",Value", "</"]
            .iter()
            .filter_map(|closer| start(word, JUDGED_BYTES).find(closer))
            .min();
        Self {
            text: word[..end.unwrap_or(word.len())].trim_end_matches(['"', '\'', '\\', ',', ';', ')', ']', '}']),
            is_quoted: false,
        }
    }

    /// `clause` precedes its name, and `rest` is the text from the value on.
    fn is_secret(self, kind: Kind, link: Link, clause: &str, rest: &str) -> bool {
        let word = self.text.trim_end_matches(['.', ':']);
        let is_path = word.starts_with('/') && !word.split('/').any(|part| looks_random(part) || part.ends_with('='));
        let is_place =
            is_path || word.contains("://") || ["./", "~/", "--"].iter().any(|start| word.starts_with(start));
        if is_stand_in(word) || is_place || (kind != Kind::Password && word.len() < "abcdef".len()) {
            return false;
        }
        let is_object_name = word.contains(['-', '/', '.'])
            && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-/._".contains(c))
            && !word.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
        let is_in_words = word.split([' ', '=', ':']).all(is_wordy);
        match (kind, link) {
            // The next field, or a remark in brackets.
            (_, Link::Space)
                if word.starts_with('(')
                    || word.trim_end_matches('=').contains('=')
                    || (!self.is_quoted && word.contains('.') && !looks_random(word)) =>
            {
                false
            }
            (Kind::Vague, Link::Space) => {
                looks_random(word) && word.len() >= 16 && !word.contains(['/', ':', ' ', '='])
            }
            (Kind::Key, Link::Space) => {
                !is_in_words && !is_object_name && word.len() >= 12 && !word.contains([' ', ':'])
            }
            (Kind::Password, Link::Space) if self.is_quoted => !word.contains(' '),
            (Kind::Password, Link::Space) => !is_in_words && !is_object_name && word.len() >= "abcdef".len(),
            (Kind::Vague, _) if is_object_name || is_in_words && !clause.ends_with('_') => false,
            (_, Link::Assignment) => true,
            (_, Link::Colon) => !self.is_talk(clause, rest),
        }
    }

    /// Whether it goes on with a sentence or a chain of errors.
    fn is_talk(self, clause: &str, rest: &str) -> bool {
        if self.is_quoted {
            return self.text.contains(' ') && has_remark(self.text);
        }
        let word = self.text.trim_end_matches(['.', ':']);
        let words: Vec<&str> = start(rest, JUDGED_BYTES).lines().next().unwrap_or_default().split(' ').collect();
        let is_next_cause = self.text.ends_with(':') && !looks_random(word);
        let is_status = word.len() == "401".len() && word.parse::<u16>().is_ok() && words.len() > 1;
        let is_identifier = word.contains(|c: char| c.is_ascii_uppercase() || "._/-".contains(c));
        let follows_error = has_remark(clause) && (is_identifier || words.len() > 1);
        let opens_remark =
            words.iter().take(2).any(|word| has_remark(word)) || ["is", "flag", "string"].contains(&word);
        is_next_cause || is_status || (is_wordy(word) && (follows_error || opens_remark))
    }
}

/// It holds nothing, or somebody has hidden it already.
pub(super) fn is_stand_in(value: &str) -> bool {
    // Kubernetes prints a pointer to false as `*false`.
    let bare = value.trim_matches(['*', '[', ']', '<', '>']);
    let opens_structure =
        ["{", "[", "map[", "&", "${", "$(", "(*", "%s", "%!"].iter().any(|opener| value.starts_with(opener));
    let is_odd_password = looks_random(value) && !value.contains(['"', '\'', ':', '\\', '$']);
    bare.chars().all(|c| "*xX.".contains(c))
        || NO_VALUES.split(' ').chain(["masked"]).any(|word| word.eq_ignore_ascii_case(bare))
        || (opens_structure && !is_odd_password)
        || (value.starts_with('<') && is_wordy(bare))
        || value.strip_prefix('$').is_some_and(|name| name.chars().all(|c| c.is_ascii_uppercase() || c == '_'))
}

/// Made only of words, as `permission`, `ServerFaultCode` and `context.DeadlineExceeded` are.
pub(super) fn is_wordy(text: &str) -> bool {
    const LONGEST_WORD: usize = 15;
    const LONGEST_ACRONYM: usize = 4;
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
    let is_hexadecimal = value.len() >= 24 && value.bytes().all(|byte| byte.is_ascii_hexdigit());
    // A condition, such as `Available=True`, is two words.
    let is_words = value.splitn(2, '=').all(|side| !side.is_empty() && is_wordy(side));
    is_hexadecimal || (value.len() >= 8 && is_mixed && !is_words)
}

/// Only whole words count, and each hump of `AuthenticationFailed` is one.
fn has_remark(text: &str) -> bool {
    let mut word = String::new();
    for c in text.chars().chain([' ']) {
        let begins_hump = c.is_ascii_uppercase() && word.ends_with(|last: char| last.is_ascii_lowercase());
        if begins_hump || !c.is_ascii_alphanumeric() {
            if REMARKS.split(' ').any(|remark| remark.eq_ignore_ascii_case(&word)) {
                return true;
            }
            word.clear();
        }
        word.extend(Some(c).filter(char::is_ascii_alphanumeric));
    }
    false
}

/// The start of `text` that is all such characters.
pub(super) fn run_of(text: &str, belongs: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|c| !belongs(c)).unwrap_or(text.len())]
}

/// No more than `bytes` of it, so that a text full of names is not read again for each.
fn start(text: &str, bytes: usize) -> &str {
    (0..=bytes).rev().find_map(|end| text.get(..end.min(text.len()))).unwrap_or_default()
}

fn ending(text: &str, bytes: usize) -> &str {
    (text.len().saturating_sub(bytes)..).find_map(|start| text.get(start..)).unwrap_or_default()
}
