//! What some rows have that others lack.

use super::pattern::{Pattern, learn_beside};
use super::tally;
use crate::timeline::{Rows, Stale};

/// A pattern that both have counts if it is this many times as frequent here, and has this many entries.
const FAR_MORE: f64 = 5.0;
const FAR_MORE_FAILURES: f64 = 3.0;
const FEWEST_IF_KNOWN: usize = 5;

/// The rows that show what is usual.
pub(crate) struct Baseline {
    pub(crate) rows: Rows,
    /// How many times as many machines, or how many times as long a time, they cover.
    pub(crate) scale: f64,
    /// Such as `its 2 healthy siblings`.
    pub(crate) name: String,
}

/// The patterns of `rows` that are new or far more frequent, and with `failing_too` all that tell of a failure.
pub(crate) fn contrast(rows: &Rows, baseline: &Baseline, failing_too: bool, stale: Stale<'_>) -> Vec<Pattern> {
    let mut patterns = learn_beside(&tally::of(rows, stale), Some(&tally::of(&baseline.rows, stale)));
    for pattern in &mut patterns {
        let (here, there) = (pattern.tally.count, pattern.elsewhere.unwrap_or(0));
        let far_more = if pattern.is_failing() { FAR_MORE_FAILURES } else { FAR_MORE };
        pattern.is_usual =
            there > 0 && (here < FEWEST_IF_KNOWN || here as f64 * baseline.scale < there as f64 * far_more);
    }
    patterns.retain(|pattern| !pattern.is_usual || (failing_too && pattern.is_failing()));
    patterns
}
