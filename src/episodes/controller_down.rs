//! `controller-down`: from a controller's death until it works again, and who waited on it.

use super::drawing::{Drawing, Look, Phase};
use super::episode::{Episode, EpisodeKind, Step, Wait, WaitGround};
use crate::lifecycle::{CsrStatus, History, MachineFact, Subject};
use crate::model::{Component, Duty, Fact, FactKind as F, Moment};
use crate::time::{Period, Span, Timestamp};
use crate::vocab::{Cause, Milestone as M, Source};

pub(crate) const CONTROLLER_DOWN: EpisodeKind = EpisodeKind("controller-down");
pub(super) const DOWN: Phase = Phase { name: "down", look: Look::Crossed };

/// A shorter wait for a lease goes unnoticed.
const SHORTEST_WAIT: Span = Span::seconds(20);
/// A pod's times are whole seconds, and a dying process logs a little more.
const DYING: Span = Span::seconds(1);
/// One death leaves several traces. Most clearest first.
const CAUSES: [Cause; 3] = [Cause::Oom, Cause::LeaseLost, Cause::Crash];

pub(super) fn recognise(history: &History, _: &[Episode]) -> Vec<Episode> {
    let mut episodes = Vec::new();
    for component in Component::all().filter(|component| component.awaited_duties().next().is_some()) {
        let facts: Vec<&Fact> = history.facts.iter().filter(|fact| fact.component == Some(component)).collect();
        let mut rest = &facts[..];
        while let Some(death) = rest.iter().position(|fact| is_death(fact)) {
            let from_death = &rest[death..];
            let (down, back) = from_death.split_at(find_return(from_death).unwrap_or(from_death.len()));
            episodes.push(outage(history, component, from_death[0], down, back.first().copied()));
            rest = back.get(1..).unwrap_or_default();
        }
    }
    episodes
}

fn is_death(fact: &Fact) -> bool {
    matches!(fact.kind(), F::LeaseLost | F::Crash | F::ContainerFailed)
}

/// Which of the facts from a death on shows that the controller is back.
fn find_return(facts: &[&Fact]) -> Option<usize> {
    let dead_by = facts.first()?.time() + DYING;
    let is_alive = |fact: &&Fact| {
        fact.entry.source() == Source::Controller
            && !is_death(fact)
            && (fact.time() > dead_by || fact.kind() == F::LeaseAcquired)
    };
    // A restarted controller fills its caches long before it holds the lease.
    let is_at_work = |fact: &&Fact| is_alive(fact) && !matches!(fact.kind(), F::Identity | F::NodeSeen | F::ApiError);
    facts.iter().position(is_at_work).or_else(|| find_lasting_start(facts)).or_else(|| facts.iter().position(is_alive))
}

/// The container's last start, unless it died again after that.
fn find_lasting_start(facts: &[&Fact]) -> Option<usize> {
    let start = facts.iter().rposition(|fact| fact.kind() == F::ContainerStarted)?;
    let died_again = facts[start..].iter().any(|fact| is_death(fact) && fact.time() > facts[start].time());
    if died_again { None } else { Some(start) }
}

/// `down` are the facts from the first sign of `death` until it is `back`.
fn outage(history: &History, component: Component, death: &Fact, down: &[&Fact], back: Option<&Fact>) -> Episode {
    let with_cause = |cause| down.iter().copied().find(|fact| is_death(fact) && fact.says.cause == Some(cause));
    let clearest = CAUSES.into_iter().find_map(with_cause).unwrap_or(death);
    let cause = clearest.says.cause.unwrap_or(Cause::Crash);
    let start = if clearest.time() <= death.time() + DYING { clearest } else { death };
    let outage = Outage { cause, from: start.time(), until: back.map(Fact::time) };

    let mut steps = vec![Step { name: "stopped", moment: Moment::stated(clearest.entry) }];
    steps.extend(back.map(|back| Step { name: "resumed", moment: Moment::stated(back.entry) }));
    let mut waits = Vec::new();
    for subject in history.subjects().filter(|subject| subject.identity.is_machine) {
        let wait = |duty: Duty| {
            let ground = WaitGround::Stopped(component);
            Some(Wait {
                machine: subject.id,
                lasted: outage.wait_for(duty, subject)?,
                stage: duty.awaited_between()?.1,
                ground,
            })
        };
        waits.extend(component.awaited_duties().filter_map(wait).max_by_key(|wait| wait.lasted));
    }
    let mut drawing = Drawing::default();
    if !waits.is_empty() {
        drawing.stretch(DOWN, outage.from, outage.until.unwrap_or(history.now));
    }
    Episode {
        name: Some(component.to_string()),
        steps,
        cause: Some(cause),
        component: Some(component),
        waits,
        drawing,
        ..Episode::new(CONTROLLER_DOWN, Moment::stated(start.entry), outage.until)
    }
}

struct Outage {
    cause: Cause,
    from: Timestamp,
    until: Option<Timestamp>,
}

impl Outage {
    /// How much of the machine's wait for `duty` fell into the outage, if that is enough to notice.
    fn wait_for(&self, duty: Duty, subject: Subject<'_>) -> Option<Span> {
        if duty == Duty::Launch && subject.was_adopted() {
            return None;
        }
        let wait = Period { from: subject.at(duty.awaited_between()?.0)?, until: self.end_of_wait(duty, subject)? };
        let lasted = wait.overlap(Period { from: self.from, until: self.until.unwrap_or(Timestamp::MAX) })?.length();
        let is_brief_handover = self.cause == Cause::LeaseLost && self.until.is_some() && lasted < SHORTEST_WAIT;
        if is_brief_handover { None } else { Some(lasted) }
    }

    fn end_of_wait(&self, duty: Duty, subject: Subject<'_>) -> Option<Timestamp> {
        let better_end = match duty {
            // A controller that runs out of memory also fails to keep a booting machine's addresses current.
            Duty::Launch if self.cause == Cause::Oom => subject.at(M::NodeRegistered),
            Duty::Link => subject.first(&[F::NodeLinked]).map(MachineFact::time),
            _ => None,
        };
        if let Some(end) = better_end.or(subject.at(duty.awaited_between()?.1)) {
            return Some(end);
        }
        // An end that was never recorded is not a wait that never ended.
        let still_waits = match duty {
            Duty::Launch => !subject.has_instance() && !subject.has_joined(),
            Duty::Link => subject.is_unlinked(),
            Duty::ApproveClientCsr | Duty::ApproveServingCsr => subject.csrs().iter().any(CsrStatus::is_pending),
            _ => subject.machine().is_some(),
        };
        let gave_up = if duty == Duty::Remove { subject.history.now } else { subject.waited_until() };
        still_waits.then_some(gave_up)
    }
}
