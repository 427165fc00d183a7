//! Telling cheaply that no line of a chunk falls in a period.
//!
//! Every line is looked at, because any line may be out of order. Most share their minute with the line above,
//! and are not parsed.

use super::{Dialect, Envelope, LogFormat};
use crate::time::{Period, Span};

/// `2031-03-04T10:00`, and at least as much of a journal's `Mar 04 10:00`.
const MINUTE_BYTES: usize = 16;
const AFTER_DATE: usize = "2031-03-04".len();
const AFTER_JOURNAL_HOUR: usize = "Mar 04 10".len();
const AFTER_KLOG_HOUR: usize = "I0304 10".len();

/// What a line must share with an earlier one to be from the same minute.
struct Minute<'a> {
    start: &'a [u8; MINUTE_BYTES],
    /// Where the time ends in `Z`, in a form that could also end in another zone.
    zone_at: Option<usize>,
}

impl<'a> Minute<'a> {
    /// `None` unless the line starts with its time.
    fn of(line: &'a [u8], envelope: &Envelope, dialect: Dialect) -> Option<Self> {
        let start = line.first_chunk()?;
        let hour_end = if dialect == Dialect::Journal { AFTER_JOURNAL_HOUR } else { AFTER_KLOG_HOUR };
        if start[0].is_ascii_uppercase() && start[hour_end] == b':' && start[hour_end - 1].is_ascii_digit() {
            return Some(Self { start, zone_at: None });
        }
        // The collector's prefix ends with the zone and a space.
        let zone_at = line[..envelope.body].iter().position(|&byte| byte == b'Z')?;
        (start[AFTER_DATE] == b'T').then_some(Self { start, zone_at: Some(zone_at) })
    }

    #[inline]
    fn holds(&self, line: &[u8]) -> bool {
        line.first_chunk() == Some(self.start) && self.zone_at.is_none_or(|at| line.get(at) == Some(&b'Z'))
    }
}

/// How many lines `bytes` has, if none of its entries can be from `period`.
pub(crate) fn lines_if_outside(bytes: &[u8], format: &LogFormat, period: Period) -> Option<u32> {
    let near = Period { from: period.from - Span::minutes(1), until: period.until + Span::minutes(1) };
    if !format.retimed.is_empty() {
        return None;
    }
    // Lines that state no time take that of a line above, or else the log's first.
    let mut is_placed_outside = !near.contains(format.first_time + format.shift);
    let mut ruled_out: Option<Minute<'_>> = None;
    let (mut start, mut lines) = (0, 0u32);
    let unended = (!bytes.ends_with(b"\n")).then_some(bytes.len());
    for end in memchr::memchr_iter(b'\n', bytes).chain(unended) {
        let line = &bytes[start..end];
        start = end + 1;
        lines = lines.saturating_add(1);
        if ruled_out.as_ref().is_some_and(|minute| minute.holds(line)) {
            continue;
        }
        let envelope = Envelope::parse(line.strip_suffix(b"\r").unwrap_or(line), format.dialect);
        match envelope.stamp.and_then(|stamp| stamp.resolve(format.years)) {
            Some(time) if near.contains(time + format.shift) => return None,
            Some(_) => {
                ruled_out = Minute::of(line, &envelope, format.dialect);
                is_placed_outside = true;
            }
            None if is_placed_outside => {}
            None => return None,
        }
    }
    Some(lines)
}
