//! `update`: a Node's way to a new MachineConfig, from whichever of objects, Events and logs tell of it.

use super::drawing::{Drawing, Ending, Look, Phase, REBOOT};
use super::episode::{Episode, EpisodeKind, Step};
use crate::lifecycle::{MachineFact, STALLS_AFTER, Subject};
use crate::model::{Basis, FactKind as F, Moment};
use crate::parse::objects::NodeConfig;
use crate::time::{Span, Timestamp};
use crate::vocab::{Milestone as M, vocabulary};

pub(crate) const UPDATE: EpisodeKind = EpisodeKind("update");
pub(super) const UPDATING: Phase = Phase { name: "update", look: Look::Ruled };
const DRAINING: Phase = Phase { name: "drain", look: Look::Waved };

/// A new Node is given its current config and its target together.
const TOGETHER: Span = Span::seconds(5);
/// The last steps are reported by several sources, within this long of each other.
const WINDING_UP: Span = Span::minutes(2);

const TRACES: &[F] = &[
    F::UpdateTargeted,
    F::ConfigCurrent,
    F::UpdateStarted,
    F::Cordoned,
    F::CordonTaint,
    F::UpdateDraining,
    F::UpdateDrainError,
    F::UpdateDrained,
    F::OsUpdating,
    F::Rebooting,
    F::RebootSkipped,
    F::NodeUnready,
    F::NotReadyCondition,
    F::NodeReady,
    F::NodeRecovered,
    F::ReadyCondition,
    F::Uncordoned,
    F::UpdateSettled,
    F::UpdateCompleted,
];

vocabulary! {
    /// In the order in which they happen.
    pub(crate) enum UpdateStep {
        Target = "target_set",
        Start = "started",
        Cordon = "cordon",
        Drain = "drain",
        Drained = "drained",
        OsUpdate = "os_update",
        Reboot = "reboot",
        NoReboot = "reboot_skipped",
        Down = "not_ready",
        Ready = "ready",
        Uncordon = "uncordon",
        Done = "done",
    }
}

#[derive(Default)]
struct Update {
    target: Option<String>,
    steps: Vec<(UpdateStep, Moment)>,
    until: Option<Timestamp>,
}

impl Update {
    fn has(&self, step: UpdateStep) -> bool {
        self.steps.iter().any(|&(taken, _)| taken == step)
    }

    fn is_only_targeted(&self) -> bool {
        matches!(self.steps[..], [(UpdateStep::Target, _)])
    }

    fn note(&mut self, step: UpdateStep, fact: MachineFact<'_>) {
        if !self.has(step) {
            self.steps.push((step, fact.stated()));
        }
        if step >= UpdateStep::Uncordon {
            self.until = Some(fact.time());
        }
    }

    fn takes(&self, step: UpdateStep, time: Timestamp) -> bool {
        use UpdateStep::{Done, Down, Drained, Ready, Reboot, Uncordon};
        if let Some(until) = self.until {
            return step >= Uncordon && time.since(until) <= WINDING_UP && !self.has(step);
        }
        match step {
            // The controller says the same when it has uncordoned a Node.
            Drained => self.steps.iter().all(|&(taken, _)| taken < Drained),
            Down => self.has(Drained) || self.has(Reboot),
            Ready => self.has(Down) || self.has(Reboot),
            // A daemon that restarts says that it is done, with its old config.
            Uncordon | Done => !self.is_only_targeted(),
            _ => true,
        }
    }
}

/// Follows one Node's traces in order.
#[derive(Default)]
struct Follower {
    updates: Vec<Update>,
    current: Option<String>,
}

impl Follower {
    fn see(&mut self, fact: MachineFact<'_>, config: Option<&NodeConfig>) {
        let named = config_name(fact.detail());
        match fact.kind {
            F::ConfigCurrent => self.see_current(fact, named),
            F::UpdateTargeted if named.is_none() || named == self.current => {}
            F::UpdateTargeted => self.begin(UpdateStep::Target, fact, named),
            // A daemon also goes through an update to apply a rotated certificate.
            F::UpdateStarted if fact.detail().split(' ').next() == named.as_deref() => {}
            F::UpdateStarted => self.begin(UpdateStep::Start, fact, named),
            F::Cordoned => self.begin(UpdateStep::Cordon, fact, None),
            F::CordonTaint if config.is_some_and(NodeConfig::is_updating) => self.begin(UpdateStep::Cordon, fact, None),
            F::CordonTaint => {}
            F::UpdateDraining | F::UpdateDrainError => self.begin(UpdateStep::Drain, fact, None),
            F::Rebooting => self.begin(UpdateStep::Reboot, fact, named),
            F::UpdateCompleted if self.last_at(fact.time()).is_none() => self.begin(UpdateStep::Done, fact, named),
            F::UpdateCompleted => self.finish(fact),
            F::UpdateDrained => self.add(UpdateStep::Drained, fact),
            F::OsUpdating => self.add(UpdateStep::OsUpdate, fact),
            F::RebootSkipped => self.add(UpdateStep::NoReboot, fact),
            F::NodeUnready | F::NotReadyCondition => self.add(UpdateStep::Down, fact),
            F::Uncordoned => self.add(UpdateStep::Uncordon, fact),
            F::UpdateSettled => self.add(UpdateStep::Done, fact),
            _ => self.add(UpdateStep::Ready, fact),
        }
    }

