//! The unit in which a timeline is stored, filtered and merged.

use std::borrow::Cow;

use crate::load::{Block, TextReader};
use crate::model::{Entry, FileId, LinkSet, Mask};
use crate::vocab::Source;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct GroupId(pub(super) u32);

/// At most `Mask::WIDTH` entries, and at least one.
#[derive(Clone, Copy)]
pub(super) enum Group<'a> {
    /// Kept in memory, in order, from any files.
    Held(&'a [Entry]),
    Block(&'a Block),
}

/// The entries of one group that a view shows.
#[derive(Clone, Copy)]
pub(super) struct Pick {
    pub(super) group: GroupId,
    pub(super) entries: Mask,
}

/// Where an entry is stored in its timeline. Unlike a row's number, it is the same in every view.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Slot(pub(super) u32);

#[derive(Clone, Copy)]
pub(crate) struct Row {
    pub(crate) entry: Entry,
    pub(crate) slot: Slot,
}

/// What is known of an entry without parsing it.
pub(crate) struct Outline {
    pub(crate) file: FileId,
    pub(crate) source: Source,
    pub(crate) links: LinkSet,
    pub(crate) is_lifecycle: bool,
}

impl Slot {
    pub(super) fn group(self) -> GroupId {
        GroupId(self.0 / Mask::WIDTH as u32)
    }

    pub(super) fn index(self) -> usize {
        self.0 as usize % Mask::WIDTH
    }
}

impl Pick {
    /// `entries` are all those of its group.
    pub(super) fn rows(self, entries: &[Entry]) -> impl Iterator<Item = Row> {
        let first_slot = self.group.0 * Mask::WIDTH as u32;
        self.entries.iter().map(move |index| Row { entry: entries[index], slot: Slot(first_slot + index as u32) })
    }
}

impl<'a> Group<'a> {
    pub(super) fn present(self) -> Mask {
        match self {
            Self::Held(entries) => Mask::first(entries.len()),
            Self::Block(block) => block.present,
        }
    }

    /// No later than any of its entries.
    pub(super) fn lower_bound(self) -> Entry {
        match self {
            Self::Held(entries) => entries[0],
            Self::Block(block) => block.lower_bound(),
        }
    }

    /// No earlier than any of its entries.
    pub(super) fn upper_bound(self) -> Entry {
        match self {
            Self::Held(entries) => entries[entries.len() - 1],
            Self::Block(block) => block.upper_bound(),
        }
    }

    /// As a `Mask` numbers them.
    pub(super) fn entries(self, reader: &mut TextReader<'_>) -> Cow<'a, [Entry]> {
        match self {
            Self::Held(entries) => Cow::Borrowed(entries),
            Self::Block(block) => Cow::Owned(reader.entries_of(block)),
        }
    }

    /// Those of `among` that pass.
    #[inline]
    pub(super) fn keeping(self, among: Mask, passes: impl Fn(&Outline) -> bool) -> Mask {
        match self {
            Self::Held(entries) => among.keeping(|index| {
                let entry = &entries[index];
                passes(&Outline {
                    file: entry.file(),
                    source: entry.source(),
                    links: entry.link_set(),
                    is_lifecycle: entry.is_lifecycle(),
                })
            }),
            Self::Block(block) => {
                let mut kept = Mask::NONE;
                for run in block.link_runs() {
                    if passes(&Outline {
                        file: block.file,
                        source: block.source,
                        links: run.links,
                        is_lifecycle: false,
                    }) {
                        kept |= run.entries;
                    }
                }
                kept & among
            }
        }
    }
}
