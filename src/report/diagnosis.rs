//! `machline diagnose`. Its JSON is also what `triage` reads in place of a bundle.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use super::finding::FindingView;
use super::json::{ClusterJson, SCHEMA, write_json};
use super::selection::Report;
use super::style::{BOLD, DIM, GREEN, Style, TEXT_WIDTH};
use super::{junit, markdown};
use crate::cluster::Machine;
use crate::cluster::view::{Checked, Episode, Finding, Subject, UPDATE, UpdatePart};
use crate::model::Problem;
use crate::text::{clip, count, list_some, wrap};
use crate::vocab::{Milestone, Severity, State};

const MACHINES_SHOWN: usize = 6;
const EVIDENCE_SHOWN: usize = 8;
const LABEL_WIDTH: usize = 9;
const CLOCK_WIDTH: usize = "00:00:00.000".len();

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
    Markdown,
    Junit,
}

/// What triage needs to know of a machine.
#[derive(Serialize, Deserialize)]
pub(super) struct MachineDigest {
    pub(super) name: String,
    pub(super) role: Option<String>,
    pub(super) state: State,
    pub(super) stages: BTreeMap<Milestone, f64>,
    /// For each update, the seconds that its parts took.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) updates: Vec<BTreeMap<UpdatePart, f64>>,
}

#[derive(Serialize)]
pub(super) struct Document<'a> {
    schema: u32,
    cluster: ClusterJson,
    findings: Vec<Finding>,
    machines: Vec<MachineDigest>,
    problems: &'a [Problem],
    checked: &'a Checked,
}

pub(super) fn document(report: Report<'_>) -> Document<'_> {
    let digest = |subject: Subject<'_>| {
        let Machine { name, role, state, stages, .. } = Machine::of(report.cluster, subject);
        let parts = |update: &Episode| {
            UpdatePart::ALL.iter().filter_map(|&part| Some((part, update.took(part)?.as_secs_f64()))).collect()
        };
        let updates = report.cluster.all_episodes().of_machine_kind(subject.id, UPDATE).map(parts);
        MachineDigest {
            name,
            role,
            state,
            stages,
            updates: updates.filter(|parts: &BTreeMap<_, _>| !parts.is_empty()).collect(),
        }
    };
    Document {
        schema: SCHEMA,
        cluster: ClusterJson::of(report.cluster),
        findings: report.findings(),
        machines: report.subjects().map(digest).collect(),
        problems: report.cluster.problems(),
        checked: report.cluster.checked(),
    }
}

pub(crate) fn write(out: &mut dyn Write, report: Report<'_>, format: Format) -> io::Result<()> {
    match format {
        Format::Text => text(out, report),
        Format::Json => write_json(out, &document(report)),
        Format::Markdown => markdown::diagnosis(out, report),
        Format::Junit => junit::write(out, report),
    }
}

fn text(out: &mut dyn Write, report: Report<'_>) -> io::Result<()> {
    writeln!(out, "{}", report.headline())?;
    let findings = report.findings();
    let checked = report.cluster.checked();
    for finding in &findings {
        write_finding(out, report, finding)?;
    }
    if findings.is_empty() {
        let look = if checked.can_clear() { GREEN } else { BOLD };
        writeln!(out, "\n{}", report.style.paint(look, checked.in_place_of_findings()))?;
    } else {
        let number_of = |severity| findings.iter().filter(|finding| finding.severity == severity).count();
        let errors = count(number_of(Severity::Error), "error");
        let warnings = count(number_of(Severity::Warning), "warning");
        writeln!(out, "\n{errors}, {warnings}, {} for context.", number_of(Severity::Info))?;
    }
    for line in checked.sentences().iter().flat_map(|sentence| wrap(sentence, TEXT_WIDTH)) {
        writeln!(out, "{line}")?;
    }
    Ok(())
}

fn write_finding(out: &mut dyn Write, report: Report<'_>, finding: &Finding) -> io::Result<()> {
    let style = report.style;
    let FindingView { title, doubt, fields } = FindingView::of(report.cluster, finding);
    writeln!(out, "\n{} {}{doubt}", style.severity_label(finding.severity), style.paint(BOLD, &title))?;
    for line in wrap(&finding.summary, TEXT_WIDTH) {
        writeln!(out, "  {line}")?;
    }
    write_field(out, style, "machines", &machine_lines(&finding.machines))?;
    for field in fields {
        write_field(out, style, field.label, &Vec::from_iter(field.lines.iter().map(ToString::to_string)))?;
    }
    write_field(out, style, "evidence", &evidence_lines(report, finding))
}

/// Only the first line has the label.
fn write_field(out: &mut dyn Write, style: Style, mut label: &str, lines: &[String]) -> io::Result<()> {
    for line in lines {
        writeln!(out, "  {} {line}", style.paint(DIM, &format!("{label:LABEL_WIDTH$}")))?;
        label = "";
    }
    Ok(())
}

/// One name a line. The last also says how many more there are.
fn machine_lines(names: &[String]) -> Vec<String> {
    if names.len() <= MACHINES_SHOWN {
        return names.to_vec();
    }
    let (first, rest) = names.split_at(MACHINES_SHOWN - 1);
    let mut lines = first.to_vec();
    lines.push(list_some(rest, 1));
    lines
}

fn evidence_lines(report: Report<'_>, finding: &Finding) -> Vec<String> {
    let mut lines = Vec::new();
    for evidence in finding.evidence.iter().take(EVIDENCE_SHOWN) {
        let quote = report.cluster.names.line(&evidence.message);
        let clock = evidence.entry.clock();
        lines.push(format!("{clock:CLOCK_WIDTH$} {}", clip(&quote, TEXT_WIDTH)));
        let place = format!("{:CLOCK_WIDTH$} {}:{}", "", evidence.file, evidence.line);
        lines.push(report.style.paint(DIM, &place).into_owned());
    }
    if finding.evidence.len() > EVIDENCE_SHOWN {
        lines.push(format!("and {} more; see --format json", finding.evidence.len() - EVIDENCE_SHOWN));
    }
    lines
}
