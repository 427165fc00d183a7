//! Searching bytes for a few literals at once, and finding the literals that a regex needs.

use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};
use regex_syntax::hir::{Class, Hir, HirKind};

use super::line_start;

/// Leftmost matching is what lets the search use SIMD.
pub(crate) fn searcher<S: AsRef<[u8]>>(needles: impl IntoIterator<Item = S>) -> Option<AhoCorasick> {
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(needles).ok()
}

/// Whatever finds the few places in a file that are worth parsing.
pub(crate) trait Needles: Sync {
    fn first_in(&self, bytes: &[u8]) -> Option<Range<usize>>;

    fn are_in(&self, bytes: &[u8]) -> bool {
        self.first_in(bytes).is_some()
    }
}

impl Needles for AhoCorasick {
    fn first_in(&self, bytes: &[u8]) -> Option<Range<usize>> {
        Some(self.find(bytes)?.range())
    }
}

impl Needles for regex::bytes::Regex {
    fn first_in(&self, bytes: &[u8]) -> Option<Range<usize>> {
        Some(self.find(bytes)?.range())
    }
}

/// Finds a word only in the lines that have its whole phrase. A search for the phrase itself would stall at a common
/// first word.
#[derive(Clone)]
pub(crate) struct Phrases {
    pub(crate) words: regex::bytes::Regex,
    pub(crate) phrases: regex::bytes::Regex,
}

impl Needles for Phrases {
    fn first_in(&self, bytes: &[u8]) -> Option<Range<usize>> {
        let mut from = 0;
        loop {
            let hit = self.words.find_at(bytes, from)?.range();
            let end = memchr::memchr(b'\n', &bytes[hit.end..]).map_or(bytes.len(), |len| hit.end + len);
            if self.phrases.is_match(&bytes[line_start(bytes, hit.start)..end]) {
                return Some(hit);
            }
            from = end;
        }
    }
}

/// A shorter word is in nearly every line.
const SHORTEST: usize = 3;
/// A search for more words than this is no longer fast.
const MOST_WORDS: usize = 64;

/// Made of letters, digits, `.`, `_` and `-`. No logger quotes these, and YAML never folds between them.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Word {
    pub(crate) text: String,
    pub(crate) ignores_case: bool,
    /// With the words that must stand beside it, and the spaces between them.
    pub(crate) phrase: String,
}

/// Every match of `pattern` holds one of these. `None` if no such words are known.
pub(crate) fn required_words(pattern: &str, is_usable: &dyn Fn(&Word) -> bool) -> Option<Vec<Word>> {
    words_of(&regex_syntax::parse(pattern).ok()?, is_usable)
}

fn words_of(hir: &Hir, is_usable: &dyn Fn(&Word) -> bool) -> Option<Vec<Word>> {
    match hir.kind() {
        HirKind::Capture(capture) => words_of(&capture.sub, is_usable),
        HirKind::Repetition(repetition) if repetition.min > 0 => words_of(&repetition.sub, is_usable),
        HirKind::Alternation(choices) => {
            let mut words = Vec::new();
            for choice in choices {
                words.extend(words_of(choice, is_usable)?);
            }
            (words.len() <= MOST_WORDS).then_some(words)
        }
        HirKind::Concat(parts) => best_in_sequence(parts, is_usable),
        HirKind::Literal(_) => best_in_sequence(std::slice::from_ref(hir), is_usable),
        _ => None,
    }
}

/// Each part must match, so any one part's words will do. The longest are likely the rarest.
fn best_in_sequence(parts: &[Hir], is_usable: &dyn Fn(&Word) -> bool) -> Option<Vec<Word>> {
    let mut options: Vec<Vec<Word>> = Vec::new();
    let mut runs = Vec::new();
    let mut run = Word::default();
    for part in parts {
        if let HirKind::Literal(literal) = part.kind() {
            for &byte in &literal.0 {
                if byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'-' | b' ') {
                    run.phrase.push(char::from(byte));
                } else {
                    runs.push(std::mem::take(&mut run));
                }
            }
        } else if let Some(letter) = letter_in_any_case(part) {
            run.phrase.push(letter);
            run.ignores_case = true;
        } else {
            runs.push(std::mem::take(&mut run));
            options.extend(words_of(part, is_usable));
        }
    }
    for run in runs.into_iter().chain([run]) {
        let words = run.phrase.split(' ').map(|text| Word { text: text.to_owned(), ..run.clone() });
        options.extend(words.filter(|word| word.text.len() >= SHORTEST && is_usable(word)).map(|word| vec![word]));
    }
    options.into_iter().max_by_key(|words| words.iter().map(|word| word.text.len()).min())
}

/// The letter, if `hir` is what `(?i)` makes of one.
fn letter_in_any_case(hir: &Hir) -> Option<char> {
    let HirKind::Class(Class::Unicode(class)) = hir.kind() else { return None };
    let letter = class.ranges().first()?.start();
    if !letter.is_ascii_uppercase() {
        return None;
    }
    (regex_syntax::parse(&format!("(?i){letter}")).ok()? == *hir).then(|| letter.to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(pattern: &str) -> Option<String> {
        let show = |word: &Word| format!("{}{}", word.text, if word.ignores_case { "/i" } else { "" });
        Some(required_words(pattern, &|word| word.text != "unusable")?.iter().map(show).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn the_longest_word_that_every_match_holds_is_chosen() {
        assert_eq!(words("no route to host").as_deref(), Some("route"));
        assert_eq!(words(r"^dial tcp \d+: (refused|timed out)$").as_deref(), Some("refused timed"));
        assert_eq!(words("(?i)Disk pressure").as_deref(), Some("pressure/i"));
        assert_eq!(words("(certificate)? expired").as_deref(), Some("expired"));
        assert_eq!(words("unusable disk").as_deref(), Some("disk"));
    }

    #[test]
    fn a_pattern_that_can_match_without_a_word_has_none() {
        for pattern in ["", "ab", "timeout|x", "(timeout)*", r"\d{3}", "[a-z]+", "unusable"] {
            assert_eq!(words(pattern), None, "{pattern}");
        }
    }
}
