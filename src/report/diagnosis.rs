//! `machline diagnose`. Its JSON is also what `triage` reads in place of a bundle.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use super::json::{ClusterJson, SCHEMA, write_json};
use super::selection::Report;
use super::{diagnosis_text, junit, markdown};
use crate::cluster::Machine;
use crate::cluster::view::{Checked, Episode, Finding, Status, Subject, UPDATE, UpdatePart};
use crate::model::Problem;
use crate::vocab::{Milestone, State};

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
    status: Status,
    headline: &'a str,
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
        status: report.cluster.status(),
        headline: report.cluster.headline(),
        cluster: ClusterJson::of(report.cluster),
        findings: report.findings(),
        machines: report.subjects().map(digest).collect(),
        problems: report.cluster.problems(),
        checked: report.cluster.checked(),
    }
}

pub(crate) fn write(out: &mut dyn Write, report: Report<'_>, format: Format) -> io::Result<()> {
    match format {
        Format::Text => diagnosis_text::write(out, report),
        Format::Json => write_json(out, &document(report)),
        Format::Markdown => markdown::diagnosis(out, report),
        Format::Junit => junit::write(out, report),
    }
}
