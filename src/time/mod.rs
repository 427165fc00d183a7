//! Instants and durations as UTC nanoseconds. The only folder that names chrono.

pub(crate) mod grammar;
pub(crate) mod names;
mod parse;
mod span;
#[cfg(test)]
mod tests;
mod timestamp;
mod zone;

pub(crate) use parse::{Yearless, Years, parse_typed};
pub(crate) use span::{ByPeriod, Period, Span};
pub use timestamp::Timestamp;
pub(crate) use timestamp::UNDATED;
pub(crate) use zone::Zone;
