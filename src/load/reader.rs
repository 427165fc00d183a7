//! Turning entries back into text, only when they are shown or searched.
//!
//! Invariant: a message leaves this layer masked, or as an `Unmasked`. Every quote, pattern and export starts here.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::io;

use rustc_hash::FxBuildHasher;

use super::block::Block;
use super::content::Place;
use super::masker::Masker;
use super::plain_reader::{FirstLine, OPENING_BYTES, PlainReader};
use super::texts::{Text, TextStore};
use super::word_sieve::WordSieve;
use crate::model::{Entry, Form};
use crate::parse::lines::{Dialect, Envelope};
use crate::text::{Unmasked, clean_bytes};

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

    /// `None` for an entry whose message has to be put together first.
    pub(crate) fn skeleton(&mut self, entry: &Entry) -> Option<Skeleton<'_>> {
        if !has_plain_opening(entry) {
            return None;
        }
        let FirstLine { message, component } = self.plain.first_line(entry);
        let mut alike = [0; OPENING_BYTES];
        for (byte, &own) in alike.iter_mut().zip(message) {
            *byte = if own.is_ascii_digit() { b'0' } else { own };
        }
        Some(Skeleton { hash: FxBuildHasher.hash_one(&alike[..message.len()]), component })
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

    /// A search sees what is masked too.
    pub(crate) fn matches(&mut self, entry: &Entry, sieve: &WordSieve) -> bool {
        // An Event costs a YAML parse, which a look at its bytes mostly spares.
        let is_ruled_out = entry.form() == Form::EventItem
            && self.plain.raw(self.plain.store.place(entry)).is_ok_and(|item| sieve.rules_out_event(item));
        !is_ruled_out && sieve.matches(&self.plain.text(entry).message)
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
        link(Mention { text: &raw[envelope.message..], host: &raw[envelope.host] })
    }
}
