//! The zone in which people read and type times. Everything that is stored or compared stays in UTC.

use std::fmt;
use std::sync::OnceLock;

use chrono::{DateTime, FixedOffset, Offset, TimeZone};

use super::span::Span;
use super::timestamp::Timestamp;

/// Times are written into sentences in every layer, so the zone is the process's, as a locale is.
/// Only the command line sets it, and never for an output that programs read.
static SHOWN: OnceLock<Zone> = OnceLock::new();

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Zone {
    #[default]
    Utc,
    Fixed(FixedOffset),
    Named(chrono_tz::Tz),
}

impl Zone {
    /// `Europe/Prague`, `+05:30` or `UTC`, in any case.
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let named = || chrono_tz::TZ_VARIANTS.iter().find(|zone| zone.name().eq_ignore_ascii_case(text));
        if text.eq_ignore_ascii_case("UTC") {
            return Ok(Self::Utc);
        }
        (text.parse().ok().map(Self::Fixed))
            .or_else(|| named().copied().map(Self::Named))
            .ok_or_else(|| "expected a name such as Europe/Prague, or an offset such as +05:30".to_owned())
    }

    pub(crate) fn shown() -> Self {
        SHOWN.get().copied().unwrap_or_default()
    }

    /// The first call decides.
    pub(crate) fn show(self) {
        SHOWN.get_or_init(|| self);
    }

    fn offset_at(self, time: Timestamp) -> Option<FixedOffset> {
        let utc = DateTime::from_timestamp_nanos(time.unix_nanos()).naive_utc();
        match self {
            Self::Utc => None,
            Self::Fixed(offset) => Some(offset),
            Self::Named(zone) => Some(zone.offset_from_utc_datetime(&utc).fix()),
        }
    }

    /// How far its clocks are ahead of UTC at that time.
    pub(super) fn ahead_at(self, time: Timestamp) -> Span {
        self.offset_at(time).map_or(Span::ZERO, |offset| Span::seconds(offset.local_minus_utc().into()))
    }

    /// The instant at which its clocks show `wall`.
    pub(super) fn instant_of(self, wall: Timestamp) -> Timestamp {
        wall - self.ahead_at(wall - self.ahead_at(wall))
    }

    /// `Z` or `+02:00`, to end a time with.
    pub(crate) fn suffix_at(self, time: Timestamp) -> String {
        self.offset_at(time).map_or("Z".to_owned(), |offset| offset.to_string())
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Utc => f.write_str("UTC"),
            Self::Fixed(offset) => offset.fmt(f),
            Self::Named(zone) => f.write_str(zone.name()),
        }
    }
}
