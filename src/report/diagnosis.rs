//! `machline diagnose`. Its JSON is also what `triage` reads in place of a bundle.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use super::{ClusterJson, Ink, Report, SCHEMA, junit, markdown, write_json};
use crate::cluster::Machine;
use crate::diagnose::Finding;
use crate::model::Problem;
use crate::text::{clip, count, list_some, one_line, wrap};
use crate::vocab::{Milestone, Severity, State};

const WIDTH: usize = 110;
const EVIDENCE_SHOWN: usize = 8;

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
}

#[derive(Serialize)]
pub(super) struct Document<'a> {
    schema: u32,
    cluster: ClusterJson,
    findings: Vec<Finding>,
    machines: Vec<MachineDigest>,
    problems: &'a [Problem],
}

pub(super) fn document(report: Report<'_>) -> Document<'_> {
    let digest = |Machine { name, role, state, stages, .. }| MachineDigest { name, role, state, stages };
    Document {
        schema: SCHEMA,
        cluster: report.cluster_json(),
        findings: report.findings(),
        machines: report.subjects().map(Machine::of).map(digest).collect(),
        problems: report.cluster.problems(),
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
    let (style, findings) = (report.style, report.findings());
    writeln!(out, "{}", report.headline())?;
    for finding in &findings {
        let severity = style.paint(Ink::of(finding.severity), finding.severity.as_str().to_uppercase());
        let doubt = if finding.certain { "" } else { ", not certain" };
        writeln!(out, "\n{severity} {}{doubt}", style.paint(Ink::Bold, finding.title()))?;
        wrap(&finding.summary, WIDTH).iter().try_for_each(|line| writeln!(out, "  {line}"))?;
        let mut field =
            |label: &str, value: &str| writeln!(out, "  {} {value}", style.paint(Ink::Dim, format!("{label:9}")));
        let first_only = |at: usize, label| if at == 0 { label } else { "" };
        for (at, name) in finding.machines.iter().take(6).enumerate() {
            let more = if at == 5 { list_some(&finding.machines[5..], 1) } else { name.clone() };
            field(first_only(at, "machines"), &more)?;
        }
        field("owner", &finding.owner)?;
        for (at, step) in finding.next_steps.iter().enumerate() {
            field(first_only(at, "next"), step)?;
        }
        for (at, evidence) in finding.evidence.iter().take(EVIDENCE_SHOWN).enumerate() {
            let quote = one_line(&report.cluster.names.elide(&evidence.message));
            field(
                first_only(at, "evidence"),
                &format!("{:12} {}", evidence.time.precise_clock(), clip(&quote, WIDTH)),
            )?;
            field("", &style.paint(Ink::Dim, format!("{:12} {}:{}", "", evidence.file, evidence.line)))?;
        }
        if finding.evidence.len() > EVIDENCE_SHOWN {
            field("", &format!("and {} more; see --format json", finding.evidence.len() - EVIDENCE_SHOWN))?;
        }
    }
    let of = |severity| findings.iter().filter(|finding| finding.severity == severity).count();
    match findings.len() {
        0 => writeln!(out, "\n{}", style.paint(Ink::Green, "No findings.")),
        _ => writeln!(
            out,
            "\n{}, {}, {} for context.",
            count(of(Severity::Error), "error"),
            count(of(Severity::Warning), "warning"),
            of(Severity::Info)
        ),
    }
}
