//! The timeline pane: its title with the active filters, its rows, and the density strip.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::row::Columns;
use super::{border, put_lines, under_cursor};
use crate::report::short_path;
use crate::text::{clip, count, one_line, wrap};
use crate::time::{self, Timestamp};
use crate::tui::keymap::{Action, Direction, key_for};
use crate::tui::layout::{Slot, inside};
use crate::tui::state::{App, Focus, TimeMode};
use crate::tui::theme;
use crate::vocab::{Scope, Source};

pub(super) fn draw(frame: &mut Frame<'_>, pane: Rect, app: &App) {
    let (area, focused) = (inside(pane), app.focus == Focus::Timeline);
    let width = usize::from(area.width);
    let shown = app.shown_machines();
    let whose = match shown.as_deref() {
        None => "all machines".to_owned(),
        Some([only]) => app.short_name(*only).to_owned(),
        Some(several) => count(several.len(), "machine"),
    };
    let filters = active_filters(app).join(" · ");
    let title =
        format!("{}{whose} · {}", if filters.is_empty() || width > 100 { "Timeline · " } else { "" }, app.view.scope);
    let filters = if filters.is_empty() {
        filters
    } else {
        format!(
            " {} ",
            clip(
                &format!("{filters} ({} clears)", key_for(Action::Clear)),
                width.saturating_sub(title.chars().count() + 6)
            )
        )
    };
    let position = position(app);
    let block = border(&title, focused, pane)
        .title(Span::styled(filters, theme::WARNING))
        .title_bottom(Span::styled(
            clip(&origin(app), width.saturating_sub(position.chars().count() + 1)).into_owned(),
            theme::QUIET,
        ))
        .title_bottom(Line::styled(position, theme::QUIET).right_aligned());
    frame.render_widget(block, pane);
    if app.listing.len() == 0 {
        return put_lines(
            frame,
            area,
            wrap(&why_empty(app, shown.is_some_and(|shown| shown.is_empty())), width - 2)
                .into_iter()
                .map(|line| Line::raw(format!(" {line}"))),
        );
    }

    let slots = app.slots();
    let (columns, mut texts) = (Columns::new(app, shown.as_deref(), &slots, width), app.cluster.history.texts.reader());
    let lines = slots.iter().filter_map(|slot| match *slot {
        Slot::Silence(pause) => Some(Line::styled(format!("   ┄┄┄ {pause} later ┄┄┄"), theme::QUIET)),
        Slot::Row(row) if row == app.cursor && focused => columns.row(&mut texts, row).map(under_cursor),
        Slot::Row(row) => columns.row(&mut texts, row),
    });
    put_lines(frame, area, lines);
    frame.render_widget(strip(app, width), Rect { y: area.bottom() - 1, height: 1, ..area });
}

fn active_filters(app: &App) -> Vec<String> {
    let filter = &app.view.filter;
    let mut parts = Vec::new();
    let names = |hidden: bool| {
        Source::ALL
            .iter()
            .filter(|source| filter.keeps_source(**source) != hidden)
            .map(|source| source.as_str())
            .collect::<Vec<_>>()
            .join(",")
    };
    match filter.sources.as_ref().map(Vec::len) {
        None => {}
        Some(0) => parts.push("no source".to_owned()),
        Some(few) if few * 2 <= Source::ALL.len() => parts.push(format!("only {}", names(false))),
        _ => parts.push(format!("no {}", names(true))),
    }
    parts.extend(filter.level.map(|level| format!("{level}+")));
    parts.extend(filter.include.iter().map(|regex| one_line(&format!("+/{regex}/"))));
    parts.extend(filter.exclude.iter().map(|regex| one_line(&format!("-/{regex}/"))));
    if filter.since.or(filter.until).is_some() {
        let [since, until] = [filter.since, filter.until].map(|end| end.map(Timestamp::clock).unwrap_or_default());
        parts.push(format!("{since}..{until}"));
    }
    parts.extend(
        app.view
            .search
            .iter()
            .map(|regex| one_line(&format!("search /{}/", regex.as_str().trim_start_matches("(?i)")))),
    );
    parts
}

