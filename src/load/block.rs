//! What is remembered of a few consecutive entries of a log, in place of the entries themselves.
//!
//! A block says when its entries are from, how grave each is and whose. That answers most filters. Whoever needs
//! more parses its lines again, which gives the same entries in the same order.

use crate::model::{Entry, FileId, Form, LinkSet, Mask};
use crate::time::{Period, Timestamp};
use crate::vocab::{Level, Source};

/// Long entries end a block early, so that looking at one never reads much.
const MOST_BYTES: u64 = 32 << 10;

pub(crate) struct Block {
    pub(crate) file: FileId,
    pub(crate) source: Source,
    pub(crate) offset: u64,
    /// Through the first byte of the last line's ending, if the file has one.
    len: u32,
    count: u8,
    first_line: u32,
    /// The line on which the last entry begins.
    last_line: u32,
    /// The first entry's time, which its line may not state.
    opening: Timestamp,
    /// From the earliest entry to the latest, wherever they stand.
    pub(crate) period: Period,
    /// The others are copies, or step one has taken them.
    pub(crate) present: Mask,
    /// The entries of at least these levels.
    info: Mask,
    warnings: Mask,
    errors: Mask,
    /// The entries whose links differ from those of the entry before, and their links.
    link_changes: Mask,
    link_sets: Box<[LinkSet]>,
}

/// Consecutive entries of a block that have the same links.
pub(crate) struct LinkRun {
    pub(crate) entries: Mask,
    pub(crate) links: LinkSet,
}

impl Block {
    /// `entries` are all those of one chunk, in the order of their file.
    pub(super) fn pack(mut entries: &[Entry], file_len: u64) -> Vec<Self> {
        let mut blocks = Vec::with_capacity(entries.len().div_ceil(Mask::WIDTH));
        while let Some(first) = entries.first() {
            let is_near = |entry: &&Entry| entry.offset() - first.offset() < MOST_BYTES;
            let (own, rest) = entries.split_at(entries.iter().take(Mask::WIDTH).take_while(is_near).count());
            blocks.push(Self::of(first, own, file_len));
            entries = rest;
        }
        blocks
    }

    fn of(first: &Entry, entries: &[Entry], file_len: u64) -> Self {
        let last = entries.last().unwrap_or(first);
        let end = file_len.min(last.offset() + last.size() as u64 + 1);
        let [mut present, mut info, mut warnings, mut errors, mut link_changes] = [Mask::NONE; 5];
        let (mut period, mut links) = (Period::at(first.time()), LinkSet::default());
        for (index, entry) in entries.iter().enumerate() {
            present.insert_if(index, !entry.is_lifecycle());
            info.insert_if(index, entry.level() >= Level::Info);
            warnings.insert_if(index, entry.level() >= Level::Warning);
            errors.insert_if(index, entry.level() >= Level::Error);
            link_changes.insert_if(index, entry.link_set() != links);
            (period, links) = (period.joined(Period::at(entry.time())), entry.link_set());
        }
        Self {
            file: first.file(),
            source: first.source(),
            offset: first.offset(),
            len: u32::try_from(end - first.offset()).unwrap_or(u32::MAX),
            count: entries.len() as u8,
            first_line: first.line(),
            last_line: last.line(),
            opening: first.time(),
            period,
            present,
            info,
            warnings,
            errors,
            link_changes,
            link_sets: link_changes.iter().map(|index| entries[index].link_set()).collect(),
        }
    }

    /// How many entries its lines hold, present or not.
    pub(crate) fn count(&self) -> usize {
        self.count.into()
    }

    pub(super) fn len(&self) -> usize {
        self.len as usize
    }

    pub(super) fn first_line(&self) -> u32 {
        self.first_line
    }

    pub(super) fn opening(&self) -> Timestamp {
        self.opening
    }

    /// A chunk counts its lines from zero until those before it are known.
    pub(super) fn add_lines(&mut self, lines: u32) {
        self.first_line = self.first_line.saturating_add(lines);
        self.last_line = self.last_line.saturating_add(lines);
    }

    /// Comes no later than any of its entries, and may be none of them.
    pub(crate) fn lower_bound(&self) -> Entry {
        self.stand_in(0)
    }

    /// Comes no earlier than any of its entries.
    pub(crate) fn upper_bound(&self) -> Entry {
        let entry = Entry::new(self.period.until, self.source, Level::Info);
        entry.located(Form::Lines, self.file, self.last_line, self.offset + u64::from(self.len), 0)
    }

    /// Keeps the place of an entry that can no longer be read.
    pub(super) fn stand_in(&self, index: usize) -> Entry {
        let entry = Entry::new(self.period.from, self.source, Level::Info);
        entry.located(Form::Lines, self.file, self.first_line, self.offset + index as u64, 1)
    }

    pub(crate) fn at_least(&self, level: Level) -> Mask {
        match level {
            Level::Debug => Mask::ALL,
            Level::Info => self.info,
            Level::Warning => self.warnings,
            Level::Error => self.errors,
        }
    }

    /// Every entry is in one run. The first run has no links, and may be empty.
    pub(crate) fn link_runs(&self) -> impl Iterator<Item = LinkRun> {
        let sets = [LinkSet::default()].into_iter().chain(self.link_sets.iter().copied());
        let ends = self.link_changes.iter().chain([self.count()]);
        let mut start = 0;
        sets.zip(ends).map(move |(links, end)| {
            let entries = Mask::of_range(start..end);
            start = end;
            LinkRun { entries, links }
        })
    }
}
