//! Which rows fit on the screen, given that a long pause between two of them takes a line too.

use crate::time::Span;
use crate::tui::listing::Listing;
use crate::vocab::Scope;

const LONG_PAUSE: Span = Span::minutes(2);
/// Among key events, minutes apart is the rule.
const LONG_PAUSE_OF_KEY_EVENTS: Span = Span::minutes(5);
/// How many rows back to look for folded repeats that fill a pause.
const FOLDS_LOOKED_AT: usize = 50;

/// One screen line of the timeline.
pub(crate) enum TimelineLine {
    Row(usize),
    Silence(Span),
}

pub(crate) struct Spacing<'a> {
    pub(crate) listing: &'a Listing,
    pub(crate) scope: Scope,
    pub(crate) height: usize,
}

impl Spacing<'_> {
    /// What the timeline shows from row `top` on.
    pub(crate) fn lines_from(&self, top: usize) -> Vec<TimelineLine> {
        let mut lines = Vec::new();
        for row in top..self.listing.len() {
            if lines.len() >= self.height {
                break;
            }
            if row > top
                && let Some(pause) = self.silence_before(row)
            {
                lines.push(TimelineLine::Silence(pause));
            }
            lines.push(TimelineLine::Row(row));
        }
        lines.truncate(self.height);
        lines
    }

    /// The earliest top row from which `row` is still in sight.
    pub(crate) fn top_showing(&self, row: usize) -> usize {
        let mut top = row;
        let mut lines = 1;
        while top > 0 {
            lines += if self.silence_before(top).is_some() { 2 } else { 1 };
            if lines > self.height {
                break;
            }
            top -= 1;
        }
        top
    }

    /// The pause before a row, if it is long enough to get a line.
    fn silence_before(&self, row: usize) -> Option<Span> {
        let long = if self.scope == Scope::Key { LONG_PAUSE_OF_KEY_EVENTS } else { LONG_PAUSE };
        let previous = row.checked_sub(1)?;
        let time = self.listing.rows.get(row)?.time();
        let pause = time.since(self.listing.rows.get(previous)?.time());
        if pause < long {
            return None;
        }
        // It was no silence if repeats that are folded into earlier rows went on through it.
        for earlier in previous.saturating_sub(FOLDS_LOOKED_AT)..row {
            if self.listing.fold_at(earlier).is_some_and(|fold| time.since(fold.last) < long) {
                return None;
            }
        }
        Some(pause)
    }
}
