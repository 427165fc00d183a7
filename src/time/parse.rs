//! Reading a whole string as a time, whether a file or a user wrote it.

use super::grammar;
use super::period::Period;
use super::span::Span;
use super::timestamp::Timestamp;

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

/// Reads a time that a user typed. A bare `HH:MM[:SS]` needs exactly one day of `within` to fit.
pub(crate) fn parse_typed(text: &str, within: Period) -> Result<Timestamp, String> {
    let text = text.trim();
    if let Some(time) = Timestamp::parse(text).or_else(|| Timestamp::parse(&format!("{text} 00:00"))) {
        return Ok(time);
    }
    let padded = if text.find(':') == Some(1) { format!("0{text}") } else { text.to_owned() };
    let Ok(([], of_day)) = grammar::time_of_day(padded.as_bytes()) else {
        return Err(format!("'{text}' is not a time; use RFC 3339, YYYY-MM-DD HH:MM[:SS] or HH:MM[:SS]"));
    };
    let Period { from: first, until: last } = within;
    let day = Span::hours(24);
    let mut time = first.midnight() + of_day;
    if first.midnight() == last.midnight() {
        return Ok(time);
    }
    if time < first {
        time = time + day;
    }
    if time <= last && time + day > last {
        return Ok(time);
    }
    Err(format!(
        "the entries run from {} to {}, so '{text}' does not name one day; write it as '{} {text}'",
        first.date_and_clock(),
        last.date_and_clock(),
        last.date(),
    ))
}
