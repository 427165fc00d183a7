//! What the Insights archives inside a must-gather add to it: the earlier states of its objects.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::documents::Document;
use crate::parse::Composed;

/// The entries that have been met so far.
#[derive(Default)]
pub(super) struct Known(FxHashSet<u64>);

impl Known {
    /// Those of a document's entries that are met for the first time.
    pub(super) fn news_in<'a>(&mut self, document: &'a Document) -> Vec<&'a Composed> {
        match document {
            Document::Object(parsed) => {
                let is_new = |entry: &&Composed| self.0.insert(FxBuildHasher.hash_one((entry.time, &entry.message)));
                parsed.entries.iter().filter(is_new).collect()
            }
            // The gather's other Events have not been parsed, so a copy of one could not be told.
            Document::Event(event) if event.concerns_lifecycle && self.0.insert(event.gist) => vec![&event.entry],
            Document::Event(_) | Document::Cloud(_) | Document::Run(_) => Vec::new(),
        }
    }
}
