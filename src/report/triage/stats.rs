//! Grouping clusters by symptom, and stage durations by platform.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::digest::{FindingDigest, TriagedPath};
use crate::cluster::view::UpdatePart;
use crate::model::Flavours;
use crate::vocab::{Cause, FindingKind, Milestone, Severity};

const MOST_OUTLIERS: usize = 5;
/// An outlier takes this many times the median, and also `OUTLIER_MARGIN` seconds more.
const OUTLIER_FACTOR: f64 = 2.0;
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

#[derive(Clone, Copy, Serialize)]
pub(super) struct Example<'a> {
    pub(super) path: &'a str,
    pub(super) summary: &'a str,
}

#[derive(Serialize)]
pub(super) struct StageStats<'a, S = Milestone> {
    pub(super) platform: &'a str,
    pub(super) stage: S,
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

/// Findings that agree in these are the same symptom.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SymptomKey {
    kind: FindingKind,
    cause: Option<Cause>,
    stage: Option<Milestone>,
}

/// Worst first, and then commonest first.
pub(super) fn symptoms(paths: &[TriagedPath]) -> Vec<Symptom<'_>> {
    let readable = paths.iter().filter(|triaged| triaged.problem.is_none()).count();
    let mut groups = BTreeMap::new();
    for triaged in paths {
        // A cluster counts once for a symptom, however many of its findings show it.
        let mut counted = BTreeSet::new();
        for finding in &triaged.digest.findings {
            let key = SymptomKey { kind: finding.kind, cause: finding.cause, stage: finding.stage };
            let example = Example { path: &triaged.path, summary: &finding.summary };
            let symptom = groups.entry(key).or_insert_with(|| Symptom::new(finding, example));
            if finding.severity > symptom.severity {
                symptom.severity = finding.severity;
                symptom.example = example;
            }
            if counted.insert(key) {
                symptom.add_cluster(triaged, readable);
            }
        }
    }
    let mut symptoms: Vec<Symptom<'_>> = groups.into_values().collect();
    symptoms.sort_by_key(|symptom| Reverse((symptom.severity, symptom.count)));
    symptoms
}

impl<'a> Symptom<'a> {
    fn new(finding: &FindingDigest, example: Example<'a>) -> Self {
        Self {
            kind: finding.kind,
            cause: finding.cause,
            stage: finding.stage,
            severity: finding.severity,
            bundles: Vec::new(),
            count: 0,
            share: 0.0,
            platforms: BTreeSet::new(),
            versions: BTreeSet::new(),
            example,
        }
    }

    fn add_cluster(&mut self, triaged: &'a TriagedPath, readable: usize) {
        self.bundles.push(&triaged.path);
        self.count += 1;
        self.share = to_four_decimals(self.count as f64 / readable as f64);
        if let Some(platform) = &triaged.digest.cluster.platform {
            self.platforms.insert(platform);
        }
        if let Some(version) = &triaged.digest.cluster.version {
            self.versions.insert(version);
        }
    }
}

fn to_four_decimals(number: f64) -> f64 {
    (number * 1e4).round() / 1e4
}

/// For each platform, the stages that are worth a column.
pub(super) fn stages(paths: &[TriagedPath]) -> Vec<StageStats<'_>> {
    let mut by_platform: BTreeMap<&str, BTreeMap<Milestone, Vec<Sample<'_>>>> = BTreeMap::new();
    for triaged in paths {
        let platform = triaged.digest.cluster.platform.as_deref().unwrap_or("unknown");
        let by_stage = by_platform.entry(platform).or_default();
        for machine in &triaged.digest.machines {
            // The control plane is made another way.
            if machine.role.as_deref() == Some("master") {
                continue;
            }
            for (&end, &seconds) in &machine.stages {
                if Flavours::default().stage_ending_at(end).is_some_and(|stage| stage.heading.is_some()) {
                    let sample = Sample { path: &triaged.path, machine: &machine.name, seconds };
                    by_stage.entry(end).or_default().push(sample);
                }
            }
        }
    }
    let mut stats = Vec::new();
    for (platform, by_stage) in by_platform {
        for (stage, samples) in by_stage {
            stats.push(StageStats::of(platform, stage, samples));
        }
    }
    stats
}

/// For each platform, the parts of its Nodes' updates.
pub(super) fn updates(paths: &[TriagedPath]) -> Vec<StageStats<'_, UpdatePart>> {
    let mut by_part: BTreeMap<(&str, UpdatePart), Vec<Sample<'_>>> = BTreeMap::new();
    for triaged in paths {
        let platform = triaged.digest.cluster.platform.as_deref().unwrap_or("unknown");
        for machine in &triaged.digest.machines {
            for (&part, &seconds) in machine.updates.iter().flatten() {
                let sample = Sample { path: &triaged.path, machine: &machine.name, seconds };
                by_part.entry((platform, part)).or_default().push(sample);
            }
        }
    }
    by_part.into_iter().map(|((platform, part), samples)| StageStats::of(platform, part, samples)).collect()
}

impl<'a, S> StageStats<'a, S> {
    /// There is at least one sample. Percentiles are by nearest rank.
    fn of(platform: &'a str, stage: S, mut samples: Vec<Sample<'a>>) -> Self {
        // Slowest first, which is the order of the outliers.
        samples.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        let machines = samples.len();
        let percentile = |percent: usize| samples[machines - (machines * percent).div_ceil(100)].seconds;
        let median = percentile(50);
        let p95 = percentile(95);

        let slowest_usual = (median * OUTLIER_FACTOR).max(median + OUTLIER_MARGIN);
        samples.retain(|sample| sample.seconds > slowest_usual);
        samples.truncate(MOST_OUTLIERS);
        Self { platform, stage, machines, median, p95, outliers: samples }
    }
}
