//! What triage keeps of each cluster.

use std::path::Path;

use memchr::memmem;
use serde::{Deserialize, Serialize};

use crate::report::diagnosis::{self, MachineDigest};
use crate::report::json::{ClusterJson, SCHEMA};
use crate::report::selection::Report;
use crate::text::one_line;
use crate::vocab::{Cause, FindingKind, Milestone, Severity, State};

/// A finding without its evidence.
#[derive(Serialize, Deserialize)]
pub(super) struct FindingDigest {
    pub(super) kind: FindingKind,
    pub(super) cause: Option<Cause>,
    pub(super) stage: Option<Milestone>,
    pub(super) severity: Severity,
    certain: bool,
    machines: Vec<String>,
    pub(super) summary: String,
    owner: String,
}

/// The part of `diagnose --format json` that triage reads.
#[derive(Default, Deserialize)]
pub(crate) struct Digest {
    schema: u32,
    #[serde(default)]
    pub(super) cluster: ClusterJson,
    pub(super) findings: Vec<FindingDigest>,
    #[serde(default)]
    pub(super) machines: Vec<MachineDigest>,
    #[serde(default)]
    problems: Vec<ProblemDigest>,
}

#[derive(Deserialize)]
struct ProblemDigest {
    file: String,
    reason: String,
    /// Older output does not say, and is taken at its worst.
    lost: Option<bool>,
}

impl Digest {
    pub(crate) fn of(report: Report<'_>) -> Result<Self, String> {
        let json = serde_json::to_vec(&diagnosis::document(report)).map_err(|error| error.to_string())?;
        Self::parse(&json)
    }

    /// Whether a file that starts with `head` is the output of `diagnose`.
    pub(crate) fn recognises(head: &[u8]) -> bool {
        let has = |key: &str| memmem::find(head, key.as_bytes()).is_some();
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
        this.clean_texts();
        Ok(this)
    }

    /// What was not read, if anything was.
    pub(crate) fn loss(&self) -> Option<String> {
        let mut losses = self.problems.iter().filter(|problem| problem.lost != Some(false));
        let ProblemDigest { file, reason, .. } = losses.next()?;
        Some(one_line(&match losses.count() {
            0 => format!("{file}: {reason}"),
            more => format!("{file}: {reason} (and {more} more)"),
        }))
    }

    pub(super) fn machines_judged(&self) -> usize {
        self.machines.iter().filter(|machine| machine.state != State::Unknown).count()
    }

    /// The file may have been edited since we wrote it.
    fn clean_texts(&mut self) {
        let findings = self.findings.iter_mut();
        let of_findings =
            findings.flat_map(|each| [&mut each.summary, &mut each.owner].into_iter().chain(&mut each.machines));
        let of_machines = self.machines.iter_mut().map(|machine| &mut machine.name);
        for text in of_findings.chain(of_machines).chain(&mut self.cluster.platform).chain(&mut self.cluster.version) {
            *text = one_line(text);
        }
    }
}

/// One PATH and what became of it.
pub(crate) struct TriagedPath {
    pub(super) path: String,
    /// Empty if there is a problem.
    pub(super) digest: Digest,
    pub(super) problem: Option<String>,
}

impl TriagedPath {
    pub(crate) fn new(path: &Path, result: Result<Digest, String>) -> Self {
        let problem = result.as_ref().err().map(|problem| one_line(problem));
        Self { path: one_line(&path.to_string_lossy()), digest: result.unwrap_or_default(), problem }
    }

    /// Why it could not be read, with the path named once.
    pub(crate) fn problem(&self) -> Option<String> {
        let problem = self.problem.as_ref()?;
        if problem.contains(&self.path) {
            return Some(problem.clone());
        }
        Some(format!("{}: {problem}", self.path))
    }

    pub(crate) fn loss(&self) -> Option<String> {
        Some(format!("{} was not read whole: {}", self.path, self.digest.loss()?))
    }

    /// Of that severity or a worse one.
    pub(crate) fn has_finding(&self, least: Severity) -> bool {
        self.digest.findings.iter().any(|finding| finding.severity >= least)
    }
}
