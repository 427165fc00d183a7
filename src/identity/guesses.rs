//! What timing says about entries that name no machine.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::queues::Queues;
use crate::model::{Entry, EntryKey, Whose};

#[derive(Default)]
pub(crate) struct Guesses {
    pub(super) by_entry: FxHashMap<EntryKey, Whose>,
    /// Request ids that were learned from an entry that is only probably its machine's.
    pub(super) request_ids: FxHashSet<Box<str>>,
    /// Says who is in each crowd.
    pub(crate) queues: Arc<Queues>,
}

impl Guesses {
    pub(crate) fn about(&self, entry: &Entry) -> Option<&Whose> {
        self.by_entry.get(&entry.key())
    }

    pub(crate) fn is_guessed_request(&self, request: &str) -> bool {
        self.request_ids.contains(request)
    }
}