/// Where the cursor's entry is from.
fn origin(app: &App) -> String {
    app.current()
        .map(|entry| format!(" {}:{} ", short_path(app.cluster.history.files.name(entry.file())), entry.line()))
        .unwrap_or_default()
}

fn position(app: &App) -> String {
    let listing = &app.listing;
    let mut parts = vec![match app.time_mode {
        TimeMode::SinceCreation => "+ since creation".to_owned(),
        TimeMode::SincePrevious => "+ since previous row".to_owned(),
        TimeMode::SinceAnchor(anchor) => format!("+ since {}", anchor.time().precise_clock()),
        TimeMode::Utc => "UTC".to_owned(),
    }];
    if app.view.scope == Scope::All && app.is_loading() {
        parts = vec!["more is loading".to_owned()];
    } else if app.view.search.is_some() {
        let here = app.current().and_then(|entry| listing.matches.row_of(&entry));
        parts = vec![match here {
            _ if app.is_listing() => "searching…".to_owned(),
            Some(at) => format!("match {} of {}", at + 1, listing.matches.len()),
            None if listing.matches.is_empty() => format!("no match in the {} scope", app.view.scope),
            None => format!("{} matching", listing.matches.len()),
        }];
    } else if app.is_listing() && listing.len() > 100_000 {
        parts = vec!["filtering…".to_owned()];
    }
    let folded = if listing.entries > listing.len() {
        format!(" (+{} folded)", listing.entries - listing.len())
    } else {
        String::new()
    };
    parts.push(format!("{}/{}{folded}", (app.cursor + 1).min(listing.len()), listing.len()));
    format!(" {} ", parts.join(" · "))
}

fn why_empty(app: &App, no_machine: bool) -> String {
    let [clear, scope] = [Action::Clear, Action::Scope].map(key_for);
    let widen = if app.view.scope == Scope::All {
        String::new()
    } else {
        format!(" {scope} widens the scope, which is now {}.", app.view.scope)
    };
    match () {
        () if app.is_listing() || (app.view.scope == Scope::All && app.is_loading()) => "Reading…".to_owned(),
        () if no_machine => {
            let [back, pane, search] = [Action::Back, Action::Pane(Direction::Forward), Action::Search].map(key_for);
            format!(
                "No machine matches what was typed. To search messages instead, press {back}, then {pane}, then {search}."
            )
        }
        () if app.has_entry_filters() => {
            format!("No entry passes these filters: {}. {clear} clears them.{widen}", active_filters(app).join(", "))
        }
        () => format!("No entries.{widen}"),
    }
}

/// How the rows spread over time, and where among them the cursor is.
fn strip(app: &App, width: usize) -> Line<'static> {
    const BARS: [&str; 7] = ["▁", "▂", "▃", "▄", "▅", "▆", "▇"];
    let (Some((first, last)), Some(current)) = (app.listed_span(), app.current()) else { return Line::default() };
    let step = last.since(first).as_nanos() / width as i64 + 1;
    let before =
        |column: usize| app.listing.rows.seek(|entry| entry.time() < first + time::Span::nanos(step) * column as i64);
    let edges: Vec<usize> = (0..=width).map(before).collect();
    let most = edges.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or(0).max(8) as f64;
    let here = (current.time().since(first).as_nanos() / step) as usize;
    let bar = |(column, pair): (usize, &[usize])| match pair[1] - pair[0] {
        _ if column == here => Span::styled("▲", theme::ACCENT.patch(theme::BOLD)),
        0 => Span::raw(" "),
        rows => Span::styled(BARS[((rows as f64).ln() / most.ln() * 6.0) as usize % BARS.len()], theme::QUIET),
    };
    edges.windows(2).enumerate().map(bar).collect()
}
