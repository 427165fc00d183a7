//! The fixed-size record that stands for one row of the timeline.

use std::cmp::Ordering;

use crate::bundle::FileId;
use crate::time::Timestamp;
use crate::vocab::{Level, Source};

const OFFSET_BITS: u32 = 64 - FileId::BITS;
const HARMLESS: u32 = 1 << 8;
const LIFECYCLE: u32 = 1 << 9;
const VERBATIM: u32 = 1 << 10;
const SEVERAL_LINES: u32 = 1 << 11;
const LINKS_SHIFT: u32 = 12;

/// Where an entry's text is kept.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    /// Log lines at `offset`, `size` bytes long.
    Lines,
    /// One item of a YAML Event list at `offset`, decoded when shown.
    EventItem,
    /// Stored text: `size` is its index, and `offset` the record number on its line.
    Stored,
}

/// Names one set of machine links. The timeline gives it meaning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct LinkSet(pub(crate) u32);

impl LinkSet {
    pub(crate) const MOST: usize = 1 << (32 - LINKS_SHIFT);
}

/// Tells an entry from every other, whatever is later learned about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct EntryKey(u64, u32);

impl EntryKey {
    /// What `Entry::key_without_line` gives for the log line at `offset`.
    pub(crate) fn of_line(file: FileId, offset: u64) -> Self {
        Self(place(file, offset), 0)
    }
}

fn place(file: FileId, offset: u64) -> u64 {
    u64::from(file.0) << OFFSET_BITS | offset & ((1 << OFFSET_BITS) - 1)
}

/// Packed, because a gigabyte of logs is five million of these.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(4))]
pub(crate) struct Entry {
    time: Timestamp,
    place: u64,
    line: u32,
    size: u32,
    /// Level (2 bits), form (2), source (4), harmless, lifecycle, verbatim, several lines, links (20).
    bits: u32,
}

const _: () = assert!(size_of::<Entry>() == 28);

impl Entry {
    pub(crate) fn new(time: Timestamp, source: Source, level: Level) -> Self {
        Self { time, place: 0, line: 0, size: 0, bits: level as u32 | (source as u32) << 4 }
    }

    pub(crate) fn located(self, form: Form, file: FileId, line: u32, offset: u64, size: usize) -> Self {
        Self {
            place: place(file, offset),
            line,
            size: u32::try_from(size).unwrap_or(u32::MAX),
            bits: self.bits | (form as u32) << 2,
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

    pub(crate) fn record(&self) -> u64 {
        if self.form() == Form::Stored { self.offset() } else { 0 }
    }

    pub(crate) fn key(&self) -> EntryKey {
        EntryKey(self.place, self.line)
    }

    /// As good as `key` for a log entry, and known before its line is.
    pub(crate) fn key_without_line(&self) -> EntryKey {
        EntryKey(self.place, 0)
    }

    pub(crate) fn level(&self) -> Level {
        Level::ALL[(self.bits & 3) as usize]
    }

    pub(crate) fn form(&self) -> Form {
        match self.bits >> 2 & 3 {
            0 => Form::Lines,
            1 => Form::EventItem,
            _ => Form::Stored,
        }
    }

    pub(crate) fn source(&self) -> Source {
        Source::ALL[(self.bits >> 4 & 15) as usize]
    }

    /// It only sounds like a failure.
    pub(crate) fn is_harmless(&self) -> bool {
        self.bits & HARMLESS != 0
    }

    pub(crate) fn mark_harmless(&mut self) {
        self.bits |= HARMLESS;
    }

    pub(crate) fn is_lifecycle(&self) -> bool {
        self.bits & LIFECYCLE != 0
    }

    pub(crate) fn mark_lifecycle(&mut self) {
        self.bits |= LIFECYCLE;
    }

    /// Each line of its message stands in its file as it is shown.
    pub(crate) fn is_verbatim(&self) -> bool {
        self.bits & VERBATIM != 0
    }

    pub(crate) fn mark_verbatim(&mut self, is_one_line: bool) {
        self.bits |= VERBATIM | if is_one_line { 0 } else { SEVERAL_LINES };
    }

    /// Known only of a verbatim entry.
    pub(crate) fn has_several_lines(&self) -> bool {
        self.bits & SEVERAL_LINES != 0
    }

    pub(crate) fn links(&self) -> LinkSet {
        LinkSet(self.bits >> LINKS_SHIFT)
    }

    pub(crate) fn set_links(&mut self, links: LinkSet) {
        self.bits = self.bits & ((1 << LINKS_SHIFT) - 1) | links.0 << LINKS_SHIFT;
    }

    /// A chunk counts its lines from zero until those before it are known.
    pub(crate) fn add_lines(&mut self, lines: u32) {
        self.line = self.line.saturating_add(lines);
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
