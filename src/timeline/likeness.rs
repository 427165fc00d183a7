//! Telling which entries say the same thing, so that they can be folded.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use crate::load::TextReader;
use crate::model::Entry;
use crate::rules::Phrase;
use crate::text::Slots;
use crate::vocab::{Level, Source};

const ROUTINE: u64 = 1;

/// The same for entries that differ only in counters, times and ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Likeness(u64);

impl Likeness {
    pub(crate) fn of(entry: &Entry, reader: &mut TextReader<'_>) -> Self {
        let mut hasher = FxHasher::default();
        let text = reader.opening(entry);
        (entry.source(), entry.link_set()).hash(&mut hasher);
        let is_quiet_controller = entry.source() == Source::Controller && entry.level() <= Level::Info;
        if is_quiet_controller && Phrase::Routine.is_in(&text.message) {
            return Self(hasher.finish() | ROUTINE);
        }
        (entry.level(), &text.component, Slots::default().wording_of(&text.message)).hash(&mut hasher);
        Self(hasher.finish() & !ROUTINE)
    }

    /// It stands for all that controllers say of a machine on every pass, whatever the words.
    pub(crate) fn is_routine(self) -> bool {
        self.0 & ROUTINE != 0
    }
}