    fn see_current(&mut self, fact: MachineFact<'_>, named: Option<String>) {
        if let Some(update) = self.last_at(fact.time()).filter(|update| update.target == named) {
            let came_together = update.steps.iter().all(|(_, moment)| fact.time().since(moment.time()) <= TOGETHER);
            if update.is_only_targeted() && came_together {
                self.updates.pop();
            } else {
                self.finish(fact);
            }
        }
        self.current = named;
    }

    /// The update that is going on, or has only just ended.
    fn last_at(&mut self, time: Timestamp) -> Option<&mut Update> {
        self.updates.last_mut().filter(|update| update.until.is_none_or(|until| time.since(until) <= WINDING_UP))
    }

    /// For a step that shows an update by itself.
    fn begin(&mut self, step: UpdateStep, fact: MachineFact<'_>, target: Option<String>) {
        let is_another = |update: &Update| {
            let has_other_target = target.is_some() && update.target.is_some() && update.target != target;
            update.until.is_some() || (has_other_target && update.has(UpdateStep::Reboot))
        };
        if self.updates.last().is_none_or(is_another) {
            self.updates.push(Update::default());
        }
        let Some(update) = self.updates.last_mut() else { return };
        update.target = target.or(update.target.take());
        update.note(step, fact);
    }

    fn add(&mut self, step: UpdateStep, fact: MachineFact<'_>) {
        if let Some(update) = self.updates.last_mut().filter(|update| update.takes(step, fact.time())) {
            update.note(step, fact);
        }
    }

    fn finish(&mut self, fact: MachineFact<'_>) {
        if let Some(update) = self.last_at(fact.time()) {
            update.note(UpdateStep::Done, fact);
        }
    }
}

/// The last word, since some messages say what kind of thing it is.
pub(super) fn config_name(detail: &str) -> Option<String> {
    let name = detail.split(" (").next()?.rsplit(' ').next()?.trim_matches(['"', '\\']);
    (!name.is_empty()).then(|| name.to_owned())
}

pub(super) fn recognise(subject: Subject<'_>) -> Vec<Episode> {
    let (registered, config) = (subject.at(M::NodeRegistered), subject.config());
    let mut follower = Follower::default();
    for fact in subject.facts(TRACES).filter(|fact| Some(fact.time()) >= registered) {
        follower.see(fact, config);
    }
    let mut updates = follower.updates;
    let is_of_joining = |update: &Update| {
        let is_early = |&(_, moment): &(_, Moment)| registered.is_some_and(|time| moment.time() < time + STALLS_AFTER);
        update.is_only_targeted() && update.steps.iter().all(is_early)
    };
    updates.retain(|update| !is_of_joining(update));

    // The object has the last word on whether one is going on.
    let goes_on = config.map_or(!subject.is_leaving(), NodeConfig::is_updating);
    let open = updates.pop_if(|last| goes_on && last.until.is_none());
    let mut episodes: Vec<Episode> = updates.into_iter().filter_map(|update| ended(subject, update)).collect();
    if open.is_some() || config.is_some_and(NodeConfig::is_updating) {
        episodes.extend(ongoing(subject, open.unwrap_or_default()));
    } else if episodes.is_empty() {
        episodes.extend(finished_by_objects(subject));
    }
    episodes
}

fn ended(subject: Subject<'_>, update: Update) -> Option<Episode> {
    let until = update.until.or(update.steps.last().map(|(_, moment)| moment.time()));
    Some(episode(subject, update.steps.first()?.1, Update { until, ..update }))
}

/// Annotations state no time. Without a step, all that is known is that it began after its pool's rollout did.
fn ongoing(subject: Subject<'_>, update: Update) -> Option<Episode> {
    let status = subject.facts(&[F::UpdateStatus]).next_back().map(MachineFact::deduced);
    let start = update.steps.first().map(|&(_, moment)| moment).or_else(|| rollout_began(subject)).or(status)?;
    let target = subject.config().and_then(|config| config.desired.clone()).or(update.target);
    Some(episode(subject, start, Update { target, ..update }))
}

