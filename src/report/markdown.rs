//! Markdown for a bug comment: the timeline that engineers otherwise type by hand, and findings.

use std::collections::BTreeSet;
use std::io::{self, Write};

use super::escape::{code, prose};
use super::finding::{FindingView, few_lines, in_a_line};
use super::machines;
use super::selection::Report;
use super::style::cited_path;
use crate::cluster::view::{Evidence, Finding, Incident, Links, Step};
use crate::model::Entry;
use crate::text::{clip, list_all, list_some, list_some_of};
use crate::time::{Timestamp, Zone};
use crate::vocab::Via;

const LONGEST_QUOTE: usize = 500;
const EVIDENCE_SHOWN: usize = 6;
const MACHINES_IN_HEADING: usize = 4;
const MACHINES_IN_ENTRY: usize = 3;
const MACHINES_IN_FINDING: usize = 10;

pub(crate) fn timeline_heading(report: Report<'_>) -> String {
    let mut heading = "Timeline".to_owned();
    if report.machines.is_some_and(|machines| !machines.is_empty()) {
        let names: Vec<String> = report.subjects().map(|subject| code(subject.name())).collect();
        heading += &format!(" of {}", list_some(&names, MACHINES_IN_HEADING));
    }
    format!("{heading} ({}, {}):\n", prose(&report.cluster.describe()), report.cluster.describe_time())
}

/// One list item. `remark` is our own text to follow the message.
pub(crate) fn entry(report: Report<'_>, links: Links<'_>, entry: &Entry, message: &str, remark: &str) -> String {
    let cluster = &report.cluster;
    let mut item = start_item(if entry.is_dated() { entry.time() } else { Timestamp::EPOCH });
    if let Some(label) = report.cluster.label_of(entry) {
        item += &format!(" **{label}**");
    }

    // A name is worth adding only if neither the heading nor the message gives it.
    let is_about_several = report.machines.is_none_or(|machines| machines.len() > 1);
    let mut names = Vec::new();
    for link in links.favouring(report.machines).iter() {
        if is_about_several && link.via != Via::Name {
            names.push(code(report.cluster.names.short(report.machine_name(link.machine))));
        }
    }
    if !names.is_empty() {
        item += &format!(" {}", list_some_of(&names, MACHINES_IN_ENTRY, names.len() + links.unlisted()));
    }
    if links.listed.iter().any(|link| link.via == Via::Timing) {
        item += " (inferred from timing)";
    }
    let place = place(cluster.file(entry.file()).name, entry.line(), cluster.file(entry.file()).url);
    format!("{item} {}: {}{remark} ({place})", entry.source(), quote(message))
}

/// A list item for a line that is known only by its quote.
pub(crate) fn remembered(time: Timestamp, message: &str, file: &str, line: u32) -> String {
    format!("{} {} ({})", start_item(time), quote(message), place(file, line, None))
}

/// The user's note as a nested item, if there is one.
pub(crate) fn note(report: Report<'_>, note: &str) -> String {
    if note.is_empty() {
        return String::new();
    }
    format!("\n  - Note: {}", prose(&report.cluster.secrets().mask(note)))
}

pub(crate) fn comment_heading(report: Report<'_>) -> String {
    format!("**{}**\n\n{}\n\n", prose(report.cluster.headline()), prose(&report.about_cluster()))
}

/// One numbered item of a bug comment. `causes` are the numbers of those that explain it.
pub(crate) fn verdict(report: Report<'_>, number: usize, finding: &Finding, causes: &[usize]) -> String {
    let FindingView { title, doubt, .. } = FindingView::of(report.cluster, finding);
    let causes: Vec<String> = causes.iter().map(usize::to_string).collect();
    let because = if causes.is_empty() { String::new() } else { format!(", because of {}", list_all(&causes)) };
    let mut item =
        format!("{number}. **{}** {}{doubt}{because}: {}\n", finding.severity, code(&title), prose(&finding.summary));
    if !finding.machines.is_empty() {
        let names: Vec<String> = finding.machines.iter().map(|name| code(report.cluster.names.short(name))).collect();
        item += &format!("   - Machines: {}\n", list_some(&names, MACHINES_IN_FINDING));
    }
    if causes.is_empty() {
        item += &format!("   - Owner: {}\n", finding.owner);
        item.extend(finding.steps().first().map(|step| format!("   - Next: {}\n", next_step(step))));
    }
    item
}

/// A row of a bug comment.
pub(crate) struct Cited<'a> {
    pub(crate) time: Timestamp,
    /// `None` for a mark whose line is not in these files.
    pub(crate) entry: Option<Entry>,
    pub(crate) message: String,
    pub(crate) file: &'a str,
    pub(crate) line: u32,
    pub(crate) note: &'a str,
}

