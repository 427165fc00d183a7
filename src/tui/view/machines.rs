//! The machine list: one lane each, on an axis fitted to the lanes in sight.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::{border, put_lines};
use crate::model::MachineId;
use crate::report::lanes::{Axis, Ending, Lane, Phase};
use crate::text::{clip, clip_start, count, fit};
use crate::time::Timestamp;
use crate::tui::layout::inside;
use crate::tui::state::{App, Focus};
use crate::tui::theme;
use crate::vocab::{Severity, State};

const DURATION_WIDTH: usize = 7;

/// The columns of one lane.
struct Track<'a> {
    axis: &'a Axis,
    cells: Vec<(&'static str, Style)>,
}

impl<'a> Track<'a> {
    fn new(axis: &'a Axis, width: usize) -> Self {
        Self { axis, cells: vec![(" ", theme::PLAIN); width] }
    }

    fn column(&self, position: f64) -> usize {
        (position * self.cells.len().saturating_sub(1) as f64).round() as usize
    }

    fn paint(&mut self, from: Timestamp, to: Timestamp, sign: (&'static str, Style)) {
        let columns = self.column(self.axis.position(from))..=self.column(self.axis.position(to));
        self.cells.get_mut(columns).into_iter().flatten().for_each(|cell| *cell = sign);
    }

    fn with_lane(mut self, lane: &Lane) -> Self {
        lane.segments.iter().for_each(|&(phase, from, to)| self.paint(from, to, theme::phase(phase)));
        for column in self.axis.cuts().map(|cut| self.column(cut)).collect::<Vec<_>>() {
            self.cells.get_mut(column).into_iter().for_each(|cell| *cell = ("┊", theme::QUIET));
        }
        lane.endings.iter().for_each(|&(ending, time)| self.paint(time, time, theme::ending(ending)));
        self
    }

    fn spans(self) -> Vec<Span<'static>> {
        self.cells.chunk_by(|a, b| a == b).map(|run| Span::styled(run[0].0.repeat(run.len()), run[0].1)).collect()
    }
}

pub(super) fn draw(frame: &mut Frame<'_>, pane: Rect, app: &App) {
    let area = inside(pane);
    let rows = app.machines_top..(app.machines_top + app.machine_rows_height()).min(app.machines.len() + 1);
    let in_sight: Vec<(MachineId, Lane)> = rows
        .clone()
        .filter_map(|row| app.machines.get(row.checked_sub(1)?))
        .map(|&id| (id, Lane::of(app.subject(id))))
        .collect();
    let axis = Axis::of(in_sight.iter().map(|(_, lane)| lane));
    let name_width = in_sight
        .iter()
        .map(|(id, _)| app.short_name(*id).width())
        .max()
        .unwrap_or(0)
        .clamp(12, usize::from(area.width) * 2 / 5);
    let state_width = in_sight.iter().map(|(id, _)| app.subject(*id).state().as_str().len()).max().unwrap_or(0);
    let lead = 3 + name_width + 1 + state_width + DURATION_WIDTH + 1;
    let track_width = usize::from(area.width).saturating_sub(lead + 1);

    let cursor = match app.focus {
        Focus::Machines => theme::CURSOR,
        _ => theme::BOLD.underlined(),
    };
    let mut lines: Vec<Line<'_>> = Vec::new();
    if rows.contains(&0) {
        let label = fit(&format!("   {}", all_label(app)), lead - 6) + " took";
        let text = Span::styled(label, if app.view.machine.is_none() { cursor } else { theme::QUIET });
        lines.push(if app.machines.is_empty() { Line::raw(format!(" {}", nothing_to_list(app))) } else { text.into() });
    }
    for (id, lane) in &in_sight {
        let mut spans = label(app, *id, name_width, state_width);
        if app.view.machine == Some(*id) {
            spans
                .iter_mut()
                .skip(usize::from(app.focus != Focus::Machines) * 2)
                .take(if app.focus == Focus::Machines { 9 } else { 1 })
                .for_each(|span| span.style = cursor);
        }
        lines.push(
            spans
                .into_iter()
                .chain([Span::raw(" ")])
                .chain(Track::new(&axis, track_width).with_lane(lane).spans())
                .collect(),
        );
    }
    for component in app.outage_components() {
        let mut track = Track::new(&axis, track_width);
        let spans = app
            .cluster
            .diagnosis
            .outages
            .iter()
            .filter(|outage| outage.component == component)
            .map(|outage| (outage.from, outage.until.unwrap_or(app.cluster.gathered_at())));
        let spans: Vec<_> = spans.filter(|&(from, to)| axis.covers(from) || axis.covers(to)).collect();
        spans.iter().for_each(|&(from, to)| track.paint(from, to, ("×", theme::ERROR)));
        if !spans.is_empty() {
            lines.push(
                [Span::styled(fit(&format!("   {component} down"), lead), theme::QUIET)]
                    .into_iter()
                    .chain(track.spans())
                    .collect(),
            );
        }
    }

    let title = match app.view.typed.trim() {
        "" => format!("Machines by {}", app.sort),
        typed => format!("Machines: {}", clip(typed, lead.saturating_sub(14))),
    };
    let more = (app.machines.len() + 1).saturating_sub(rows.end);
    let more = if more > 0 { format!(" {more} more ") } else { String::new() };
    let legend = legend(&in_sight, &axis, usize::from(area.width).saturating_sub(more.len()));
    frame.render_widget(
        border(&title, app.focus == Focus::Machines, pane).title_bottom(more).title_bottom(legend.right_aligned()),
        pane,
    );
    put_lines(frame, area, lines);
    let ruler = Rect { x: area.x + lead as u16, y: pane.y, width: track_width as u16, height: 1 };
    ticks(frame, ruler.intersection(pane), &axis);
}

