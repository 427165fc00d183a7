//! Markdown for a bug comment: the timeline that engineers otherwise type by hand, and findings.

use std::io::{self, Write};

use super::escape::{code, prose};
use super::{Report, machines};
use crate::model::{Entry, Link};
use crate::text::{clip, list_some};
use crate::time::Timestamp;
use crate::vocab::Via;

const LONGEST_QUOTE: usize = 500;

pub(crate) fn timeline_heading(report: Report<'_>) -> String {
    let names: Vec<String> =
        report.subjects().filter(|_| report.machines.is_some()).map(|subject| code(subject.name())).collect();
    let of = if names.is_empty() { String::new() } else { format!(" of {}", list_some(&names, 4)) };
    format!("Timeline{of} ({}, {}):\n", prose(&report.cluster.describe()), report.cluster.describe_time())
}

/// One list item. `message` is already masked, and `remark` is our own text to follow it.
pub(crate) fn entry(report: Report<'_>, links: &[Link], entry: &Entry, message: &str, remark: &str) -> String {
    let history = &report.cluster.history;
    let mut line = format!("- {} {}Z", entry.time().date(), entry.time().precise_clock());
    if let Some(milestone) = history.milestone_at(entry) {
        line += &format!(" **{}**", milestone.label());
    }
    let unnamed =
        links.iter().filter(|link| link.via != Via::Name && report.machines.is_none_or(|machines| machines.len() > 1));
    let names: Vec<String> =
        unnamed.map(|link| code(report.cluster.names.short(&history.roster.get(link.machine).name))).collect();
    if !names.is_empty() {
        line += &format!(" {}", list_some(&names, 3));
    }
    if links.iter().any(|link| link.via == Via::Timing) {
        line += " (inferred from timing)";
    }
    let place = code(&format!("{}:{}", history.files.name(entry.file()), entry.line()));
    line + &format!(" {}: {}{remark} ({place})", entry.source(), code(&clip(message, LONGEST_QUOTE)))
}

/// A list item for a line that is known only by its quote.
pub(crate) fn remembered(time: Timestamp, message: &str, file: &str, line: u32) -> String {
    format!(
        "- {} {}Z {} ({})",
        time.date(),
        time.precise_clock(),
        code(&clip(message, LONGEST_QUOTE)),
        code(&format!("{file}:{line}"))
    )
}

/// The user's note as a nested item, if there is one.
pub(crate) fn note(report: Report<'_>, note: &str) -> String {
    if note.is_empty() { String::new() } else { format!("\n  - Note: {}", prose(&report.style.mask(note))) }
}

pub(super) fn diagnosis(out: &mut dyn Write, report: Report<'_>) -> io::Result<()> {
    writeln!(out, "## Machines: {}\n", prose(&report.headline()))?;
    let findings = report.findings();
    if findings.is_empty() {
        writeln!(out, "No findings.\n")?;
    }
    for finding in &findings {
        let doubt = if finding.certain { "" } else { " (not certain)" };
        writeln!(out, "### {}: {}{doubt}\n\n{}\n", finding.severity, code(&finding.title()), prose(&finding.summary))?;
        if !finding.machines.is_empty() {
            writeln!(
                out,
                "- Machines: {}",
                list_some(&finding.machines.iter().map(|name| code(name)).collect::<Vec<_>>(), 10)
            )?;
        }
        writeln!(out, "- Owner: {}", finding.owner)?;
        for step in &finding.next_steps {
            match step.find("oc ").filter(|&at| at == 0 || step[..at].ends_with(": ")) {
                Some(at) => writeln!(
                    out,
                    "- Next: {}{}{}",
                    prose(&step[..at]),
                    if at > 0 { " " } else { "" },
                    code(&step[at..])
                )?,
                None => writeln!(out, "- Next: {}", prose(step))?,
            }
        }
        if !finding.evidence.is_empty() {
            writeln!(out, "- Evidence:")?;
        }
        for evidence in &finding.evidence {
            writeln!(out, "  {}", remembered(evidence.time, &evidence.message, &evidence.file, evidence.line))?;
        }
        writeln!(out)?;
    }
    writeln!(out, "### Stage durations\n")?;
    machines::table(report).markdown(out)
}
