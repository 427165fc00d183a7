//! `join`: from a new Machine, or a host's first sign of life, to a Ready Node.

use super::decision::Decision;
use super::drawing::{Drawing, Ending, Look, Phase, Sign, Stretch};
use super::episode::{Episode, EpisodeKind, steps_at};
use super::not_ready;
use crate::lifecycle::Subject;
use crate::time::{Period, Timestamp};
use crate::vocab::{Milestone as M, State};

const JOIN: EpisodeKind = EpisodeKind("join");

/// How each stage is drawn, by the milestone that ends it.
const LOOKS: [(M, Look); 7] = [
    (M::InstanceRequested, Look::Low),
    (M::InstanceCreated, Look::Faint),
    (M::IgnitionRequested, Look::Light),
    (M::ClientCsrCreated, Look::Dark),
    (M::ClientCsrApproved, Look::Half),
    (M::NodeRegistered, Look::Dark),
    (M::NodeReady, Look::Solid),
];
/// Time on the way that belongs to no stage in the tables, mostly because a milestone is not in the files.
pub(crate) const JOINING: Phase = Phase { name: "joining", look: Look::Thin };

/// The milestones at which a lane may begin. The first two are not the host's own if it ran before its Machine.
const INSTANCE_STARTS: [M; 2] = [M::Created, M::InstanceCreated];
const HOST_STARTS: [M; 3] = [M::IgnitionRequested, M::ClientCsrCreated, M::NodeRegistered];

pub(super) fn recognise(subject: Subject<'_>) -> Vec<Episode> {
    let mut steps = steps_at(subject, M::of_joining());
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

fn draw(subject: Subject<'_>) -> Drawing {
    let mut drawing = Drawing::default();
    let deleting = subject.reached(M::DeleteRequested).unwrap_or(Timestamp::MAX);
    let starts = starts_before(subject, deleting);
    let last_start = starts.last().copied();
    let ready = subject.moment(M::NodeReady).filter(|moment| !moment.is_inferred()).map(|moment| moment.time());
    let outcome = outcome(subject, ready, last_start);
    let given_up = if subject.has_joined() { None } else { subject.reached(M::DeleteRequested) };
    let end = outcome.map(|sign| sign.time).or(given_up).or(last_start);

    let mut stages: Vec<Stretch> = LOOKS.iter().filter_map(|&(end, look)| stage(subject, end, look)).collect();
    stages.retain(|stage| stage.period.from < deleting);
    if let (Some(&from), Some(until)) = (starts.first(), end) {
        draw_between(&stages, Period { from, until }, &mut drawing);
    }
    // It runs beside `ready`, so it is worth drawing only if it outlasts that, and then goes underneath.
    let serving = stage(subject, M::ServingCsrApproved, Look::Dashed);
    drawing.stretches.extend(serving.filter(|serving| ready.is_some_and(|ready| ready < serving.period.until)));
    drawing.stretches.extend(stages);
    drawing.signs.extend(outcome);

    if ready.is_none() {
        return drawing;
    }
    if subject.state() == State::Failed || (subject.state() == State::NotReady && subject.lacks_node()) {
        drawing.sign(Ending::Stuck, subject.reached(M::Failed).unwrap_or(subject.history.now));
    }
    drawing
}

/// With the name and the duration that the tables give it.
fn stage(subject: Subject<'_>, end: M, look: Look) -> Option<Stretch> {
    let stage = subject.flavours().stage_ending_at(end)?;
    let from = subject.reached(stage.start)?;
    let lasted = subject.stage(end).or_else(|| subject.waited_so_far(end))?;
    Some(Stretch {
        phase: Phase { name: &stage.heading.as_ref()?.name, look },
        period: Period { from, until: from + lasted },
    })
}

/// Draws the parts of `whole` that none of `stages` covers.
fn draw_between(stages: &[Stretch], whole: Period, drawing: &mut Drawing) {
    let mut covered: Vec<Period> = stages.iter().map(|stage| stage.period).collect();
    covered.sort_unstable_by_key(|period| period.from);
    let mut drawn_until = whole.from;
    for period in covered.into_iter().chain([Period::at(whole.until)]) {
        let next = period.from.min(whole.until);
        if drawn_until < next {
            drawing.stretch(JOINING, drawn_until, next);
        }
        drawn_until = drawn_until.max(period.until);
    }
}

/// In order of time.
fn starts_before(subject: Subject<'_>, deleting: Timestamp) -> Vec<Timestamp> {
    let of_instance: &[M] = if subject.was_adopted() && subject.has_joined() { &[] } else { &INSTANCE_STARTS };
    let reached = of_instance.iter().chain(&HOST_STARTS).filter_map(|&milestone| subject.reached(milestone));
    let mut starts: Vec<Timestamp> = reached.filter(|&time| time < deleting).collect();
    starts.sort_unstable();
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
