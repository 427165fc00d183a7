//! The installer's own lines, from its log file, its terminal output or a CI job's log.

use crate::load::reader::TextReader;
use crate::load::texts::Place;
use crate::model::{Entry, Form};
use crate::parse::installer::InstallerLine;
use crate::parse::lines::{Dialect, Envelope};
use crate::parse::sniff::is_prompt;
use crate::rules::Phrase;
use crate::text::{Secrets, clean_bytes, split_lines};
use crate::vocab::{Level, Source};

pub(super) struct Line {
    /// Of this line alone. Lines without a time share one entry of the timeline.
    pub(super) entry: Entry,
    pub(super) text: String,
    pub(super) kind: LineKind,
    pub(super) is_timed: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum LineKind {
    Logged,
    Fatal,
    /// What the user typed.
    Command,
}

impl Line {
    pub(super) fn level(&self) -> Level {
        self.entry.level()
    }

    pub(super) fn is_error(&self) -> bool {
        self.level() == Level::Error
    }
}

/// `entries` are those of one file, in its order.
pub(super) fn read(entries: &[Entry], texts: &mut TextReader<'_>, secrets: Secrets) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    for whole in entries {
        let place =
            Place { file: whole.file(), offset: whole.offset(), len: whole.size(), line: whole.line(), lines: 1 };
        let Ok(raw) = texts.raw(place) else { continue };
        let mut may_be_wrapped = false;
        for (number, (offset, bytes)) in (whole.line()..).zip(split_lines(raw.expose())) {
            let entry = |level| {
                let offset = whole.offset() + offset as u64;
                Entry::new(whole.time(), whole.source(), level).located(
                    Form::Lines,
                    whole.file(),
                    number,
                    offset,
                    bytes.len(),
                )
            };
            let text = clean_bytes(bytes);
            if let Some(InstallerLine { level, is_fatal, is_timed, message }) = InstallerLine::parse(&text) {
                let kind = if is_fatal { LineKind::Fatal } else { LineKind::Logged };
                lines.push(Line { entry: entry(level), text: message, kind, is_timed });
                // A CI job's log has other programs' lines in between.
                may_be_wrapped = whole.source() == Source::Installer;
            } else if is_prompt(text.as_bytes()) && Phrase::InstallerCommand.is_in(&text) {
                let (text, kind) = (text.into_owned(), LineKind::Command);
                lines.push(Line { entry: entry(Level::Info), text, kind, is_timed: false });
                may_be_wrapped = false;
            } else if let Some(last) = lines.last_mut().filter(|_| may_be_wrapped && is_rest_of_line(&text)) {
                last.text = format!("{}\n{}", last.text, text.trim());
            } else {
                may_be_wrapped = false;
            }
        }
    }
    // A wrapped line is whole only now.
    for line in &mut lines {
        line.text = secrets.mask(std::mem::take(&mut line.text)).into_owned();
    }
    lines
}

/// A terminal or a bug tracker may have broken a long line.
fn is_rest_of_line(text: &str) -> bool {
    let text = text.trim();
    let has_header = Envelope::parse(text.as_bytes(), Dialect::Pasted).message > 0;
    let is_prompt = is_prompt(text.as_bytes()) || text.ends_with(['$', '#']);
    !(text.is_empty() || has_header || is_prompt || text.starts_with("```"))
}
