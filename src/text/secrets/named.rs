//! A value under a name that says it is secret: `password: x`, `--client-secret x`, `<token>x</token>`.

use super::cue::{Cue, Secret, glimpse, is_blank, run_of, strip_word};
use super::prose::{goes_on_talking, is_location, is_stand_in, is_wordy, looks_random};
use super::value::{Alphabet, Assignment, Value, past_quote, quote_at_start_of};

/// Every ending in `NAMES` holds one of these.
pub(super) const CUES: &[&str] =
    &["pass", "pwd", "secret", "token", "key", "auth", "credential", "dockercfg", "dockerconfig", "sig=", "signature"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum NameKind {
    /// Chosen by a person, so it may be anything.
    Password,
    /// Made by a program.
    Key,
    /// Mostly the name of a Secret object, or some other harmless thing. Only a random value is hidden.
    Doubtful,
    Harmless,
}

/// How names end, in lower case and without `-`, `_` and `.`. The first that fits counts.
pub(super) const NAMES: &[(NameKind, &[&str])] = &[
    // These make a request safe to repeat, or say where a list goes on. They tie a call to its machine.
    (NameKind::Harmless, &["clienttoken", "nexttoken", "pagetoken", "continuetoken", "idempotencytoken", "bypass"]),
    (NameKind::Password, &["password", "passwd", "passphrase", "passwordhash", "passcode", "pwd"]),
    (
        NameKind::Key,
        &[
            "token",
            "clientsecret",
            "credentialsecret",
            "tokensecret",
            "appsecret",
            "apisecret",
            "sharedsecret",
            "secretkey",
            "secretaccesskey",
            "sharedaccesskey",
            "accountkey",
            "apikey",
            "privatekey",
            "encryptionkey",
            "masterkey",
            "sharedkey",
            "keydata",
            "dockercfg",
            "dockerconfigjson",
            "accesssignature",
            "amzsignature",
            "googsignature",
        ],
    ),
    (NameKind::Doubtful, &["secret", "auth", "credential", "credentials", "accesskey", "signature"]),
];

/// What follows a flag that is spoken of, as in `--password is required`.
const FLAG_TALK: &[&str] = &["is", "was", "has", "must", "and", "or", "not", "flag", "string", "cannot", "can", "via"];
const LONGEST_NAME: usize = 64;
const SHORTEST_KEY: usize = 6;
/// Enough of a value to judge it by.
const JUDGED_BYTES: usize = 400;

pub(super) fn find(cue: Cue<'_>) -> Option<Secret> {
    let name = Name::around(cue);
    let place = name.value_place()?;
    let kind = name.kind()?;
    let is_in_query = name.before.ends_with(['?', '&']) && !name.after.starts_with([' ', ':']);
    let alphabet = if kind == NameKind::Password && !is_in_query { Alphabet::Any } else { Alphabet::Token };
    let read = |text| match place.syntax {
        Syntax::Element => Value { text: run_of(text, |c| c != '<').trim(), is_quoted: true, rest: "" },
        _ => Value::at_start_of(text, alphabet),
    };
    let opening = read(glimpse(place.text, JUDGED_BYTES));
    let is_talk = place.syntax == Syntax::MaybeProse && goes_on_talking(&cue.text[..cue.end], opening);
    if is_talk || !may_be_secret(kind, opening.text) {
        return None;
    }
    Some(cue.range_of(read(place.text).text))
}

fn may_be_secret(kind: NameKind, value: &str) -> bool {
    if is_stand_in(value) || is_location(value) || value.starts_with("-----") {
        return false;
    }
    match kind {
        NameKind::Password => true,
        NameKind::Key => value.len() >= SHORTEST_KEY,
        NameKind::Doubtful => looks_random(value) && !value.contains([' ', ':', '{']),
        NameKind::Harmless => false,
    }
}

struct Name<'a> {
    before: &'a str,
    text: &'a str,
    after: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    Field,
    MaybeProse,
    Element,
}

/// Where a name's value begins.
struct ValuePlace<'a> {
    text: &'a str,
    syntax: Syntax,
}

fn is_of_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_.".contains(c)
}

