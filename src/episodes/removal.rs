//! How a machine ends. `removal` runs from the request to delete it until it is gone, and `interruption` from the
//! notice that the cloud takes its spot instance back.

use super::decision::Decision;
use super::drawing::{Drawing, Ending, Look, Phase};
use super::episode::{Episode, EpisodeKind, Step, steps_at};
use crate::lifecycle::{STALLS_AFTER, Subject};
use crate::model::FactKind as F;
use crate::vocab::{Milestone as M, State};

pub(crate) const REMOVAL: EpisodeKind = EpisodeKind("removal");
const DELETE: Phase = Phase { name: "delete", look: Look::Hatched };
const STEPS: [M; 5] = [M::DeleteRequested, M::DrainFinished, M::InstanceTerminated, M::NodeDeleted, M::MachineDeleted];

pub(super) fn recognise(subject: Subject<'_>) -> Vec<Episode> {
    let (Some(start), Some(from)) = (subject.moment(M::DeleteRequested), subject.reached(M::DeleteRequested)) else {
        return Vec::new();
    };
    let now = subject.history.now;
    let (ending, until) = match subject.state() {
        State::Deleting if now.since(from) > STALLS_AFTER => (Ending::Stuck, None),
        State::Deleting => (Ending::Going, None),
        _ => (Ending::Gone, Some(subject.latest().map_or(from, |(_, moment)| moment.time()))),
    };
    let mut drawing = Drawing::default();
    drawing.stretch(DELETE, from, until.unwrap_or(now));
    drawing.sign(ending, until.unwrap_or(now));
    let episode = Episode { steps: steps_at(subject, &STEPS), drawing, ..Episode::new(REMOVAL, start, until) };
    vec![Decision::explain(Decision::to_remove(subject), episode)]
}

pub(crate) const INTERRUPTION: EpisodeKind = EpisodeKind("interruption");
const TAKEN: Phase = Phase { name: "interrupted", look: Look::Crossed };

pub(super) fn interruptions(subject: Subject<'_>) -> Vec<Episode> {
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
