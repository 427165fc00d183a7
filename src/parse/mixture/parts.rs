//! The parts of a mixture, as they fill up.

use rustc_hash::FxHashMap;

use super::prefix::Writer;
use super::shape::LogKind;
use crate::bundle::{Container, PartText, Role};
use crate::parse::sniff::{Sniffed, sniff_log};

/// Beyond this many, lines share a part whoever wrote them.
const MOST_WRITERS: usize = 2000;

#[derive(Debug)]
pub(crate) enum PartKind {
    /// `role` is what the lines' prefix says of their writer.
    Log {
        sniffed: Sniffed,
        role: Role,
    },
    /// One container's log, out of a dump of all.
    Dumped(Container),
    Document,
    /// Objects made from what `oc get` and `oc describe` print.
    Summary,
}

#[derive(Debug)]
pub(crate) struct Part {
    pub(crate) kind: PartKind,
    pub(crate) text: PartText,
    /// The file that grep found its lines in.
    pub(crate) path: Option<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Mixture {
    pub(crate) parts: Vec<Part>,
    /// Lines that were taken for a person's words, in whole or in part.
    pub(crate) prose_lines: usize,
    /// The first line of each table or description of a kind that is not read.
    pub(crate) foreign_tables: Vec<u32>,
    /// Nothing in it has the shape of an object, a table or a log.
    pub(crate) has_only_bare_lines: bool,
}

/// Lines with one key are read as one file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Log { kind: LogKind, writer: Writer, command: usize },
    Yaml,
    Json,
    Summary,
}

#[derive(Default)]
pub(super) struct Parts {
    list: Vec<(Key, PartText)>,
    by_key: FxHashMap<Key, usize>,
    /// The prompts, in order. Each begins new logs, since it may print another program's.
    pub(super) commands: Vec<String>,
}

impl Parts {
    /// The index of the part for `key`.
    pub(super) fn open(&mut self, key: Key) -> usize {
        if let Some(&index) = self.by_key.get(&key) {
            return index;
        }
        if let Key::Log { kind, ref writer, .. } = key
            && self.list.len() >= MOST_WRITERS
            && !matches!(writer, Writer::Dumped(_))
        {
            return self.add(Key::Log { kind, writer: Writer::Unknown, command: 0 });
        }
        self.add(key)
    }

    fn add(&mut self, key: Key) -> usize {
        *self.by_key.entry(key.clone()).or_insert_with(|| {
            self.list.push((key, PartText::default()));
            self.list.len() - 1
        })
    }

    pub(super) fn dated_log_of(&self, writer: &Writer) -> Option<usize> {
        let key = |kind| Key::Log { kind, writer: writer.clone(), command: self.commands.len() };
        [LogKind::Program, LogKind::Journal].into_iter().find_map(|kind| self.by_key.get(&key(kind)).copied())
    }

    pub(super) fn text(&mut self, index: usize) -> &mut PartText {
        &mut self.list[index].1
    }

    pub(super) fn keys(&self) -> impl ExactSizeIterator<Item = &Key> {
        self.list.iter().map(|(key, _)| key)
    }

    pub(super) fn finish(self, file_name: &str) -> Vec<Part> {
        let mut parts: Vec<Part> = Vec::new();
        let mut last_log: Option<Key> = None;
        for (key, text) in self.list {
            let Key::Log { kind, writer, command } = &key else {
                let kind = if key == Key::Summary { PartKind::Summary } else { PartKind::Document };
                parts.push(Part { kind, text, path: None });
                last_log = None;
                continue;
            };
            if let (Writer::Dumped(_), Role::Container(container)) = (writer, writer.role()) {
                parts.push(Part { kind: PartKind::Dumped(container), text, path: None });
                last_log = None;
                continue;
            }
            let command = command.checked_sub(1).and_then(|index| self.commands.get(index)).map_or("", String::as_str);
            let sniffed = sniff_log(kind.dialect(), &format!("{file_name} {command}"), &text.bytes);
            // One log is often shown in several goes, as with one grep after another.
            if let Some(Part { kind: PartKind::Log { sniffed: above, .. }, text: earlier, .. }) = parts.last_mut()
                && *above == sniffed
                && kind.may_span_commands()
                && matches!(&last_log, Some(Key::Log { kind: last, writer: by, .. }) if last == kind && by == writer)
            {
                earlier.append(text);
                continue;
            }
            parts.push(Part { kind: PartKind::Log { sniffed, role: writer.role() }, text, path: writer.path() });
            last_log = Some(key);
        }
        parts
    }
}
