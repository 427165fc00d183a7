//! The top line, the bottom line with its hints and notices, and the screens that have no panes.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Wrap};
use unicode_width::UnicodeWidthStr;

use super::context::{Following, Notice};
use super::keymap::{Action, HintPlace, bindings, key_for};
use super::layout::SMALLEST;
use super::theme;
use crate::cluster::Cluster;
use crate::text::{clip, count, first_sentence, one_line};

const PROGRAM: &str = " machline ";
/// Between the cluster's description and the counts.
const HEADER_GAP: usize = 2;
const SHORT_NAME: usize = 20;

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

/// A short screen has room only for the headline.
pub(crate) fn draw_header(frame: &mut Frame<'_>, area: Rect, cluster: &Cluster, following: Option<&Following>) {
    let mut rows = area.rows();
    let (headline, badge) = (cluster.names.elide(cluster.headline()), following.map(badge).unwrap_or_default());
    let room = usize::from(area.width).saturating_sub(1 + badge.width());
    let headline = clip(if headline.width() > room { first_sentence(&headline) } else { &headline }, room);
    let headline = Span::styled(format!(" {headline}"), theme::status(cluster.status()).patch(theme::BOLD));
    frame.render_widget(Line::from(vec![badge, headline]), rows.next().unwrap_or_default());

    let area = rows.next().unwrap_or_default();
    let context = following.and_then(|following| following.feed.context.as_deref());
    let name = context.map_or(PROGRAM.to_owned(), |name| format!(" {} ", clip(name, usize::from(area.width) / 2)));
    let left_by =
        |counts: &Line<'_>| usize::from(area.width).saturating_sub(name.width() + HEADER_GAP + counts.width());
    let counts = Some(counts(cluster, true)).filter(|all| left_by(all) >= SHORT_NAME).unwrap_or(counts(cluster, false));
    let (room, about) = (left_by(&counts), description(cluster, left_by(&counts)));
    frame.render_widget(Line::from(vec![Span::styled(&name, theme::BOLD), Span::raw(clip(&about, room))]), area);
    frame.render_widget(counts.right_aligned(), area);
}

fn badge(following: &Following) -> Span<'static> {
    let (word, style) = match following.feed.stale() {
        _ if following.is_frozen => ("FROZEN".to_owned(), theme::WARNING),
        Some((since, _)) => (format!("STALE since {}", since.clock()), theme::ERROR),
        None if following.feed.context.is_some() => ("LIVE".to_owned(), theme::GOOD),
        None if following.feed.has_ended => ("ENDED".to_owned(), theme::QUIET),
        None => ("FOLLOWING".to_owned(), theme::GOOD),
    };
    Span::styled(format!(" [{word}]"), style)
}

fn counts(cluster: &Cluster, with_updates: bool) -> Line<'static> {
    let separator = Span::styled(" · ", theme::QUIET);
    let mut line = Line::default();
    for (state, machines) in cluster.state_counts() {
        line.push_span(Span::styled(format!("{machines} {state}"), theme::state(state)));
        line.push_span(separator.clone());
    }
    // These machines have been counted already.
    for (severity, words) in cluster.update_counts().into_iter().filter(|_| with_updates) {
        line.spans.pop();
        line.push_span(Span::styled(format!(" ({words})"), theme::severity(severity).style));
        line.push_span(separator.clone());
    }
    let findings = match cluster.findings().len() {
        0 if cluster.checked().machines_judged == 0 => "nothing to judge".to_owned(),
        findings => count(findings, "finding"),
    };
    line.push_span(Span::styled(findings, theme::QUIET));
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
    let id = cluster.id().map(one_line).unwrap_or_default();
    let (time, date) = (cluster.describe_time(), cluster.gathered_at().date());
    // A CI build's version is as long as an id, of which the first group tells clusters apart.
    let (short_name, short_id) = (clip(&name, SHORT_NAME), id.split('-').next().unwrap_or_default());
    let forms: [[&str; 3]; 4] = [
        [&name, &id, &time],
        [&short_name, &id, &time],
        [&short_name, short_id, &time],
        [&short_name, short_id, &date],
    ];
    for form in forms.map(|parts| Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(" · ")) {
        if form.chars().count() <= room {
            return form;
        }
    }
    if short_id.is_empty() { name } else { format!("{short_id} · {name}") }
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
