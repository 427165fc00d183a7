//! Going through a mixture's lines, and deciding where each belongs.

use super::blocks::{self, indent};
use super::markup::{self, FENCE, Lines};
use super::parts::{Key, Mixture, Parts};
use super::prefix::{self, Prefixes, Writer, is_stern_notice};
use super::prose::{self, Prose};
use super::shape::{LogKind, is_status_line};
use super::{journal_records, unit_status};
use crate::parse::boots::boot_rows;
use crate::parse::sniff::is_prompt;
use crate::parse::summary::{self, Summary};
use crate::rules::{Phrase, Rules, Speaker, has_error_word};
use crate::text::{is_elision, lossy};
use crate::vocab::Source;

/// Once a log has gone on for this many entries, it is no excerpt, and nobody has written between its lines.
pub(super) const LONGEST_EXCERPT: usize = 200;
/// A line this long that starts as prose may be many lines run together.
const RUN_ON_BYTES: usize = 200;

/// What is known of a file besides its content.
#[derive(Clone, Copy, Default)]
pub(crate) struct FileContext<'a> {
    pub(crate) name: &'a str,
    /// The host that wrote it.
    pub(crate) host: Option<&'a str>,
    /// A collector wrote it, so nobody chose its lines, and one with no time is no message to us.
    pub(crate) was_collected: bool,
}

/// `None` for a file that is one thing already, and is best read as it stands.
pub(crate) fn split(bytes: &[u8], context: FileContext<'_>, rules: &Rules) -> Option<Mixture> {
    let splitter = Splitter::run(bytes, context, rules);
    if splitter.is_one_thing() {
        return None;
    }
    let has_only_bare_lines = splitter.parts.keys().all(|key| matches!(key, Key::Log { kind: LogKind::Bare, .. }));
    Some(Mixture { parts: splitter.parts.finish(context.name), has_only_bare_lines, ..splitter.left_out })
}

/// The log that the line above belongs to.
#[derive(Clone, Copy)]
struct OpenLog {
    part: usize,
    kind: LogKind,
    entries: usize,
    /// How far its last entry was indented.
    margin: usize,
    /// Its last line announces more, which may look like anything.
    announces: bool,
    after_blank: bool,
}

struct Splitter<'a> {
    rules: &'a Rules,
    context: FileContext<'a>,
    parts: Parts,
    left_out: Mixture,
    prefixes: Prefixes,
    log: Option<OpenLog>,
    /// Counted from 1.
    line: u32,
    entries_on_line: u32,
    /// The last prompt printed a log, and no prose has come since.
    expects_log: bool,
    /// A person has written in this file.
    has_author: bool,
    was_rewritten: bool,
    boot: Option<String>,
    /// The container whose dumped log is open.
    dumped: Option<Writer>,
}

impl<'a> Splitter<'a> {
    fn run(bytes: &[u8], context: FileContext<'a>, rules: &'a Rules) -> Self {
        let mut this = Self {
            rules,
            context,
            parts: Parts::default(),
            left_out: Mixture::default(),
            prefixes: Prefixes::default(),
            log: None,
            line: 0,
            entries_on_line: 0,
            expects_log: false,
            has_author: false,
            was_rewritten: false,
            boot: None,
            dumped: None,
        };
        let Lines { texts, numbers, was_rewritten } = markup::lines_of(bytes);
        this.was_rewritten = was_rewritten;
        let mut at = 0;
        while at < texts.len() {
            if this.line != numbers[at] {
                (this.line, this.entries_on_line) = (numbers[at], 0);
            }
            at += this.take(&texts[at..]).max(1);
        }
        this
    }

    fn is_one_thing(&self) -> bool {
        let mut keys = self.parts.keys();
        let is_read_as_it_is = match keys.next() {
            Some(Key::Log { kind, .. }) => kind.is_dated(),
            Some(Key::Yaml | Key::Json) => true,
            Some(Key::Summary) | None => false,
        };
        let is_all_there = self.left_out.prose_lines == 0 && self.left_out.foreign_tables.is_empty();
        is_read_as_it_is && keys.next().is_none() && is_all_there && !self.was_rewritten
    }

