//! The top line, the bottom line with its hints and notices, and the screens that have no panes.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Wrap};

use super::context::Notice;
use super::keymap::{Action, HintPlace, bindings, key_for};
use super::layout::SMALLEST;
use super::theme;
use crate::cluster::Cluster;
use crate::text::{clip, count, one_line};
use crate::vocab::Severity;

const PROGRAM: &str = " machline ";
/// Between the cluster's description and the counts.
const HEADER_GAP: usize = 2;

pub(crate) fn draw_loading(frame: &mut Frame<'_>, progress: &str) {
    let lines = vec![
        Line::styled(" machline", theme::BOLD),
        Line::default(),
        Line::raw(format!(" {progress}...")),
        Line::default(),
        Line::raw(" q quit"),
    ];
    frame.render_widget(Paragraph::new(lines), frame.area());
}

pub(crate) fn draw_too_small(frame: &mut Frame<'_>) {
    let message = format!("Terminal too small: machline needs {}x{}. q quits.", SMALLEST.width, SMALLEST.height);
    frame.render_widget(Paragraph::new(message).wrap(Wrap { trim: true }), frame.area());
}

pub(crate) fn draw_header(frame: &mut Frame<'_>, area: Rect, cluster: &Cluster) {
    let counts = counts(cluster);
    let room = usize::from(area.width).saturating_sub(PROGRAM.len() + HEADER_GAP + counts.width());
    let about = description(cluster, room);
    frame.render_widget(Line::from(vec![Span::styled(PROGRAM, theme::BOLD), Span::raw(clip(&about, room))]), area);
    frame.render_widget(counts.right_aligned(), area);
}

fn counts(cluster: &Cluster) -> Line<'static> {
    let separator = Span::styled(" · ", theme::QUIET);
    let mut line = Line::default();
    for (state, machines) in cluster.state_counts() {
        line.push_span(Span::styled(format!("{machines} {state}"), theme::state(state)));
        line.push_span(separator.clone());
    }
    for (severity, words) in cluster.update_counts() {
        line.push_span(Span::styled(words, theme::severity(severity).style));
        line.push_span(separator.clone());
    }
    let style = match cluster.findings().first() {
        Some(worst) if worst.severity > Severity::Info => theme::severity(worst.severity).style,
        _ => theme::QUIET,
    };
    let findings = match cluster.findings().len() {
        0 if cluster.checked().machines_judged == 0 => "nothing to judge".to_owned(),
        findings => count(findings, "finding"),
    };
    line.push_span(Span::styled(findings, style));
    if !cluster.problems().is_empty() {
        let problems = count(cluster.problems().len(), "problem");
        line.push_span(separator);
        line.push_span(Span::styled(format!("{problems} ({})", key_for(Action::Sources)), theme::WARNING));
    }
    line.push_span(" ");
    line
}

/// The longest form that fits.
fn description(cluster: &Cluster, room: usize) -> String {
    let name = cluster.describe();
    let with_time = format!("{name} · {}", cluster.describe_time());
    let with_date = format!("{name} · {} UTC", cluster.gathered_at().date());
    for form in [Some(with_time), cluster.is_dated().then_some(with_date)].into_iter().flatten() {
        if form.chars().count() <= room {
            return form;
        }
    }
    name
}

pub(crate) fn draw_notice(frame: &mut Frame<'_>, area: Rect, notice: &Notice) {
    let lead = if notice.is_failure { " ! " } else { " " };
    let style = if notice.is_failure { theme::WARNING } else { theme::GOOD };
    let text = format!("{lead}{}", one_line(&notice.text));
    frame.render_widget(Line::styled(clip(&text, usize::from(area.width)), style), area);
}

/// As many of the place's keys as fit, the least needed dropped first.
pub(crate) fn draw_hints(frame: &mut Frame<'_>, area: Rect, cluster: &Cluster, place: HintPlace, can_open: bool) {
    let mut progress = String::new();
    if !cluster.has_read_all() {
        progress = format!("{} ", cluster.progress().describe());
    }
    let room = usize::from(area.width).saturating_sub(progress.len());
    let mut rank = bindings().map(|binding| binding.hint.rank).max().unwrap_or(0);
    let mut line = hints_up_to(rank, place, can_open);
    while line.width() > room && rank > 0 {
        rank -= 1;
        line = hints_up_to(rank, place, can_open);
    }
    frame.render_widget(line, area);
    frame.render_widget(Line::from(Span::styled(progress, theme::QUIET)).right_aligned(), area);
}

fn hints_up_to(rank: u8, place: HintPlace, can_open: bool) -> Line<'static> {
    let mut line = Line::default();
    for binding in bindings() {
        if binding.hint.rank > rank || (binding.action == Action::Open && !can_open) {
            continue;
        }
        if let Some(word) = binding.hint.word_at(place) {
            line.push_span(Span::styled(format!(" {}", binding.first_key()), theme::ACCENT.patch(theme::BOLD)));
            line.push_span(format!(" {word} "));
        }
    }
    line
}
