//! Taking a chat's or a tracker's markup off the lines that it touches.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::shape::LogKind;
use crate::parse::split_lines;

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
