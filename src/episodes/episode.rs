//! What every kind of episode has.

use std::fmt;

use super::drawing::Drawing;
use crate::lifecycle::Subject;
use crate::model::{Component, MachineId, Moment};
use crate::time::{Span, Timestamp};
use crate::vocab::{Cause, Milestone};

/// What an episode is about, such as `join`, `removal` or `controller-down`. Later releases add kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub struct EpisodeKind(pub(super) &'static str);

impl EpisodeKind {
    /// The spelling used in JSON.
    pub fn as_str(self) -> &'static str {
        self.0
    }
}

impl fmt::Display for EpisodeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0)
    }
}

/// A stretch of time in which one thing was happening to a machine, or to the cluster.
pub(crate) struct Episode {
    pub(crate) kind: EpisodeKind,
    /// Which part of the cluster it happened to. A machine's episodes need none.
    pub(crate) name: Option<String>,
    pub(crate) start: Moment,
    /// `None` if it lasted at the gather.
    pub(crate) until: Option<Timestamp>,
    pub(crate) steps: Vec<Step>,
    pub(crate) cause: Option<Cause>,
    pub(crate) component: Option<Component>,
    /// The machines that had to wait for it to end, in the order of their ids.
    pub(crate) waits: Vec<Wait>,
    pub(crate) drawing: Drawing,
}

pub(crate) struct Step {
    pub(crate) name: &'static str,
    pub(crate) moment: Moment,
}

pub(crate) struct Wait {
    pub(crate) machine: MachineId,
    pub(crate) lasted: Span,
}

impl Episode {
    pub(super) fn new(kind: EpisodeKind, start: Moment, until: Option<Timestamp>) -> Self {
        Self {
            kind,
            name: None,
            start,
            until,
            steps: Vec::new(),
            cause: None,
            component: None,
            waits: Vec::new(),
            drawing: Drawing::default(),
        }
    }

    /// For how long a machine waited on it.
    pub(crate) fn wait_of(&self, machine: MachineId) -> Option<Span> {
        let found = self.waits.binary_search_by_key(&machine, |wait| wait.machine).ok()?;
        Some(self.waits[found].lasted)
    }
}

/// Those of `milestones` that the files show, in order of time.
pub(super) fn steps_at(subject: Subject<'_>, milestones: &[Milestone]) -> Vec<Step> {
    let step = |&milestone: &Milestone| Some(Step { name: milestone.as_str(), moment: subject.moment(milestone)? });
    let mut steps: Vec<Step> = milestones.iter().filter_map(step).collect();
    steps.sort_by_key(|step| step.moment.time());
    steps
}
