//! How much each machine needs the user's attention.

use std::cmp::Reverse;

use super::opened::Cluster;
use crate::diagnose::Finding;
use crate::lifecycle::Subject;
use crate::model::{FactKind, MachineId};
use crate::time::Span;
use crate::vocab::{Severity, State};

/// Greater is worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Trouble {
    ReadyControlPlane,
    Ready,
    Deleted,
    /// Neither Ready nor gone, and no finding says that this is wrong.
    Unsettled,
    Warning,
    Error,
}

impl Cluster {
    /// Worst first.
    pub(crate) fn findings_about(&self, id: MachineId) -> impl Iterator<Item = &Finding> {
        self.diagnosis().findings_about(id)
    }

    /// The title of each finding that explains this one, and when that began.
    pub(crate) fn causes_in_words(&self, finding: &Finding) -> Vec<String> {
        let causes = self.findings().iter().filter(|cause| finding.because.contains(&cause.id));
        causes.map(|cause| format!("{}, from {}", cause.title(), cause.from.clock())).collect()
    }

    pub(crate) fn trouble(&self, subject: Subject<'_>) -> Trouble {
        let worst = self.findings_about(subject.id).next().map(|finding| finding.severity);
        match (worst, subject.state()) {
            (Some(Severity::Error), _) => Trouble::Error,
            (Some(Severity::Warning), _) => Trouble::Warning,
            (_, State::Ready) if subject.identity.is_control_plane() => Trouble::ReadyControlPlane,
            (_, State::Ready) => Trouble::Ready,
            (_, State::Deleted) => Trouble::Deleted,
            _ => Trouble::Unsettled,
        }
    }

    /// Whether a host's journal could add to the diagnosis.
    pub(crate) fn needs_journal_of(&self, host: &str) -> bool {
        let Some(id) = self.history.roster.owner(host, self.history.now) else { return true };
        let subject = self.history.subject(id);
        // The kubelets of the control plane are the first to miss the API server.
        let was_api_down = self.history.facts_of(FactKind::LeaseLost).next().is_some();
        self.trouble(subject) >= Trouble::Unsettled || (was_api_down && subject.identity.is_control_plane())
    }

    /// Sorts the worst machine first: by its trouble, then by the time that this cost.
    pub(crate) fn worst_first(&self, subject: Subject<'_>) -> impl Ord + use<> {
        let trouble = self.trouble(subject);
        let severity = match trouble {
            Trouble::Error => Some(Severity::Error),
            Trouble::Warning => Some(Severity::Warning),
            _ => None,
        };
        let mut cost = Span::ZERO;
        for finding in self.findings_about(subject.id).filter(|finding| Some(finding.severity) == severity) {
            cost = cost + finding.part_about(subject.id).map_or(Span::ZERO, |part| part.cost);
        }
        Reverse((trouble, cost))
    }
}
