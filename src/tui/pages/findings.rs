//! `f`: the findings in full. Enter on a finding or on one of its lines jumps to that evidence.

use ratatui::text::Span;

use super::{Sheet, Target};
use crate::diagnose::Finding;
use crate::model::{Entry, MachineId};
use crate::text::{clip, list_some, one_line};
use crate::tui::state::App;
use crate::tui::theme;

pub(super) fn write(sheet: &mut Sheet, app: &App) -> String {
    let findings = app.cluster.findings();
    let start = app.view.machine.and_then(|id| findings.iter().position(|finding| finding.part_about(id).is_some()));
    for (index, finding) in findings.iter().enumerate() {
        sheet.blank();
        if start == Some(index) {
            sheet.start = sheet.lines.len();
        }
        one(sheet, app, finding);
    }
    if findings.is_empty() {
        sheet.text("No findings: no machine is broken or was unusually slow.", theme::GOOD);
    }
    format!("Findings · {}", findings.len())
}

fn one(sheet: &mut Sheet, app: &App, finding: &Finding) {
    // The machine to show the evidence under: the one in hand if it fits, else the first that cites it.
    let target = |entry: Entry| {
        let parts = finding.parts.iter().filter(|part| part.evidence.contains(&entry));
        let mut machines: Vec<_> = parts.flat_map(|part| part.machines.iter().copied()).collect();
        let is_named = |id: &MachineId| app.links(&entry).iter().any(|link| link.machine == *id);
        if machines.iter().any(is_named) {
            machines.retain(is_named);
        }
        Target::Entry(entry, app.view.machine.filter(|id| machines.contains(id)).or(machines.first().copied()))
    };
    let history = &app.cluster.history;
    let telling = finding
        .evidence
        .iter()
        .find(|evidence| history.milestone_at(&evidence.entry).is_none())
        .or(finding.evidence.first());
    telling.into_iter().for_each(|evidence| sheet.target(target(evidence.entry)));
    let (sign, style) = theme::severity(finding.severity);
    let doubt = if finding.certain { "" } else { ", not certain" };
    sheet.line([
        Span::styled(format!("{sign} {} ", finding.severity), style),
        Span::styled(finding.title(), theme::BOLD),
        Span::raw(doubt),
    ]);
    sheet.text(&app.cluster.names.elide(&finding.summary), theme::PLAIN);
    if !finding.machines.is_empty() {
        sheet.field(
            "machines",
            &list_some(&finding.machines.iter().map(|name| app.cluster.names.short(name)).collect::<Vec<_>>(), 12),
        );
    }
    sheet.field("owner", &finding.owner);
    finding.next_steps.iter().for_each(|step| sheet.field("next", step));
    for evidence in &finding.evidence {
        let message = one_line(&app.cluster.names.elide(&evidence.message));
        sheet.target(target(evidence.entry));
        sheet.line([
            Span::styled(format!("  {:12} ", evidence.time.precise_clock()), theme::ACCENT),
            Span::raw(clip(&message, sheet.width.saturating_sub(15)).into_owned()),
        ]);
    }
}
