//! Message patterns: plain text with named holes, such as `{machine}: going into phase {detail}`.
//!
//! Not regular expressions: these need no compiling at start, no escaping in a
//! rule file, and each has a literal that a byte search can find first.

use crate::parse::Statement;
use crate::vocab::vocabulary;

/// Bounds backtracking, with `MOST_GAPS`, on hostile lines.
const MOST_TRIES: usize = 8;
const MOST_GAPS: usize = 4;
const SHORTEST_NEEDLE: usize = 4;
const LONGEST_NAME: usize = 512;

vocabulary! {
    enum Hole {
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

#[derive(Debug)]
pub(super) struct Pattern {
    pieces: Vec<Piece>,
    /// The longest run of plain text.
    pub(super) needle: String,
}

type Captures<'a> = [Option<&'a str>; Hole::ALL.len()];

impl Hole {
    fn is_gap(self) -> bool {
        matches!(self, Self::Detail | Self::Skip)
    }

    fn allows(self, byte: u8) -> bool {
        match self {
            Self::Instance => byte.is_ascii_alphanumeric() || b"-._:/".contains(&byte),
            Self::Address => byte.is_ascii_alphanumeric() || b"-.:[]%".contains(&byte),
            _ => byte.is_ascii_alphanumeric() || b"-._".contains(&byte),
        }
    }

    /// Keeps `Creating machine 1 of 2` and prose from being taken for names.
    fn accepts(self, word: &str) -> bool {
        let has = |test: fn(&u8) -> bool| word.as_bytes().iter().any(test);
        word.ends_with(|c: char| c.is_ascii_alphanumeric() || c == ']')
            && match self {
                Self::Machine => has(u8::is_ascii_lowercase) && has(|b| b.is_ascii_digit() || *b == b'-'),
                Self::Node | Self::Csr => has(u8::is_ascii_alphabetic) || word.contains('.'),
                Self::Instance => word.len() > 3,
                _ => true,
            }
    }
}

impl Pattern {
    pub(super) fn parse(source: &str) -> Result<Self, String> {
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
            let hole = Hole::from_word(name).ok_or_else(|| {
                let known: Vec<String> = Hole::ALL.iter().map(|hole| format!("{{{hole}}}")).collect();
                format!("unknown hole {{{name}}}; use one of {}", known.join(" "))
            })?;
            if !text.is_empty() {
                pieces.push(Piece::Text(std::mem::take(&mut text)));
            } else if !pieces.is_empty() {
                return Err("two holes need text between them".to_owned());
            }
            pieces.push(Piece::Hole(hole));
            rest = after;
        }
        text.push_str(rest);
        pieces.extend((!text.is_empty()).then_some(Piece::Text(text)));

        if pieces.iter().filter(|piece| matches!(piece, Piece::Hole(hole) if hole.is_gap())).count() > MOST_GAPS {
            return Err(format!("a pattern may have at most {MOST_GAPS} of {{}} and {{detail}}"));
        }
        let texts = pieces.iter().filter_map(|piece| if let Piece::Text(text) = piece { Some(text) } else { None });
        let needle = texts.max_by_key(|text| text.len()).filter(|text| text.len() >= SHORTEST_NEEDLE).cloned();
        let needle =
            needle.ok_or_else(|| format!("a pattern needs a run of at least {SHORTEST_NEEDLE} plain characters"))?;
        if matches!(pieces.first(), Some(Piece::Text(_))) {
            pieces.insert(0, Piece::Hole(Hole::Skip));
        }
        Ok(Self { pieces, needle })
    }

    /// Fills `statement` from `message`, if it matches. A leading name must start the message.
    pub(super) fn fill(&self, message: &str, statement: Statement) -> Option<Statement> {
        let mut captures = Captures::default();
        if !matches(&self.pieces, message, &mut captures) {
            return None;
        }
        let get = |hole: Hole| captures[hole as usize];
        let detail = get(Hole::Detail).map(|detail| {
            let detail = detail.trim();
            detail.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).unwrap_or(detail)
        });
        let statement = statement.machine(get(Hole::Machine)).node(get(Hole::Node)).instance(get(Hole::Instance));
        Some(
            statement
                .address(get(Hole::Address).map(without_port))
                .csr(get(Hole::Csr))
                .request(get(Hole::Request))
                .detail(detail),
        )
    }
}

fn matches<'a>(pieces: &[Piece], text: &'a str, captures: &mut Captures<'a>) -> bool {
    match pieces {
        [] => true,
        [Piece::Text(literal), rest @ ..] => {
            text.strip_prefix(literal.as_str()).is_some_and(|text| matches(rest, text, captures))
        }
        [Piece::Hole(gap), Piece::Text(literal), rest @ ..] if gap.is_gap() => {
            text.match_indices(literal.as_str()).take(MOST_TRIES).any(|(at, _)| {
                captures[*gap as usize] = Some(&text[..at]);
                matches(rest, &text[at + literal.len()..], captures)
            })
        }
        [Piece::Hole(gap), ..] if gap.is_gap() => {
            captures[*gap as usize] = Some(text);
            true
        }
        [Piece::Hole(hole), rest @ ..] => {
            let quote = ["\"", "\\\"", "'"].into_iter().find(|quote| text.starts_with(quote)).unwrap_or("");
            let text = without_namespace(&text[quote.len()..]);
            let run = text.bytes().take(LONGEST_NAME).take_while(|&byte| hole.allows(byte)).count();
            // Longest first; a shorter name must end where a word does.
            let ends = (1..=run).rev().filter(|&end| end == run || !text.as_bytes()[end].is_ascii_alphanumeric());
            ends.take(MOST_TRIES).any(|end| {
                let (name, tail) = text.split_at(end);
                captures[*hole as usize] = Some(name);
                hole.accepts(name) && tail.strip_prefix(quote).is_some_and(|tail| matches(rest, tail, captures))
            })
        }
    }
}

fn without_namespace(text: &str) -> &str {
    ["openshift-machine-api/", "openshift-cluster-api/"]
        .iter()
        .find_map(|prefix| text.strip_prefix(prefix))
        .unwrap_or(text)
}

/// `[2001:db8::1]:80` and `192.0.2.1:80` lose their port; a bare IPv6 address stays whole.
fn without_port(address: &str) -> &str {
    match address.strip_prefix('[') {
        Some(bracketed) => bracketed.split([']', '%']).next().unwrap_or(bracketed),
        None if address.matches(':').count() == 1 => address.split(':').next().unwrap_or(address),
        None => address,
    }
}
