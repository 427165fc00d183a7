//! Turning entries back into text, only when they are shown or searched.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::io;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::block::Block;
use super::content::Place;
use super::dating::Dating;
use super::files::Files;
use super::scan::entry_of;
use super::scanned::Excerpt;
use super::word_sieve::WordSieve;
use crate::bundle::ReadAhead;
use crate::model::{Entry, EntryKey, Form};
use crate::parse::count_newlines;
use crate::parse::document::{self, Syntax};
use crate::parse::lines::{self, Dialect, Envelope, Scan};
use crate::parse::objects::event;
use crate::text::{ESCAPE, clean_bytes, lossy};

/// Room for any header, and for as much of a message as is compared with others.
const OPENING_BYTES: usize = 640;

pub(crate) struct Text<'a> {
    pub(crate) message: Cow<'a, str>,
    pub(crate) component: Cow<'a, str>,
    pub(crate) lines: u32,
}

/// A message's fingerprint in which all digits are alike. Those that share one have the same shape and wording.
pub(crate) struct Skeleton<'a> {
    pub(crate) hash: u64,
    pub(crate) component: Cow<'a, str>,
}

/// What an entry offers for linking it to machines.
pub(crate) struct Mention<'a> {
    pub(crate) text: &'a [u8],
    /// The host field of a journal line.
    pub(crate) host: &'a [u8],
}

impl<'a> Mention<'a> {
    pub(super) fn in_text(text: &'a str) -> Self {
        Self { text: text.as_bytes(), host: &[] }
    }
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
    dating: Arc<Dating>,
    composed: Vec<ComposedText>,
    excerpts: FxHashMap<EntryKey, Box<[u8]>>,
}

impl TextStore {
    pub(super) fn new(dating: &Arc<Dating>, composed: Vec<ComposedText>, excerpts: Vec<Excerpt>) -> Self {
        let excerpts = excerpts.into_iter().map(|excerpt| (excerpt.key, excerpt.bytes)).collect();
        Self { files: Arc::clone(&dating.files), dating: Arc::clone(dating), composed, excerpts }
    }

    pub(crate) fn reader(&self) -> TextReader<'_> {
        TextReader { store: self, bytes: ReadAhead::new(&self.files.bundle) }
    }

    /// One entry's message. For many, a `reader` is faster.
    pub(crate) fn message(&self, entry: &Entry) -> String {
        self.reader().message(entry).into_owned()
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

    fn composed(&self, entry: &Entry) -> Option<&ComposedText> {
        if entry.form() == Form::Composed { self.composed.get(entry.size()) } else { None }
    }

    fn dialect(&self, entry: &Entry) -> Dialect {
        self.files.log(entry.file()).map_or(Dialect::Container, |log| log.dialect)
    }
}

/// As it stands in the file, and no longer than `OPENING_BYTES`.
struct FirstLine<'a> {
    message: &'a [u8],
    component: Cow<'a, str>,
}

fn has_plain_opening(entry: &Entry) -> bool {
    entry.form() == Form::Lines && entry.is_verbatim()
}

/// Holds read buffers, so each thread makes its own.
pub(crate) struct TextReader<'a> {
    store: &'a TextStore,
    bytes: ReadAhead<'a>,
}