pub(crate) fn cited(report: Report<'_>, row: &Cited<'_>, previous: Option<Timestamp>) -> String {
    let is_dated = row.entry.is_none_or(|entry| entry.is_dated());
    let mut item = match previous {
        _ if !is_dated => start_item(Timestamp::EPOCH),
        Some(previous) if previous.is_on_day_of(row.time) => format!("- {}", row.time.precise_clock()),
        _ => format!("- {} {}", row.time.date(), row.time.precise_clock()),
    };
    item.extend(previous.filter(|_| is_dated).map(|previous| format!(" ({})", row.time.since(previous).offset())));
    item.extend(row.entry.and_then(|entry| report.cluster.label_of(&entry)).map(|label| format!(" **{label}**")));
    let place =
        place(&cited_path(row.file), row.line, row.entry.and_then(|entry| report.cluster.file(entry.file()).url));
    format!("{item} {} ({place}){}\n", quote(&report.cluster.names.elide(&row.message)), note(report, row.note))
}

fn start_item(time: Timestamp) -> String {
    if time.is_nominal() {
        return format!("- {}", time.date());
    }
    format!("- {} {}{}", time.date(), time.precise_clock(), Zone::shown().suffix_at(time))
}

fn quote(message: &str) -> String {
    code(&clip(message, LONGEST_QUOTE))
}

fn place(file: &str, line: u32, url: Option<&str>) -> String {
    let place = code(&format!("{file}:{line}"));
    match url {
        Some(url) => format!("[{place}]({url})"),
        None => place,
    }
}

pub(super) fn diagnosis(out: &mut dyn Write, report: Report<'_>) -> io::Result<()> {
    writeln!(out, "## {}\n\n{}\n", prose(report.cluster.headline()), prose(&report.about_cluster()))?;
    let findings = report.findings();
    let checked = report.cluster.checked();
    if findings.is_empty() {
        writeln!(out, "{}\n", checked.in_place_of_findings())?;
    }
    let (mut standing, mut cited) = (None, BTreeSet::new());
    for incident in Incident::all(&findings) {
        if standing.replace(incident.standing()) != Some(incident.standing()) {
            writeln!(out, "**{}**\n", incident.standing().heading())?;
        }
        if report.is_verbose {
            incident
                .findings()
                .try_for_each(|it| write_finding(out, report, it, &[], &Vec::from_iter(&it.evidence)))?;
        } else {
            let evidence = few_lines(incident.cause, EVIDENCE_SHOWN, &mut cited);
            write_finding(out, report, incident.cause, &incident.effects, &evidence)?;
        }
    }
    writeln!(out, "{}\n", prose(&checked.sentences().join(" ")))?;
    if report.subjects().next().is_none() {
        return Ok(());
    }
    writeln!(out, "### Stage durations\n")?;
    machines::table(report).markdown(out)?;
    if let Some(updates) = super::updates::table(report) {
        writeln!(out, "\n### Updates\n")?;
        updates.markdown(out)?;
    }
    Ok(())
}

fn write_finding(
    out: &mut dyn Write,
    report: Report<'_>,
    finding: &Finding,
    effects: &[&Finding],
    evidence: &[&Evidence],
) -> io::Result<()> {
    let view = FindingView::of(report.cluster, finding);
    writeln!(out, "### {}: {}{}\n", finding.severity, code(&view.title), view.doubt)?;
    writeln!(out, "{}\n", prose(&finding.summary))?;
    if !finding.machines.is_empty() {
        let names: Vec<String> = finding.machines.iter().map(|name| code(name)).collect();
        writeln!(out, "- Machines: {}", list_some(&names, MACHINES_IN_FINDING))?;
    }
    for effect in effects {
        writeln!(out, "- Effect: {}", prose(&in_a_line(report.cluster, effect)))?;
    }
    for (label, line) in view.labelled_lines() {
        writeln!(out, "- {label}: {}", next_step(line))?;
    }
    if !evidence.is_empty() {
        writeln!(out, "- Evidence:")?;
    }
    for evidence in evidence {
        let start = start_item(if evidence.dated { evidence.time } else { Timestamp::EPOCH });
        writeln!(
            out,
            "  {start} {} ({})",
            quote(&evidence.message),
            place(&evidence.file, evidence.line, evidence.url.as_deref())
        )?;
    }
    writeln!(out)
}

/// A command is one code span, so that it can be copied.
fn next_step(step: &Step) -> String {
    Step { text: prose(&step.text), command: step.command.as_deref().map(code) }.to_string()
}
