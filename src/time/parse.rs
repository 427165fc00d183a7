//! Reading a whole string as a time, and giving a year to one that states none.

use super::grammar;
use super::span::{Period, Span};
use super::timestamp::Timestamp;
use super::zone::Zone;

impl Timestamp {
    /// Reads RFC 3339 or `YYYY-MM-DD HH:MM[:SS]`. A time without a zone is UTC.
    ///
    /// ```
    /// let time = machline::Timestamp::parse("2031-03-04T12:00:00+02:00").unwrap();
    /// assert_eq!(time.to_string(), "2031-03-04T10:00:00.000000000Z");
    /// ```
    pub fn parse(text: &str) -> Option<Self> {
        match grammar::date_time(text.trim().as_bytes()) {
            Ok(([], time)) => Some(time),
            _ => None,
        }
    }
}

impl<'de> serde::Deserialize<'de> for Timestamp {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        Self::parse(&text).ok_or_else(|| serde::de::Error::custom("not an RFC 3339 time"))
    }
}

/// Reads a time that a user typed. One that names no zone is in `zone`. A bare `HH:MM[:SS]` needs exactly one day of
/// `within` to fit.
pub(crate) fn parse_typed(text: &str, within: Period, zone: Zone) -> Result<Timestamp, String> {
    let text = text.trim();
    if let Some(wall) = Timestamp::parse(&format!("{text}Z")).or_else(|| Timestamp::parse(&format!("{text} 00:00"))) {
        return Ok(zone.instant_of(wall));
    }
    if let Some(time) = Timestamp::parse(text) {
        return Ok(time);
    }
    let padded = if text.find(':') == Some(1) { format!("0{text}") } else { text.to_owned() };
    let Ok(([], of_day)) = grammar::time_of_day(padded.as_bytes()) else {
        return Err(format!("'{text}' is not a time; use RFC 3339, YYYY-MM-DD HH:MM[:SS] or HH:MM[:SS]"));
    };
    let [first, last] = [within.from, within.until].map(|time| time + zone.ahead_at(time));
    let day = Span::hours(24);
    let mut wall = first.midnight() + of_day;
    if first.midnight() == last.midnight() {
        return Ok(zone.instant_of(wall));
    }
    if wall < first {
        wall = wall + day;
    }
    if wall <= last && wall + day > last {
        return Ok(zone.instant_of(wall));
    }
    Err(format!(
        "the entries run from {} to {}, so '{text}' does not name one day; write it as '{} {text}'",
        within.from.date_and_clock(),
        within.until.date_and_clock(),
        within.until.date(),
    ))
}

/// Clocks and zones differ by less than this.
const SLACK: Span = Span::hours(48);

/// A date and time as klog and the journal write it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Yearless {
    pub(crate) month: u32,
    pub(crate) day: u32,
    pub(crate) of_day: Span,
}

impl Yearless {
    pub(crate) fn in_year(self, year: i32) -> Option<Timestamp> {
        Some(Timestamp::from_date(year, self.month, self.day)? + self.of_day)
    }
}

/// The twelve months in which lines without a year are taken to fall.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Years {
    end: Timestamp,
    end_year: i32,
}

impl Years {
    fn ending(end: Timestamp) -> Self {
        Self { end, end_year: end.year() }
    }

    /// Mostly before `known`, but a journal fetched weeks after the gather still fits.
    pub(crate) fn around(known: Timestamp) -> Self {
        Self::ending(known + Span::hours(24 * 45))
    }

    /// The most recent past: all that is left when no file states a year.
    pub(crate) fn recent() -> Self {
        Self::ending(Timestamp::wall_clock() + Span::hours(24))
    }

    /// `first` falls in `year`; later lines may roll over New Year.
    pub(crate) fn starting(year: i32, first: Yearless) -> Self {
        let new_year = Timestamp::from_date(year, 12, 31).unwrap_or(Timestamp::EPOCH) + Span::hours(24);
        let half_a_year_on = first.in_year(year).map(|time| time + Span::hours(24 * 183));
        Self::ending(half_a_year_on.map_or(new_year, |end| end.max(new_year)) - Span::nanos(1))
    }

    /// The twelve months from `start` on, with room for a clock that was set back.
    pub(crate) fn from(start: Timestamp) -> Self {
        Self::ending(start + Span::hours(24 * 365) - SLACK)
    }

    /// The twelve months up to `end`, with room for another zone.
    pub(crate) fn until(end: Timestamp) -> Self {
        Self::ending(end + SLACK)
    }

    pub(crate) fn place(self, date: Yearless) -> Option<Timestamp> {
        // Going back further than a year only ever serves 29 February.
        (0..8).find_map(|back| date.in_year(self.end_year - back).filter(|&time| time <= self.end))
    }
}
