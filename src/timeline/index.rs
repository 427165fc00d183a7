//! What makes a jump or a change of machine instant among millions of entries. It is optional, and changes no result.

use std::hash::{Hash, Hasher};

use rayon::prelude::*;
use rustc_hash::FxHasher;

use super::links::ByLinkSet;
use crate::load::{TextReader, TextStore};
use crate::model::{Entry, LinkSet};
use crate::rules::Phrase;
use crate::vocab::{Level, Source};

const ROUTINE: u64 = 1;

/// Later words seldom tell two lines apart.
const WORDS_COMPARED: usize = 40;

/// Where an entry is in its timeline.
pub(super) type Position = u32;

/// The same for entries that differ only in counters, times and ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Likeness(u64);

impl Likeness {
    pub(super) fn of(entry: &Entry, reader: &mut TextReader<'_>) -> Self {
        let mut hasher = FxHasher::default();
        let text = reader.opening(entry);
        (entry.source(), entry.link_set()).hash(&mut hasher);
        let is_quiet_controller = entry.source() == Source::Controller && entry.level() <= Level::Info;
        if is_quiet_controller && Phrase::Routine.is_in(&text.message) {
            return Self(hasher.finish() | ROUTINE);
        }
        (entry.level(), &text.component).hash(&mut hasher);
        let words = text.message.as_bytes().split(|b| !b.is_ascii_alphanumeric());
        for word in words.filter(|word| !word.iter().any(u8::is_ascii_digit)).take(WORDS_COMPARED) {
            word.hash(&mut hasher);
        }
        Self(hasher.finish() & !ROUTINE)
    }

    /// It stands for all that controllers say of a machine on every pass, whatever the words.
    pub(crate) fn is_routine(self) -> bool {
        self.0 & ROUTINE != 0
    }
}

/// Whether an entry could be a milestone or a problem.
pub(super) fn is_notable(entry: &Entry) -> bool {
    entry.is_lifecycle() || entry.level() >= Level::Warning
}

/// An entry that belongs to some machine.
struct Linked {
    position: Position,
    links: LinkSet,
    likeness: Likeness,
}

pub(super) struct Index {
    linked: Vec<Linked>,
    pub(super) notable: Vec<Position>,
}

impl Index {
    pub(super) fn of(entries: &[Entry], texts: &TextStore) -> Self {
        let (mut linked, mut notable) = (Vec::new(), Vec::new());
        for (position, entry) in (0..).zip(entries) {
            if entry.link_set() != LinkSet::default() {
                linked.push(position);
            }
            if is_notable(entry) {
                notable.push(position);
            }
        }
        let describe = |reader: &mut TextReader<'_>, position: Position| {
            let entry = &entries[position as usize];
            Linked { position, links: entry.link_set(), likeness: Likeness::of(entry, reader) }
        };
        Self { linked: linked.into_par_iter().map_init(|| texts.reader(), describe).collect(), notable }
    }

    pub(super) fn positions_of(&self, wanted: &ByLinkSet<bool>) -> Vec<Position> {
        self.linked.iter().filter(|linked| *wanted.get(linked.links)).map(|linked| linked.position).collect()
    }

    pub(super) fn likeness(&self, position: Position) -> Option<Likeness> {
        let found = self.linked.binary_search_by_key(&position, |linked| linked.position).ok()?;
        Some(self.linked[found].likeness)
    }
}