impl<'a> Name<'a> {
    fn around(cue: Cue<'a>) -> Self {
        let back = cue.before().bytes().rev().take(LONGEST_NAME).take_while(|&byte| is_of_name(byte.into())).count();
        let forth = run_of(glimpse(&cue.text[cue.start..], LONGEST_NAME), is_of_name).len();
        let (start, end) = (cue.start - back, cue.start + forth);
        Self { before: &cue.text[..start], text: &cue.text[start..end], after: &cue.text[end..] }
    }

    fn kind(&self) -> Option<NameKind> {
        let mut plain = self.text.to_ascii_lowercase();
        // Too short to be known by their ending.
        match plain.rsplit(['-', '_', '.']).next() {
            Some("pass") if plain.contains('_') || !self.after.starts_with([':', ' ']) => {
                return Some(NameKind::Password);
            }
            Some("sig") if self.before.ends_with(['?', '&', ';']) => return Some(NameKind::Key),
            Some("u0026sig") => return Some(NameKind::Key),
            // A registry's entry in a pull secret.
            Some("auth" | "u0022auth" | "x22auth") if quote_at_start_of(self.after).is_some() => {
                return Some(NameKind::Key).filter(|_| !plain.contains(['-', '_', '.']));
            }
            _ => {}
        }
        plain.retain(|c| c.is_ascii_alphanumeric());
        let plain = plain.trim_end_matches(|c: char| c.is_ascii_digit());
        let (kind, _) = NAMES.iter().find(|(_, endings)| endings.iter().any(|ending| plain.ends_with(ending)))?;
        Some(*kind)
    }

    fn value_place(&self) -> Option<ValuePlace<'a>> {
        if let Some(assignment) = Assignment::after_name(self.after) {
            // The end of a path, as in `open /etc/passwd: ...`.
            if self.before.ends_with('/') && !self.after.starts_with('=') {
                return None;
            }
            return Some(ValuePlace::of(&assignment));
        }
        if self.before.trim_end_matches(':').trim_end_matches(is_of_name).ends_with('<') {
            let text = &self.after[glimpse(self.after, LONGEST_NAME).find('>')? + 1..];
            // `<password>` alone is a stand-in, as in a program's usage.
            let is_closed = text[text.find('<')?..].starts_with("</");
            return is_closed.then_some(ValuePlace { text, syntax: Syntax::Element });
        }
        let next = past_quote(self.after).trim_start_matches([',', ' ', '\t', '\n']);
        if next.len() == self.after.len() {
            return None;
        }
        // A variable of a container: its name in one field, and its value in the next.
        if let Some(assignment) = strip_word(past_quote(next), "value").and_then(Assignment::after_name) {
            return Some(ValuePlace { text: assignment.value, syntax: Syntax::Field });
        }
        if self.text.starts_with('-') && !past_quote(next).starts_with('-') {
            let value = Value::at_start_of(glimpse(next, JUDGED_BYTES), Alphabet::Any);
            let is_spoken_of = !value.is_quoted && FLAG_TALK.contains(&value.text);
            return (!is_spoken_of).then_some(ValuePlace { text: next, syntax: Syntax::Field });
        }
        let is_quoted = self.after.starts_with(is_blank) && quote_at_start_of(next).is_some();
        (is_quoted && self.kind() == Some(NameKind::Password))
            .then_some(ValuePlace { text: next, syntax: Syntax::MaybeProse })
    }
}

impl<'a> ValuePlace<'a> {
    fn of(assignment: &Assignment<'a>) -> Self {
        let text = assignment.value;
        // A block of YAML has its value on the next line.
        if let Some(below) = ["|\n", "|-\n", ">\n", ">-\n"].iter().find_map(|sign| text.strip_prefix(sign)) {
            return Self { text: below.trim_start(), syntax: Syntax::Field };
        }
        // A header is a list of values.
        if let Some(item) = text.strip_prefix('[') {
            let first = Value::at_start_of(glimpse(item, JUDGED_BYTES), Alphabet::Token);
            if first.is_quoted || (!is_wordy(first.text) && (first.rest.starts_with(']') || first.rest.is_empty())) {
                return Self { text: item, syntax: Syntax::Field };
            }
        }
        Self { text, syntax: if assignment.may_be_prose { Syntax::MaybeProse } else { Syntax::Field } }
    }
}
