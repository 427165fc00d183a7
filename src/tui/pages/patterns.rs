//! `p`, `d` and `.`: messages grouped by template.

use ratatui::text::Span;

use super::sheet::{LineAction, Sheet};
use crate::cluster::view::{Pattern, PatternOrder};
use crate::report::patterns::first_of;
use crate::text::{clip, count, fit, one_line};
use crate::time::Timestamp;
use crate::tui::context::ViewContext;
use crate::tui::keymap::{Action, key_for};
use crate::tui::study::{StudyRequest, Topic};
use crate::tui::theme;
use crate::vocab::{Level, Severity};

/// Sorting the other way, or a filter, brings the rest into sight.
const MOST_SHOWN: usize = 3000;
/// From this width on, a pattern takes one line, and below it two.
const ROOMY: usize = 150;
const COUNT_WIDTH: usize = 7;
const COMPONENT_WIDTH: usize = 24;
const MACHINE_WIDTH: usize = 17;
const FINDINGS_SHOWN: usize = 3;
const BARS: [char; 7] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇'];

pub(super) struct PatternList<'a> {
    pub(super) patterns: &'a [Pattern],
    pub(super) entries: usize,
    pub(super) against: Option<&'a str>,
}

pub(super) fn write(
    sheet: &mut Sheet,
    context: &ViewContext<'_>,
    request: &StudyRequest,
    found: &PatternList<'_>,
    order: PatternOrder,
) {
    let is_hidden = |pattern: &Pattern| {
        context.query.filter.hidden_patterns.iter().any(|hidden| hidden.shapes == pattern.choice.shapes)
    };
    let mut shown = order.arrange(found.patterns);
    shown.retain(|&at| !is_hidden(&found.patterns[at]));

    if let Topic::Moment { entry, .. } = request.topic {
        write_findings(sheet, context, entry.time());
    }
    sheet.text(&introduction(request.topic, found, shown.len(), order), theme::QUIET);
    if sheet.width >= ROOMY && !shown.is_empty() {
        let heading = format!(
            "{:>COUNT_WIDTH$}       {:18}{:13}{:COMPONENT_WIDTH$} {:MACHINE_WIDTH$} pattern",
            "count", "first and last", "when", "component", "machine"
        );
        sheet.line([Span::styled(heading, theme::BOLD)]);
    }
    for &at in shown.iter().take(MOST_SHOWN) {
        sheet.offer(LineAction::Item(at));
        write_pattern(sheet, context, &found.patterns[at]);
    }
    if shown.len() > MOST_SHOWN {
        sheet.text(&format!("{} more are not shown.", shown.len() - MOST_SHOWN), theme::QUIET);
    }
}

fn introduction(topic: Topic, found: &PatternList<'_>, shown: usize, order: PatternOrder) -> String {
    let (patterns, entries) = (count(shown, "pattern"), count(found.entries, "entry"));
    match (topic, found.against) {
        (Topic::Moment { .. }, Some(against)) => {
            format!(
                "{patterns} failing, or new since {against}, by {order}. {} shows all {entries}.",
                key_for(Action::Moment)
            )
        }
        (_, Some(against)) => format!("{patterns} new or far more frequent here than in {against}, by {order}."),
        (_, None) => format!("{patterns} in {entries}, by {order}."),
    }
}

fn write_findings(sheet: &mut Sheet, context: &ViewContext<'_>, time: Timestamp) {
    let findings = context.cluster.findings().iter();
    let current = findings.filter(|finding| finding.from <= time && finding.until.is_none_or(|until| time <= until));
    for finding in current.filter(|finding| finding.severity > Severity::Info).take(FINDINGS_SHOWN) {
        let glyph = theme::severity(finding.severity);
        let text = one_line(&context.cluster.names.elide(&finding.summary));
        let text = clip(&text, sheet.width.saturating_sub(2)).into_owned();
        sheet.line([Span::styled(format!("{} ", glyph.symbol), glyph.style), Span::raw(text)]);
    }
}

fn write_pattern(sheet: &mut Sheet, context: &ViewContext<'_>, pattern: &Pattern) {
    let tally = &pattern.tally;
    let (letter, style) = match tally.level {
        Level::Error if tally.is_harmless => ("e", theme::QUIET),
        Level::Warning if tally.is_harmless => ("w", theme::QUIET),
        Level::Error => ("E", theme::ERROR),
        Level::Warning => ("W", theme::WARNING),
        Level::Info | Level::Debug => (" ", theme::PLAIN),
    };
    let news = match pattern.elsewhere {
        Some(0) => "new ",
        Some(_) if !pattern.is_usual => "up  ",
        Some(_) => "    ",
        None if sheet.width >= ROOMY => "    ",
        None => "",
    };
    let lead = [
        Span::styled(format!("{:>COUNT_WIDTH$} ", tally.count), theme::BOLD),
        Span::styled(format!("{letter} "), style),
        Span::styled(news, theme::ACCENT),
    ];
    let mut machines: Vec<&str> = tally.machines.iter().map(|&id| context.short_name(id)).collect();
    machines.sort_unstable();
    let facts = [
        Span::styled(format!("{:8} {:8} ", tally.first.time().clock(), tally.last.clock()), theme::QUIET),
        Span::styled(histogram(&tally.histogram) + " ", theme::ACCENT),
        Span::styled(fit(&first_of(&pattern.components(), COMPONENT_WIDTH), COMPONENT_WIDTH + 1), theme::TEAL),
        Span::styled(fit(&first_of(&machines, MACHINE_WIDTH), MACHINE_WIDTH + 1), theme::QUIET),
    ];
    let width = |spans: &[Span<'_>]| spans.iter().map(Span::width).sum::<usize>();
    let text = |room: usize| Span::styled(fit(&one_line(pattern.text()), room), style);
    if sheet.width >= ROOMY {
        let text = text(sheet.width.saturating_sub(width(&lead) + width(&facts)));
        sheet.line(lead.into_iter().chain(facts).chain([text]));
    } else {
        let text = text(sheet.width.saturating_sub(width(&lead)));
        sheet.line(lead.into_iter().chain([text]));
        sheet.line([Span::raw("   ")].into_iter().chain(facts));
    }
}

fn histogram(counts: &[usize]) -> String {
    let most = counts.iter().copied().max().unwrap_or(0).max(1);
    counts.iter().map(|&count| if count == 0 { '·' } else { BARS[count * (BARS.len() - 1) / most] }).collect()
}
