//! The machines, and below them the cluster's parts: one lane each, on an axis fitted to the lanes in sight.

mod lanes;

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use lanes::{LaneChart, LaneView};
use ratatui::Frame;
use ratatui::layout::{Position, Rect, Size};
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use crate::cluster::view::Standing;
use crate::cluster::{Cluster, Trouble};
use crate::model::MachineId;
use crate::report::lanes::{ClusterLane, of_cluster};
use crate::text::{clip, clip_start, count, fit};
use crate::time::{Period, Timestamp};
use crate::tui::context::{ViewContext, first_seen};
use crate::tui::keymap::{Action, Direction, Stride};
use crate::tui::layout::{inner_height, inner_width, inside, line_at};
use crate::tui::paint::{border, put_lines};
use crate::tui::theme;
use crate::tui::view::{MachineChoice, next_of};
use crate::vocab::{Severity, State, vocabulary};

const ALL_ROW: usize = 0;
/// The selection mark, the health glyph and a space.
const GUTTER_WIDTH: usize = 3;
const NARROWEST_NAME: usize = 12;
const DURATION_WIDTH: usize = 7;
const DURATION_HEADING: &str = " took";
/// What the title takes besides the typed text. It must end before the ruler starts.
const TITLE_MARGIN: usize = 14;
/// A shorter screen keeps room for one of the cluster's lanes only.
const TALL_SCREEN: u16 = 30;
const MOST_PINNED_LANES: usize = 4;
const WIDEST_PART_NAME: usize = 20;

vocabulary! {
    enum MachineOrder {
        Trouble = "trouble",
        Name = "name",
        Creation = "creation",
        Duration = "duration",
    }
}

pub(crate) struct MachinesPane {
    cluster: Arc<Cluster>,
    area: Rect,
    choice: MachineChoice,
    order: MachineOrder,
    /// The machines that match what was typed, sorted.
    listed: Vec<MachineId>,
    /// The first row in sight.
    top: usize,
    /// The lanes below the machines'.
    cluster_lanes: Vec<ClusterLane>,
    /// So many of them stay in sight however far the machines are scrolled.
    pinned_lanes: usize,
    /// Whether the timeline has yet to follow a new choice.
    changed: bool,
}

/// The widths that the rows in sight share.
struct LabelWidths {
    name: usize,
    state: usize,
}

impl LabelWidths {
    /// Up to where the lanes start.
    fn total(&self) -> usize {
        GUTTER_WIDTH + self.name + 1 + self.state + DURATION_WIDTH + 1
    }
}

impl MachinesPane {
    pub(crate) fn new(cluster: Arc<Cluster>) -> Self {
        let mut pane = Self {
            cluster_lanes: of_cluster(&cluster),
            pinned_lanes: 0,
            cluster,
            area: Rect::ZERO,
            choice: MachineChoice::default(),
            order: MachineOrder::Trouble,
            listed: Vec::new(),
            top: 0,
            changed: false,
        };
        pane.list();
        pane
    }

    /// Its choice must be set afterwards.
    pub(crate) fn adopt(&mut self, newer: &Arc<Cluster>) {
        self.cluster = Arc::clone(newer);
        self.cluster_lanes = of_cluster(newer);
    }

    /// Starts on the machines that the command line named.
    pub(crate) fn start_on(&mut self, named: &[MachineId]) {
        self.choice.pointed = self.listed.iter().copied().find(|id| named.contains(id));
        if named.len() > 1 {
            self.choice.selected = named.iter().copied().collect();
        }
    }

    /// Starts on the machine in the worst trouble, if any is in trouble.
    pub(crate) fn start_on_trouble(&mut self) {
        let cluster = &self.cluster;
        self.choice.pointed =
            self.listed.iter().copied().find(|&id| cluster.trouble(cluster.subject(id)) >= Trouble::PastWarning);
    }

    pub(crate) fn area(&self) -> Rect {
        self.area
    }

    pub(crate) fn choice(&self) -> &MachineChoice {
        &self.choice
    }

    pub(crate) fn listed(&self) -> &[MachineId] {
        &self.listed
    }

    pub(crate) fn shown(&self) -> Option<Vec<MachineId>> {
        self.choice.shown(&self.listed)
    }

