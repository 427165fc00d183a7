//! `interruption`: from the notice that the cloud takes a spot instance back until its Machine is gone.

use super::drawing::{Drawing, Look, Phase};
use super::episode::{Episode, EpisodeKind, Step, steps_at};
use crate::lifecycle::Subject;
use crate::model::FactKind as F;
use crate::vocab::{Milestone as M, State};

pub(crate) const INTERRUPTION: EpisodeKind = EpisodeKind("interruption");
const TAKEN: Phase = Phase { name: "interrupted", look: Look::Crossed };

pub(super) fn recognise(subject: Subject<'_>) -> Vec<Episode> {
    let now = subject.history.now;
    let Some(notice) = subject.first(&[F::Interrupted]).filter(|notice| notice.time() <= now) else {
        return Vec::new();
    };
    let mut steps = vec![Step { name: "notice", moment: notice.stated() }];
    steps.extend(steps_at(subject, &[M::DeleteRequested, M::InstanceTerminated, M::MachineDeleted]));
    steps.sort_by_key(|step| step.moment.time());
    let until = steps.last().map(|step| step.moment.time()).filter(|_| subject.state() == State::Deleted);
    let mut drawing = Drawing::default();
    drawing.stretch(TAKEN, notice.time(), subject.reached(M::DeleteRequested).or(until).unwrap_or(now));
    vec![Episode { steps, drawing, ..Episode::new(INTERRUPTION, notice.stated(), until) }]
}
