//! The details pane: the entry under the timeline's cursor, in full.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use crate::tui::context::ViewContext;
use crate::tui::keymap::{Direction, Stride};
use crate::tui::layout::{inner_height, inner_width, inside};
use crate::tui::pages::details;
use crate::tui::paint::{border, put_lines};

#[derive(Default)]
pub(crate) struct DetailsPane {
    /// `None` when the screen has no room for it.
    pub(crate) area: Option<Rect>,
    top: usize,
}

impl DetailsPane {
    pub(crate) fn lines(&self, context: &ViewContext<'_>) -> Vec<Line<'static>> {
        match (self.area, context.current()) {
            (Some(area), Some(entry)) => details::lines(context, &entry, inner_width(area)),
            _ => Vec::new(),
        }
    }

    pub(crate) fn draw(&self, frame: &mut Frame<'_>, context: &ViewContext<'_>, focused: bool) {
        let Some(area) = self.area else { return };
        frame.render_widget(border("Details", focused, area), area);
        put_lines(frame, inside(area), self.lines(context).into_iter().skip(self.top));
    }

    pub(crate) fn scroll(&mut self, direction: Direction, stride: Stride, line_count: usize) {
        let Some(area) = self.area else { return };
        let height = inner_height(area);
        let last_top = line_count.saturating_sub(height);
        self.top = direction.step(self.top, stride.lines(height), last_top + 1);
    }

    pub(crate) fn rewind(&mut self) {
        self.top = 0;
    }
}
