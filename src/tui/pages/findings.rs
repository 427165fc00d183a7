//! `f`: the findings in full. Enter on a finding or on one of its lines jumps to that evidence.

use ratatui::text::Span;

use super::sheet::{LineAction, Sheet};
use crate::cluster::view::{Finding, Incident};
use crate::model::{Entry, MachineId};
use crate::report::finding::FindingView;
use crate::text::{clip, list_some, one_line};
use crate::time::Period;
use crate::tui::context::ViewContext;
use crate::tui::theme;
use crate::vocab::FindingKind;

const MOST_MACHINES: usize = 12;

pub(super) fn write(sheet: &mut Sheet, context: &ViewContext<'_>) -> String {
    let findings = context.cluster.findings();
    let checked = context.cluster.checked();
    sheet.text(context.cluster.headline(), theme::status(context.cluster.status()));
    if findings.is_empty() {
        sheet.text(checked.in_place_of_findings(), if checked.can_clear() { theme::GOOD } else { theme::PLAIN });
    }
    let incidents = Incident::all(findings);
    let in_order = || incidents.iter().flat_map(Incident::findings).enumerate();
    let own = context.choice.pointed.and_then(|id| in_order().find(|(_, finding)| finding.part_about(id).is_some()));
    let start = own.filter(|&(at, _)| at > 0).map(|(_, finding)| &finding.id);
    for section in incidents.chunk_by(|a, b| a.standing() == b.standing()) {
        section.iter().take(1).for_each(|first| sheet.heading(first.standing().heading()));
        for finding in section.iter().flat_map(Incident::findings) {
            sheet.blank();
            if start == Some(&finding.id) {
                sheet.start_here();
            }
            write_finding(sheet, context, finding);
        }
    }
    sheet.blank();
    sheet.text(&checked.sentences().join(" "), theme::QUIET);
    write_episodes(sheet, context);
    format!("Findings · {}", findings.len())
}

fn write_episodes(sheet: &mut Sheet, context: &ViewContext<'_>) {
    let episodes = context.cluster.all_episodes().of_cluster();
    if !episodes.is_empty() {
        sheet.heading("What happened to the cluster");
    }
    for episode in episodes {
        let period = episode.period(context.cluster.gathered_at());
        let name = one_line(&format!("{} {}", episode.kind, episode.name.as_deref().unwrap_or_default()));
        sheet.offer(LineAction::Focus { period, entry: episode.start.entry, machine: None });
        sheet.line([
            Span::styled(format!("  {:8} {:>7}  ", period.from.clock(), period.length().rounded()), theme::ACCENT),
            Span::raw(name),
        ]);
    }
}

fn write_finding(sheet: &mut Sheet, context: &ViewContext<'_>, finding: &Finding) {
    let cluster = &context.cluster;
    let first_cause = finding
        .evidence
        .iter()
        .find(|evidence| cluster.milestone_at(&evidence.entry).is_none())
        .or(finding.evidence.first());
    if let Some(evidence) = first_cause {
        let entry = evidence.entry;
        // What befell the whole cluster is not to be seen through one machine.
        let is_of_machines = finding.kind != FindingKind::ControlPlaneUnavailable;
        let machine = machine_for(context, finding, entry).filter(|_| is_of_machines);
        let until = finding.until.unwrap_or(cluster.gathered_at());
        let period = Period { from: finding.from.min(entry.time()), until: until.max(entry.time()) };
        sheet.offer(LineAction::Focus { period, entry, machine });
    }
    let glyph = theme::finding(finding);
    let FindingView { title, doubt, fields } = FindingView::of(cluster, finding);
    sheet.line([
        Span::styled(format!("{} {} ", glyph.symbol, finding.severity), glyph.style),
        Span::styled(title, theme::BOLD),
        Span::raw(doubt),
    ]);
    sheet.text(&context.cluster.names.elide(&finding.summary), theme::PLAIN);
    if !finding.machines.is_empty() {
        let names: Vec<&str> = finding.machines.iter().map(|name| context.cluster.names.short(name)).collect();
        sheet.field("machines", &list_some(&names, MOST_MACHINES));
    }
    for field in fields {
        field.lines.iter().for_each(|line| sheet.field(field.label, &line.to_string()));
    }
    for evidence in &finding.evidence {
        let message = context.cluster.names.line(&evidence.message);
        let clock = format!("  {:12} ", evidence.entry.clock());
        let room = sheet.width.saturating_sub(clock.len());
        sheet.offer(LineAction::Jump { entry: evidence.entry, machine: machine_for(context, finding, evidence.entry) });
        sheet.line([Span::styled(clock, theme::ACCENT), Span::raw(clip(&message, room).into_owned())]);
    }
}

/// Shows evidence under the machine at the cursor if that fits, else under the first that cites it.
fn machine_for(context: &ViewContext<'_>, finding: &Finding, entry: Entry) -> Option<MachineId> {
    let mut machines: Vec<MachineId> = Vec::new();
    for part in &finding.parts {
        if part.evidence.contains(&entry) {
            machines.extend(&part.machines);
        }
    }
    let is_named = |id: &MachineId| context.links(&entry).has(*id);
    if machines.iter().any(is_named) {
        machines.retain(is_named);
    }
    match context.choice.pointed {
        Some(id) if machines.contains(&id) => Some(id),
        _ => machines.first().copied(),
    }
}
