//! The one view of a finding. Every output shows these parts, in this order and in these words.

use crate::cluster::Cluster;
use crate::cluster::view::{Finding, Step};
use crate::text::capitalised;

pub(crate) struct FindingView {
    pub(crate) title: String,
    /// What follows the title: `, not certain`, or nothing.
    pub(crate) doubt: &'static str,
    /// What follows the summary and the machines. None is empty.
    pub(crate) fields: Vec<Field>,
}

pub(crate) struct Field {
    pub(crate) label: &'static str,
    pub(crate) lines: Vec<Step>,
}

impl FindingView {
    pub(crate) fn of(cluster: &Cluster, finding: &Finding) -> Self {
        let plain = |text| Step { text, command: None };
        let causes = cluster.findings().iter().filter(|cause| finding.because.contains(&cause.id));
        let causes = causes.map(|cause| plain(format!("{}, from {}", cause.title(), cause.from.clock())));
        let mut fields = vec![
            Field { label: "because", lines: causes.collect() },
            Field { label: "owner", lines: vec![plain(finding.owner.clone())] },
            Field { label: "next", lines: finding.steps().to_vec() },
        ];
        fields.retain(|field| !field.lines.is_empty());
        Self { title: finding.title(), doubt: if finding.certain { "" } else { ", not certain" }, fields }
    }

    /// Each line with its field's label, capitalised.
    pub(crate) fn labelled_lines(&self) -> impl Iterator<Item = (String, &Step)> {
        self.fields.iter().flat_map(|field| field.lines.iter().map(|line| (capitalised(field.label), line)))
    }
}
