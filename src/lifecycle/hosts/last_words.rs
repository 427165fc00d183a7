//! Finding the line that tells why a unit failed. systemd's own say only that it did.

use super::line::HostLine;
use crate::rules::{Phrase, is_systemd};
use crate::time::Span;
use crate::vocab::Level;

/// No more lines than this are looked at, however long the try lasted.
const LINES_BACK: usize = 400;
/// A program's output can reach the journal just after the news of its death.
const LINES_AHEAD: usize = 3;
/// A line from a program of another name counts only this close to the failure.
const JUST_BEFORE: Span = Span::seconds(5);
/// Shorter words, and these, are in the names of unrelated programs.
const SHORTEST_SHARED_WORD: usize = 3;
const COMMON_WORDS: [&str; 4] = ["service", "systemd", "for", "the"];

/// One try of a unit. Numbers are positions among the host's lines.
#[derive(Clone, Copy)]
pub(super) struct Try {
    pub(super) began: Option<usize>,
    pub(super) ended: usize,
    /// systemd's reason, where it has one of its own.
    pub(super) remark: Option<usize>,
}

/// Greater tells more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Worth {
    NeighboursLastLine,
    BareOutcome,
    OwnLastLine,
    SystemdsReason,
    NeighboursComplaint,
    OwnComplaint,
    OwnError,
}

/// `names` is all that the unit is called, in lower case.
pub(super) fn last_words(lines: &[HostLine<'_>], attempt: Try, names: &str) -> Option<usize> {
    let from = attempt.began.unwrap_or(0).max(attempt.ended.saturating_sub(LINES_BACK));
    let until = (attempt.ended + LINES_AHEAD).min(lines.len() - 1);
    let end = lines[attempt.ended].time();
    let mut best = attempt.remark.map(|at| (Worth::SystemdsReason, at));
    for (at, line) in (from..).zip(&lines[from..=until]) {
        let is_close = end.since(line.time()).abs() <= JUST_BEFORE;
        let is_own = belongs_to(line, names);
        let is_too_late = at > attempt.ended && !(is_own && line.time() <= end);
        if is_too_late || line.is_trace() || is_systemd(&line.program) || line.unit_line().is_some() {
            continue;
        }
        let is_neighbour = !line.is_from_busy_program() && (is_close || line.is_known_error());
        let worth = match line.complains() {
            _ if !is_own && !is_neighbour => continue,
            _ if is_bare_outcome(&line.text) => Worth::BareOutcome,
            true if is_own && (line.entry.level() == Level::Error || line.is_known_error()) => Worth::OwnError,
            true if is_own => Worth::OwnComplaint,
            true => Worth::NeighboursComplaint,
            false if is_own => Worth::OwnLastLine,
            false => Worth::NeighboursLastLine,
        };
        best = best.max(Some((worth, at)));
    }
    let (_, at) = best?;
    // A line that ends with a colon only announces the error on the next.
    let goes_on = |next: &HostLine<'_>| lines[at].text.trim_end().ends_with(':') && next.program == lines[at].program;
    Some(if lines.get(at + 1).is_some_and(goes_on) { at + 1 } else { at })
}

/// A program is seldom called as its unit is, but the two share a word.
pub(super) fn belongs_to(line: &HostLine<'_>, names: &str) -> bool {
    if line.is_from_kubelet() {
        return Phrase::KubeletUnit.is_in(names);
    }
    let is_telling = |word: &&str| word.len() >= SHORTEST_SHARED_WORD && !COMMON_WORDS.contains(word);
    words(&line.program).filter(is_telling).any(|word| words(names).any(|other| other == word))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
}

pub(super) fn is_bare_outcome(text: &str) -> bool {
    /// A longer line says more than that.
    const LONGEST: usize = 48;
    text.len() <= LONGEST && Phrase::BareOutcome.is_in(text)
}
