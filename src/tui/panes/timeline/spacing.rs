//! Which rows fit on the screen, given that a long pause between two of them takes a line too.

use unicode_width::UnicodeWidthStr;

use crate::cluster::Cluster;
use crate::text::{clip, wrap};
use crate::time::Span;
use crate::tui::listing::Listing;
use crate::vocab::Scope;

const LONG_PAUSE: Span = Span::minutes(2);
/// Among key events, minutes apart is the rule.
const LONG_PAUSE_OF_KEY_EVENTS: Span = Span::minutes(5);
/// How many rows back to look for folded repeats that fill a pause.
const FOLDS_LOOKED_AT: usize = 50;

pub(crate) const WRAP_INDENT: usize = 4;
/// The details have the whole of a longer message.
const MOST_WRAPPED_LINES: usize = 12;
/// The columns leave at least one part in this many of the width.
const SHARE_BESIDE_COLUMNS: usize = 4;

/// One screen line of the timeline.
pub(crate) enum TimelineLine {
    Row(usize),
    /// One more line of a row that is wrapped.
    More(usize),
    Silence(Span),
}

pub(crate) struct Spacing<'a> {
    pub(crate) listing: &'a Listing,
    pub(crate) scope: Scope,
    pub(crate) height: usize,
    /// `None` where each row has one line.
    pub(crate) wrapping: Option<Wrapping<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Wrapping<'a> {
    pub(crate) cluster: &'a Cluster,
    pub(crate) width: usize,
}

impl Wrapping<'_> {
    /// A row's message: first what stands beside its columns, and then a line each. A long one starts below them.
    pub(crate) fn lines(self, listing: &Listing, row: usize) -> Vec<String> {
        let Some(entry) = listing.rows.get(row) else { return Vec::new() };
        let message = self.cluster.texts().reader().unmasked(&entry).expose().message.into_owned();
        let width = self.width.saturating_sub(WRAP_INDENT).max(1);
        let message = self.cluster.names.elide(&clip(&message, width * MOST_WRAPPED_LINES)).into_owned();
        if !message.contains('\n') && message.width() <= self.width / SHARE_BESIDE_COLUMNS {
            return vec![message];
        }
        [String::new()].into_iter().chain(wrap(&message, width)).take(MOST_WRAPPED_LINES + 1).collect()
    }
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
            lines.extend((1..self.lines_of(row)).map(|_| TimelineLine::More(row)));
        }
        lines.truncate(self.height);
        lines
    }

    /// The earliest top row from which `row` is still in sight.
    pub(crate) fn top_showing(&self, row: usize) -> usize {
        let mut top = row;
        let mut lines = self.lines_of(row);
        while top > 0 {
            lines += self.lines_of(top - 1) + usize::from(self.silence_before(top).is_some());
            if lines > self.height {
                break;
            }
            top -= 1;
        }
        top
    }

    fn lines_of(&self, row: usize) -> usize {
        self.wrapping.map_or(1, |wrapping| wrapping.lines(self.listing, row).len())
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
