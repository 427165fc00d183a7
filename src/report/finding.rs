//! The one view of a finding. Every output shows these parts, in this order and in these words.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::cluster::Cluster;
use crate::cluster::view::{Evidence, Finding, Step};
use crate::text::{capitalised, count, first_sentence};
use crate::vocab::Level;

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
        let causes = causes
            .map(|cause| plain(format!("{}, from {}", cause.title(), cause.from.seen_from(cluster.gathered_at()))));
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

/// `slow-stage, 3 machines: ` and its first sentence.
pub(crate) fn in_a_line(cluster: &Cluster, finding: &Finding) -> String {
    let whom = match &finding.machines[..] {
        [] => String::new(),
        [only] => format!(", {}", cluster.names.short(only)),
        several if finding.tells_of_worst => format!(", worst of {}", count(several.len(), "machine")),
        several => format!(", {}", count(several.len(), "machine")),
    };
    let doubt = if finding.certain { "" } else { ", not certain" };
    format!("{}{whom}{doubt}: {}", finding.kind, cluster.names.elide(first_sentence(&finding.summary)))
}

/// At most `most` of its evidence, in order of time: how it began, and then the gravest and latest.
/// None says again what is in `said`, to which they are added.
pub(crate) fn few_lines<'a>(finding: &'a Finding, most: usize, said: &mut BTreeSet<&'a str>) -> Vec<&'a Evidence> {
    let mut all: Vec<(usize, &Evidence)> = finding.evidence.iter().enumerate().collect();
    all.sort_by_key(|&(at, evidence)| (at > 0, evidence.entry.level() < Level::Warning, Reverse(at)));
    let mut chosen: Vec<_> =
        all.into_iter().filter(|(_, evidence)| said.insert(&evidence.message)).take(most).collect();
    chosen.sort_by_key(|&(at, _)| at);
    chosen.into_iter().map(|(_, evidence)| evidence).collect()
}
