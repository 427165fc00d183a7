//! The wheel scrolls the pane under the pointer, and a click selects.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::{Position, Rect};

use super::Effect;
use crate::time::Span;
use crate::tui::keymap::{Action, Direction};
use crate::tui::layout::{Slot, inside};
use crate::tui::state::{App, Focus};

const WHEEL_ROWS: usize = 3;

impl App {
    pub(super) fn mouse(&mut self, mouse: MouseEvent) -> Option<Effect> {
        let (panes, at) = (self.panes(), Position::new(mouse.column, mouse.row));
        let line_in = |pane: Rect| inside(pane).contains(at).then(|| usize::from(at.y - inside(pane).y));
        let wheel = match mouse.kind {
            MouseEventKind::ScrollUp => Some(Direction::Back),
            MouseEventKind::ScrollDown => Some(Direction::Forward),
            MouseEventKind::Down(MouseButton::Left) => None,
            _ => return None,
        };
        if self.pages.is_empty() {
            if wheel.is_none() && panes.verdict.contains(at) {
                return self.act(Action::Findings);
            }
            let under = [
                (Some(panes.machines), Focus::Machines),
                (Some(panes.timeline), Focus::Timeline),
                (panes.details, Focus::Details),
            ];
            self.focus = under.into_iter().find(|(pane, _)| pane.is_some_and(|pane| pane.contains(at)))?.1;
        }
        match (wheel, self.pages.last_mut(), self.focus) {
            (Some(direction), None, Focus::Machines) => self.scroll(direction, 1),
            (Some(direction), ..) => self.scroll(direction, WHEEL_ROWS),
            (None, Some(page), _) => return page.click(line_in(panes.page)?).then(|| self.act(Action::Open))?,
            (None, None, Focus::Machines) => {
                let row =
                    self.machines_top + line_in(panes.machines).filter(|&line| line < self.machine_rows_height())?;
                (row <= self.machines.len()).then(|| self.point_at_machine(row));
            }
            (None, None, Focus::Timeline) => match self.slots().get(line_in(panes.timeline)?) {
                Some(&Slot::Row(row)) => self.move_to(row),
                _ if line_in(panes.timeline)? == self.timeline_height() => {
                    self.click_strip(inside(panes.timeline), at)?
                }
                _ => {}
            },
            (None, None, Focus::Details) => {}
        }
        None
    }

    fn click_strip(&mut self, strip: Rect, at: Position) -> Option<()> {
        let (first, last) = self.listed_span()?;
        let time = first
            + Span::nanos(last.since(first).as_nanos() / i64::from(strip.width.max(1))) * i64::from(at.x - strip.x);
        self.move_to(self.listing.rows.seek(|entry| entry.time() < time));
        Some(())
    }
}