    /// Takes what starts at the first of `lines`, and says how many that was.
    fn take(&mut self, lines: &[&[u8]]) -> usize {
        let line = lines[0];
        let text = line.trim_ascii();
        if text.is_empty() {
            self.log.iter_mut().for_each(|log| log.after_blank = true);
            return 1;
        }
        if self.take_dumped(line) {
            return 1;
        }
        if let Some(record) = journal_records::at(lines) {
            self.journal_record(&record);
            return record.len;
        }
        if let Some((writer, message)) = prefix::in_json(text) {
            for line in message.lines() {
                self.add_written_by(writer.clone(), line.as_bytes());
            }
            return 1;
        }
        // A log indents what it quotes, and a person indents the log.
        let is_inside_entry = self.log.is_some_and(|log| {
            indent(line) > log.margin && (log.announces || log.kind == LogKind::Journal && !self.has_author)
        });
        if let Some(kind) = LogKind::of(line) {
            self.log_line(line, kind, Writer::Unknown);
            return 1;
        }
        if let Some(kind) = LogKind::of(text).filter(|_| !is_inside_entry) {
            self.was_rewritten |= self.log.is_none_or(|log| log.margin > 0) && kind != LogKind::Program;
            self.log_line(text, kind, Writer::Unknown);
            self.log.iter_mut().filter(|log| log.kind == kind).for_each(|log| log.margin = indent(line));
            return 1;
        }
        if self.take_markup(text) || self.take_prefixed(text) {
            return 1;
        }
        let is_announced = self.log.is_some_and(|log| log.announces && !log.after_blank);
        if !is_announced && let Some(len) = self.take_block(lines) {
            self.log = None;
            return len;
        }
        self.other_line(line);
        1
    }

    fn open_log(&mut self, kind: LogKind, writer: Writer) -> usize {
        self.parts.open(Key::Log { kind, writer, command: self.parts.commands.len() })
    }

    fn add_entry(&mut self, text: &[u8], kind: LogKind, writer: Writer) {
        let part = self.open_log(kind, writer);
        self.parts.text(part).push(text, self.line, self.entries_on_line);
        self.entries_on_line += 1;
        let entries = self.log.filter(|log| log.part == part).map_or(0, |log| log.entries) + 1;
        let announces = matches!(text.trim_ascii_end().last(), Some(b':' | b'<' | b'|' | b'{' | b'(' | b'='));
        self.log = Some(OpenLog { part, kind, entries, margin: 0, announces, after_blank: false });
    }

    fn log_line(&mut self, line: &[u8], kind: LogKind, writer: Writer) {
        // A stack trace or a tool's output inside a log has levels too.
        if let Some(log) = self.log.filter(|log| log.kind.is_dated() && !kind.is_dated() && !log.after_blank) {
            return self.continue_log(log, line);
        }
        let pieces = if log_is_long(self.log) { Vec::new() } else { markup::in_log_line(line) };
        if pieces.is_empty() {
            return self.add_entry(line, kind, writer);
        }
        self.was_rewritten = true;
        for piece in pieces {
            self.add_entry(&line[piece], kind, writer.clone());
        }
    }

    fn continue_log(&mut self, log: OpenLog, line: &[u8]) {
        // Where lines have no time, only indentation shows that one continues another.
        let margin: &[u8] = if log.kind == LogKind::Bare && indent(line) == 0 { b" " } else { b"" };
        self.parts.text(log.part).push(&[margin, line].concat(), self.line, 0);
        self.log = Some(OpenLog { after_blank: false, ..log });
    }

    fn journal_record(&mut self, record: &journal_records::Record) {
        let part = self.open_log(LogKind::Journal, Writer::Unknown);
        if let Some(boot) = record.boot.as_ref().filter(|boot| self.boot.as_ref().is_some_and(|last| last != *boot)) {
            self.parts.text(part).push(format!("-- Boot {boot} --").as_bytes(), self.line, 0);
        }
        self.boot.clone_from(&record.boot);
        for line in record.text.lines() {
            self.parts.text(part).push(line.as_bytes(), self.line, 0);
        }
        (self.log, self.was_rewritten) = (None, true);
    }

    /// Prompts, fences and the like, which frame the content and are none of it.
    fn take_markup(&mut self, text: &[u8]) -> bool {
        let is_inside_log =
            self.log.is_some_and(|log| log.kind == LogKind::Console || log.announces) || log_is_long(self.log);
        let is_fence = text == FENCE;
        let is_gap = text == b"--" || text == b"---" || text == b"#" || is_elision(text) || is_stern_notice(text);
        let is_command = is_prompt(text) && (!is_inside_log || Phrase::UsualCommand.is_in(&lossy(text)));
        if !is_command && !is_fence && (!is_gap || is_inside_log) {
            return false;
        }
        // The parsers pass over these at the top, and YAML has its own.
        let is_between_documents = !is_command && self.log.is_none() && self.parts.keys().all(|key| *key == Key::Yaml);
        self.was_rewritten |= !is_between_documents && (is_gap || self.parts.keys().len() > 0);
        self.log = None;
        if is_command {
            let command = lossy(text).into_owned();
            self.expects_log = Phrase::LogCommand.is_in(&command);
            self.has_author |= self.parts.keys().len() > 0;
            self.prefixes.forget();
            let is_installer = Phrase::InstallerCommand.is_in(&command);
            self.parts.commands.push(command);
            // The installer's tries are told apart by their commands.
            if is_installer && self.parts.keys().len() > 0 {
                let part = self.open_log(LogKind::Levelled, Writer::Unknown);
                self.parts.text(part).push(text, self.line, 0);
            }
        }
        true
    }

