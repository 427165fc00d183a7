//! What timing says about entries that name no machine.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{Entry, EntryKey, MachineId, Whose};

#[derive(Default)]
pub(crate) struct Guesses {
    pub(super) by_entry: FxHashMap<EntryKey, Whose>,
    /// Request ids that were learned from an entry that is only probably its machine's.
    pub(super) request_ids: FxHashSet<Box<str>>,
}

impl Guesses {
    pub(crate) fn about(&self, entry: &Entry) -> Option<&Whose> {
        self.by_entry.get(&entry.key())
    }

    pub(crate) fn candidates(&self, entry: &Entry) -> &[MachineId] {
        self.about(entry).map_or(&[], Whose::candidates)
    }

    pub(crate) fn is_guessed_request(&self, request: &str) -> bool {
        self.request_ids.contains(request)
    }
}
