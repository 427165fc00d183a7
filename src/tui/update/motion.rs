//! Moving cursors, and keeping the timeline's place when its rows change.

use crate::model::{Entry, MachineId};
use crate::tui::keymap::{Action, Direction, key_for};
use crate::tui::layout::inside;
use crate::tui::listing::Listing;
use crate::tui::pages::details;
use crate::tui::state::{App, Focus};
use crate::vocab::Level;

impl Direction {
    /// `by` steps from `from`, within `0..count`.
    pub(in crate::tui) fn step(self, from: usize, by: usize, count: usize) -> usize {
        let to = if self == Self::Forward { from.saturating_add(by) } else { from.saturating_sub(by) };
        to.min(count.saturating_sub(1))
    }
}

impl App {
    pub(in crate::tui) fn on_listing(&mut self, generation: u64, listing: Listing) {
        if !self.accept(generation) {
            return;
        }
        let line = self.cursor_line.take().unwrap_or(self.cursor.saturating_sub(self.top));
        self.listing = listing;
        self.cursor = self.view.place.map_or(0, |place| self.listing.rows.seek(|entry| *entry < place));
        self.cursor = self.cursor.min(self.listing.len().saturating_sub(1));
        self.top = self.cursor.saturating_sub(line);
        self.reveal_cursor();
        if std::mem::take(&mut self.seeking) && !self.listing.matches.is_empty() {
            let (matches, here) = (&self.listing.matches, self.current());
            let next = matches.get(matches.seek(|entry| Some(*entry) < here) % matches.len());
            self.move_to(next.and_then(|entry| self.listing.rows.row_of(&entry)).unwrap_or(self.cursor));
        }
    }

    pub(super) fn reveal_cursor(&mut self) {
        let no_blank_end = self.top_showing(self.listing.len().saturating_sub(1));
        self.top = self.top.min(no_blank_end).clamp(self.top_showing(self.cursor), self.cursor);
    }

    pub(super) fn move_to(&mut self, row: usize) {
        let far = row < self.top || row > self.top + self.timeline_height();
        self.cursor = row.min(self.listing.len().saturating_sub(1));
        self.view.place = self.current().or(self.view.place);
        self.details_top = 0;
        if far && self.cursor.abs_diff(self.top) > 1 {
            self.top = self.cursor.saturating_sub(self.timeline_height() / 3);
        }
        self.reveal_cursor();
    }

    pub(super) fn point_at_machine(&mut self, row: usize) {
        self.view.machine = row.checked_sub(1).and_then(|at| self.machines.get(at)).copied();
        self.reveal_machine();
        if self.view.selected.is_empty() {
            self.relist();
        }
    }

    pub(super) fn page_height(&self) -> usize {
        let height = match self.focus {
            _ if !self.pages.is_empty() => usize::from(inside(self.panes().page).height),
            Focus::Machines => self.machine_rows_height(),
            Focus::Timeline => self.timeline_height(),
            Focus::Details => self.panes().details.map_or(1, |pane| usize::from(inside(pane).height)),
        };
        height.saturating_sub(1).max(1)
    }

    pub(super) fn scroll(&mut self, direction: Direction, by: usize) {
        let (height, details) = (self.page_height() + 1, self.panes().details);
        match (self.pages.last_mut(), self.focus) {
            (Some(page), _) => page.scroll(direction, by, height),
            (None, Focus::Machines) => {
                self.point_at_machine(direction.step(self.machine_row(), by, self.machines.len() + 1))
            }
            (None, Focus::Timeline) => {
                let row = direction.step(self.cursor, by, self.listing.len());
                if by > 1 {
                    self.top = direction.step(self.top, by, self.listing.len());
                }
                self.move_to(row);
            }
            (None, Focus::Details) => {
                let lines = self
                    .current()
                    .zip(details)
                    .map_or(0, |(entry, pane)| details::lines(self, &entry, inside(pane).width.into()).len());
                self.details_top = direction.step(self.details_top, by, (lines + 1).saturating_sub(height));
            }
        }
    }

    pub(super) fn is_problem(&self, entry: &Entry) -> bool {
        let is_evidence = || {
            entry.is_lifecycle()
                && self.evidence.contains(&entry.key())
                && self.cluster.history.milestone_at(entry).is_none()
        };
        (entry.level() >= Level::Warning && !entry.is_harmless()) || is_evidence()
    }

    pub(super) fn next_where(&mut self, direction: Direction, what: &str, wanted: impl Fn(&Self, &Entry) -> bool) {
        let rows = &self.listing.rows;
        let (found, side) = match direction {
            Direction::Forward => (rows.next_notable(self.cursor, |entry| wanted(self, entry)), "later"),
            Direction::Back => (rows.previous_notable(self.cursor, |entry| wanted(self, entry)), "earlier"),
        };
        self.focus = Focus::Timeline;
        match found {
            Some(row) => self.move_to(row),
            None => self.tell(format!("No {side} {what} in these rows")),
        }
    }

    pub(super) fn next_match(&mut self, direction: Direction) {
        let (matches, here) = (&self.listing.matches, self.current());
        let next = match direction {
            Direction::Forward => matches.seek(|entry| Some(*entry) <= here),
            Direction::Back => matches.seek(|entry| Some(*entry) < here) + matches.len().saturating_sub(1),
        };
        let next = next.checked_rem(matches.len()).and_then(|next| self.listing.rows.row_of(&matches.get(next)?));
        match (next, &self.view.search) {
            (Some(row), _) => self.move_to(row),
            (None, Some(_)) if self.is_listing() => self.tell("Still searching"),
            (None, Some(_)) => {
                self.tell(format!("No match in these rows; {} widens the scope", key_for(Action::Scope)))
            }
            (None, None) => self.tell(format!("Search first: {} in the timeline", key_for(Action::Search))),
        }
    }

    /// `skip` is 0 to accept a match on the current line.
    pub(super) fn page_match(&mut self, direction: Direction, skip: usize) {
        let height = self.page_height() + 1;
        if self.pages.last_mut().is_some_and(|page| !page.find(direction, skip, height)) {
            self.tell("No match on this page");
        }
    }

    /// Two selected machines, else the one in hand and its most ordinary sibling.
    pub(super) fn pair_to_compare(&self) -> Option<(MachineId, MachineId)> {
        let mut selected = self.view.selected.iter().copied();
        let left = selected.next().or(self.machine_in_hand())?;
        let s = self.subject(left);
        let typical = || {
            let mut others: Vec<_> = self.cluster.history.subjects().filter(|other| other.id != left).collect();
            let rank = |other: &crate::lifecycle::Subject<'_>| {
                (
                    other.sibling_key() != s.sibling_key(),
                    other.time_to_ready().is_none(),
                    self.cluster.trouble(*other) >= crate::cluster::Trouble::Warning,
                )
            };
            let best = others.iter().map(rank).min()?;
            others.retain(|other| rank(other) == best);
            others.sort_by_key(|other| other.time_to_ready());
            others.get((others.len() - 1) / 2).map(|other| other.id)
        };
        Some((left, selected.next().or(self.view.machine.filter(|&id| id != left)).or_else(typical)?))
    }
}