fn all_label(app: &App) -> String {
    match (app.view.selected.len(), app.view.typed.trim().is_empty()) {
        (0, true) => format!("all {}", count(app.machines.len(), "machine")),
        (0, false) => format!("all {} matching", app.machines.len()),
        (selected, _) => format!("{selected} of {} selected", app.machines.len()),
    }
}

fn nothing_to_list(app: &App) -> String {
    let nearest: Vec<&str> = app
        .cluster
        .history
        .roster
        .nearest(&app.view.typed)
        .into_iter()
        .map(|name| app.cluster.names.short(name))
        .collect();
    if nearest.is_empty() {
        "These files name no machine.".to_owned()
    } else {
        format!("No machine matches. Nearest: {}", nearest.join(", "))
    }
}

fn label(app: &App, id: MachineId, name_width: usize, state_width: usize) -> Vec<Span<'static>> {
    let s = app.subject(id);
    let state = s.state();
    let (sign, style) = match app.cluster.findings_about(id).next().map(|finding| finding.severity) {
        Some(severity) if severity > Severity::Info => theme::severity(severity),
        _ if state == State::Ready => ("✓", theme::GOOD),
        _ => ("·", theme::QUIET),
    };
    let name = clip_start(app.short_name(id), name_width);
    vec![
        Span::styled(if app.view.selected.contains(&id) { "■" } else { " " }, theme::MARK),
        Span::styled(format!("{sign} "), style),
        Span::raw(fit(&name, name_width)),
        Span::styled(format!(" {state:state_width$}"), theme::state(state)),
        Span::raw(format!("{:>DURATION_WIDTH$}", s.duration().map(|span| span.to_string()).unwrap_or_default())),
    ]
}

/// Only the signs that are on the screen.
fn legend(lanes: &[(MachineId, Lane)], axis: &Axis, width: usize) -> Line<'static> {
    let phases = Phase::ALL
        .iter()
        .filter(|&&phase| lanes.iter().flat_map(|(_, lane)| &lane.segments).any(|segment| segment.0 == phase));
    let endings = [(Ending::Ready, "Ready"), (Ending::Stuck, "stuck"), (Ending::Going, "now"), (Ending::Gone, "gone")];
    let endings = endings
        .into_iter()
        .filter(|(ending, _)| lanes.iter().flat_map(|(_, lane)| &lane.endings).any(|each| each.0 == *ending));
    let cut = axis.cuts().next().map(|_| (("┊", theme::QUIET), "time cut"));
    let items = phases
        .map(|&phase| (theme::phase(phase), phase.as_str()))
        .chain(endings.map(|(ending, word)| (theme::ending(ending), word)))
        .chain(cut);
    let mut line = Line::default();
    for ((sign, style), word) in items {
        if line.width() + word.len() + 4 <= width {
            line.extend([Span::styled(format!(" {sign}"), style), Span::styled(format!(" {word}"), theme::QUIET)]);
        }
    }
    line.extend((line.width() > 0).then(|| Span::raw(" ")));
    line
}

fn ticks(frame: &mut Frame<'_>, ruler: Rect, axis: &Axis) {
    let (width, mut free_from) = (usize::from(ruler.width), 0);
    for (position, label) in axis.ticks(width / 11) {
        let column = (position * width.saturating_sub(1) as f64).round() as usize;
        if column >= free_from && column + label.len() < width + 1 {
            frame.buffer_mut().set_string(ruler.x + column as u16, ruler.y, &label, theme::QUIET);
            free_from = column + label.len() + 2;
        }
    }
}
