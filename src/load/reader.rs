//! Turning entries back into text, only when they are shown or searched.
//!
//! Invariant: a message leaves this layer masked, or as an `Unmasked`. Every quote, pattern and export starts here.

use std::borrow::Cow;
use std::io;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::block::Block;
use super::files::Files;
use super::narrowing::WordSieve;
use super::onlooker::{Sighting, Skeleton};
use super::plain_reader::{FirstLine, OPENING_BYTES, PlainReader};
use super::texts::{Place, Text, TextStore};
use crate::model::{Entry, FileId, Form};
use crate::parse::lines::{Dialect, Envelope};
use crate::rules::Phrase;
use crate::text::{MASK, Secrets, Surroundings, Unmasked, clean_bytes, may_be_of_a_dump};

/// What an entry offers for linking it to machines.
pub(crate) struct Mention<'a> {
    pub(crate) text: &'a [u8],
    /// The host field of a journal line.
    pub(crate) host: &'a [u8],
    /// What a journal line has between its program and its colon, such as `[812]`.
    pub(crate) process: &'a [u8],
}

impl<'a> Mention<'a> {
    pub(super) fn in_text(text: &'a str) -> Self {
        Self { text: text.as_bytes(), host: &[], process: &[] }
    }
}

impl TextStore {
    pub(crate) fn reader(&self) -> TextReader<'_> {
        TextReader { plain: PlainReader::new(self), masker: Masker::new(&self.files) }
    }

    /// One entry's message. For many, a `reader` is faster.
    pub(crate) fn message(&self, entry: &Entry) -> String {
        self.reader().message(entry).into_owned()
    }
}

fn has_plain_opening(entry: &Entry) -> bool {
    entry.form() == Form::Lines && entry.is_verbatim()
}

/// Holds read buffers, so each thread makes its own.
pub(crate) struct TextReader<'a> {
    plain: PlainReader<'a>,
    masker: Masker<'a>,
}

impl TextReader<'_> {
    pub(crate) fn get(&mut self, entry: &Entry) -> Text<'_> {
        let text = self.plain.text(entry);
        Text { message: self.masker.mask(entry, text.message), ..text }
    }

    pub(crate) fn message(&mut self, entry: &Entry) -> Cow<'_, str> {
        self.get(entry).message
    }

    /// Which of the phrases the message holds. No text leaves here, so none has to be masked.
    pub(crate) fn holds<const N: usize>(&mut self, entry: &Entry, phrases: [Phrase; N]) -> [bool; N] {
        let message = self.plain.text(entry).message;
        phrases.map(|phrase| phrase.is_in(&message))
    }

    #[cfg(feature = "mcp")]
    pub(crate) fn has_secret(&mut self, entry: &Entry) -> bool {
        let plain = self.plain.text(entry).message;
        self.masker.mask(entry, Cow::Borrowed(&plain)) != plain
    }

    pub(crate) fn unmasked(&mut self, entry: &Entry) -> Unmasked<Text<'_>> {
        Unmasked::new(self.plain.text(entry))
    }

    pub(crate) fn raw(&mut self, place: Place) -> io::Result<Unmasked<&[u8]>> {
        self.plain.raw(place).map(Unmasked::new)
    }

    /// The program that wrote an entry, by its own word.
    pub(crate) fn component(&mut self, entry: &Entry) -> Cow<'_, str> {
        if has_plain_opening(entry) { self.plain.first_line(entry).component } else { self.plain.text(entry).component }
    }

    /// Like `get`, but the message may end with its first line, which is much cheaper for a long one.
    pub(crate) fn opening(&mut self, entry: &Entry) -> Text<'_> {
        if !has_plain_opening(entry) {
            return self.get(entry);
        }
        let FirstLine { message, component } = self.plain.first_line(entry);
        let (opening, component) = (clean_bytes(message).into_owned(), component.into_owned());
        let mut text = Text { message: opening.into(), component: component.into(), lines: 1 };
        if self.masker.may_change(&text.message) {
            // The opening may end in the middle of a secret.
            let masked = self.message(entry);
            if !masked.starts_with(&*text.message) {
                text.message = masked.lines().next().unwrap_or_default().to_owned().into();
            }
        }
        text
    }

    /// `None` where working it out would cost as much as what it spares.
    pub(crate) fn skeleton(&mut self, entry: &Entry) -> Option<Skeleton> {
        let (store, dialect) = (self.plain.store, self.plain.store.dialect(entry));
        match entry.form() {
            Form::Lines if dialect != Dialect::Audit => {
                let raw = self.plain.bytes_of(entry, OPENING_BYTES).ok()?;
                let envelope = Envelope::parse(&raw[..memchr::memchr(b'\n', raw).unwrap_or(raw.len())], dialect);
                Some(Skeleton::of_lines(raw, &envelope, entry.is_verbatim(), store.component(entry)))
            }
            Form::EventItem => {
                let text = self.plain.text(entry);
                Some(Skeleton::of(text.message.as_bytes(), text.component.as_bytes()))
            }
            _ => None,
        }
    }

    /// Spares reading the entry from its file, if it is the next to be asked for.
    pub(crate) fn remember(&mut self, sighting: &Sighting<'_>) {
        self.plain.remember(&sighting.entry, sighting.bytes);
    }

    /// All of a block's entries, present or not, in the order of their file. There are as many whatever became of it.
    pub(crate) fn entries_of(&mut self, block: &Block) -> Vec<Entry> {
        let stand_ins = || (0..block.count()).map(|index| block.stand_in(index)).collect();
        let mut entries = self.plain.parse_again(block).unwrap_or_else(stand_ins);
        for run in block.link_runs() {
            for index in run.entries.iter() {
                entries[index] = entries[index].with_link_set(run.links);
            }
        }
        entries
    }

    /// Whether the bytes of a block show that none of its messages passes `sieve`.
    pub(crate) fn rules_out_block(&mut self, block: &Block, sieve: &WordSieve) -> bool {
        let Some(log) = self.plain.store.files.log(block.file) else { return false };
        self.plain.bytes_of_block(block).is_ok_and(|bytes| sieve.rules_out_lines(bytes, log.dialect))
    }

    /// A search sees what is masked too, unless the sieve says otherwise.
    pub(crate) fn matches(&mut self, entry: &Entry, sieve: &WordSieve) -> bool {
        // A look at its bytes mostly spares putting the message together.
        let mut is_so = |test: fn(&WordSieve, &[u8]) -> bool| {
            self.plain.bytes_of(entry, usize::MAX).is_ok_and(|bytes| test(sieve, bytes))
        };
        let is_ruled_out = match entry.form() {
            Form::EventItem => is_so(WordSieve::rules_out_event),
            Form::Lines => entry.is_verbatim() && is_so(WordSieve::rules_out_verbatim),
            Form::Composed => false,
        };
        !is_ruled_out
            && sieve.matches(&if sieve.sees_masked { self.message(entry) } else { self.plain.text(entry).message })
    }

    /// Hands `link` what the entry offers for linking.
    pub(crate) fn with_mention<T>(&mut self, entry: &Entry, link: impl FnOnce(Mention<'_>) -> T) -> T {
        let (store, dialect) = (self.plain.store, self.plain.store.dialect(entry));
        if let Some(composed) = store.composed(entry) {
            return link(Mention::in_text(composed.subjects.as_ref().unwrap_or(&composed.message)));
        }
        if dialect == Dialect::Audit || entry.form() == Form::EventItem {
            return link(Mention::in_text(&self.plain.text(entry).message));
        }
        let raw = self.plain.bytes_of(entry, usize::MAX).unwrap_or_default();
        let first_line = &raw[..memchr::memchr(b'\n', raw).unwrap_or(raw.len())];
        let envelope = Envelope::parse(first_line, dialect);
        let process =
            first_line[envelope.unit.end..].split(|&byte| byte == b':').next().filter(|_| !envelope.unit.is_empty());
        link(Mention {
            text: &raw[envelope.message..],
            host: &raw[envelope.host],
            process: process.unwrap_or_default(),
        })
    }
}

