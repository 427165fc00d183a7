//! Where the text of entries is.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::content::Place;
use super::dating::Dating;
use super::files::Files;
use super::scanned::Excerpt;
use crate::model::{Entry, EntryKey, Form};
use crate::parse::lines::Dialect;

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
