//! Where each pane goes. Drawing and input both ask here, so a click lands where the row was drawn.
//!
//! ```text
//! header
//! machines, one lane each
//! verdict
//! timeline                  | details, if wide
//! details, if tall
//! hints, or the prompt
//! ```

use ratatui::layout::{Constraint, Layout, Margin, Rect, Size};

use super::state::App;
use crate::time::Span;
use crate::vocab::Scope;

pub(super) const SMALLEST: Size = Size::new(60, 16);
const MOST_OUTAGES: usize = 3;

pub(super) struct Panes {
    pub(super) header: Rect,
    pub(super) machines: Rect,
    pub(super) verdict: Rect,
    pub(super) timeline: Rect,
    pub(super) details: Option<Rect>,
    /// A page covers everything between the header and the hints.
    pub(super) page: Rect,
    pub(super) hints: Rect,
}

/// The inside of a pane's border.
pub(super) fn inside(pane: Rect) -> Rect {
    pane.inner(Margin::new(1, 1))
}

/// One screen line of the timeline.
pub(super) enum Slot {
    Row(usize),
    Silence(Span),
}

impl App {
    pub(super) fn panes(&self) -> Panes {
        let Size { width, height } = self.size;
        let [header, page, hints] =
            Layout::vertical([Constraint::Length(1), Constraint::Fill(1), Constraint::Length(1)])
                .areas(self.size.into());
        // From the whole roster, so that the panes hold still while a filter is typed.
        let wanted = self.cluster.history.roster.machines.len() + 1 + self.outage_lines();
        let lanes = wanted.min(usize::from(height.saturating_sub(4) / 3 + u16::from(height >= 24))) as u16;
        let verdict = if height >= 36 {
            4
        } else if height >= 22 {
            3
        } else {
            2
        };
        let [machines, verdict, rest] =
            Layout::vertical([Constraint::Length(lanes + 2), Constraint::Length(verdict), Constraint::Fill(1)])
                .areas(page);
        let (timeline, details) = if width >= 190 {
            let [left, right] = Layout::horizontal([Constraint::Fill(2), Constraint::Fill(1)]).areas(rest);
            (left, Some(right))
        } else if rest.height >= 18 {
            let [above, below] =
                Layout::vertical([Constraint::Fill(1), Constraint::Length((rest.height / 3).clamp(6, 12))]).areas(rest);
            (above, Some(below))
        } else {
            (rest, None)
        };
        Panes { header, machines, verdict, timeline, details, page, hints }
    }

    /// Controller outages get lanes of their own, below the machines'.
    pub(super) fn outage_lines(&self) -> usize {
        self.outage_components().len()
    }

    pub(super) fn outage_components(&self) -> Vec<&'static str> {
        let mut components: Vec<&str> = self.cluster.diagnosis.outages.iter().map(|outage| outage.component).collect();
        components.dedup();
        components.truncate(if self.size.height >= 30 { MOST_OUTAGES } else { 1 });
        components
    }

    pub(super) fn machine_rows_height(&self) -> usize {
        usize::from(inside(self.panes().machines).height).saturating_sub(self.outage_lines()).max(1)
    }

    /// The timeline's last line is the density strip.
    pub(super) fn timeline_height(&self) -> usize {
        usize::from(inside(self.panes().timeline).height).saturating_sub(1).max(1)
    }

    /// The pause before a row, if it is long enough to get a line.
    pub(super) fn silence_before(&self, row: usize) -> Option<Span> {
        // Among key events, minutes apart is the rule. Where rows are folded, they may have filled the pause.
        let long = Span::minutes(if self.view.scope == Scope::Key { 5 } else { 2 });
        let previous = row.checked_sub(1)?;
        let until = self.listing.rows.get(row)?.time();
        let since = self.listing.rows.get(previous)?.time();
        let is_filled = || {
            (previous.saturating_sub(50)..row)
                .filter_map(|row| self.listing.fold_at(row))
                .any(|fold| until.since(fold.last) < long)
        };
        Some(until.since(since)).filter(|&pause| pause >= long && !is_filled())
    }

    /// What the timeline shows from its top row on.
    pub(super) fn slots(&self) -> Vec<Slot> {
        let with_silence = |row| {
            self.silence_before(row).filter(|_| row > self.top).map(Slot::Silence).into_iter().chain([Slot::Row(row)])
        };
        (self.top..self.listing.len()).flat_map(with_silence).take(self.timeline_height()).collect()
    }

    /// The highest top row from which `row` is still in sight.
    pub(super) fn top_showing(&self, row: usize) -> usize {
        let (mut top, mut used, height) = (row, 1, self.timeline_height());
        while top > 0 {
            used += 1 + usize::from(self.silence_before(top).is_some());
            if used > height {
                break;
            }
            top -= 1;
        }
        top
    }
}
