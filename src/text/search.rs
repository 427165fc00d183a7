//! Searching bytes for a few literals at once.

use aho_corasick::{AhoCorasick, MatchKind};

/// Leftmost matching is what lets the search use SIMD.
pub(crate) fn searcher<S: AsRef<[u8]>>(needles: impl IntoIterator<Item = S>) -> Option<AhoCorasick> {
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(needles).ok()
}
