//! Message patterns: plain text with named holes, such as `{machine}: going into phase {detail}`.
//!
//! Not regular expressions: these need no compiling at start, no escaping in a
//! rule file, and each has a literal that a byte search can find first.

use serde::Deserialize;

use crate::model::Flavour;
use crate::vocab::vocabulary;

/// Bounds backtracking, with `MOST_GAPS`, on hostile lines.
const MOST_TRIES: usize = 8;
const MOST_GAPS: usize = 4;
const SHORTEST_NEEDLE: usize = 4;
const SHORTEST_INSTANCE: usize = 4;
const LONGEST_NAME: usize = 512;
const QUOTES: [&str; 3] = ["\"", "\\\"", "'"];

vocabulary! {
    pub(super) enum Hole {
        Machine = "machine",
        Node = "node",
        Instance = "instance",
        Address = "address",
        Csr = "csr",
        Request = "request",
        Detail = "detail",
        Skip = "",
    }
}

#[derive(Debug)]
enum Piece {
    Text(String),
    Hole(Hole),
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Pattern {
    pieces: Vec<Piece>,
    needle: String,
}

/// What each hole matched.
#[derive(Default)]
pub(super) struct Captures<'a>([Option<&'a str>; Hole::ALL.len()]);

impl<'a> Captures<'a> {
    /// An address comes without its port, and a detail without quotes around it.
    pub(super) fn get(&self, hole: Hole) -> Option<&'a str> {
        let text = self.0[hole as usize]?;
        let text = match hole {
            Hole::Address => without_port(text),
            Hole::Detail => without_quotes(text.trim()),
            _ => text,
        };
        if text.is_empty() { None } else { Some(text) }
    }

    fn set(&mut self, hole: Hole, text: &'a str) {
        self.0[hole as usize] = Some(text);
    }
}

impl Hole {
    /// The holes whose text is kept.
    pub(super) fn named() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(|&hole| hole != Self::Skip)
    }

    /// A gap matches any text, and any other hole one name.
    fn is_gap(self) -> bool {
        matches!(self, Self::Detail | Self::Skip)
    }

    fn allows(self, byte: u8) -> bool {
        let signs: &[u8] = match self {
            Self::Instance => b"-._:/",
            Self::Address => b"-.:[]%",
            _ => b"-._",
        };
        byte.is_ascii_alphanumeric() || signs.contains(&byte)
    }

    /// Keeps `Creating machine 1 of 2` and prose from being taken for names.
    fn accepts(self, word: &str) -> bool {
        if !word.ends_with(|c: char| c.is_ascii_alphanumeric() || c == ']') {
            return false;
        }
        let has = |test: fn(&u8) -> bool| word.as_bytes().iter().any(test);
        match self {
            Self::Machine => has(u8::is_ascii_lowercase) && (has(u8::is_ascii_digit) || word.contains('-')),
            Self::Node | Self::Csr => has(u8::is_ascii_alphabetic) || word.contains('.'),
            Self::Instance => word.len() >= SHORTEST_INSTANCE,
            _ => true,
        }
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        Self::parse(&source)
    }
}

impl Pattern {
    pub(super) fn parse(source: &str) -> Result<Self, String> {
        let mut pieces = split(source)?;
        let (mut gaps, mut needle) = (0, "");
        for piece in &pieces {
            match piece {
                Piece::Hole(hole) if hole.is_gap() => gaps += 1,
                Piece::Text(text) if text.len() >= needle.len() => needle = text,
                _ => {}
            }
        }
        if gaps > MOST_GAPS {
            return Err(format!("a pattern may have at most {MOST_GAPS} of {{}} and {{detail}}"));
        }
        if needle.len() < SHORTEST_NEEDLE {
            return Err(format!("a pattern needs a run of at least {SHORTEST_NEEDLE} plain characters"));
        }
        let needle = needle.to_owned();
        // Text may match anywhere, but a leading name must start the message.
        if matches!(pieces.first(), Some(Piece::Text(_))) {
            pieces.insert(0, Piece::Hole(Hole::Skip));
        }
        Ok(Self { pieces, needle })
    }

    /// Makes it match only at the start of a message.
    pub(super) fn at_start(mut self) -> Self {
        if matches!(self.pieces.first(), Some(Piece::Hole(Hole::Skip))) {
            self.pieces.remove(0);
        }
        self
    }

    /// The longest run of plain text: what to search for.
    pub(super) fn needle(&self) -> &str {
        &self.needle
    }

