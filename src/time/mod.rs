//! Instants and durations as UTC nanoseconds. The only folder that names chrono.

pub(crate) mod grammar;
pub(crate) mod names;
mod parse;
mod period;
mod span;
#[cfg(test)]
mod tests;
mod timestamp;
mod year;

pub(crate) use parse::parse_typed;
pub(crate) use period::{ByPeriod, Period};
pub(crate) use span::Span;
pub use timestamp::Timestamp;
pub(crate) use timestamp::UNDATED;
pub(crate) use year::{Yearless, Years};
