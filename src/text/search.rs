//! Searching bytes for a few literals at once.

use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};

/// Leftmost matching is what lets the search use SIMD.
pub(crate) fn searcher<S: AsRef<[u8]>>(needles: impl IntoIterator<Item = S>) -> Option<AhoCorasick> {
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(needles).ok()
}

/// Whatever finds the few places in a file that are worth parsing.
pub(crate) trait Needles: Sync {
    fn first_in(&self, bytes: &[u8]) -> Option<Range<usize>>;

    fn are_in(&self, bytes: &[u8]) -> bool {
        self.first_in(bytes).is_some()
    }
}

impl Needles for AhoCorasick {
    fn first_in(&self, bytes: &[u8]) -> Option<Range<usize>> {
        Some(self.find(bytes)?.range())
    }
}

impl Needles for regex::bytes::Regex {
    fn first_in(&self, bytes: &[u8]) -> Option<Range<usize>> {
        Some(self.find(bytes)?.range())
    }
}
