//! Grouping clusters by symptom, and stage durations by platform.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::Outcome;
use crate::report::machines::COLUMNS;
use crate::vocab::{Cause, FindingKind, Milestone, Severity};

const MOST_OUTLIERS: usize = 5;
/// An outlier takes twice the median and at least this many seconds more.
const OUTLIER_MARGIN: f64 = 60.0;

#[derive(Serialize)]
pub(super) struct Symptom<'a> {
    pub(super) kind: FindingKind,
    pub(super) cause: Option<Cause>,
    pub(super) stage: Option<Milestone>,
    /// The worst among its bundles.
    pub(super) severity: Severity,
    pub(super) bundles: Vec<&'a str>,
    pub(super) count: usize,
    /// Of the bundles that could be read, from 0 to 1.
    pub(super) share: f64,
    pub(super) platforms: BTreeSet<&'a str>,
    pub(super) versions: BTreeSet<&'a str>,
    pub(super) example: Example<'a>,
}

#[derive(Serialize)]
pub(super) struct Example<'a> {
    pub(super) path: &'a str,
    pub(super) summary: &'a str,
}

#[derive(Serialize)]
pub(super) struct StageStats<'a> {
    pub(super) platform: &'a str,
    pub(super) stage: Milestone,
    pub(super) machines: usize,
    pub(super) median: f64,
    pub(super) p95: f64,
    pub(super) outliers: Vec<Sample<'a>>,
}

#[derive(Clone, Copy, Serialize)]
pub(super) struct Sample<'a> {
    pub(super) path: &'a str,
    pub(super) machine: &'a str,
    pub(super) seconds: f64,
}

pub(super) fn symptoms(outcomes: &[Outcome]) -> Vec<Symptom<'_>> {
    let read = outcomes.iter().filter(|outcome| outcome.problem.is_none()).count();
    let mut groups = BTreeMap::new();
    for outcome in outcomes {
        let mut counted = BTreeSet::new();
        for finding in &outcome.digest.findings {
            let (kind, cause, stage, severity) = (finding.kind, finding.cause, finding.stage, finding.severity);
            let example = || Example { path: &outcome.path, summary: &finding.summary };
            let symptom = groups.entry((kind, cause, stage)).or_insert_with(|| Symptom {
                kind,
                cause,
                stage,
                severity,
                bundles: Vec::new(),
                count: 0,
                share: 0.0,
                platforms: BTreeSet::new(),
                versions: BTreeSet::new(),
                example: example(),
            });
            if severity > symptom.severity {
                (symptom.severity, symptom.example) = (severity, example());
            }
            if counted.insert((kind, cause, stage)) {
                symptom.bundles.push(&outcome.path);
                symptom.count += 1;
                symptom.share = (symptom.count as f64 / read as f64 * 1e4).round() / 1e4;
                symptom.platforms.extend(outcome.digest.cluster.platform.as_deref());
                symptom.versions.extend(outcome.digest.cluster.version.as_deref());
            }
        }
    }
    let mut symptoms: Vec<Symptom<'_>> = groups.into_values().collect();
    symptoms.sort_by_key(|symptom| Reverse((symptom.severity, symptom.count)));
    symptoms
}

/// Percentiles are by nearest rank. The control plane is left out: it is made another way.
pub(super) fn stages(outcomes: &[Outcome]) -> Vec<StageStats<'_>> {
    let mut groups: BTreeMap<(&str, Milestone), Vec<Sample<'_>>> = BTreeMap::new();
    for outcome in outcomes {
        let platform = outcome.digest.cluster.platform.as_deref().unwrap_or("unknown");
        for machine in outcome.digest.machines.iter().filter(|machine| machine.role.as_deref() != Some("master")) {
            for (&stage, &seconds) in
                machine.stages.iter().filter(|(stage, _)| COLUMNS.iter().any(|(_, column)| column == *stage))
            {
                groups.entry((platform, stage)).or_default().push(Sample {
                    path: &outcome.path,
                    machine: &machine.name,
                    seconds,
                });
            }
        }
    }
    let stats = groups.into_iter().map(|((platform, stage), mut samples)| {
        samples.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        let machines = samples.len();
        let [median, p95] = [50, 95].map(|percent| samples[machines - (machines * percent).div_ceil(100)].seconds);
        samples.retain(|sample| sample.seconds > (median * 2.0).max(median + OUTLIER_MARGIN));
        samples.truncate(MOST_OUTLIERS);
        StageStats { platform, stage, machines, median, p95, outliers: samples }
    });
    stats.collect()
}