    /// The part of the cluster whose rows the timeline shows.
    pub(crate) fn lane(&self) -> Option<&ClusterLane> {
        self.cluster_lanes.get(self.pointed_lane().filter(|_| self.choice.selected.is_empty())?)
    }

    fn pointed_lane(&self) -> Option<usize> {
        self.cluster_lanes.iter().position(|lane| Some(&lane.name) == self.choice.lane.as_ref())
    }

    fn lanes_to_pin(&self, screen: Size) -> usize {
        let own = self.cluster_lanes.iter().filter(|lane| !lane.is_of_release).count();
        own.min(if screen.height >= TALL_SCREEN { MOST_PINNED_LANES } else { 1 })
    }

    /// They get the room that the machines leave. Once the cursor is below the pinned ones, they get nearly all.
    fn lanes_in_sight(&self) -> Range<usize> {
        let height = inner_height(self.area);
        let below_pinned = self.pointed_lane().filter(|&lane| lane >= self.pinned_lanes);
        let wanted = below_pinned.map_or(self.pinned_lanes, |lane| (lane + 1).min(height.saturating_sub(1)));
        let count = wanted.max(height.saturating_sub(self.row_count())).min(self.cluster_lanes.len());
        let first = below_pinned.map_or(0, |lane| (lane + 1).saturating_sub(count));
        first..first + count
    }

    pub(crate) fn take_changed(&mut self) -> bool {
        std::mem::take(&mut self.changed)
    }

    /// From the whole roster, so that the panes hold still while a filter is typed.
    pub(crate) fn wanted_lines(&self, screen: Size) -> usize {
        1 + self.cluster.machine_count() + self.lanes_to_pin(screen)
    }

    /// The time that the lanes in sight span when no window is set.
    pub(crate) fn own_period(&self) -> Option<Period> {
        let in_sight: Vec<MachineId> =
            (self.top..self.top + self.height()).filter_map(|row| self.machine_at(row)).collect();
        LaneChart::new(
            &self.cluster,
            &in_sight,
            &self.cluster_lanes[self.lanes_in_sight()],
            0,
            LaneView { window: None, cursor: None },
        )
        .period()
    }

    pub(crate) fn place(&mut self, area: Rect, screen: Size) {
        self.area = area;
        self.pinned_lanes = self.lanes_to_pin(screen);
        self.reveal_cursor();
    }

    pub(crate) fn act(&mut self, action: Action) {
        match action {
            Action::Select => self.toggle_selected(),
            Action::Sort => {
                self.order = next_of(MachineOrder::ALL, self.order);
                self.list();
                self.reveal_cursor();
            }
            Action::Back if !self.choice.typed.is_empty() || !self.choice.selected.is_empty() => {
                self.set_choice(MachineChoice { pointed: self.choice.pointed, ..MachineChoice::default() });
            }
            _ => {}
        }
    }

    pub(crate) fn scroll(&mut self, direction: Direction, stride: Stride) {
        // Each row is a new timeline, so the wheel skips none.
        let by = if stride == Stride::Wheel { 1 } else { stride.lines(self.height()) };
        // A page or the end stops at the last machine, and only goes on from there.
        let stops = direction == Direction::Forward && self.cursor() + 1 < self.row_count();
        let rows = self.row_count() + if stops { 0 } else { self.cluster_lanes.len() };
        self.point_at(direction.step(self.cursor(), by, rows));
    }

    pub(crate) fn click(&mut self, pointer: Position) {
        let Some(line) = line_at(self.area, pointer) else { return };
        let machine_rows = self.height().min(self.row_count() - self.top);
        if line < machine_rows {
            self.point_at(self.top + line);
        } else if let Some(lane) = self.lanes_in_sight().nth(line - machine_rows) {
            self.point_at(self.row_count() + lane);
        }
    }

    pub(crate) fn set_choice(&mut self, choice: MachineChoice) {
        self.choice = choice;
        self.list();
        self.reveal_cursor();
        self.changed = true;
    }

    pub(crate) fn set_typed(&mut self, typed: &str) {
        typed.clone_into(&mut self.choice.typed);
        self.choice.selected.clear();
        self.list();
        self.point_at(if self.listed.len() == 1 { ALL_ROW + 1 } else { ALL_ROW });
    }

    fn toggle_selected(&mut self) {
        let selected = &mut self.choice.selected;
        match self.choice.pointed {
            Some(id) if selected.contains(&id) => {
                selected.remove(&id);
            }
            Some(id) => {
                selected.insert(id);
            }
            None => selected.clear(),
        }
        self.changed = true;
    }

