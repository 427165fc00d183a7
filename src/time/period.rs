//! A stretch of time between two instants.

use iset::IntervalMap;

use super::span::Span;
use super::timestamp::Timestamp;

/// Both ends belong to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Period {
    pub(crate) from: Timestamp,
    pub(crate) until: Timestamp,
}

impl Period {
    pub(crate) const ALWAYS: Self = Self { from: Timestamp::MIN, until: Timestamp::MAX };

    /// A single moment.
    pub(crate) fn at(time: Timestamp) -> Self {
        Self { from: time, until: time }
    }

    /// The shortest period that holds both.
    pub(crate) fn joined(self, other: Self) -> Self {
        Self { from: self.from.min(other.from), until: self.until.max(other.until) }
    }

    pub(crate) fn covers(self, other: Self) -> bool {
        self.from <= other.from && other.until <= self.until
    }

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

/// Items that each have a period, searchable by time.
pub(crate) struct ByPeriod<T>(IntervalMap<Timestamp, T>);

impl<T> ByPeriod<T> {
    pub(crate) fn insert(&mut self, period: Period, item: T) {
        // The map leaves out an interval's end, and refuses an empty one.
        let from = period.from.min(Timestamp::MAX - Span::nanos(1));
        self.0.force_insert(from..period.until.max(from) + Span::nanos(1), item);
    }

    /// The items whose periods share a moment with `period`, earliest first.
    pub(crate) fn meeting(&self, period: Period) -> impl Iterator<Item = &T> {
        self.0.values(period.from..=period.until.max(period.from))
    }
}

impl<T> Default for ByPeriod<T> {
    fn default() -> Self {
        Self(IntervalMap::new())
    }
}

impl<T> FromIterator<(Period, T)> for ByPeriod<T> {
    fn from_iter<I: IntoIterator<Item = (Period, T)>>(items: I) -> Self {
        let mut this = Self::default();
        for (period, item) in items {
            this.insert(period, item);
        }
        this
    }
}
