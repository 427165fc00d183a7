//! An instant, its arithmetic, and the ways to write it.

use std::fmt;
use std::ops::{Add, Sub};

use chrono::{DateTime, Datelike, NaiveDate};

use super::span::Span;
use super::zone::Zone;

const NANOS_PER_DAY: i64 = 86_400 * 1_000_000_000;
const NOMINAL_DAYS: i64 = 365;
/// Shown in place of a time that no file states.
pub(crate) const UNDATED: &str = "undated";
const DAYS_BEFORE_1970: i32 = 719_163;

/// An instant in UTC, to the nanosecond. Displays as RFC 3339 with nine fractional digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i64);

impl Timestamp {
    pub(crate) const MIN: Self = Self(i64::MIN);
    pub(crate) const MAX: Self = Self(i64::MAX);
    pub(crate) const EPOCH: Self = Self(0);

    /// Nanoseconds since 1970-01-01 UTC.
    pub fn unix_nanos(self) -> i64 {
        self.0
    }

    pub(crate) fn unix_seconds(self) -> i64 {
        self.0 / Span::seconds(1).as_nanos()
    }

    /// Refuses years that would overflow a difference, such as Go's zero time.
    pub(crate) fn from_date(year: i32, month: u32, day: u32) -> Option<Self> {
        if !(1970..=2200).contains(&year) {
            return None;
        }
        let days = NaiveDate::from_ymd_opt(year, month, day)?.num_days_from_ce();
        Some(Self(i64::from(days - DAYS_BEFORE_1970) * NANOS_PER_DAY))
    }

    /// The wall clock. Used only to date a live recording, and to guess a year when no file states one.
    pub(crate) fn wall_clock() -> Self {
        Self(chrono::Utc::now().timestamp_nanos_opt().unwrap_or(0))
    }

    /// Where no file states a date, times are counted from the epoch, and only their distances mean anything.
    pub(crate) fn is_nominal(self) -> bool {
        self.0 < NOMINAL_DAYS * NANOS_PER_DAY
    }

    pub(crate) fn year(self) -> i32 {
        DateTime::from_timestamp_nanos(self.0).year()
    }

    pub(crate) fn midnight(self) -> Self {
        Self(self.0.saturating_sub(self.0.rem_euclid(NANOS_PER_DAY)))
    }

    /// RFC 3339 without allocating: this runs once for every printed entry.
    pub(crate) fn rfc3339(self) -> [u8; 30] {
        let date = DateTime::from_timestamp_nanos(self.0).date_naive();
        let of_day = self.0.rem_euclid(NANOS_PER_DAY).unsigned_abs();
        let seconds = of_day / 1_000_000_000;
        let mut out = *b"0000-00-00T00:00:00.000000000Z";
        for (range, mut value) in [
            (0..4, u64::from(date.year().unsigned_abs())),
            (5..7, u64::from(date.month())),
            (8..10, u64::from(date.day())),
            (11..13, seconds / 3600),
            (14..16, seconds / 60 % 60),
            (17..19, seconds % 60),
            (20..29, of_day % 1_000_000_000),
        ] {
            for digit in out[range].iter_mut().rev() {
                *digit = b'0' + (value % 10) as u8;
                value /= 10;
            }
        }
        out
    }

    /// What the clocks of the reader's zone show. The methods below all write that.
    pub(crate) fn on_the_wall(self) -> Self {
        self + Zone::shown().ahead_at(self)
    }

    pub(crate) fn is_on_day_of(self, other: Self) -> bool {
        self.on_the_wall().midnight() == other.on_the_wall().midnight()
    }

    fn part(self, range: std::ops::Range<usize>) -> String {
        if self.is_nominal() {
            return UNDATED.to_owned();
        }
        String::from_utf8_lossy(&self.on_the_wall().rfc3339()[range]).into_owned()
    }

    /// `YYYY-MM-DD`.
    pub(crate) fn date(self) -> String {
        self.part(0..10)
    }

    /// `HH:MM:SS`.
    pub(crate) fn clock(self) -> String {
        self.part(11..19)
    }

    /// `HH:MM:SS.mmm`, or no fraction where the source has whole seconds.
    pub(crate) fn precise_clock(self) -> String {
        self.part(11..if self.0 % 1_000_000_000 == 0 { 19 } else { 23 })
    }

    /// `YYYY-MM-DD HH:MM:SS`.
    pub(crate) fn date_and_clock(self) -> String {
        if self.is_nominal() { UNDATED.to_owned() } else { format!("{} {}", self.date(), self.clock()) }
    }

    /// The clock, and before it the date unless that is the one of `now`.
    pub(crate) fn seen_from(self, now: Self) -> String {
        if self.is_on_day_of(now) { self.clock() } else { self.date_and_clock() }
    }

    /// `YYYY-MM-DDTHH:MM:SS` in UTC, whatever zone is shown.
    pub(crate) fn utc_seconds(self) -> String {
        String::from_utf8_lossy(&self.rfc3339()[..19]).into_owned()
    }

    /// In a `strftime` layout.
    pub(crate) fn layout(self, layout: &str) -> String {
        use fmt::Write;
        let mut out = String::new();
        let time = DateTime::from_timestamp_nanos(self.on_the_wall().0);
        let _ = write!(out, "{}", time.format(layout));
        out
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&String::from_utf8_lossy(&self.rfc3339()))
    }
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl serde::Serialize for Timestamp {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Timestamp {
    /// How long after `earlier` this is. A method, since `Span` is not public.
    pub(crate) fn since(self, earlier: Self) -> Span {
        Span::nanos(self.0.saturating_sub(earlier.0))
    }
}

impl Add<Span> for Timestamp {
    type Output = Self;

    fn add(self, span: Span) -> Self {
        Self(self.0.saturating_add(span.as_nanos()))
    }
}

impl Sub<Span> for Timestamp {
    type Output = Self;

    fn sub(self, span: Span) -> Self {
        Self(self.0.saturating_sub(span.as_nanos()))
    }
}
