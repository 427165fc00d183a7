//! All drawing of lanes: their glyphs, their legend and their ruler. No other file of the explorer knows a phase.

use std::collections::BTreeSet;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::cluster::Cluster;
use crate::cluster::view::{Drawing, Ending, Look, Phase};
use crate::model::MachineId;
use crate::report::axis::{Axis, Tick};
use crate::report::lanes::{self, ClusterLane};
use crate::time::{Period, Timestamp};
use crate::tui::theme::{self, Glyph};

const CURSOR_LINE: Glyph = Glyph::new("│", theme::ACCENT);
const TIME_CUT: Glyph = Glyph::new("┊", theme::QUIET);

const GATHER: &str = "gather┤";
const COLUMNS_PER_TICK: usize = 11;
const TICK_GAP: usize = 2;
/// A legend item's glyph and two spaces, and the space that ends the legend.
const LEGEND_MARGINS: usize = 4;

fn look_glyph(look: Look) -> Glyph {
    match look {
        Look::Low => Glyph::new("▁", theme::QUIET),
        Look::Half => Glyph::new("▄", theme::WARNING),
        Look::Thin => Glyph::new("━", theme::TEAL),
        Look::Faint => Glyph::new("░", theme::QUIET),
        Look::Light => Glyph::new("▒", theme::ACCENT),
        Look::Dark => Glyph::new("▓", theme::PURPLE),
        Look::Solid => Glyph::new("█", theme::TEAL),
        Look::Dashed => Glyph::new("╌", theme::WARNING),
        Look::Ruled => Glyph::new("≡", theme::ACCENT),
        Look::Waved => Glyph::new("≈", theme::BROWN),
        Look::Dotted => Glyph::new("∙", theme::PURPLE),
        Look::Hatched => Glyph::new("▞", theme::BROWN),
        Look::Crossed => Glyph::new("×", theme::ERROR),
        Look::Level => Glyph::new("─", theme::GOOD),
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
        Ending::Ready => "done",
        Ending::Going => "now",
        Ending::Stuck => "stuck",
        Ending::Gone => "gone",
    }
}

/// The lanes in sight, on one axis.
pub(crate) struct LaneChart {
    lanes: Vec<Drawing>,
    /// Those of the cluster's parts.
    below: Vec<Drawing>,
    axis: Axis,
    gather: Timestamp,
    width: usize,
    cursor: Option<Timestamp>,
}

/// What the timeline has to say to the lanes.
#[derive(Clone, Copy)]
pub(crate) struct LaneView {
    pub(crate) window: Option<Period>,
    pub(crate) cursor: Option<Timestamp>,
}

impl LaneChart {
    pub(crate) fn new(
        cluster: &Cluster,
        machines: &[MachineId],
        below: &[ClusterLane],
        width: usize,
        view: LaneView,
    ) -> Self {
        let lanes: Vec<Drawing> = machines.iter().map(|&id| lanes::of_machine(cluster, id)).collect();
        let gather = cluster.gathered_at();
        let of_lanes = || Axis::of(lanes.iter().chain(below.iter().map(|lane| &lane.drawing)), gather);
        let axis = view.window.map_or_else(of_lanes, Axis::over);
        let below = below.iter().map(|lane| lane.drawing.clone()).collect();
        Self { axis, lanes, below, gather, width, cursor: view.cursor }
    }

