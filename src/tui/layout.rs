//! Where each pane goes. A pane keeps its area for both drawing and input, so a click lands where the row was drawn.
//!
//! ```text
//! headline, and which cluster this is
//! machines, one lane each
//! verdict
//! timeline                  | details, if wide
//! details, if tall
//! hints, or the prompt
//! ```

use ratatui::layout::{Constraint, Layout, Margin, Position, Rect, Size};

pub(crate) const SMALLEST: Size = Size::new(60, 16);

/// From this width on, the details are beside the timeline.
const WIDE_SCREEN: u16 = 190;
/// With this many lines for the two of them, the details are below the timeline.
const ROOM_FOR_DETAILS: u16 = 18;
const SHORTEST_DETAILS: u16 = 6;
const TALLEST_DETAILS: u16 = 12;
/// From each of these heights on, the verdict has one more line.
const MEDIUM_SCREEN: u16 = 22;
const TALL_SCREEN: u16 = 36;
/// From this height on, there is one more lane.
const STANDARD_SCREEN: u16 = 24;
const FEW_LANES: usize = 2;
const SPARE_LINES: u16 = 4;
const BORDER_LINES: u16 = 2;
const BAR_LINES: u16 = 2;

pub(crate) struct ScreenAreas {
    pub(crate) header: Rect,
    /// For the panes, or for the page that covers them.
    pub(crate) body: Rect,
    pub(crate) footer: Rect,
}

impl ScreenAreas {
    pub(crate) fn of(size: Size) -> Self {
        let header_lines = if size.height >= MEDIUM_SCREEN { 2 } else { 1 };
        let [header, body, footer] =
            Layout::vertical([Constraint::Length(header_lines), Constraint::Fill(1), Constraint::Length(1)])
                .areas(size.into());
        Self { header, body, footer }
    }
}

pub(crate) struct PaneAreas {
    pub(crate) machines: Rect,
    pub(crate) verdict: Rect,
    pub(crate) timeline: Rect,
    pub(crate) details: Option<Rect>,
}

impl PaneAreas {
    pub(crate) fn of(size: Size, wanted_lanes: usize) -> Self {
        let [machines, verdict, rest] = Layout::vertical([
            Constraint::Length(lane_lines(size.height, wanted_lanes) + BORDER_LINES),
            Constraint::Length(verdict_lines(size.height) + spare_lines(size.height, wanted_lanes)),
            Constraint::Fill(1),
        ])
        .areas(ScreenAreas::of(size).body);
        if size.width >= WIDE_SCREEN {
            let [timeline, details] = Layout::horizontal([Constraint::Fill(2), Constraint::Fill(1)]).areas(rest);
            return Self { machines, verdict, timeline, details: Some(details) };
        }
        if rest.height >= ROOM_FOR_DETAILS {
            let lines = (rest.height / 3).clamp(SHORTEST_DETAILS, TALLEST_DETAILS);
            let [timeline, details] = Layout::vertical([Constraint::Fill(1), Constraint::Length(lines)]).areas(rest);
            return Self { machines, verdict, timeline, details: Some(details) };
        }
        Self { machines, verdict, timeline: rest, details: None }
    }
}

/// The lanes get about a third of the screen at most.
fn lane_lines(screen_height: u16, wanted: usize) -> u16 {
    let mut most = screen_height.saturating_sub(BAR_LINES + BORDER_LINES) / 3;
    if screen_height >= STANDARD_SCREEN {
        most += 1;
    }
    wanted.min(usize::from(most)) as u16
}

/// With one machine or none, the verdict is most of what there is to say, and gets the lanes' room.
fn spare_lines(screen_height: u16, wanted_lanes: usize) -> u16 {
    if screen_height >= MEDIUM_SCREEN && wanted_lanes <= FEW_LANES { SPARE_LINES } else { 0 }
}

fn verdict_lines(screen_height: u16) -> u16 {
    if screen_height >= TALL_SCREEN {
        4
    } else if screen_height >= MEDIUM_SCREEN {
        3
    } else {
        2
    }
}

/// The inside of a pane's border.
pub(crate) fn inside(pane: Rect) -> Rect {
    pane.inner(Margin::new(1, 1))
}

pub(crate) fn inner_height(pane: Rect) -> usize {
    usize::from(inside(pane).height)
}

pub(crate) fn inner_width(pane: Rect) -> usize {
    usize::from(inside(pane).width)
}

/// Which line inside the pane's border the pointer is on.
pub(crate) fn line_at(pane: Rect, pointer: Position) -> Option<usize> {
    let area = inside(pane);
    if !area.contains(pointer) {
        return None;
    }
    Some(usize::from(pointer.y - area.y))
}
