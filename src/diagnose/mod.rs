//! Findings: what went wrong, for whom, and what to do next.
//!
//! Checks give verdicts. A verdict without a cause gets a lead, each is linked to its causes, and like verdicts are
//! grouped into one finding.
//!
//! Invariants: the final state decides and log text only explains; a verdict that cites a guess is
//! not certain; and what the files cannot show is never called absent.

mod advice;
mod cause_links;
mod checked;
mod checks;
mod finding;
mod grouping;
mod incident;
mod leads;
mod status;
mod summary;
mod verdict;

pub(crate) use advice::{Invocation, Step};
pub(crate) use checked::{Checked, RunOutcome};
pub(crate) use finding::FindingPart;
pub use finding::{Evidence, Finding};
pub(crate) use incident::{Incident, Standing};
pub use status::Status;
pub(crate) use status::what_is_wrong;

use crate::episodes::Episodes;
use crate::lifecycle::History;
use crate::load::install_tries;
use crate::model::MachineId;

pub(crate) struct Diagnosis {
    /// Worst first.
    pub(crate) findings: Vec<Finding>,
    pub(crate) checked: Checked,
    pub(crate) status: Status,
    pub(crate) headline: String,
    /// For each machine, the positions of its findings.
    by_machine: Vec<Vec<usize>>,
}

impl Diagnosis {
    pub(crate) fn of(history: &History, episodes: &Episodes, invocation: &Invocation) -> Self {
        let tries = install_tries(history.rows().iter(), &history.texts);
        let verdicts = leads::add(history, checks::run(history, episodes, &tries));
        let links = cause_links::find(&verdicts);
        let groups = grouping::group(&verdicts, &links);
        let findings = summary::write_findings(history, invocation, &verdicts, &links, &groups);

        let mut by_machine = vec![Vec::new(); history.roster.machines.len()];
        for (position, finding) in findings.iter().enumerate() {
            for id in finding.part_by_machine.keys() {
                by_machine[id.index()].push(position);
            }
        }
        let checked = Checked::of(history, &tries);
        let status = Status::of(history, &findings, &checked);
        let headline = status::headline(status, history, episodes, &findings);
        Self { findings, checked, status, headline, by_machine }
    }

    /// Worst first.
    pub(crate) fn findings_about(&self, id: MachineId) -> impl Iterator<Item = &Finding> {
        self.by_machine[id.index()].iter().map(|&position| &self.findings[position])
    }
}