    /// Between its two frame lines, whatever a container printed is its log.
    fn take_dumped(&mut self, line: &[u8]) -> bool {
        if let Some(writer) = prefix::dump_start(line.trim_ascii()) {
            (self.dumped, self.log, self.was_rewritten) = (Some(writer), None, true);
            return true;
        }
        let Some(writer) = self.dumped.clone() else { return false };
        let last = prefix::before_dump_end(line.trim_ascii_end());
        if last.is_some() {
            self.dumped = None;
        }
        if last.is_none_or(|last| !last.is_empty()) {
            let part = self.open_log(LogKind::Program, writer);
            self.parts.text(part).push(last.unwrap_or(line), self.line, 0);
        }
        true
    }

    fn take_prefixed(&mut self, text: &[u8]) -> bool {
        let Some(prefix) = self.prefixes.of(text) else { return false };
        self.add_written_by(prefix.writer, &text[prefix.len..]);
        true
    }

    fn add_written_by(&mut self, writer: Writer, line: &[u8]) {
        self.was_rewritten = true;
        if let Some(kind) = LogKind::of(line).filter(|kind| kind.is_dated()) {
            self.add_entry(line, kind, writer);
        } else if let Some(part) = self.parts.dated_log_of(&writer) {
            self.parts.text(part).push(line, self.line, 0);
        } else if !line.trim_ascii().is_empty() {
            self.add_entry(line, LogKind::of(line).unwrap_or(LogKind::Bare), writer);
        }
    }

    /// An object or a table.
    fn take_block(&mut self, lines: &[&[u8]]) -> Option<usize> {
        let is_other = |line: &[u8]| is_prompt(line) || LogKind::of(line).is_some() || line == FENCE;
        if let Some(len) = blocks::json(lines, is_other) {
            self.add_document(Key::Json, &lines[..len], 0);
            return Some(len);
        }
        if let Some(len) = blocks::yaml(lines) {
            let part = self.parts.open(Key::Yaml);
            let follows_another = self.parts.text(part).origins.last().is_some_and(|last| last.line + 1 == self.line);
            self.was_rewritten |= follows_another || indent(lines[0]) > 0;
            self.parts.text(part).push(b"---", self.line, 0);
            self.add_document(Key::Yaml, &lines[..len], indent(lines[0]));
            return Some(len);
        }
        if let Some(len) = self.take_boots(lines) {
            return Some(len);
        }
        let command = self.parts.commands.last().map_or("", String::as_str);
        if let Some(status) = unit_status::at(lines, command, self.context.host) {
            let part = self.open_log(LogKind::Journal, Writer::Unknown);
            for (number, text) in status.journal {
                self.parts.text(part).push(text.as_bytes(), self.line + number, 0);
            }
            self.was_rewritten = true;
            return Some(status.len);
        }
        let Summary { objects, len } = summary::at(lines, command, is_other)?;
        if objects.is_empty() {
            self.left_out.foreign_tables.push(self.line);
        }
        for object in objects {
            let part = self.parts.open(Key::Summary);
            for (number, text) in (self.line.saturating_add(object.line)..).zip(object.json.lines()) {
                self.parts.text(part).push(text.as_bytes(), number, 0);
            }
        }
        Some(len)
    }

    fn add_document(&mut self, key: Key, lines: &[&[u8]], margin: usize) {
        let part = self.parts.open(key);
        for (number, line) in (self.line..).zip(lines) {
            let is_cut_out = is_elision(line);
            self.was_rewritten |= is_cut_out;
            self.parts.text(part).push(line.get(margin..).filter(|_| !is_cut_out).unwrap_or_default(), number, 0);
        }
    }