impl TextReader<'_> {
    pub(crate) fn raw(&mut self, place: Place) -> io::Result<&[u8]> {
        self.bytes.get(place.file, place.offset, place.len)
    }

    /// The first `most` bytes of an entry that was not composed.
    #[inline]
    fn bytes_of(&mut self, entry: &Entry, most: usize) -> io::Result<&[u8]> {
        let len = entry.size().min(most);
        if entry.is_lifecycle()
            && let Some(excerpt) = self.store.excerpts.get(&entry.key_without_line())
            && let Some(bytes) = excerpt.get(..len)
        {
            return Ok(bytes);
        }
        self.bytes.get(entry.file(), entry.offset(), len)
    }

    pub(crate) fn message(&mut self, entry: &Entry) -> Cow<'_, str> {
        self.get(entry).message
    }

    /// Like `get`, but the message may end with its first line, which is much cheaper for a long one.
    pub(crate) fn opening(&mut self, entry: &Entry) -> Text<'_> {
        if !has_plain_opening(entry) {
            return self.get(entry);
        }
        let FirstLine { message, component } = self.first_line(entry);
        Text { message: clean_bytes(message), component, lines: 1 }
    }

    /// `None` for an entry whose message has to be put together first.
    pub(crate) fn skeleton(&mut self, entry: &Entry) -> Option<Skeleton<'_>> {
        if !has_plain_opening(entry) {
            return None;
        }
        let FirstLine { message, component } = self.first_line(entry);
        let mut alike = [0; OPENING_BYTES];
        for (byte, &own) in alike.iter_mut().zip(message) {
            *byte = if own.is_ascii_digit() { b'0' } else { own };
        }
        Some(Skeleton { hash: FxBuildHasher.hash_one(&alike[..message.len()]), component })
    }

    #[inline]
    fn first_line(&mut self, entry: &Entry) -> FirstLine<'_> {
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

    pub(crate) fn get(&mut self, entry: &Entry) -> Text<'_> {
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
        match document::parse(&lossy(raw), Syntax::Yaml).and_then(|value| event::tell(&value)) {
            Ok(event) => Text {
                message: event.entry.message.into_string().into(),
                component: event.entry.component.into_string().into(),
                lines,
            },
            Err(_) => Text { message: "(the file has changed since it was read)".into(), component, lines },
        }
    }

    /// All of a block's entries, present or not, in the order of their file. There are as many whatever became of it.
    pub(crate) fn entries_of(&mut self, block: &Block) -> Vec<Entry> {
        let stand_ins = || (0..block.count()).map(|index| block.stand_in(index)).collect();
        let mut entries = self.parse_again(block).unwrap_or_else(stand_ins);
        for run in block.link_runs() {
            for index in run.entries.iter() {
                entries[index] = entries[index].with_link_set(run.links);
            }
        }
        entries
    }

    /// `None` if its lines are no longer what they were.
    fn parse_again(&mut self, block: &Block) -> Option<Vec<Entry>> {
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

    /// Whether the bytes of a block show that none of its messages passes `sieve`.
    pub(crate) fn rules_out_block(&mut self, block: &Block, sieve: &WordSieve) -> bool {
        let Some(log) = self.store.files.log(block.file) else { return false };
        self.bytes
            .get(block.file, block.offset, block.len())
            .is_ok_and(|bytes| sieve.rules_out_lines(bytes, log.dialect))
    }

    pub(crate) fn matches(&mut self, entry: &Entry, sieve: &WordSieve) -> bool {
        // An Event costs a YAML parse, which a look at its bytes mostly spares.
        let is_ruled_out = entry.form() == Form::EventItem
            && self.raw(self.store.place(entry)).is_ok_and(|item| sieve.rules_out_event(item));
        !is_ruled_out && sieve.matches(&self.message(entry))
    }

    /// Hands `link` what the entry offers for linking.
    pub(crate) fn with_mention<T>(&mut self, entry: &Entry, link: impl FnOnce(Mention<'_>) -> T) -> T {
        let (store, dialect) = (self.store, self.store.dialect(entry));
        if let Some(composed) = store.composed(entry) {
            return link(Mention::in_text(composed.subjects.as_ref().unwrap_or(&composed.message)));
        }
        if dialect == Dialect::Audit || entry.form() == Form::EventItem {
            return link(Mention::in_text(&self.get(entry).message));
        }
        let raw = self.bytes_of(entry, usize::MAX).unwrap_or_default();
        let first_line = &raw[..memchr::memchr(b'\n', raw).unwrap_or(raw.len())];
        let envelope = Envelope::parse(first_line, dialect);
        link(Mention { text: &raw[envelope.message..], host: &raw[envelope.host] })
    }
}
