//! What a report is about. Every format reads the cluster through this.

use rustc_hash::FxHashSet;

use super::style::{GREEN, PLAIN, RED, Style, YELLOW};
use crate::cluster::Cluster;
use crate::cluster::view::{BOOT, Finding, Status, Subject};
use crate::model::MachineId;
use crate::text::one_line;
use crate::time::{Period, Timestamp};

/// A cluster, narrowed to the machines that the user asked about.
#[derive(Clone, Copy)]
pub(crate) struct Report<'a> {
    pub(crate) cluster: &'a Cluster,
    /// In order. `None` is every machine.
    pub(crate) machines: Option<&'a [MachineId]>,
    /// Only what overlaps this is wanted.
    pub(crate) period: Option<Period>,
    pub(crate) style: Style,
    /// Every finding in full, with all its evidence.
    pub(crate) is_verbose: bool,
}

impl<'a> Report<'a> {
    pub(crate) fn new(cluster: &'a Cluster, machines: Option<&'a [MachineId]>, style: Style) -> Self {
        Self { cluster, machines, period: None, style, is_verbose: false }
    }

    /// `until` is `None` for what lasted at the gather.
    pub(super) fn overlaps(self, from: Timestamp, until: Option<Timestamp>) -> bool {
        self.period.is_none_or(|period| from <= period.until && until.is_none_or(|until| until >= period.from))
    }

    /// Something was happening to it then. Merely running is not that.
    fn is_active(self, id: MachineId) -> bool {
        if self.period.is_none() {
            return true;
        }
        let mut episodes = self.cluster.all_episodes().of_machine(id).iter();
        let mut parts = self.cluster.findings_about(id).filter_map(|finding| finding.part_about(id));
        episodes.any(|episode| {
            let from = episode.start.time();
            self.overlaps(from, if episode.kind == BOOT { Some(from) } else { episode.until })
        }) || parts.any(|part| self.overlaps(part.from, part.until))
    }

    pub(super) fn includes(self, id: MachineId) -> bool {
        self.machines.is_none_or(|machines| machines.binary_search(&id).is_ok())
    }

    pub(super) fn subjects(self) -> impl Iterator<Item = Subject<'a>> {
        self.cluster.subjects().filter(move |subject| self.includes(subject.id) && self.is_active(subject.id))
    }

    pub(crate) fn subjects_worst_first(self) -> Vec<Subject<'a>> {
        let mut subjects: Vec<Subject<'a>> = self.subjects().collect();
        subjects.sort_by_key(|subject| self.cluster.worst_first(*subject));
        subjects
    }

    pub(super) fn machine_name(self, id: MachineId) -> &'a str {
        self.cluster.subject(id).name()
    }

    pub(crate) fn findings(self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for finding in self.cluster.findings() {
            let narrowed = self.cluster.narrow(finding, |part| {
                let is_about_them = self.machines.is_none() || part.machines.iter().any(|&id| self.includes(id));
                is_about_them && self.overlaps(part.from, part.until)
            });
            findings.extend(narrowed);
        }
        let ids: FxHashSet<String> = findings.iter().map(|finding| finding.id.clone()).collect();
        for finding in &mut findings {
            finding.because.retain(|cause| ids.contains(cause));
        }
        findings
    }

    /// `AWS 4.18.2, cluster 0a1b..., gathered ...: 5 ready, 1 stalled`.
    pub(crate) fn about_cluster(self) -> String {
        let cluster = self.cluster;
        let counts =
            Vec::from_iter(cluster.state_counts().into_iter().map(|(state, count)| format!("{count} {state}")));
        let counts = if counts.is_empty() { "no machines".to_owned() } else { counts.join(", ") };
        let updates = Vec::from_iter(cluster.update_counts().into_iter().map(|(_, words)| words)).join(", ");
        let updates = if updates.is_empty() { updates } else { format!(" ({updates})") };
        let id = cluster.id().map(|id| format!(", cluster {}", one_line(id))).unwrap_or_default();
        format!("{}{id}, {}: {counts}{updates}", cluster.describe(), cluster.describe_time())
    }

    /// The first lines of a text: the headline, and which cluster it is about.
    pub(super) fn opening(self) -> String {
        let ink = match self.cluster.status() {
            Status::Healthy => GREEN,
            Status::Degraded => YELLOW,
            Status::Broken => RED,
            Status::Unknown => PLAIN,
        };
        format!("{}\n{}", self.style.paint(ink.bold(), self.cluster.headline()), self.about_cluster())
    }
}