    /// An empty track with a sign at the cursor's time, or at the end beyond which that lies.
    pub(crate) fn cursor_track(&self) -> Vec<Span<'static>> {
        let mut cells = vec![theme::BLANK; self.width];
        if let (Some(time), Some(period)) = (self.cursor, self.axis.period())
            && let Some(cell) = cells.get_mut(self.column(self.axis.position(time)))
        {
            let symbol = match time {
                _ if time < period.from => "‹",
                _ if time > period.until => "›",
                _ => "▼",
            };
            *cell = Glyph::new(symbol, theme::ACCENT);
        }
        spans(&cells)
    }

    pub(crate) fn period(&self) -> Option<Period> {
        self.axis.period()
    }

    /// One for each machine, in order.
    pub(crate) fn machine_tracks(&self) -> Vec<Vec<Span<'static>>> {
        self.lanes.iter().map(|lane| self.track(lane)).collect()
    }

    pub(crate) fn track(&self, lane: &Drawing) -> Vec<Span<'static>> {
        spans(&self.cells(lane))
    }

    fn cells(&self, lane: &Drawing) -> Vec<Glyph> {
        let mut cells = vec![theme::BLANK; self.width];
        if let Some(time) = self.cursor {
            self.paint(&mut cells, time, time, CURSOR_LINE);
        }
        for stretch in &lane.stretches {
            let mut glyph = look_glyph(stretch.phase.look);
            if stretch.phase.look == Look::Crossed && stretch.period.until < self.gather {
                // Red is for what is still wrong.
                glyph.style = theme::BROWN;
            }
            self.paint(&mut cells, stretch.period.from, stretch.period.until, glyph);
        }
        for cut in self.axis.cuts() {
            if let Some(cell) = cells.get_mut(self.column(cut)) {
                *cell = TIME_CUT;
            }
        }
        for sign in &lane.signs {
            self.paint(&mut cells, sign.time, sign.time, ending_glyph(sign.ending));
        }
        cells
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
        let drawn: BTreeSet<&str> =
            self.lanes.iter().chain(&self.below).flat_map(|lane| self.cells(lane)).map(|glyph| glyph.symbol).collect();
        let mut phases: BTreeSet<Phase> = self
            .lanes
            .iter()
            .chain(&self.below)
            .flat_map(|lane| &lane.stretches)
            .map(|stretch| stretch.phase)
            .collect();
        phases.retain(|phase| drawn.contains(look_glyph(phase.look).symbol));
        // A narrow legend must at least tell well from unwell.
        let (first, others): (Vec<_>, Vec<_>) = phases.into_iter().partition(|phase| phase.look >= Look::Crossed);
        for phase in first.into_iter().chain(others) {
            explain(look_glyph(phase.look), phase.name);
        }
        let endings: BTreeSet<Ending> =
            self.lanes.iter().chain(&self.below).flat_map(|lane| &lane.signs).map(|sign| sign.ending).collect();
        for ending in endings {
            explain(ending_glyph(ending), ending_word(ending));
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
        let (mut free_from, mut free_until) = (0, usize::from(ruler.width));
        let ends_at_gather = !self.gather.is_nominal() && self.period().is_some_and(|it| it.until == self.gather);
        if let Some(column) = free_until.checked_sub(GATHER.chars().count()).filter(|_| ends_at_gather) {
            frame.buffer_mut().set_string(ruler.x + column as u16, ruler.y, GATHER, theme::QUIET);
            free_until = column.saturating_sub(1);
        }
        for Tick { position, label } in self.axis.ticks(self.width / COLUMNS_PER_TICK) {
            let column = self.column(position);
            if column >= free_from && column + label.len() <= free_until {
                frame.buffer_mut().set_string(ruler.x + column as u16, ruler.y, &label, theme::QUIET);
                free_from = column + label.len() + TICK_GAP;
            }
        }
    }

    fn column(&self, position: f64) -> usize {
        (position * self.width.saturating_sub(1) as f64).round() as usize
    }

    fn paint(&self, cells: &mut [Glyph], from: Timestamp, to: Timestamp, glyph: Glyph) {
        if self.axis.period().is_none_or(|shown| to < shown.from || from > shown.until) {
            return;
        }
        let columns = self.column(self.axis.position(from))..=self.column(self.axis.position(to));
        if let Some(cells) = cells.get_mut(columns) {
            cells.fill(glyph);
        }
    }
}

fn spans(cells: &[Glyph]) -> Vec<Span<'static>> {
    cells.iter().map(|glyph| glyph.span()).collect()
}
