//! Whichever page is open.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::{border, highlighted, put_lines, under_cursor};
use crate::tui::layout::inside;
use crate::tui::pages::Page;

pub(super) fn draw(frame: &mut Frame<'_>, pane: Rect, page: &Page) {
    let (lines, height) = (&page.sheet.lines, usize::from(inside(pane).height));
    let position = if lines.len() > height {
        format!(" {}-{} of {} ", page.top + 1, (page.top + height).min(lines.len()), lines.len())
    } else {
        String::new()
    };
    frame.render_widget(border(&page.title, true, pane).title_bottom(Line::raw(position).right_aligned()), pane);
    let shown = lines.iter().enumerate().skip(page.top).map(|(number, line)| {
        let line: Line<'_> =
            line.spans.iter().flat_map(|span| highlighted(span.clone(), page.search.as_ref())).collect();
        if page.selected_line() == Some(number) { under_cursor(line) } else { line }
    });
    put_lines(frame, inside(pane), shown);
}
