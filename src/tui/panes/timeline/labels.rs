//! What surrounds the rows: the words on the border, and the density strip below.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Block;

use super::row::TimeMode;
use crate::report::short_path;
use crate::text::{clip, count, one_line};
use crate::time::{self, Timestamp};
use crate::tui::context::ViewContext;
use crate::tui::keymap::{Action, Direction, key_for};
use crate::tui::layout::inner_width;
use crate::tui::listing::{Listing, Unfolded};
use crate::tui::view::{TimelineQuery, describe_filter};
use crate::tui::{paint, theme};
use crate::vocab::Scope;

/// In a narrower pane the word "Timeline" gives way to the filters.
const ROOM_FOR_NAME: usize = 100;
/// The spaces and the stretch of border around the title and the filters.
const TITLE_MARGINS: usize = 6;
/// Fewer rows are filtered so fast that saying so would only flicker.
const SLOW_TO_FILTER: usize = 100_000;

pub(crate) fn border(context: &ViewContext<'_>, time_mode: TimeMode, focused: bool, pane: Rect) -> Block<'static> {
    let width = inner_width(pane);
    let whose = match context.shown_machines().as_deref() {
        None => context.lane.map_or("all machines".to_owned(), |lane| lane.name.clone()),
        Some([only]) => context.short_name(*only).to_owned(),
        Some(several) => count(several.len(), "machine"),
    };
    let mut filters = active_filters(context.query).join(" · ");
    let name = if filters.is_empty() || width > ROOM_FOR_NAME { "Timeline · " } else { "" };
    let on = if context.query.written_on && context.shown_machines().is_some() { "on " } else { "" };
    let title = format!("{name}{on}{whose} · {}", context.query.scope);
    if !filters.is_empty() {
        let in_full = format!("{filters} ({} clears)", key_for(Action::Clear));
        filters = format!(" {} ", clip(&in_full, width.saturating_sub(title.chars().count() + TITLE_MARGINS)));
    }
    let position = format!(" {} · {} ", status(context, time_mode), row_number(context));
    let origin = clip(&origin(context), width.saturating_sub(position.chars().count() + 1)).into_owned();
    paint::border(&title, focused, pane)
        .title(Span::styled(filters, theme::WARNING))
        .title_bottom(Span::styled(origin, theme::QUIET))
        .title_bottom(Line::styled(position, theme::QUIET).right_aligned())
}

fn active_filters(query: &TimelineQuery) -> Vec<String> {
    let mut parts = describe_filter(&query.filter);
    if let Some(search) = &query.search {
        parts.push(one_line(&format!("search /{}/", search.as_str().trim_start_matches("(?i)"))));
    }
    parts
}

/// Where the cursor's entry is from.
fn origin(context: &ViewContext<'_>) -> String {
    let Some(entry) = context.current() else { return String::new() };
    format!(" {}:{} ", short_path(context.cluster.file(entry.file()).name), entry.line())
}

fn awaits_the_rest(context: &ViewContext<'_>) -> bool {
    context.query.scope == Scope::All && context.is_loading()
}

fn status(context: &ViewContext<'_>, time_mode: TimeMode) -> String {
    if awaits_the_rest(context) {
        "more is loading".to_owned()
    } else if context.query.search.is_some() {
        search_status(context)
    } else if context.listing.unfolded == Some(Unfolded::ForNow) {
        "folding…".to_owned()
    } else if context.is_listing && context.listing.len() > SLOW_TO_FILTER {
        "filtering…".to_owned()
    } else {
        time_mode.describe()
    }
}

fn search_status(context: &ViewContext<'_>) -> String {
    let matches = &context.listing.matches;
    if context.is_listing {
        return "searching…".to_owned();
    }
    if matches.is_empty() {
        return format!("no match in the {} scope", context.query.scope);
    }
    match context.current().and_then(|entry| matches.row_of(&entry)) {
        Some(index) => format!("match {} of {}", index + 1, matches.len()),
        None => format!("{} matching", matches.len()),
    }
}

fn row_number(context: &ViewContext<'_>) -> String {
    let rows = context.listing.len();
    let mut text = format!("{}/{rows}", (context.cursor + 1).min(rows));
    if context.listing.entries > rows {
        text += &format!(" (+{} folded)", context.listing.entries - rows);
    } else if context.listing.unfolded == Some(Unfolded::TooMany) {
        text += " (too many to fold)";
    }
    text
}

pub(crate) fn why_empty(context: &ViewContext<'_>) -> String {
    let query = context.query;
    if context.is_listing || awaits_the_rest(context) {
        return "Reading…".to_owned();
    }
    if context.shown_machines().is_some_and(|shown| shown.is_empty()) {
        let [back, pane, search] = [Action::Back, Action::Pane(Direction::Forward), Action::Search].map(key_for);
        return format!(
            "No machine matches what was typed. To search messages instead, press {back}, then {pane}, then {search}."
        );
    }
    let clear = key_for(Action::Clear);
    if query.filter.sources.as_ref().is_some_and(Vec::is_empty) {
        let sources = key_for(Action::ToggleSources);
        return format!("Every source is turned off. {sources} turns some on, and {clear} clears all filters.");
    }
    let mut reason = if query.filter.is_open() {
        "No entries.".to_owned()
    } else {
        format!("No entry passes these filters: {}. {clear} clears them.", active_filters(query).join(", "))
    };
    if query.scope != Scope::All {
        reason += &format!(" {} widens the scope, which is now {}.", key_for(Action::Scope), query.scope);
    }
    reason
}

const BARS: [&str; 7] = ["▁", "▂", "▃", "▄", "▅", "▆", "▇"];
/// The tallest bar stands for at least this many rows, so that a sparse timeline looks sparse.
const FEWEST_IN_TALLEST: usize = 8;

pub(crate) fn strip(listing: &Listing, cursor: usize, width: usize) -> Line<'static> {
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
