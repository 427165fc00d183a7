//! Findings as a reader is told them: each cause once, with what followed from it.

use rustc_hash::FxHashMap;

use super::finding::Finding;
use crate::vocab::{FindingKind, Severity};

/// In the order in which they are told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    /// It is wrong at the gather.
    Lasts,
    Over,
    Context,
}

impl Standing {
    pub(crate) fn heading(self) -> &'static str {
        match self {
            Self::Lasts => "Wrong now",
            Self::Over => "Earlier, and over",
            Self::Context => "For context",
        }
    }

    pub(crate) fn of(finding: &Finding) -> Self {
        match (finding.severity, finding.until) {
            (Severity::Info, _) => Self::Context,
            (_, None) => Self::Lasts,
            _ if finding.kind == FindingKind::EvidenceGap => Self::Lasts,
            (_, Some(_)) => Self::Over,
        }
    }
}

pub(crate) struct Incident<'a> {
    pub(crate) cause: &'a Finding,
    /// Direct or not, in the order of the findings.
    pub(crate) effects: Vec<&'a Finding>,
}

impl<'a> Incident<'a> {
    /// What lasts comes first. Each finding is in exactly one.
    pub(crate) fn all(findings: &'a [Finding]) -> Vec<Self> {
        let by_id: FxHashMap<&str, usize> = findings.iter().enumerate().map(|(at, it)| (&*it.id, at)).collect();
        // What is worse than its cause, or has outlasted it, must not be hidden beneath it.
        let parent = |at: usize| {
            let causes = findings[at].because.iter().filter_map(|id| by_id.get(&**id).copied());
            causes.filter(|&cause| cause < at && Standing::of(&findings[cause]) <= Standing::of(&findings[at])).min()
        };
        let (mut incidents, mut incident_of) = (Vec::<Self>::new(), Vec::<usize>::new());
        for (at, finding) in findings.iter().enumerate() {
            match parent(at).map(|cause| incident_of[cause]) {
                Some(incident) => {
                    incidents[incident].effects.push(finding);
                    incident_of.push(incident);
                }
                None => {
                    incident_of.push(incidents.len());
                    incidents.push(Self { cause: finding, effects: Vec::new() });
                }
            }
        }
        incidents.sort_by_key(Self::standing);
        incidents
    }

    pub(crate) fn standing(&self) -> Standing {
        Standing::of(self.cause)
    }

    pub(crate) fn findings(&self) -> impl Iterator<Item = &'a Finding> {
        [self.cause].into_iter().chain(self.effects.iter().copied())
    }
}
