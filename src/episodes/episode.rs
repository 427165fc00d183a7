//! What every kind of episode has.

use std::fmt;

use super::decision::Motive;
use super::drawing::Drawing;
use crate::lifecycle::Subject;
use crate::model::{Component, MachineId, Moment};
use crate::time::{Period, Span, Timestamp};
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
    /// Which part of the cluster it happened to. For a machine: an update's config, or a boot's id.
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
    /// Why a machine was made or removed.
    pub(crate) motive: Option<Motive>,
    pub(crate) outage: Option<OutageSize>,
}

/// How many clients showed an outage.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct OutageSize {
    pub(crate) hosts: usize,
    pub(crate) leases_lost: usize,
}

pub(crate) struct Step {
    pub(crate) name: &'static str,
    pub(crate) moment: Moment,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Wait {
    pub(crate) machine: MachineId,
    pub(crate) lasted: Span,
    /// What it waited for.
    pub(crate) stage: Milestone,
    pub(crate) ground: WaitGround,
}

/// What shows that it was this episode that the machine waited on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum WaitGround {
    /// The episode stopped this component, on which the machine waited.
    Stopped(Component),
    /// The component that it waited on logged the episode's errors.
    Errors,
    Timing,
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
            motive: None,
            outage: None,
        }
    }

    /// `now` ends one that lasts.
    pub(crate) fn period(&self, now: Timestamp) -> Period {
        let from = self.start.time();
        Period { from, until: self.until.unwrap_or(now).max(from) }
    }

    pub(crate) fn step(&self, name: &str) -> Option<Moment> {
        self.steps.iter().find(|step| step.name == name).map(|step| step.moment)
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
