//! Drawing. One file a pane; none of them changes the state.

mod bars;
mod machines;
mod page;
mod row;
mod timeline;
mod verdict;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Paragraph, Wrap};
use regex::Regex;

use super::layout::{SMALLEST, inside};
use super::pages::details;
use super::state::{App, Focus};
use super::theme;
use crate::text::clip;

pub(super) fn loading(frame: &mut Frame<'_>, progress: &str) {
    let lines = vec![
        Line::styled(" machline", theme::BOLD),
        Line::default(),
        Line::raw(format!(" {progress}...")),
        Line::default(),
        Line::raw(" q quit"),
    ];
    frame.render_widget(Paragraph::new(lines), frame.area());
}

pub(super) fn draw(frame: &mut Frame<'_>, app: &App) {
    let area = frame.area();
    if area.width < SMALLEST.width || area.height < SMALLEST.height {
        let message = format!("Terminal too small: machline needs {}x{}. q quits.", SMALLEST.width, SMALLEST.height);
        return frame.render_widget(Paragraph::new(message).wrap(Wrap { trim: true }), area);
    } else if area.as_size() != app.size {
        // The resize event is on its way.
        return;
    }
    let panes = app.panes();
    bars::header(frame, panes.header, app);
    if let Some(page) = app.pages.last() {
        page::draw(frame, panes.page, page);
    } else {
        machines::draw(frame, panes.machines, app);
        verdict::draw(frame, panes.verdict, app);
        timeline::draw(frame, panes.timeline, app);
        if let Some(pane) = panes.details {
            let lines =
                app.current().map(|entry| details::lines(app, &entry, inside(pane).width.into())).unwrap_or_default();
            frame.render_widget(border("Details", app.focus == Focus::Details, pane), pane);
            put_lines(frame, inside(pane), lines.into_iter().skip(app.details_top));
        }
    }
    bars::footer(frame, panes.hints, app);
    theme::degrade(frame.buffer_mut(), app.launch.style.color, app.launch.ascii);
}

/// The focused pane's title is reversed, so focus shows without colour.
fn border(title: &str, focused: bool, pane: Rect) -> Block<'static> {
    let title = format!(" {} ", clip(title, usize::from(pane.width).saturating_sub(4)));
    let (frame_style, title_style) = if focused {
        (theme::ACCENT, theme::ACCENT.patch(theme::CURSOR))
    } else {
        (theme::QUIET, theme::BOLD.fg(ratatui::style::Color::Reset))
    };
    Block::bordered().border_type(BorderType::Rounded).border_style(frame_style).title(Span::styled(title, title_style))
}

fn put_lines<'a>(frame: &mut Frame<'_>, area: Rect, lines: impl IntoIterator<Item = Line<'a>>) {
    for (row, line) in area.rows().zip(lines) {
        frame.render_widget(line, row);
    }
}

/// A full-width bar in the terminal's own colours.
fn under_cursor(line: Line<'_>) -> Line<'_> {
    let plain = |span: Span<'_>| if span.style == theme::MATCH { theme::BOLD.underlined() } else { theme::PLAIN };
    line.spans
        .into_iter()
        .map(|span| Span { style: plain(span.clone()), ..span })
        .collect::<Line<'_>>()
        .style(theme::CURSOR)
}

/// Splits a span so that what `search` matches stands out.
fn highlighted(span: Span<'static>, search: Option<&Regex>) -> Vec<Span<'static>> {
    let (text, mut spans, mut done) = (&*span.content, Vec::new(), 0);
    for found in search.into_iter().flat_map(|search| search.find_iter(text)).filter(|found| !found.is_empty()) {
        spans.extend([
            Span::styled(text[done..found.start()].to_owned(), span.style),
            Span::styled(found.as_str().to_owned(), theme::MATCH),
        ]);
        done = found.end();
    }
    spans.push(Span::styled(text[done..].to_owned(), span.style));
    spans
}
