//! Logs: from lines to entries, and from an entry back to its message.

pub(crate) mod audit;
mod envelope;
mod glance;
mod message;
mod retime;
mod sample;
mod scan;
#[cfg(test)]
mod tests;

pub(crate) use envelope::{Envelope, Stamp, uptime};
pub(crate) use glance::lines_if_outside;
pub(crate) use message::decode;
pub(crate) use retime::{console_times, test_start_times, times_in_order};
use rustc_hash::FxHashMap;
pub(crate) use sample::{SAMPLE_BYTES, Sample, mentioned_days};
pub(crate) use scan::{RawEntry, Scan, binary_stretches, is_banner, is_plain, split};

use crate::time::{Span, Timestamp, Years};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Dialect {
    /// A container's log, as a collector wrote it.
    Container,
    /// The same, but it may have been indented or quoted on its way here.
    Pasted,
    Journal,
    Console,
    BuildLog,
    Audit,
}

/// What a line that states no time is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Untimed {
    /// More of the entry above it, since the log's entries have times.
    Continues,
    /// An entry, if it starts with a level or a unit.
    BeginsWithHeader,
    /// An entry, unless it is indented.
    Begins,
}

/// All that must be known of a log to parse any part of it alone.
#[derive(Clone, Debug)]
pub(crate) struct LogFormat {
    pub(crate) dialect: Dialect,
    /// In a log with headers, a line without one may continue an entry.
    pub(crate) has_headers: bool,
    pub(crate) untimed: Untimed,
    pub(crate) years: Years,
    pub(crate) shift: Span,
    /// The time for lines that precede the first one with a time.
    pub(crate) first_time: Timestamp,
    /// Times by offset, for lines that state none but begin an entry.
    pub(crate) retimed: FxHashMap<u64, Timestamp>,
    pub(crate) longest_line: usize,
}

#[cfg(any(test, feature = "internals"))]
impl LogFormat {
    /// For a log that is read with no bundle around it.
    pub(crate) fn plain(dialect: Dialect, has_headers: bool, now: Timestamp) -> Self {
        let (years, retimed) = (Years::around(now), FxHashMap::default());
        Self {
            dialect,
            has_headers,
            untimed: Untimed::Continues,
            years,
            shift: Span::ZERO,
            first_time: now,
            retimed,
            longest_line: usize::MAX,
        }
    }
}