    /// What `journalctl --list-boots` prints becomes one entry, as it is in a machine-config daemon's log.
    fn take_boots(&mut self, lines: &[&[u8]]) -> Option<usize> {
        let heading = usize::from(lines[0].trim_ascii_start().starts_with(b"IDX BOOT ID"));
        let rows = lines[heading..].iter().take_while(|line| !boot_rows(&lossy(line)).is_empty()).count();
        let last = boot_rows(&lossy(lines[heading..heading + rows].last()?)).pop()?;
        let time = match last.unclear_zone {
            Some(zone) => format!("On {} {zone}", last.period.until.date_and_clock()),
            None => last.period.until.to_string(),
        };
        let host = self.context.host.unwrap_or("localhost");
        let opening = format!("{time} {host} journalctl[0]: journalctl --list-boots:");
        let part = self.open_log(LogKind::Journal, Writer::Unknown);
        self.parts.text(part).push(opening.as_bytes(), self.line, 0);
        for (number, line) in (self.line..).zip(&lines[..heading + rows]) {
            self.parts.text(part).push(line, number, 0);
        }
        self.was_rewritten = true;
        Some(heading + rows)
    }

    /// It is more of the entry above, a message by itself, or prose.
    fn other_line(&mut self, line: &[u8]) {
        let text = line.trim_ascii();
        let prose = prose::of(text);
        if let Some(log) = self.log.filter(|log| self.continues(*log, line, prose)) {
            return self.continue_log(log, line);
        }
        if is_status_line(text) {
            return self.add_entry(text, LogKind::Console, Writer::Unknown);
        }
        let entries = markup::in_prose(text);
        let first_entry = entries.first().map_or(text.len(), |entry| entry.start);
        if entries.is_empty() && self.is_message(text, prose) {
            let value = blocks::yaml_key(text)
                .filter(|key| Phrase::MessageField.is_in(&lossy(key)))
                .map(|key| &text[key.len() + 1..]);
            let message = value.unwrap_or(text).trim_ascii();
            return self.add_entry(&message[..prose::resumes_at(message)], LogKind::Bare, Writer::Unknown);
        }
        self.left_out.prose_lines += 1;
        self.has_author |= prose == Prose::Surely || self.log.is_none();
        self.expects_log &= prose == Prose::No;
        if let Some(error) = prose::quoted_error(&text[..first_entry]).filter(|_| !self.context.was_collected) {
            self.add_entry(&text[error], LogKind::Bare, Writer::Unknown);
        }
        for entry in entries {
            let entry = &text[entry];
            self.add_entry(entry, LogKind::of(entry).unwrap_or(LogKind::Bare), Writer::Unknown);
        }
        self.log = None;
    }

    fn continues(&self, log: OpenLog, line: &[u8], prose: Prose) -> bool {
        if log.kind == LogKind::Bare {
            let is_field =
                blocks::yaml_key(line.trim_ascii_start().strip_prefix(b"- ").unwrap_or(line.trim_ascii_start()))
                    .is_some();
            return indent(line) > 0
                && !log.after_blank
                && !is_field
                && prose != Prose::Surely
                && !prose::is_error(line);
        }
        // A console prints whole paragraphs, as when it drops to the emergency shell.
        if log.kind == LogKind::Console || log.entries >= LONGEST_EXCERPT {
            return !(log.after_blank || self.has_author) || !prose::is_personal(line);
        }
        if line.len() > RUN_ON_BYTES && !markup::in_prose(line).is_empty() && prose != Prose::No {
            return false;
        }
        match prose {
            _ if indent(line) > 0 && !log.after_blank => true,
            Prose::Surely if prose::is_personal(line) || log.after_blank => false,
            Prose::Surely => log.announces || !self.has_author,
            // A stack trace has blank lines in it.
            _ if log.after_blank => !self.has_author || Phrase::TraceLine.is_in(&lossy(line)),
            Prose::Perhaps => !self.has_author || log.announces || !log.kind.is_dated() || has_error_word(line),
            Prose::No => true,
        }
    }

    fn is_message(&self, text: &[u8], prose: Prose) -> bool {
        if prose == Prose::Surely || (self.context.was_collected && !self.expects_log) {
            return false;
        }
        let has_rule = || {
            let is_read = |source| self.rules.read(Speaker::any_of(source), &lossy(text)).is_some();
            (prose == Prose::No || !self.has_author)
                && !text.contains(&b'`')
                && (is_read(Source::Controller) || is_read(Source::Node))
        };
        let is_all_there_is =
            !self.has_author && prose == Prose::No && has_error_word(text) && prose::has_enough_words(text);
        self.expects_log || prose::is_error(text) || is_all_there_is || has_rule()
    }
}

fn log_is_long(log: Option<OpenLog>) -> bool {
    log.is_some_and(|log| log.entries >= LONGEST_EXCERPT)
}
