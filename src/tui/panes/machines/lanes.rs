//! All drawing of lanes: their glyphs, their legend and their ruler. No other file of the explorer knows a phase.

use ratatui::Frame;
use ratatui::layout::{Rect, Size};
use ratatui::text::{Line, Span};

use crate::cluster::Cluster;
use crate::model::MachineId;
use crate::report::lanes::{Axis, Ending, Lane, Phase};
use crate::time::Timestamp;
use crate::tui::theme::{self, Glyph};

const TIME_CUT: Glyph = Glyph::new("┊", theme::QUIET);
const OUTAGE: Glyph = Glyph::new("×", theme::ERROR);
const ENDINGS: [Ending; 4] = [Ending::Ready, Ending::Stuck, Ending::Going, Ending::Gone];

/// A shorter screen has a line for one component's outages only.
const TALL_SCREEN: u16 = 30;
const MOST_OUTAGES: usize = 3;
const COLUMNS_PER_TICK: usize = 11;
const TICK_GAP: usize = 2;
/// A legend item's glyph and two spaces, and the space that ends the legend.
const LEGEND_MARGINS: usize = 4;

fn phase_glyph(phase: Phase) -> Glyph {
    match phase {
        Phase::Launch => Glyph::new("░", theme::QUIET),
        Phase::Boot => Glyph::new("▒", theme::ACCENT),
        Phase::FirstBoot => Glyph::new("▓", theme::PURPLE),
        Phase::Join => Glyph::new("█", theme::TEAL),
        Phase::ServingWait => Glyph::new("╌", theme::WARNING),
        Phase::Delete => Glyph::new("▞", theme::BROWN),
    }
}

fn ending_glyph(ending: Ending) -> Glyph {
    match ending {
        Ending::Ready => Glyph::new("●", theme::GOOD),
        Ending::Going => Glyph::new("▶", theme::ACCENT),
        Ending::Stuck => Glyph::new("✗", theme::ERROR),
        Ending::Gone => Glyph::new("○", theme::QUIET),
    }
}

fn ending_word(ending: Ending) -> &'static str {
    match ending {
        Ending::Ready => "Ready",
        Ending::Going => "now",
        Ending::Stuck => "stuck",
        Ending::Gone => "gone",
    }
}

/// The controllers whose outages get lanes of their own, below the machines'.
pub(crate) fn outage_components(cluster: &Cluster, screen: Size) -> Vec<&'static str> {
    let mut components: Vec<&str> = cluster.diagnosis.outages.iter().map(|outage| outage.component).collect();
    components.dedup();
    components.truncate(if screen.height >= TALL_SCREEN { MOST_OUTAGES } else { 1 });
    components
}

/// The lanes in sight, on one axis.
pub(crate) struct LaneChart {
    lanes: Vec<Lane>,
    axis: Axis,
    width: usize,
}

impl LaneChart {
    pub(crate) fn new(cluster: &Cluster, machines: &[MachineId], width: usize) -> Self {
        let lanes: Vec<Lane> = machines.iter().map(|&id| Lane::of(cluster.history.subject(id))).collect();
        Self { axis: Axis::of(lanes.iter()), lanes, width }
    }

    /// One for each machine, in order.
    pub(crate) fn machine_tracks(&self) -> Vec<Vec<Span<'static>>> {
        self.lanes.iter().map(|lane| self.track(lane)).collect()
    }

    fn track(&self, lane: &Lane) -> Vec<Span<'static>> {
        let mut cells = vec![theme::BLANK; self.width];
        for &(phase, from, to) in &lane.segments {
            self.paint(&mut cells, from, to, phase_glyph(phase));
        }
        for cut in self.axis.cuts() {
            if let Some(cell) = cells.get_mut(self.column(cut)) {
                *cell = TIME_CUT;
            }
        }
        for &(ending, time) in &lane.endings {
            self.paint(&mut cells, time, time, ending_glyph(ending));
        }
        spans(&cells)
    }

    /// `None` if none of the component's outages is on the axis.
    pub(crate) fn outage_track(&self, cluster: &Cluster, component: &str) -> Option<Vec<Span<'static>>> {
        let mut cells = vec![theme::BLANK; self.width];
        let mut is_in_sight = false;
        for outage in &cluster.diagnosis.outages {
            let until = outage.until.unwrap_or(cluster.gathered_at());
            if outage.component == component && (self.axis.covers(outage.from) || self.axis.covers(until)) {
                self.paint(&mut cells, outage.from, until, OUTAGE);
                is_in_sight = true;
            }
        }
        if is_in_sight { Some(spans(&cells)) } else { None }
    }

    /// Only the glyphs that are on the screen, and as many as fit.
    pub(crate) fn legend(&self, width: usize) -> Line<'static> {
        let mut line = Line::default();
        let mut explain = |glyph: Glyph, word: &str| {
            if line.width() + word.len() + LEGEND_MARGINS <= width {
                line.push_span(Span::styled(format!(" {}", glyph.symbol), glyph.style));
                line.push_span(Span::styled(format!(" {word}"), theme::QUIET));
            }
        };
        for &phase in Phase::ALL {
            if self.lanes.iter().flat_map(|lane| &lane.segments).any(|&(drawn, ..)| drawn == phase) {
                explain(phase_glyph(phase), phase.as_str());
            }
        }
        for ending in ENDINGS {
            if self.lanes.iter().flat_map(|lane| &lane.endings).any(|&(drawn, _)| drawn == ending) {
                explain(ending_glyph(ending), ending_word(ending));
            }
        }
        if self.axis.cuts().next().is_some() {
            explain(TIME_CUT, "time cut");
        }
        if line.width() > 0 {
            line.push_span(" ");
        }
        line
    }

    /// `ruler` is the line above the tracks, and as wide as they are.
    pub(crate) fn draw_ticks(&self, frame: &mut Frame<'_>, ruler: Rect) {
        let mut free_from = 0;
        for (position, label) in self.axis.ticks(self.width / COLUMNS_PER_TICK) {
            let column = self.column(position);
            if column >= free_from && column + label.len() <= usize::from(ruler.width) {
                frame.buffer_mut().set_string(ruler.x + column as u16, ruler.y, &label, theme::QUIET);
                free_from = column + label.len() + TICK_GAP;
            }
        }
    }

    fn column(&self, position: f64) -> usize {
        (position * self.width.saturating_sub(1) as f64).round() as usize
    }

    fn paint(&self, cells: &mut [Glyph], from: Timestamp, to: Timestamp, glyph: Glyph) {
        let columns = self.column(self.axis.position(from))..=self.column(self.axis.position(to));
        if let Some(cells) = cells.get_mut(columns) {
            cells.fill(glyph);
        }
    }
}

fn spans(cells: &[Glyph]) -> Vec<Span<'static>> {
    cells.iter().map(|glyph| glyph.span()).collect()
}
