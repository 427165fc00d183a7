//! Turning entries back into text, only when they are shown or searched.

use std::borrow::Cow;
use std::io;

use rayon::prelude::*;

use super::{Files, Mention, Place};
use crate::bundle::Reader;
use crate::parse::document::{self, Syntax};
use crate::parse::lines::{self, Dialect, Envelope};
use crate::parse::objects::event;
use crate::parse::{Entry, Form, count_newlines};

pub(crate) struct Text<'a> {
    pub(crate) message: Cow<'a, str>,
    pub(crate) component: Cow<'a, str>,
    pub(crate) lines: u32,
}

/// Holds read buffers, so each thread makes its own.
pub(crate) struct Texts<'a> {
    files: &'a Files,
    reader: Reader<'a>,
}

impl Files {
    pub(crate) fn texts(&self) -> Texts<'_> {
        Texts { files: self, reader: Reader::new(&self.bundle) }
    }

    /// The bytes that an entry was made from: for a field, its whole object.
    pub(crate) fn place(&self, entry: &Entry) -> Place {
        match entry.form() {
            Form::Stored => self.stored[entry.size()].place,
            _ => Place { file: entry.file(), offset: entry.offset(), len: entry.size(), line: entry.line(), lines: 1 },
        }
    }

    /// The program or container that an entry is from, without reading its text.
    pub(crate) fn component(&self, entry: &Entry) -> &str {
        match entry.form() {
            Form::Stored => &self.stored[entry.size()].component,
            _ => self.log(entry.file()).map_or("event", |log| &log.component),
        }
    }

    /// An Event costs a YAML parse each time it is read, so whoever will search many times keeps their messages.
    pub(crate) fn remember_events(&self, entries: &[Entry]) {
        let events = entries.par_iter().filter(|entry| entry.form() == Form::EventItem);
        let messages = events.map_init(|| self.texts(), |texts, entry| (entry.key(), texts.get(entry).message.into()));
        let _ = self.event_messages.set(messages.collect());
    }

    fn dialect(&self, entry: &Entry) -> Dialect {
        self.log(entry.file()).map_or(Dialect::Container, |log| log.dialect)
    }
}

impl Texts<'_> {
    pub(crate) fn raw(&mut self, place: Place) -> io::Result<&[u8]> {
        self.reader.bytes(place.file, place.offset, place.len)
    }

    pub(crate) fn message(&mut self, entry: &Entry) -> Cow<'_, str> {
        let remembered = self.files.event_messages.get().filter(|_| entry.form() == Form::EventItem);
        match remembered.and_then(|messages| messages.get(&entry.key())) {
            Some(message) => Cow::Borrowed(message),
            None => self.get(entry).message,
        }
    }

    pub(crate) fn get(&mut self, entry: &Entry) -> Text<'_> {
        let files = self.files;
        let component = Cow::Borrowed(files.component(entry));
        if entry.form() == Form::Stored {
            let stored = &files.stored[entry.size()];
            return Text {
                message: Cow::Borrowed(&stored.message),
                component,
                lines: if stored.is_field { 1 } else { stored.place.lines },
            };
        }
        let raw = match self.raw(files.place(entry)) {
            Ok(raw) => raw,
            Err(error) => {
                return Text { message: format!("(cannot be read again: {error})").into(), component, lines: 1 };
            }
        };
        if entry.form() == Form::Lines {
            let decoded = lines::decode(raw, files.dialect(entry));
            return Text {
                message: decoded.message,
                component: decoded.unit.unwrap_or(component),
                lines: decoded.lines,
            };
        }
        let lines = count_newlines(raw) + 1;
        match document::parse(&crate::text::lossy(raw), Syntax::Yaml).and_then(|value| event::parse(&value)) {
            Ok(event) => Text {
                message: event.note.message.into_string().into(),
                component: event.note.component.into_string().into(),
                lines,
            },
            Err(_) => Text { message: "(the file has changed since it was read)".into(), component, lines },
        }
    }

    /// Hands `link` what the entry offers for linking.
    pub(crate) fn with_mention<T>(&mut self, entry: &Entry, link: impl FnOnce(Mention<'_>) -> T) -> T {
        let (files, dialect) = (self.files, self.files.dialect(entry));
        if entry.form() == Form::Stored {
            let stored = &files.stored[entry.size()];
            return link(Mention { text: stored.subjects.as_ref().unwrap_or(&stored.message).as_bytes(), host: &[] });
        } else if dialect == Dialect::Audit || entry.form() == Form::EventItem {
            return link(Mention { text: self.get(entry).message.as_bytes(), host: &[] });
        }
        let raw = self.raw(files.place(entry)).unwrap_or_default();
        let envelope = Envelope::parse(&raw[..memchr::memchr(b'\n', raw).unwrap_or(raw.len())], dialect);
        link(Mention { text: &raw[envelope.message..], host: &raw[envelope.host] })
    }
}
