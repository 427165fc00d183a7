//! `join`: from a new Machine, or a host's first sign of life, to a Ready Node.

use super::decision::Decision;
use super::drawing::{Drawing, Ending, Look, Phase, Sign};
use super::episode::{Episode, EpisodeKind, steps_at};
use super::not_ready;
use crate::lifecycle::{CsrStory, Subject};
use crate::model::JOINING_MILESTONES;
use crate::time::Timestamp;
use crate::vocab::{Milestone as M, State};

const JOIN: EpisodeKind = EpisodeKind("join");

const LAUNCH: Phase = Phase { name: "launch", look: Look::Faint };
const BOOT: Phase = Phase { name: "boot", look: Look::Light };
const FIRST_BOOT: Phase = Phase { name: "first boot", look: Look::Dark };
const JOINING: Phase = Phase { name: "join", look: Look::Solid };
const SERVING_WAIT: Phase = Phase { name: "serving CSR", look: Look::Dashed };

/// The phase that each milestone begins. The first two are not the host's own if it ran before its Machine was made.
const INSTANCE_PHASES: [(M, Phase); 2] = [(M::Created, LAUNCH), (M::InstanceCreated, BOOT)];
const HOST_PHASES: [(M, Phase); 3] =
    [(M::IgnitionRequested, FIRST_BOOT), (M::ClientCsrCreated, JOINING), (M::NodeRegistered, JOINING)];

pub(super) fn recognise(subject: Subject<'_>) -> Vec<Episode> {
    let mut steps = steps_at(subject, &JOINING_MILESTONES);
    if subject.at(M::NodeReady).is_none() {
        steps.extend(steps_at(subject, &[M::Failed]));
    }
    let (Some(first), Some(last)) = (steps.first(), steps.last()) else { return Vec::new() };
    let is_under_way =
        subject.at(M::NodeReady).is_none() && matches!(subject.state(), State::Provisioning | State::Stalled);
    let until = if is_under_way { None } else { Some(last.moment.time()) };
    let start = first.moment;
    let episode = Episode { steps, drawing: draw(subject), ..Episode::new(JOIN, start, until) };
    vec![Decision::explain(Decision::to_make(subject), episode)]
}

struct PhaseStart {
    phase: Phase,
    time: Timestamp,
}

fn draw(subject: Subject<'_>) -> Drawing {
    let mut drawing = Drawing::default();
    let starts = phase_starts(subject);
    let last_start = starts.last().map(|start| start.time);
    let ready = subject.moment(M::NodeReady).filter(|moment| !moment.is_inferred()).map(|moment| moment.time());
    let outcome = outcome(subject, ready, last_start);
    let given_up = if subject.has_joined() { None } else { subject.reached(M::DeleteRequested) };
    let end = outcome.map(|sign| sign.time).or(given_up);
    for (at, start) in starts.iter().enumerate() {
        let until = starts.get(at + 1).map(|next| next.time).or(end).unwrap_or(start.time);
        drawing.stretch(start.phase, start.time, until);
    }
    drawing.signs.extend(outcome);

    let Some(ready) = ready else { return drawing };
    if let Some(until) = serving_wait_end(subject)
        && ready < until
    {
        drawing.stretch(SERVING_WAIT, ready, until);
    }
    if subject.state() == State::Failed || (subject.state() == State::NotReady && subject.node().is_none()) {
        drawing.sign(Ending::Stuck, subject.reached(M::Failed).unwrap_or(subject.history.now));
    }
    drawing
}

/// In order of time.
fn phase_starts(subject: Subject<'_>) -> Vec<PhaseStart> {
    let instance_phases: &[_] = if subject.was_adopted() && subject.has_joined() { &[] } else { &INSTANCE_PHASES };
    let deleting = subject.reached(M::DeleteRequested).unwrap_or(Timestamp::MAX);
    let mut starts = Vec::new();
    for &(milestone, phase) in instance_phases.iter().chain(&HOST_PHASES) {
        if let Some(time) = subject.reached(milestone).filter(|&time| time < deleting) {
            starts.push(PhaseStart { phase, time });
        }
    }
    // The controller can learn of an instance after it has booted. No phase starts later than the next.
    let mut next = Timestamp::MAX;
    for start in starts.iter_mut().rev() {
        start.time = start.time.min(next);
        next = start.time;
    }
    starts
}

fn outcome(subject: Subject<'_>, ready: Option<Timestamp>, last_start: Option<Timestamp>) -> Option<Sign> {
    let now = subject.history.now;
    let (ending, time) = match (ready, subject.state(), subject.reached(M::Failed)) {
        (Some(ready), ..) => (Ending::Ready, ready),
        // When it first became Ready is not known.
        (None, State::Ready, _) => (Ending::Ready, last_start?),
        (None, State::NotReady, _) if !not_ready::recognise(subject).is_empty() => (Ending::Ready, last_start?),
        (None, _, Some(failed)) => (Ending::Stuck, failed),
        (None, State::Provisioning, None) => (Ending::Going, now),
        (None, State::Stalled | State::NotReady, None) => (Ending::Stuck, now),
        _ => return None,
    };
    Some(Sign { ending, time })
}

fn serving_wait_end(subject: Subject<'_>) -> Option<Timestamp> {
    let still_waits = subject.at(M::ServingCsrCreated).is_some() && subject.csrs().iter().any(CsrStory::is_pending);
    subject.reached(M::ServingCsrApproved).or(still_waits.then_some(subject.history.now))
}
