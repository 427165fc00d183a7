//! Undoing what a chat, a tracker or a web page does to lines: its markup, and running them together.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::prose;
use super::shape::LogKind;
use crate::text::{after, split_lines};

/// Every fence is given in this form, on a line of its own.
pub(super) const FENCE: &[u8] = b"```";

/// Markdown's and Slack's, Jira's two, and HTML's.
static FENCES: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let fences = r"(?-u)```+(?:[\w+-]+\s*$)?|^~~~+[\w+-]*\s*$|\{(?:noformat|code)(?::[^}]*)?\}|(?:<pre>)?<code>|</code>(?:</pre>)?|</?pre>";
    Regex::new(fences).ok()
});

#[derive(Default)]
pub(super) struct Lines<'a> {
    pub(super) texts: Vec<&'a [u8]>,
    /// For each, its line in the file, counted from 1.
    pub(super) numbers: Vec<u32>,
    pub(super) was_rewritten: bool,
}

pub(super) fn lines_of(bytes: &[u8]) -> Lines<'_> {
    let mut lines = Lines::default();
    let mut is_fenced = false;
    for (number, (_, line)) in (1..=u32::MAX).zip(split_lines(bytes)) {
        let mut rest = unquoted(line);
        let before = lines.texts.len();
        while let Some(fence) = FENCES.as_ref().and_then(|fences| fences.find(rest)) {
            let text = &rest[..fence.start()];
            if !is_fenced && !may_precede_fence(text) {
                break;
            }
            lines.texts.extend(Some(text).filter(|text| !text.trim_ascii().is_empty()));
            lines.texts.push(FENCE);
            rest = &rest[fence.end()..];
            is_fenced = !is_fenced;
        }
        if lines.texts.len() == before || !rest.trim_ascii().is_empty() {
            lines.texts.push(rest);
        }
        lines.numbers.resize(lines.texts.len(), number);
        // The parsers pass over Markdown's fence where it stands alone.
        let is_as_it_was = rest.len() == line.len() || (line.starts_with(FENCE) && lines.texts.len() == before + 1);
        lines.was_rewritten |= !is_as_it_was;
    }
    lines
}

/// A log or a document may quote a fence.
fn may_precede_fence(text: &[u8]) -> bool {
    !matches!(text, [b' ' | b'\t' | b'{' | b'"' | b'[', ..]) && LogKind::of(text).is_none()
}

/// Without the marks with which a reply quotes it.
fn unquoted(mut line: &[u8]) -> &[u8] {
    while let [b'>', b' ', rest @ ..] | [b'>', rest @ ..] = line {
        line = rest;
    }
    line
}

/// How each kind of line starts. These are stricter than the grammars, since they are looked for anywhere.
const STARTS: [&str; 6] = [
    r"(?:\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-][\d:]+) )?[IWEF]\d{4} \d\d:\d\d:\d\d\.\d{6} +\d+ \S+:\d+\] ",
    r"[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d(?:\.\d+)? (?:[\w.-]+ )?(?:[\w.@-]+\[\d+\]|kernel): ",
    r"[A-Z][a-z]{2} [ \d]?\d \d\d:\d\d:\d\d\.\d+: (?:INFO|FAIL): ",
    r#"time="\d{4}-[^"]+" level=[a-z]+ "#,
    r"level=[a-z]+ msg=",
    r"\[ *\d+\.\d{6}\] ",
];

static START: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let groups: Vec<String> = STARTS.iter().map(|start| format!("({start})")).collect();
    Regex::new(&format!("(?-u){}", groups.join("|"))).ok()
});

#[derive(Clone, Copy)]
struct Start {
    at: usize,
    /// Which of `STARTS` it is.
    form: usize,
}

fn starts(line: &[u8]) -> Vec<Start> {
    let Some(pattern) = START.as_ref().filter(|pattern| pattern.is_match_at(line, line.len().min(1))) else {
        return Vec::new();
    };
    let mut starts = Vec::new();
    let mut header_end = None;
    for found in pattern.captures_iter(line) {
        let Some((form, whole)) = found.iter().skip(1).enumerate().find_map(|(form, group)| Some((form, group?)))
        else {
            continue;
        };
        // A journal's line has the program's own header right behind its own.
        let is_inner = header_end == Some(whole.start());
        if !is_inner && (whole.start() == 0 || line[whole.start() - 1].is_ascii_whitespace()) {
            starts.push(Start { at: whole.start(), form });
        }
        header_end = Some(whole.end());
    }
    starts
}

/// The entries on a line that starts as a log's. Empty if it is just one.
///
/// An error may quote another log, so only a line of its own form, outside quotes, is taken for a new one.
pub(super) fn in_log_line(line: &[u8]) -> Vec<Range<usize>> {
    let starts = starts(line);
    let Some(first) = starts.first().filter(|first| first.at == 0) else { return Vec::new() };
    let mut cuts = vec![0];
    let mut last_cut = 0;
    for start in starts[1..].iter().filter(|start| start.form == first.form) {
        let before = line[last_cut..start.at].trim_ascii_end();
        let is_in_quotes = memchr::memchr_iter(b'"', before).count() % 2 == 1 || after(before, "\\n").is_some();
        let begins_alike = line[start.at].is_ascii_digit() == line[0].is_ascii_digit();
        if is_in_quotes || before.ends_with(b":") || !begins_alike {
            break;
        }
        cuts.push(start.at);
        last_cut = start.at;
    }
    if cuts.len() == 1 { Vec::new() } else { pieces(line, &cuts) }
}

/// The entries on a line that starts as something else.
pub(super) fn in_prose(line: &[u8]) -> Vec<Range<usize>> {
    pieces(line, &starts(line).iter().map(|start| start.at).collect::<Vec<_>>())
}

fn pieces(line: &[u8], cuts: &[usize]) -> Vec<Range<usize>> {
    let ends = cuts.iter().skip(1).copied().chain([line.len()]);
    cuts.iter().zip(ends).map(|(&start, end)| start..start + prose::resumes_at(&line[start..end])).collect()
}
