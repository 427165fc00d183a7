//! A stretch of time between two instants.

use super::span::Span;
use super::timestamp::Timestamp;

/// Both ends belong to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Period {
    pub(crate) from: Timestamp,
    pub(crate) until: Timestamp,
}

impl Period {
    pub(crate) fn length(self) -> Span {
        self.until.since(self.from)
    }

    pub(crate) fn contains(self, time: Timestamp) -> bool {
        self.from <= time && time <= self.until
    }

    /// The part that the two share, if they meet at all.
    pub(crate) fn overlap(self, other: Self) -> Option<Self> {
        let shared = Self { from: self.from.max(other.from), until: self.until.min(other.until) };
        (shared.from <= shared.until).then_some(shared)
    }
}