/// It has its pool's target, and became Ready again since the rollout began.
fn finished_by_objects(subject: Subject<'_>) -> Option<Episode> {
    let (began, ready) = (rollout_began(subject)?, subject.last(&[F::ReadyCondition])?);
    let (_, _, pool) = subject.history.objects.pools().find(|(_, object, _)| Some(&*object.name) == subject.pool())?;
    let has_target = subject.config()?.current == pool.target;
    if !has_target || ready.time() < began.time() || subject.at(M::NodeRegistered) >= Some(began.time()) {
        return None;
    }
    let steps = vec![(UpdateStep::Ready, ready.stated())];
    Some(episode(subject, ready.deduced(), Update { target: pool.target.clone(), steps, until: Some(ready.time()) }))
}

fn rollout_began(subject: Subject<'_>) -> Option<Moment> {
    let history = subject.history;
    let (id, _, pool) = history.objects.pools().find(|(_, object, _)| Some(&*object.name) == subject.pool())?;
    let began = history.facts_from(id).find(|fact| fact.kind() == F::PoolUpdating)?;
    pool.is_behind().then(|| Moment::new(began.entry, Basis::Deduced))
}

fn episode(subject: Subject<'_>, start: Moment, update: Update) -> Episode {
    let end = update.until.unwrap_or(subject.history.now);
    let mut drawing = Drawing::default();
    if update.steps.is_empty() {
        drawing.stretch(UPDATING, start.time(), end);
    }
    for (at, &(step, moment)) in update.steps.iter().enumerate() {
        let phase = match step {
            UpdateStep::Cordon | UpdateStep::Drain => DRAINING,
            UpdateStep::Reboot | UpdateStep::Down => REBOOT,
            _ => UPDATING,
        };
        drawing.stretch(phase, moment.time(), update.steps.get(at + 1).map_or(end, |(_, next)| next.time()));
    }
    let ending = match update.until {
        Some(_) => Ending::Ready,
        None if subject.config().is_some_and(NodeConfig::is_degraded) => Ending::Stuck,
        None => Ending::Going,
    };
    drawing.sign(ending, end);
    let steps = update.steps.into_iter().map(|(step, moment)| Step { name: step.as_str(), moment }).collect();
    Episode { name: update.target, steps, drawing, ..Episode::new(UPDATE, start, update.until) }
}

vocabulary! {
    /// Spelled as tables head them.
    pub(crate) enum UpdatePart {
        Drain = "drain",
        OsUpdate = "os-update",
        Reboot = "reboot",
        Whole = "total",
    }
}

use UpdateStep as S;

impl UpdatePart {
    /// The steps that may begin it and those that may end it, the best first.
    fn bounds(self) -> [&'static [S]; 2] {
        match self {
            Self::Drain => [&[S::Cordon, S::Drain], &[S::Drained, S::OsUpdate]],
            Self::OsUpdate => [&[S::Drained, S::OsUpdate], &[S::Reboot, S::NoReboot]],
            Self::Reboot => [&[S::Reboot, S::Down], &[S::Ready, S::Uncordon, S::Done]],
            Self::Whole => [&[S::Target, S::Start, S::Cordon, S::Drain], &[S::Done, S::Uncordon]],
        }
    }
}

impl Episode {
    pub(crate) fn update_step(&self, step: S) -> Option<Timestamp> {
        self.step(step.as_str()).map(|moment| moment.time())
    }

    /// The furthest that an update has got.
    pub(crate) fn furthest_step(&self) -> Option<S> {
        self.steps.iter().filter_map(|step| S::from_word(step.name)).max()
    }

    /// `None` unless the files show both ends of that part of an update.
    pub(crate) fn took(&self, part: UpdatePart) -> Option<Span> {
        let [from, until] = part.bounds().map(|steps| self.first_of(steps));
        Some(until?.since(from?).max(Span::ZERO))
    }

    /// For the part at which an update stands at `now`.
    pub(crate) fn taken_so_far(&self, part: UpdatePart, now: Timestamp) -> Option<Span> {
        let [starts, ends] = part.bounds();
        let is_at_it = self.until.is_none() && ends.iter().all(|&end| self.furthest_step() < Some(end));
        Some(now.since(self.first_of(starts).filter(|_| is_at_it)?))
    }

    fn first_of(&self, steps: &[S]) -> Option<Timestamp> {
        steps.iter().find_map(|&step| self.update_step(step))
    }
}
