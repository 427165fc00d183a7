//! The fixed-size record that stands for one row of the timeline.

use std::cmp::Ordering;

use super::ids::FileId;
use crate::time::Timestamp;
use crate::vocab::{Level, Source};

const OFFSET_BITS: u32 = u64::BITS - FileId::BITS;

/// A small number that is packed into `Entry::bits`.
#[derive(Clone, Copy)]
struct BitField {
    shift: u32,
    width: u32,
}

impl BitField {
    const fn next(self, width: u32) -> Self {
        Self { shift: self.shift + self.width, width }
    }

    /// How many different values fit.
    const fn capacity(self) -> usize {
        1 << self.width
    }

    const fn mask(self) -> u32 {
        (self.capacity() as u32 - 1) << self.shift
    }

    const fn get(self, bits: u32) -> u32 {
        (bits & self.mask()) >> self.shift
    }

    const fn set(self, bits: u32, value: u32) -> u32 {
        (bits & !self.mask()) | (value << self.shift)
    }
}

const LEVEL: BitField = BitField { shift: 0, width: 2 };
const FORM: BitField = LEVEL.next(2);
const SOURCE: BitField = FORM.next(4);
const HARMLESS: BitField = SOURCE.next(1);
const LIFECYCLE: BitField = HARMLESS.next(1);
const VERBATIM: BitField = LIFECYCLE.next(1);
const UNDATED: BitField = VERBATIM.next(1);
const LINKS: BitField = UNDATED.next(20);

// A word that is added to one of these vocabularies must still fit its field.
const _: () = assert!(Level::ALL.len() <= LEVEL.capacity());
const _: () = assert!(Form::ALL.len() <= FORM.capacity());
const _: () = assert!(Source::ALL.len() <= SOURCE.capacity());
const _: () = assert!(LINKS.shift + LINKS.width == u32::BITS);

/// Where an entry's text is kept.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    /// Log lines at `offset`, `size` bytes long.
    Lines,
    /// One item of a YAML Event list at `offset`, decoded when shown.
    EventItem,
    /// Composed from an object or a record: `size` is the text's index, and `offset` its number on its line.
    Composed,
}

impl Form {
    const ALL: [Self; 3] = [Self::Lines, Self::EventItem, Self::Composed];
}

/// Names one set of machine links. The timeline gives it meaning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct LinkSet(pub(crate) u32);

impl LinkSet {
    pub(crate) const MOST: usize = LINKS.capacity();
}

/// Tells an entry from every other, whatever is later learned about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct EntryKey(u64, u32);

fn place(file: FileId, offset: u64) -> u64 {
    u64::from(file.0) << OFFSET_BITS | offset & ((1 << OFFSET_BITS) - 1)
}

/// Packed, because the lifecycle of a large bundle is millions of these.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(4))]
pub(crate) struct Entry {
    time: Timestamp,
    place: u64,
    line: u32,
    size: u32,
    /// The `BitField`s above.
    bits: u32,
}

const _: () = assert!(size_of::<Entry>() == 28);

impl Entry {
    pub(crate) fn new(time: Timestamp, source: Source, level: Level) -> Self {
        Self { time, place: 0, line: 0, size: 0, bits: SOURCE.set(LEVEL.set(0, level as u32), source as u32) }
    }

    pub(crate) fn located(self, form: Form, file: FileId, line: u32, offset: u64, size: usize) -> Self {
        Self {
            place: place(file, offset),
            line,
            size: u32::try_from(size).unwrap_or(u32::MAX),
            bits: FORM.set(self.bits, form as u32),
            ..self
        }
    }

    pub(crate) fn time(&self) -> Timestamp {
        self.time
    }

    pub(crate) fn file(&self) -> FileId {
        FileId((self.place >> OFFSET_BITS) as u32)
    }

    pub(crate) fn offset(&self) -> u64 {
        self.place & ((1 << OFFSET_BITS) - 1)
    }

    pub(crate) fn line(&self) -> u32 {
        self.line
    }

    pub(crate) fn size(&self) -> usize {
        self.size as usize
    }

    pub(crate) fn key(&self) -> EntryKey {
        EntryKey(self.place, self.line)
    }

    /// As good as `key` for a log entry, and known before its line is.
    pub(crate) fn key_without_line(&self) -> EntryKey {
        EntryKey(self.place, 0)
    }

    pub(crate) fn level(&self) -> Level {
        Level::ALL[LEVEL.get(self.bits) as usize]
    }

    pub(crate) fn form(&self) -> Form {
        Form::ALL[FORM.get(self.bits) as usize]
    }

    pub(crate) fn source(&self) -> Source {
        Source::ALL[SOURCE.get(self.bits) as usize]
    }

    /// It only sounds like a failure.
    pub(crate) fn is_harmless(&self) -> bool {
        HARMLESS.get(self.bits) != 0
    }

    pub(crate) fn mark_harmless(&mut self) {
        self.bits |= HARMLESS.mask();
    }

    /// Otherwise its file states no time for it, and `time` only keeps the order.
    pub(crate) fn is_dated(&self) -> bool {
        UNDATED.get(self.bits) == 0
    }

    pub(crate) fn mark_undated(&mut self) {
        self.bits |= UNDATED.mask();
    }

    /// Its time of day, for a person.
    pub(crate) fn clock(&self) -> String {
        if self.is_dated() { self.time().precise_clock() } else { crate::time::UNDATED.to_owned() }
    }

    pub(crate) fn is_lifecycle(&self) -> bool {
        LIFECYCLE.get(self.bits) != 0
    }

    pub(crate) fn mark_lifecycle(&mut self) {
        self.bits |= LIFECYCLE.mask();
    }

    /// Each line of its message stands in its file as it is shown.
    pub(crate) fn is_verbatim(&self) -> bool {
        VERBATIM.get(self.bits) != 0
    }

    pub(crate) fn mark_verbatim(&mut self) {
        self.bits |= VERBATIM.mask();
    }

    /// Set only in the timeline's own copy of an entry.
    pub(crate) fn link_set(&self) -> LinkSet {
        LinkSet(LINKS.get(self.bits))
    }

    pub(crate) fn with_link_set(self, links: LinkSet) -> Self {
        Self { bits: LINKS.set(self.bits, links.0), ..self }
    }

    pub(crate) fn set_line(&mut self, line: u32) {
        self.line = line;
    }
}

impl Ord for Entry {
    /// The timeline's order: time, file, line, record.
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let rest = |entry: &Self| (entry.file(), entry.line(), entry.offset());
        self.time().cmp(&other.time()).then_with(|| rest(self).cmp(&rest(other)))
    }
}

impl PartialOrd for Entry {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Entry {}