    fn point_at(&mut self, row: usize) {
        self.choice.pointed = self.machine_at(row);
        let lane = row.checked_sub(self.row_count()).and_then(|lane| self.cluster_lanes.get(lane));
        self.choice.lane = lane.map(|lane| lane.name.clone());
        self.reveal_cursor();
        // A selection decides the timeline wherever the cursor is.
        if self.choice.selected.is_empty() {
            self.changed = true;
        }
    }

    /// Filters and sorts the list.
    fn list(&mut self) {
        let cluster = &self.cluster;
        let mut machines = if self.choice.typed.trim().is_empty() {
            cluster.subjects().map(|subject| subject.id).collect()
        } else {
            cluster.machines_while_typing(&self.choice.typed)
        };
        match self.order {
            MachineOrder::Trouble => machines.sort_by_cached_key(|&id| cluster.worst_first(cluster.subject(id))),
            // The roster is in order of name.
            MachineOrder::Name => {}
            MachineOrder::Creation => {
                machines.sort_by_cached_key(|&id| first_seen(cluster.subject(id)).unwrap_or(Timestamp::MAX));
            }
            MachineOrder::Duration => machines.sort_by_cached_key(|&id| Reverse(cluster.subject(id).duration())),
        }
        self.listed = machines;
    }

    fn row_count(&self) -> usize {
        self.listed.len() + 1
    }

    fn machine_at(&self, row: usize) -> Option<MachineId> {
        self.listed.get(row.checked_sub(1)?).copied()
    }

    fn cursor(&self) -> usize {
        match self.listed.iter().position(|&id| Some(id) == self.choice.pointed) {
            Some(index) => index + 1,
            None => self.pointed_lane().map_or(ALL_ROW, |lane| self.row_count() + lane),
        }
    }

    /// How many rows fit above the cluster's lanes.
    fn height(&self) -> usize {
        inner_height(self.area).saturating_sub(self.lanes_in_sight().len()).max(1)
    }

    fn reveal_cursor(&mut self) {
        let cursor = self.cursor().min(self.row_count() - 1);
        let last_top = self.row_count().saturating_sub(self.height());
        let cursor_at_bottom = (cursor + 1).saturating_sub(self.height());
        self.top = self.top.min(last_top).clamp(cursor_at_bottom, cursor);
    }

    pub(crate) fn draw(&self, frame: &mut Frame<'_>, context: &ViewContext<'_>, focused: bool) {
        let rows = self.top..(self.top + self.height()).min(self.row_count());
        let in_sight: Vec<MachineId> = rows.clone().filter_map(|row| self.machine_at(row)).collect();
        let parts = &self.cluster_lanes[self.lanes_in_sight()];
        let widths = self.label_widths(context, &in_sight, parts);
        let track_width = inner_width(self.area).saturating_sub(widths.total() + 1);
        let view = LaneView { window: context.window(), cursor: context.current().map(|entry| entry.time()) };
        let chart = LaneChart::new(&self.cluster, &in_sight, parts, track_width, view);

        let mut lines = Vec::new();
        if rows.contains(&ALL_ROW) {
            let mut line = self.all_row(&widths, focused);
            if !self.listed.is_empty() {
                line.push_span(" ");
                line.extend(chart.cursor_track());
            }
            lines.push(line);
        }
        for (&id, track) in in_sight.iter().zip(chart.machine_tracks()) {
            let mut line = self.label(context, id, &widths, focused);
            line.push_span(" ");
            line.extend(track);
            lines.push(line);
        }
        for lane in parts {
            let mut line = self.part_label(lane, &widths, focused);
            line.extend(chart.track(&lane.drawing));
            lines.push(line);
        }

        let title = match self.choice.typed.trim() {
            "" => format!("Machines by {}", self.order),
            typed => format!("Machines: {}", clip(typed, widths.total().saturating_sub(TITLE_MARGIN))),
        };
        let below = self.row_count().saturating_sub(rows.end) + self.cluster_lanes.len() - self.lanes_in_sight().end;
        let more = if below > 0 { format!(" {below} more ") } else { String::new() };
        let legend = chart.legend(inner_width(self.area).saturating_sub(more.len()));
        let block = border(&title, focused, self.area).title_bottom(more).title_bottom(legend.right_aligned());
        frame.render_widget(block, self.area);
        put_lines(frame, inside(self.area), lines);
        let ruler = Rect::new(inside(self.area).x + widths.total() as u16, self.area.y, track_width as u16, 1);
        chart.draw_ticks(frame, ruler.intersection(self.area));
    }

