//! `removal`: from the request to delete a Machine until it is gone.

use super::decision::Decision;
use super::drawing::{Drawing, Ending, Look, Phase};
use super::episode::{Episode, EpisodeKind, steps_at};
use crate::lifecycle::{STALLS_AFTER, Subject};
use crate::vocab::{Milestone as M, State};

const REMOVAL: EpisodeKind = EpisodeKind("removal");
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
