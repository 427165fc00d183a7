//! The verdict in words, for the machine under the cursor or else for the cluster.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::put_lines;
use crate::diagnose::Finding;
use crate::lifecycle::Subject;
use crate::text::{clip, list_some, wrap};
use crate::tui::keymap::{Action, key_for};
use crate::tui::state::App;
use crate::tui::theme;
use crate::vocab::{Severity, State};

pub(super) fn draw(frame: &mut Frame<'_>, area: Rect, app: &App) {
    let cluster = &app.cluster;
    let findings: Vec<(&Finding, String)> = match app.view.machine {
        Some(id) => cluster
            .findings_about(id)
            .filter_map(|finding| Some((finding, finding.part_about(id)?.summary.clone())))
            .collect(),
        None => cluster.findings().iter().map(|finding| (finding, with_names(app, finding))).collect(),
    };
    let (width, height) = (usize::from(area.width).saturating_sub(4), usize::from(area.height));
    let mut paragraphs: Vec<((&str, Style), String, Style)> = Vec::new();
    if findings.first().is_none_or(|(finding, _)| finding.severity == Severity::Info) {
        paragraphs.push(untroubled(app));
    }
    for (finding, summary) in &findings {
        let doubt = if finding.certain { "" } else { "Not certain: " };
        let style = if finding.severity == Severity::Info { theme::QUIET } else { theme::PLAIN };
        paragraphs.push((theme::severity(finding.severity), format!("{doubt}{}", cluster.names.elide(summary)), style));
    }
    if let Some((worst, _)) = findings.first().filter(|(worst, _)| worst.severity > Severity::Info) {
        // What to do about an error matters more than the next finding.
        let at = if worst.severity == Severity::Error { 1 } else { paragraphs.len() };
        let step = app.view.machine.and_then(|id| worst.part_about(id)?.next_steps.first());
        paragraphs.splice(at..at, step.map(|step| ((" ", theme::PLAIN), format!("Next: {step}"), theme::QUIET)));
    }

    let mut lines = Vec::new();
    for ((sign, sign_style), text, style) in paragraphs {
        let (mut wrapped, room) = (wrap(&text, width), height - lines.len());
        if wrapped.len() > room && room > 0 {
            let more = format!(" ({} for all)", key_for(Action::Findings));
            wrapped[room - 1] =
                format!("{}{more}", clip(&wrapped[room - 1..].join(" "), width.saturating_sub(more.len())));
        }
        for (at, line) in wrapped.into_iter().take(room).enumerate() {
            lines.push(Line::from(vec![
                Span::styled(format!(" {} ", if at == 0 { sign } else { " " }), sign_style.patch(theme::BOLD)),
                Span::styled(line, style),
            ]));
        }
    }
    put_lines(frame, area, lines);
}

fn with_names(app: &App, finding: &Finding) -> String {
    let names: Vec<&str> = finding.machines.iter().map(|name| app.cluster.names.short(name)).collect();
    if names.is_empty() { finding.summary.clone() } else { format!("{}: {}", list_some(&names, 1), finding.summary) }
}

fn untroubled(app: &App) -> ((&'static str, Style), String, Style) {
    let Some(s) = app.view.machine.map(|id| app.subject(id)) else {
        let known = app.cluster.history.subjects().any(|s| s.state() != State::Unknown);
        let (sign, text) = if known && !app.cluster.findings().is_empty() {
            (("✓", theme::GOOD), "No machine is broken.")
        } else if known {
            (("✓", theme::GOOD), "No machine is broken, and none was unusually slow.")
        } else {
            (("·", theme::QUIET), "These files show no machine in trouble.")
        };
        return (sign, text.to_owned(), theme::PLAIN);
    };
    (if s.state() == State::Ready { ("✓", theme::GOOD) } else { ("·", theme::QUIET) }, in_words(s), theme::PLAIN)
}

fn in_words(s: Subject<'_>) -> String {
    let latest = s.latest().map(|(milestone, moment)| {
        format!(" Last milestone: {}, at {}.", milestone.label(), moment.time().date_and_clock())
    });
    match (s.state(), s.joining()) {
        (State::Ready, Some((from, took))) => {
            format!("Ready {took} after \"{}\", and nothing held it up.", from.label())
        }
        (State::Ready, None) => "Ready.".to_owned(),
        (State::Deleted, _) if s.stage(crate::vocab::Milestone::MachineDeleted).is_some() => {
            format!("Deleted, in {}.", s.duration().unwrap_or_default().precise())
        }
        (state, _) => format!("Its state is {state}.{}", latest.unwrap_or_default()),
    }
}
