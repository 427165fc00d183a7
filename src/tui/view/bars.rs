//! The top line, and the bottom line with its hints, notices and prompt.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::text::{clip, count, one_line};
use crate::tui::keymap::{Action, Place, bindings, key_for};
use crate::tui::state::{App, Focus, Prompt};
use crate::tui::theme;
use crate::vocab::Severity;

pub(super) fn header(frame: &mut Frame<'_>, area: Rect, app: &App) {
    let cluster = &app.cluster;
    let mut counts: Vec<Span<'_>> = cluster
        .state_counts()
        .into_iter()
        .map(|(state, count)| Span::styled(format!("{count} {state}"), theme::state(state)))
        .collect();
    let worst =
        cluster.findings().first().map(|finding| finding.severity).filter(|&severity| severity > Severity::Info);
    counts.push(Span::styled(
        count(cluster.findings().len(), "finding"),
        worst.map_or(theme::QUIET, |severity| theme::severity(severity).1),
    ));
    if !cluster.problems().is_empty() {
        counts.push(Span::styled(
            format!("{} ({})", count(cluster.problems().len(), "problem"), key_for(Action::Sources)),
            theme::WARNING,
        ));
    }
    let right: Line<'_> = counts
        .into_iter()
        .flat_map(|span| [Span::styled(" · ", theme::QUIET), span])
        .skip(1)
        .chain([Span::raw(" ")])
        .collect();

    let room = usize::from(area.width).saturating_sub(right.width() + 12);
    let name = cluster.describe();
    let forms =
        [format!("{name} · {}", cluster.describe_time()), format!("{name} · {} UTC", cluster.gathered_at().date())];
    let about = forms.iter().find(|form| form.chars().count() <= room).unwrap_or(&name);
    frame.render_widget(Line::from(vec![Span::styled(" machline ", theme::BOLD), Span::raw(clip(about, room))]), area);
    frame.render_widget(right.right_aligned(), area);
}

pub(super) fn footer(frame: &mut Frame<'_>, area: Rect, app: &App) {
    let width = usize::from(area.width);
    if let Some(prompt) = &app.prompt {
        return ask(frame, area, prompt);
    } else if let Some((failed, notice)) = &app.notice {
        let line = format!(" {}{}", if *failed { "! " } else { "" }, one_line(notice));
        return frame
            .render_widget(Line::styled(clip(&line, width), if *failed { theme::WARNING } else { theme::GOOD }), area);
    }
    let progress =
        if app.is_loading() { format!("{} ", app.cluster.history.files.progress.describe()) } else { String::new() };
    frame.render_widget(hints(app, width.saturating_sub(progress.len())), area);
    frame.render_widget(Line::from(Span::styled(progress, theme::QUIET)).right_aligned(), area);
}

/// As many of the place's keys as fit, the least needed dropped first.
fn hints(app: &App, width: usize) -> Line<'static> {
    let place = match app.focus {
        _ if !app.pages.is_empty() => Place::Page,
        Focus::Machines => Place::Machines,
        Focus::Timeline | Focus::Details => Place::Timeline,
    };
    let nothing_to_open = app.pages.last().is_some_and(|page| page.target().is_none());
    let up_to = |rank: u8| -> Line<'static> {
        let offered =
            bindings().filter(|binding| binding.hint.0 <= rank && !(nothing_to_open && binding.action == Action::Open));
        let words = offered
            .filter_map(|binding| Some((binding.keys.first()?, binding.hint.1.iter().find(|(at, _)| *at == place)?.1)));
        words
            .flat_map(|(key, word)| {
                [Span::styled(format!(" {key}"), theme::ACCENT.patch(theme::BOLD)), Span::raw(format!(" {word} "))]
            })
            .collect()
    };
    (1..8).rev().map(up_to).find(|line| line.width() <= width).unwrap_or_else(|| up_to(0))
}

fn ask(frame: &mut Frame<'_>, area: Rect, prompt: &Prompt) {
    let ((question, example), input) = (prompt.question.wording(), &prompt.input);
    let label = Span::styled(format!(" {question}: "), theme::ACCENT.patch(theme::BOLD));
    let room = usize::from(area.width).saturating_sub(label.width() + 1);
    let scrolled = input.visual_scroll(room);
    let remark = match &prompt.complaint {
        Some(complaint) => Span::styled(
            format!("   ! {}", one_line(complaint.rsplit("' is ").next().unwrap_or(complaint))),
            theme::WARNING,
        ),
        None => Span::styled(if input.value().is_empty() { example } else { "" }, theme::QUIET),
    };
    let column = label.width() + input.visual_cursor().saturating_sub(scrolled);
    frame.render_widget(
        Line::from(vec![label, Span::raw(crate::text::skip_columns(input.value(), scrolled)), remark]),
        area,
    );
    frame.set_cursor_position((area.x + column.min(usize::from(area.width) - 1) as u16, area.y));
}
