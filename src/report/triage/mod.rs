//! `machline triage`: many clusters, grouped by symptom.
//!
//! A bundle is reduced to its `diagnose` JSON and then dropped, so a saved JSON
//! file gives the same summary as the bundle, and memory does not hold bundles.

mod print;
mod stats;

use serde::{Deserialize, Serialize};

pub(crate) use print::{Format, write};

use super::diagnosis::{self, MachineDigest};
use super::{ClusterJson, Report, SCHEMA};
use crate::text::one_line;
use crate::vocab::{Cause, FindingKind, Milestone, Severity};

/// A finding without its evidence.
#[derive(Serialize, Deserialize)]
struct Brief {
    kind: FindingKind,
    cause: Option<Cause>,
    stage: Option<Milestone>,
    severity: Severity,
    certain: bool,
    machines: Vec<String>,
    summary: String,
    owner: String,
}

/// The part of `diagnose --format json` that triage reads.
#[derive(Default, Deserialize)]
pub(crate) struct Digest {
    schema: u32,
    #[serde(default)]
    cluster: ClusterJson,
    findings: Vec<Brief>,
    #[serde(default)]
    machines: Vec<MachineDigest>,
}

impl Digest {
    pub(crate) fn of(report: Report<'_>) -> Result<Self, String> {
        serde_json::to_vec(&diagnosis::document(report))
            .map_err(|error| error.to_string())
            .and_then(|json| Self::parse(&json))
    }

    /// Whether a file that starts with `head` is the output of `diagnose`.
    pub(crate) fn is_one(head: &[u8]) -> bool {
        let has = |key| crate::parse::after(head, key).is_some();
        head.trim_ascii_start().starts_with(b"{")
            && has("\"findings\"")
            && (has("\"schema\"") || has("\"gathered_at\""))
    }

    pub(crate) fn parse(json: &[u8]) -> Result<Self, String> {
        let mut this: Self = serde_json::from_slice(json)
            .map_err(|error| one_line(&format!("not the JSON of `machline diagnose`: {error}")))?;
        if this.schema != SCHEMA {
            return Err(format!("its schema is {}, and this machline reads {SCHEMA}", this.schema));
        }
        // The file may have been edited since we wrote it.
        let of_findings = this
            .findings
            .iter_mut()
            .flat_map(|finding| finding.machines.iter_mut().chain([&mut finding.summary, &mut finding.owner]));
        let of_cluster = this.cluster.platform.iter_mut().chain(&mut this.cluster.version);
        of_findings
            .chain(of_cluster)
            .chain(this.machines.iter_mut().map(|machine| &mut machine.name))
            .for_each(|text| *text = one_line(text));
        Ok(this)
    }
}

/// One PATH and what became of it.
pub(crate) struct Outcome {
    path: String,
    digest: Digest,
    problem: Option<String>,
}

impl Outcome {
    pub(crate) fn new(path: &std::path::Path, result: Result<Digest, String>) -> Self {
        let problem = result.as_ref().err().map(|problem| one_line(problem));
        Self { path: one_line(&path.to_string_lossy()), digest: result.unwrap_or_default(), problem }
    }

    pub(crate) fn problem(&self) -> Option<String> {
        self.problem.as_ref().map(|problem| {
            if problem.contains(&self.path) { problem.clone() } else { format!("{}: {problem}", self.path) }
        })
    }

    pub(crate) fn has_error(&self) -> bool {
        self.digest.findings.iter().any(|finding| finding.severity == Severity::Error)
    }
}
