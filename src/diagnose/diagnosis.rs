//! The steps from a history to its findings.

use super::chain::Chains;
use super::checked::Checked;
use super::finding::Finding;
use super::remarks::Remarks;
use super::verdict::Verdicts;
use super::{checks, leftovers, merge, wording};
use crate::episodes::Episodes;
use crate::lifecycle::History;
use crate::load::install_tries;
use crate::model::MachineId;

pub(crate) struct Diagnosis {
    /// Worst first.
    pub(crate) findings: Vec<Finding>,
    pub(crate) checked: Checked,
    /// For each machine, the positions of its findings.
    by_machine: Vec<Vec<usize>>,
}

impl Diagnosis {
    pub(crate) fn of(history: &History, episodes: &Episodes) -> Self {
        let tries = install_tries(history.rows().iter(), &history.texts);
        let checked = Verdicts::new(checks::run(history, episodes)).with(checks::failed_tries(history, &tries));
        let leftover = leftovers::find(history, &checked);
        let verdicts = checked.with(leftover);
        let remarks = Remarks::on(history, &verdicts);
        let chains = Chains::link(&verdicts);
        let merged = merge::merge(&verdicts, &chains);
        let findings = wording::write(history, &verdicts, &remarks, &chains, &merged);

        let mut by_machine = vec![Vec::new(); history.roster.machines.len()];
        for (position, finding) in findings.iter().enumerate() {
            for id in finding.parts.iter().flat_map(|part| &part.machines) {
                let own = &mut by_machine[id.index()];
                if own.last() != Some(&position) {
                    own.push(position);
                }
            }
        }
        Self { findings, checked: Checked::of(history, &tries), by_machine }
    }

    /// Worst first.
    pub(crate) fn findings_about(&self, id: MachineId) -> impl Iterator<Item = &Finding> {
        self.by_machine[id.index()].iter().map(|&position| &self.findings[position])
    }
}
