//! The strokes that panes and pages share.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Color;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType};
use regex::Regex;

use super::theme;
use crate::text::clip;

/// Two corners, and a space on each side of the title.
const TITLE_MARGIN: usize = 4;

/// The focused pane's title is reversed, so focus shows without colour.
pub(crate) fn border(title: &str, focused: bool, pane: Rect) -> Block<'static> {
    let title = format!(" {} ", clip(title, usize::from(pane.width).saturating_sub(TITLE_MARGIN)));
    let block = Block::bordered().border_type(BorderType::Rounded);
    if focused {
        block.border_style(theme::ACCENT).title(Span::styled(title, theme::ACCENT.patch(theme::CURSOR)))
    } else {
        block.border_style(theme::QUIET).title(Span::styled(title, theme::BOLD.fg(Color::Reset)))
    }
}

pub(crate) fn put_lines<'a>(frame: &mut Frame<'_>, area: Rect, lines: impl IntoIterator<Item = Line<'a>>) {
    for (row, line) in area.rows().zip(lines) {
        frame.render_widget(line, row);
    }
}

/// A full-width bar in the terminal's own colours.
pub(crate) fn under_cursor(mut line: Line<'_>) -> Line<'_> {
    for span in &mut line.spans {
        span.style = if span.style == theme::MATCH { theme::BOLD.underlined() } else { theme::PLAIN };
    }
    line.style(theme::CURSOR)
}

/// Splits a span so that what `search` matches stands out.
pub(crate) fn highlighted(span: &Span<'_>, search: Option<&Regex>) -> Vec<Span<'static>> {
    let text = &*span.content;
    let mut spans = Vec::new();
    let mut done = 0;
    if let Some(search) = search {
        for found in search.find_iter(text) {
            if found.is_empty() {
                continue;
            }
            spans.push(Span::styled(text[done..found.start()].to_owned(), span.style));
            spans.push(Span::styled(found.as_str().to_owned(), theme::MATCH));
            done = found.end();
        }
    }
    spans.push(Span::styled(text[done..].to_owned(), span.style));
    spans
}