    fn label_widths(&self, context: &ViewContext<'_>, in_sight: &[MachineId], parts: &[ClusterLane]) -> LabelWidths {
        let mut widths = LabelWidths { name: NARROWEST_NAME, state: 0 };
        for &id in in_sight {
            widths.name = widths.name.max(context.short_name(id).width());
            widths.state = widths.state.max(context.subject(id).state().as_str().len());
        }
        let longest_part = parts.iter().map(|lane| lane.name.width()).max().unwrap_or(0);
        widths.name = widths.name.max(longest_part.min(WIDEST_PART_NAME));
        // Long names must leave most of the width to the lanes.
        widths.name = widths.name.min(inner_width(self.area) * 2 / 5);
        widths
    }

    fn all_row(&self, widths: &LabelWidths, focused: bool) -> Line<'static> {
        if self.listed.is_empty() {
            return Line::raw(format!(" {}", self.why_none_is_listed()));
        }
        let label = if !self.choice.selected.is_empty() {
            format!("{} of {} selected", self.choice.selected.len(), self.listed.len())
        } else if self.choice.typed.trim().is_empty() {
            format!("all {}", count(self.listed.len(), "machine"))
        } else {
            format!("all {} matching", self.listed.len())
        };
        let style = match self.cursor() {
            ALL_ROW if focused => theme::CURSOR,
            ALL_ROW => theme::UNFOCUSED_CURSOR,
            _ => theme::QUIET,
        };
        let text = fit(&format!("   {label}"), widths.total() - DURATION_HEADING.len() - 1) + DURATION_HEADING;
        Span::styled(text, style).into()
    }

    fn part_label(&self, lane: &ClusterLane, widths: &LabelWidths, focused: bool) -> Line<'static> {
        let style = match self.choice.lane.as_ref() == Some(&lane.name) {
            true if focused => theme::CURSOR,
            true => theme::UNFOCUSED_CURSOR,
            false if lane.is_troubled => theme::ERROR,
            false => theme::QUIET,
        };
        let name = fit(&lane.name, widths.name.min(widths.total().saturating_sub(GUTTER_WIDTH + lane.word.len() + 2)));
        Line::from(vec![Span::styled(fit(&format!("   {name} {}", lane.word), widths.total() - 1), style), " ".into()])
    }

    fn why_none_is_listed(&self) -> String {
        let nearest = self.cluster.nearest_names(&self.choice.typed);
        if nearest.is_empty() {
            return "These files name no machine.".to_owned();
        }
        let names: Vec<&str> = nearest.into_iter().map(|name| self.cluster.names.short(name)).collect();
        format!("No machine matches. Nearest: {}", names.join(", "))
    }

    fn label(&self, context: &ViewContext<'_>, id: MachineId, widths: &LabelWidths, focused: bool) -> Line<'static> {
        let subject = context.subject(id);
        let state = subject.state();
        let health = match self.cluster.findings_about(id).min_by_key(|finding| Standing::of(finding)) {
            Some(worst) if worst.severity > Severity::Info => theme::finding(worst),
            _ if state == State::Ready => theme::HEALTHY,
            _ => theme::NEUTRAL,
        };
        let is_pointed = self.choice.pointed == Some(id);
        let name = fit(&clip_start(context.short_name(id), widths.name), widths.name);
        let took = subject.duration().map(|span| span.rounded()).unwrap_or_default();
        let mut spans = vec![
            Span::styled(if self.choice.selected.contains(&id) { "■" } else { " " }, theme::MARK),
            Span::styled(format!("{} ", health.symbol), health.style),
            Span::styled(name, if is_pointed { theme::UNFOCUSED_CURSOR } else { theme::PLAIN }),
            Span::styled(format!(" {state:width$}", width = widths.state), theme::state(state)),
            Span::raw(format!("{took:>DURATION_WIDTH$}")),
        ];
        if is_pointed && focused {
            for span in &mut spans {
                span.style = theme::CURSOR;
            }
        }
        Line::from(spans)
    }
}
