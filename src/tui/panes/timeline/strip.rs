//! The density strip: how the rows spread over time, and where among them the cursor is.

use ratatui::text::{Line, Span};

use crate::time::{self, Timestamp};
use crate::tui::listing::Listing;
use crate::tui::theme;

const BARS: [&str; 7] = ["▁", "▂", "▃", "▄", "▅", "▆", "▇"];
/// The tallest bar stands for at least this many rows, so that a sparse timeline looks sparse.
const FEWEST_IN_TALLEST: usize = 8;

pub(crate) fn line(listing: &Listing, cursor: usize, width: usize) -> Line<'static> {
    let (Some(period), Some(current)) = (listing.period(), listing.rows.get(cursor)) else { return Line::default() };
    let column_nanos = period.until.since(period.from).as_nanos() / width.max(1) as i64 + 1;

    let mut counts = Vec::new();
    let mut counted = 0;
    for column in 1..=width {
        let end = period.from + time::Span::nanos(column_nanos) * column as i64;
        let until_end = listing.rows.seek_roughly(|entry| entry.time() < end);
        counts.push(until_end - counted);
        counted = until_end;
    }
    let most = counts.iter().copied().max().unwrap_or(0).max(FEWEST_IN_TALLEST);
    let cursor_column = (current.time().since(period.from).as_nanos() / column_nanos) as usize;

    let mut line = Line::default();
    for (column, &rows) in counts.iter().enumerate() {
        if column == cursor_column {
            line.push_span(Span::styled("▲", theme::ACCENT.patch(theme::BOLD)));
        } else if rows == 0 {
            line.push_span(" ");
        } else {
            line.push_span(Span::styled(bar(rows, most), theme::QUIET));
        }
    }
    line
}

/// On a logarithmic scale, so that one burst does not flatten the rest.
fn bar(rows: usize, most: usize) -> &'static str {
    let tallest = BARS.len() - 1;
    let height = (rows as f64).ln() / (most as f64).ln() * tallest as f64;
    BARS[(height as usize).min(tallest)]
}

/// The time at which a column starts.
pub(crate) fn time_at(listing: &Listing, column: u16, width: u16) -> Option<Timestamp> {
    let period = listing.period()?;
    let column_nanos = period.until.since(period.from).as_nanos() / i64::from(width.max(1));
    Some(period.from + time::Span::nanos(column_nanos) * i64::from(column))
}
