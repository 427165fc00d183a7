//! Where the text of entries and documents is.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::dating::Dating;
use super::files::Files;
use super::scanned::Excerpt;
use crate::model::{Entry, EntryKey, FileId, Form};
use crate::parse::document::Item;
use crate::parse::lines::{Dialect, SAMPLE_BYTES};
use crate::parse::sniff::content_start;
use crate::text::count_newlines;

pub(crate) struct Text<'a> {
    pub(crate) message: Cow<'a, str>,
    pub(crate) component: Cow<'a, str>,
    pub(crate) lines: u32,
}

/// The text of an entry that was composed, not quoted.
pub(super) struct ComposedText {
    pub(super) component: Box<str>,
    pub(super) message: Box<str>,
    pub(super) subjects: Option<Box<str>>,
    pub(super) namespace: Option<Box<str>>,
    pub(super) place: Place,
    /// It stands for one field, not for the whole of `place`.
    pub(super) is_field: bool,
}

/// Where every entry's text is: in its file, or here if it was composed or is an excerpt.
pub(crate) struct TextStore {
    pub(crate) files: Arc<Files>,
    pub(super) dating: Arc<Dating>,
    composed: Vec<ComposedText>,
    pub(super) excerpts: FxHashMap<EntryKey, Box<[u8]>>,
}

impl TextStore {
    pub(super) fn new(dating: &Arc<Dating>, composed: Vec<ComposedText>, excerpts: Vec<Excerpt>) -> Self {
        let excerpts = excerpts.into_iter().map(|excerpt| (excerpt.key, excerpt.bytes)).collect();
        Self { files: Arc::clone(&dating.files), dating: Arc::clone(dating), composed, excerpts }
    }

    /// The bytes that an entry was made from: for a field, its whole object.
    pub(crate) fn place(&self, entry: &Entry) -> Place {
        match self.composed(entry) {
            Some(composed) => composed.place,
            None => {
                Place { file: entry.file(), offset: entry.offset(), len: entry.size(), line: entry.line(), lines: 1 }
            }
        }
    }

    /// The program or container that an entry is from, without reading its text.
    pub(crate) fn component(&self, entry: &Entry) -> &str {
        match self.composed(entry) {
            Some(composed) => &composed.component,
            None => self.files.log(entry.file()).map_or("event", |log| &log.program),
        }
    }

    /// Of the log or the Event that an entry is from.
    pub(crate) fn namespace(&self, entry: &Entry) -> Option<&str> {
        self.own_namespace(entry).or_else(|| self.files.namespace(entry.file()))
    }

    /// That which an Event states. One list may hold the Events of many.
    pub(crate) fn own_namespace(&self, entry: &Entry) -> Option<&str> {
        self.composed(entry)?.namespace.as_deref()
    }

    /// Whether `component` may be wrong for an entry, so that its text must be read.
    pub(crate) fn has_own_component(&self, entry: &Entry) -> bool {
        entry.form() == Form::EventItem || self.dialect(entry) == Dialect::Journal
    }

    pub(super) fn composed(&self, entry: &Entry) -> Option<&ComposedText> {
        if entry.form() == Form::Composed { self.composed.get(entry.size()) } else { None }
    }

    pub(super) fn dialect(&self, entry: &Entry) -> Dialect {
        self.files.log(entry.file()).map_or(Dialect::Container, |log| log.dialect)
    }
}

/// Where an object or record lies in its file.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub(crate) file: FileId,
    pub(crate) offset: u64,
    pub(crate) len: usize,
    /// Its first line, counted from 1.
    pub(crate) line: u32,
    pub(crate) lines: u32,
}

/// A file's bytes below any shell prompt, or some of them.
pub(super) struct Content<'a> {
    files: &'a Files,
    pub(super) file: FileId,
    pub(super) bytes: &'a [u8],
    offset: u64,
    lines_above: u32,
}

impl<'a> Content<'a> {
    /// `top` starts where the file does.
    pub(super) fn new(files: &'a Files, file: FileId, top: &'a [u8]) -> Self {
        let (prompt, bytes) = top.split_at(content_start(&top[..top.len().min(SAMPLE_BYTES as usize)]));
        Self::further_down(files, file, bytes, prompt.len() as u64, count_newlines(prompt))
    }

    pub(super) fn further_down(files: &'a Files, file: FileId, bytes: &'a [u8], offset: u64, lines_above: u32) -> Self {
        Self { files, file, bytes, offset, lines_above }
    }

    /// How many lines the file has down to the end of these bytes.
    pub(super) fn lines_through(&self) -> u32 {
        self.lines_above.saturating_add(count_newlines(self.bytes))
    }

    /// The line of the file, counted from 1.
    pub(super) fn line(&self, from_zero: u32) -> u32 {
        self.files.bundle.line_in_whole(self.file, from_zero.saturating_add(self.lines_above).saturating_add(1))
    }

    pub(super) fn place(&self, item: &Item) -> Place {
        Place {
            file: self.file,
            offset: self.offset + item.range.start as u64,
            len: item.range.len(),
            line: self.line(item.line),
            lines: count_newlines(&self.bytes[item.range.clone()]) + 1,
        }
    }
}