pub(super) struct Masker<'a> {
    files: &'a Files,
    /// For each file, the latest stretch that was found to be far from any private key or dump.
    clear: FxHashMap<FileId, Range<u64>>,
}

impl<'a> Masker<'a> {
    pub(super) fn new(files: &'a Files) -> Self {
        Self { files, clear: FxHashMap::default() }
    }

    /// Whether `mask` could change a message that begins so.
    pub(super) fn may_change(&self, opening: &str) -> bool {
        let secrets = self.files.secrets;
        secrets.may_begin_in(opening) || (secrets == Secrets::Masked && may_be_of_a_dump(opening).is_some())
    }

    /// `message` must be whole.
    pub(super) fn mask<'m>(&mut self, entry: &Entry, message: Cow<'m, str>) -> Cow<'m, str> {
        let mut message = self.files.secrets.mask(message);
        if self.files.secrets == Secrets::Masked
            && entry.form() == Form::Lines
            && let Some(lines) = may_be_of_a_dump(&message)
            && self.is_inside_a_dump(entry)
        {
            message.to_mut().replace_range(lines, MASK);
        }
        message
    }

    fn is_inside_a_dump(&mut self, entry: &Entry) -> bool {
        const REACH: u64 = Surroundings::BYTES;
        let (start, end) = (entry.offset(), entry.offset() + entry.size() as u64);
        if self.clear.get(&entry.file()).is_some_and(|known| known.start <= start && end <= known.end) {
            return false;
        }
        // Reading further than this entry needs answers for the next ones too.
        let from = start.saturating_sub(REACH);
        let content = self.files.bundle.content(entry.file());
        let Ok(bytes) = content.and_then(|content| content.read(from..end + 2 * REACH)) else { return true };
        if !Surroundings::mention_a_dump(&bytes) {
            self.clear.insert(entry.file(), start..end + REACH);
            return false;
        }
        let between = |range: Range<u64>| {
            let index = |offset: u64| ((offset - from) as usize).min(bytes.len());
            &bytes[index(range.start)..index(range.end)]
        };
        // An entry may hold a marker itself.
        Surroundings { before: between(from..end), after: between(end..end + REACH) }.are_of_a_dump()
    }
}
