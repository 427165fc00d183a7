//! Giving a year to klog and journal lines.
//!
//! The choice depends only on the line and a fixed window, never on the line
//! before, so any part of a file can be parsed alone.

use super::span::Span;
use super::timestamp::Timestamp;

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
