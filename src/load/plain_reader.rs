//! Reading entries again, as their files have them. Nothing here is masked, so it stays inside this layer.

use std::borrow::Cow;
use std::io;

use super::block::Block;
use super::scan::entry_of;
use super::texts::{Place, Text, TextStore};
use crate::bundle::ReadAhead;
use crate::model::{Entry, Form};
use crate::parse::document::{self, Syntax};
use crate::parse::lines::{self, Envelope, Scan};
use crate::parse::objects::event;
use crate::text::{ESCAPE, clean_bytes, count_newlines, lossy};

/// Room for any header, and for as much of a message as is compared with others.
pub(super) const OPENING_BYTES: usize = 640;

/// As it stands in the file, and no longer than `OPENING_BYTES`.
pub(super) struct FirstLine<'a> {
    pub(super) message: &'a [u8],
    pub(super) component: Cow<'a, str>,
}

pub(super) struct PlainReader<'a> {
    pub(super) store: &'a TextStore,
    bytes: ReadAhead<'a>,
}

impl<'a> PlainReader<'a> {
    pub(super) fn new(store: &'a TextStore) -> Self {
        Self { store, bytes: ReadAhead::new(&store.files.bundle) }
    }

    pub(super) fn raw(&mut self, place: Place) -> io::Result<&[u8]> {
        self.bytes.get(place.file, place.offset, place.len)
    }

    pub(super) fn remember(&mut self, entry: &Entry, bytes: &[u8]) {
        self.bytes.put(entry.file(), entry.offset(), bytes);
    }

    pub(super) fn bytes_of_block(&mut self, block: &Block) -> io::Result<&[u8]> {
        self.bytes.get(block.file, block.offset, block.len())
    }

    /// The first `most` bytes of an entry that was not composed.
    #[inline]
    pub(super) fn bytes_of(&mut self, entry: &Entry, most: usize) -> io::Result<&[u8]> {
        let len = entry.size().min(most);
        if entry.is_lifecycle()
            && let Some(excerpt) = self.store.excerpts.get(&entry.key_without_line())
            && let Some(bytes) = excerpt.get(..len)
        {
            return Ok(bytes);
        }
        self.bytes.get(entry.file(), entry.offset(), len)
    }

    #[inline]
    pub(super) fn first_line(&mut self, entry: &Entry) -> FirstLine<'_> {
        let store = self.store;
        let raw = self.bytes_of(entry, OPENING_BYTES).unwrap_or_default();
        let line = &raw[..memchr::memchr(b'\n', raw).unwrap_or(raw.len())];
        let envelope = Envelope::parse(line, store.dialect(entry));
        let component = if envelope.unit.is_empty() {
            Cow::Borrowed(store.component(entry))
        } else {
            clean_bytes(&line[envelope.unit])
        };
        FirstLine { message: line[envelope.message..].trim_ascii_end(), component }
    }

    pub(super) fn text(&mut self, entry: &Entry) -> Text<'_> {
        let store = self.store;
        let component = Cow::Borrowed(store.component(entry));
        if let Some(composed) = store.composed(entry) {
            let lines = if composed.is_field { 1 } else { composed.place.lines };
            return Text { message: Cow::Borrowed(&composed.message), component, lines };
        }
        let raw = match self.bytes_of(entry, usize::MAX) {
            Ok(raw) => raw,
            Err(error) => {
                return Text { message: format!("(cannot be read again: {error})").into(), component, lines: 1 };
            }
        };
        if entry.form() == Form::Lines {
            let decoded = lines::decode(raw, store.dialect(entry));
            let component = decoded.unit.unwrap_or(component);
            return Text { message: decoded.message, component, lines: decoded.lines };
        }
        let lines = count_newlines(raw) + 1;
        match document::parse(&lossy(raw), Syntax::Yaml).and_then(|value| event::row(&value)) {
            Ok(event) => Text {
                message: event.entry.message.into_string().into(),
                component: event.entry.component.into_string().into(),
                lines,
            },
            Err(_) => Text { message: "(the file has changed since it was read)".into(), component, lines },
        }
    }

    /// `None` if its lines are no longer what they were.
    pub(super) fn parse_again(&mut self, block: &Block) -> Option<Vec<Entry>> {
        let (files, file) = (&self.store.files, block.file);
        let log = files.log(file)?;
        let format = &self.store.dating.log(file, log, files.survey(file, log).ok()??).format;
        let bytes = self.bytes.get(file, block.offset, block.len()).ok()?;
        let may_be_coloured = memchr::memchr(ESCAPE, bytes).is_some();
        let mut entries = Vec::with_capacity(block.count());
        let mut scan = Scan::new(format, bytes, block.offset).resuming(block.first_line(), block.opening());
        scan.all(|raw| entries.push(entry_of(&raw, file, log, may_be_coloured)));
        let bounds = block.lower_bound()..=block.upper_bound();
        (entries.len() == block.count() && entries.iter().all(|entry| bounds.contains(entry))).then_some(entries)
    }
}