    /// `None` if the message does not match.
    pub(super) fn captures<'a>(&self, message: &'a str) -> Option<Captures<'a>> {
        let mut captures = Captures::default();
        if matches(&self.pieces, message, &mut captures) { Some(captures) } else { None }
    }
}

fn split(source: &str) -> Result<Vec<Piece>, String> {
    let mut pieces = Vec::new();
    let (mut text, mut rest) = (String::new(), source);
    while let Some((before, after)) = rest.split_once('{') {
        text.push_str(before);
        if let Some(after) = after.strip_prefix('{') {
            text.push('{');
            rest = after;
            continue;
        }
        let (name, after) = after.split_once('}').ok_or("a '{' is not closed; write '{{' for a plain brace")?;
        let Some(hole) = Hole::from_word(name) else {
            let known: Vec<String> = Hole::ALL.iter().map(|hole| format!("{{{hole}}}")).collect();
            return Err(format!("unknown hole {{{name}}}; use one of {}", known.join(" ")));
        };
        if !text.is_empty() {
            pieces.push(Piece::Text(std::mem::take(&mut text)));
        } else if !pieces.is_empty() {
            return Err("two holes need text between them".to_owned());
        }
        pieces.push(Piece::Hole(hole));
        rest = after;
    }
    text.push_str(rest);
    if !text.is_empty() {
        pieces.push(Piece::Text(text));
    }
    Ok(pieces)
}

fn matches<'a>(pieces: &[Piece], text: &'a str, captures: &mut Captures<'a>) -> bool {
    match pieces {
        [] => true,
        [Piece::Text(literal), rest @ ..] => {
            text.strip_prefix(literal.as_str()).is_some_and(|text| matches(rest, text, captures))
        }
        [Piece::Hole(gap), Piece::Text(literal), rest @ ..] if gap.is_gap() => {
            for (at, _) in text.match_indices(literal.as_str()).take(MOST_TRIES) {
                captures.set(*gap, &text[..at]);
                if matches(rest, &text[at + literal.len()..], captures) {
                    return true;
                }
            }
            false
        }
        [Piece::Hole(gap), ..] if gap.is_gap() => {
            captures.set(*gap, text);
            true
        }
        [Piece::Hole(hole), rest @ ..] => matches_name(*hole, rest, text, captures),
    }
}

/// Whether `text` starts with a name, in quotes or not, and `rest` matches what follows it.
fn matches_name<'a>(hole: Hole, rest: &[Piece], text: &'a str, captures: &mut Captures<'a>) -> bool {
    let quote = QUOTES.into_iter().find(|quote| text.starts_with(quote)).unwrap_or("");
    let text = match &text[quote.len()..] {
        quoted if hole == Hole::Machine && !quote.is_empty() => without_any_namespace(quoted),
        other => without_namespace(other),
    };
    let longest = text.bytes().take(LONGEST_NAME).take_while(|&byte| hole.allows(byte)).count();
    // Longest first; a shorter name must end where a word does.
    let ends = (1..=longest).rev().filter(|&end| end == longest || !text.as_bytes()[end].is_ascii_alphanumeric());
    for end in ends.take(MOST_TRIES) {
        let (name, tail) = text.split_at(end);
        captures.set(hole, name);
        if hole.accepts(name) && tail.strip_prefix(quote).is_some_and(|tail| matches(rest, tail, captures)) {
            return true;
        }
    }
    false
}

/// Controllers write a Machine's name with or without its namespace.
fn without_namespace(text: &str) -> &str {
    let strip = |flavour: Flavour| text.strip_prefix(flavour.namespace()?)?.strip_prefix('/');
    Flavour::all().find_map(strip).unwrap_or(text)
}

/// Inside quotes, whatever stands before a slash is a namespace.
fn without_any_namespace(text: &str) -> &str {
    text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '-').strip_prefix('/').unwrap_or(text)
}

fn without_quotes(text: &str) -> &str {
    text.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).unwrap_or(text)
}

/// `[2001:db8::1]:80` and `192.0.2.1:80` lose their port; a bare IPv6 address stays whole.
fn without_port(address: &str) -> &str {
    match address.strip_prefix('[') {
        Some(bracketed) => bracketed.split([']', '%']).next().unwrap_or(bracketed),
        None if address.matches(':').count() == 1 => address.split(':').next().unwrap_or(address),
        None => address,
    }
}
