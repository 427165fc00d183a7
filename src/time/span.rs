//! Durations, stretches of time, and how people write them.

use std::fmt;
use std::ops::{Add, Mul};

use iset::IntervalMap;

use super::timestamp::Timestamp;

const SECOND: i64 = 1_000_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Span(i64);

impl Span {
    pub(crate) const ZERO: Self = Self(0);

    pub(crate) const fn nanos(nanos: i64) -> Self {
        Self(nanos)
    }

    pub(crate) const fn seconds(seconds: i64) -> Self {
        Self(seconds.saturating_mul(SECOND))
    }

    pub(crate) const fn minutes(minutes: i64) -> Self {
        Self::seconds(minutes * 60)
    }

    pub(crate) const fn hours(hours: i64) -> Self {
        Self::minutes(hours * 60)
    }

    pub(crate) fn from_secs_f64(seconds: f64) -> Self {
        Self((seconds * 1e9).round() as i64)
    }

    pub(crate) const fn as_nanos(self) -> i64 {
        self.0
    }

    /// Seconds, rounded to the millisecond.
    pub(crate) fn as_secs_f64(self) -> f64 {
        (self.0 as f64 / 1e6).round() / 1e3
    }

    pub(crate) fn abs(self) -> Self {
        Self(self.0.saturating_abs())
    }

    /// Reads Go's notation: `20s`, `-1h30m`, `+1.5s`, and days as `2d`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let sign = if text.starts_with('-') { -1.0 } else { 1.0 };
        let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
        let is_number = |c: char| c.is_ascii_digit() || c == '.';
        let mut seconds = None;
        while !rest.is_empty() {
            let (number, tail) = rest.split_at(rest.find(|c| !is_number(c))?);
            let (unit, tail) = tail.split_at(tail.find(is_number).unwrap_or(tail.len()));
            let scale = match unit {
                "d" => 86_400.0,
                "h" => 3600.0,
                "m" => 60.0,
                "s" => 1.0,
                "ms" => 1e-3,
                "us" | "µs" => 1e-6,
                "ns" => 1e-9,
                _ => return None,
            };
            *seconds.get_or_insert(0.0) += number.parse::<f64>().ok()? * scale;
            rest = tail;
        }
        seconds.filter(|&s| s < 1e9).map(|s| Self::from_secs_f64(sign * s))
    }

    /// `6 minutes`, in the largest unit of which it has at least two.
    pub(crate) fn in_words(self) -> String {
        let seconds = self.0 / SECOND;
        let (size, unit) = match seconds {
            ..120 => (1, "second"),
            120..7200 => (60, "minute"),
            7200..172_800 => (3600, "hour"),
            _ => (86_400, "day"),
        };
        let number = (seconds + size / 2) / size;
        format!("{number} {unit}{}", if number == 1 { "" } else { "s" })
    }

    /// With its sign.
    pub(crate) fn offset(self) -> String {
        format!("{}{}", if self.0 < 0 { "-" } else { "+" }, self.abs())
    }

    /// For a column of durations, where tenths would only be noise.
    pub(crate) fn rounded(self) -> String {
        let nanos = self.0.saturating_abs();
        let millis = nanos.saturating_add(500_000) / 1_000_000;
        let s = nanos.saturating_add(SECOND / 2) / SECOND;
        let text = match s {
            _ if nanos == 0 => "0s".to_owned(),
            _ if millis == 0 => "<1ms".to_owned(),
            _ if millis < 1000 => format!("{millis}ms"),
            ..60 => format!("{s}s"),
            60..3600 => format!("{}m{:02}s", s / 60, s % 60),
            3600..172_800 => format!("{}h{:02}m", s / 3600, s / 60 % 60),
            _ => format!("{}d{:02}h", s / 86_400, s / 3600 % 24),
        };
        if self.0 < 0 { format!("-{text}") } else { text }
    }
}

impl std::ops::Sub for Span {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

/// The one style of every sentence. It keeps tenths up to 100 s, where a deadline can hinge on them.
impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const TENTH: i64 = SECOND / 10;
        let nanos = self.0.saturating_abs();
        let tenths = nanos.saturating_add(TENTH / 2) / TENTH;
        if nanos < SECOND || tenths >= 1000 {
            return f.pad(&self.rounded());
        }
        let sign = if self.0 < 0 { "-" } else { "" };
        match tenths % 10 {
            0 => f.pad(&format!("{sign}{}s", tenths / 10)),
            tenth => f.pad(&format!("{sign}{}.{tenth}s", tenths / 10)),
        }
    }
}

impl Add for Span {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Mul<i64> for Span {
    type Output = Self;

    fn mul(self, factor: i64) -> Self {
        Self(self.0.saturating_mul(factor))
    }
}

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

#[cfg(test)]
mod tests {
    use super::Span;

    #[test]
    fn sentences_keep_tenths_and_columns_do_not() {
        for (text, in_sentence, in_column) in [
            ("60.63s", "60.6s", "1m01s"),
            ("1m", "60s", "1m00s"),
            ("99.96s", "1m40s", "1m40s"),
            ("0.9996s", "1s", "1s"),
            ("-2.5s", "-2.5s", "-3s"),
        ] {
            let span = Span::parse(text).unwrap();
            assert_eq!([span.to_string(), span.rounded()], [in_sentence, in_column]);
        }
    }
}
