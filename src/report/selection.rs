//! What a report is about. Every format reads the cluster through this.

use rustc_hash::FxHashSet;

use super::style::Style;
use crate::cluster::Cluster;
use crate::diagnose::Finding;
use crate::lifecycle::Subject;
use crate::model::MachineId;

/// A cluster, narrowed to the machines that the user asked about.
#[derive(Clone, Copy)]
pub(crate) struct Report<'a> {
    pub(crate) cluster: &'a Cluster,
    /// In order. `None` is every machine.
    pub(crate) machines: Option<&'a [MachineId]>,
    pub(crate) style: Style,
}

impl<'a> Report<'a> {
    pub(super) fn includes(self, id: MachineId) -> bool {
        self.machines.is_none_or(|machines| machines.binary_search(&id).is_ok())
    }

    pub(super) fn subjects(self) -> impl Iterator<Item = Subject<'a>> {
        self.cluster.history.subjects().filter(move |subject| self.includes(subject.id))
    }

    pub(super) fn subjects_worst_first(self) -> Vec<Subject<'a>> {
        let mut subjects: Vec<Subject<'a>> = self.subjects().collect();
        subjects.sort_by_key(|subject| self.cluster.worst_first(*subject));
        subjects
    }

    pub(super) fn machine_name(self, id: MachineId) -> &'a str {
        &self.cluster.history.roster.get(id).name
    }

    /// With secrets masked.
    pub(crate) fn findings(self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for finding in self.cluster.findings() {
            let narrowed = match self.machines {
                Some(_) => {
                    finding.narrowed(&self.cluster.history, |part| part.machines.iter().any(|&id| self.includes(id)))
                }
                None => Some(finding.clone()),
            };
            if let Some(finding) = narrowed {
                findings.push(self.masked(finding));
            }
        }
        let ids: FxHashSet<String> = findings.iter().map(|finding| finding.id.clone()).collect();
        for finding in &mut findings {
            finding.because.retain(|cause| ids.contains(cause));
        }
        findings
    }

    fn masked(self, mut finding: Finding) -> Finding {
        let mask = |text: &mut String| *text = self.style.mask(text).into_owned();
        mask(&mut finding.summary);
        for part in &mut finding.parts {
            mask(&mut part.summary);
        }
        for evidence in &mut finding.evidence {
            mask(&mut evidence.message);
        }
        finding
    }

    /// `AWS 4.18.2, gathered ...: 5 ready, 1 stalled`.
    pub(super) fn headline(self) -> String {
        let mut counts = Vec::new();
        for (state, count) in self.cluster.state_counts() {
            counts.push(format!("{count} {state}"));
        }
        if counts.is_empty() {
            counts.push("no machines".to_owned());
        }
        format!("{}, {}: {}", self.cluster.describe(), self.cluster.describe_time(), counts.join(", "))
    }
}
