//! The whole bug comment: the verdicts from their first cause on, and then the marked rows.

use super::context::ViewContext;
use crate::cluster::view::Finding;
use crate::report::{Report, markdown};
use crate::time::Timestamp;
use crate::vocab::Severity;

/// Without marks, this much of each finding's evidence stands in for them.
const EVIDENCE_SHOWN: usize = 3;

pub(super) fn write(context: &ViewContext<'_>) -> String {
    let machines = context.shown_machines();
    let whole = Report::new(context.cluster, None, context.options.style);
    let findings = told(Report { machines: machines.as_deref(), ..whole }, whole);
    let mut text = markdown::comment_heading(whole);
    if findings.is_empty() {
        text += &format!("{}\n", context.cluster.checked().in_place_of_findings());
    }
    for (number, finding) in (1..).zip(&findings) {
        let causes: Vec<usize> =
            (1..).zip(&findings).filter(|(_, cause)| finding.because.contains(&cause.id)).map(|(at, _)| at).collect();
        text += &markdown::verdict(whole, number, finding, &causes);
    }

    let mut rows = Vec::new();
    for mark in &context.marks.list {
        let entry = mark.row.entry(context.cluster);
        let message = entry.map_or_else(|| mark.row.message.clone(), |entry| context.cluster.texts().message(&entry));
        rows.push(markdown::Cited {
            time: mark.row.time,
            entry,
            message,
            file: &mark.row.file,
            line: mark.row.line,
            note: &mark.note,
        });
    }
    if rows.is_empty() {
        for evidence in findings.iter().flat_map(|finding| finding.evidence.iter().take(EVIDENCE_SHOWN)) {
            let (message, entry) = (evidence.message.clone(), Some(evidence.entry));
            rows.push(markdown::Cited {
                time: evidence.time,
                entry,
                message,
                file: &evidence.file,
                line: evidence.line,
                note: "",
            });
        }
        rows.sort_by_key(|row| row.entry);
        rows.dedup_by_key(|row| row.entry);
    }
    if !rows.is_empty() {
        text += &format!("\nTimeline, in {}:\n\n", crate::time::Zone::shown());
    }
    let mut previous: Option<Timestamp> = None;
    for row in &rows {
        text += &markdown::cited(whole, row, previous.replace(row.time));
    }
    text
}

/// The warnings and errors about the chosen machines, each below those that explain it.
fn told(chosen: Report<'_>, whole: Report<'_>) -> Vec<Finding> {
    let (own, all) = (chosen.findings(), whole.findings());
    let least =
        if own.iter().any(|finding| finding.severity > Severity::Info) { Severity::Warning } else { Severity::Info };
    let mut told = Vec::new();
    for finding in own.iter().filter(|finding| finding.severity >= least) {
        add_with_causes(finding, &own, &all, &mut Vec::new(), &mut told);
    }
    told
}

fn add_with_causes(
    finding: &Finding,
    own: &[Finding],
    all: &[Finding],
    above: &mut Vec<String>,
    told: &mut Vec<Finding>,
) {
    if above.contains(&finding.id) || told.iter().any(|known| known.id == finding.id) {
        return;
    }
    above.push(finding.id.clone());
    // Narrowing to some machines drops the causes that are about none of them.
    let because = all.iter().find(|whole| whole.id == finding.id).map_or(&finding.because, |whole| &whole.because);
    for id in because {
        if let Some(cause) = own.iter().chain(all).find(|cause| cause.id == *id) {
            add_with_causes(cause, own, all, above, told);
        }
    }
    let mut finding = finding.clone();
    finding.because.clone_from(because);
    told.push(finding);
}
