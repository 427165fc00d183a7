//! `not-ready`: a spell in which a Node that had been Ready was not.

use super::drawing::{Drawing, Ending, Look, Phase};
use super::episode::{Episode, EpisodeKind, Step};
use crate::lifecycle::{MachineFact, STALLS_AFTER, Subject};
use crate::model::{FactKind as F, Moment};
use crate::rules::Phrase;
use crate::time::{Period, Span, Timestamp};
use crate::vocab::{Cause, Milestone as M, Source, State};

pub(crate) const NOT_READY: EpisodeKind = EpisodeKind("not-ready");
const UNREADY: Phase = Phase { name: "not Ready", look: Look::Crossed };

const CHANGES: &[F] = &[F::NodeUnready, F::NotReadyCondition, F::NodeReady, F::NodeRecovered, F::ReadyCondition];
/// A new Node's condition is dated when it registers, so a later date is a change.
const REGISTERING: Span = Span::minutes(1);
/// A controller sees a change this long after the Node has made it.
const SEEN_WITHIN: Span = Span::seconds(5);
/// Pressure this long before a spell may be why it began.
const PRESSURE_BEFORE: Span = Span::minutes(5);

pub(super) fn recognise(subject: Subject<'_>) -> Vec<Episode> {
    let last = subject.reached(M::DeleteRequested).unwrap_or(Timestamp::MAX);
    // The Node's own condition says since when it has not been Ready.
    let unready_since = subject.last(&[F::NotReadyCondition]).map(|condition| condition.time());
    let mut episodes = Vec::new();
    let mut signs: Vec<MachineFact<'_>> = Vec::new();
    let mut ready_since = None;
    for fact in subject.facts(CHANGES).filter(|fact| fact.time() < last) {
        if !matches!(fact.kind, F::NodeUnready | F::NotReadyCondition) {
            episodes.extend(spell(subject, &std::mem::take(&mut signs), Some(fact.stated())));
            ready_since = Some(fact.time());
        } else if ready_since
            .is_none_or(|since| fact.time() > since + SEEN_WITHIN || fact.source() != Source::Controller)
            && ends_readiness(subject, fact)
        {
            // These tell of a change, so the Node had recovered since the last.
            let is_repeated = |earlier: &MachineFact<'_>| {
                is_change(subject, fact)
                    && is_change(subject, *earlier)
                    && fact.time().since(earlier.time()) > REGISTERING
            };
            let is_unbroken = unready_since.is_some_and(|since| since + REGISTERING < fact.time());
            if !is_unbroken && signs.iter().rfind(|sign| is_change(subject, **sign)).is_some_and(is_repeated) {
                episodes.extend(spell(subject, &std::mem::take(&mut signs), Some(fact.deduced())));
            }
            signs.push(fact);
        }
    }
    // The object has the last word.
    if subject.node().is_none_or(|node| node.ready != Some(true)) && !subject.is_leaving() {
        episodes.extend(spell(subject, &signs, None));
    }
    episodes
}

/// It is stated once, when the Node turns.
fn is_change(subject: Subject<'_>, fact: MachineFact<'_>) -> bool {
    fact.kind == F::NodeUnready
        && (fact.source() == Source::Event || Phrase::TurnedNotReady.is_in(&subject.history.texts.message(&fact.entry)))
}

/// A Node that is still joining is reported as not Ready too.
fn ends_readiness(subject: Subject<'_>, fact: MachineFact<'_>) -> bool {
    if Phrase::StillReady.is_in(fact.detail()) {
        return false;
    }
    if let Some(ready) = subject.at(M::NodeReady) {
        return fact.time() > ready;
    }
    let is_older_than = |age| subject.at(M::NodeRegistered).is_some_and(|registered| fact.time() > registered + age);
    match fact.source() {
        Source::Event | Source::Test => true,
        Source::Object => is_older_than(REGISTERING),
        _ => Phrase::HeartbeatLost.is_in(fact.detail()) || is_older_than(STALLS_AFTER),
    }
}

fn spell(subject: Subject<'_>, signs: &[MachineFact<'_>], recovery: Option<Moment>) -> Option<Episode> {
    let (start, now) = (signs.first()?.stated(), subject.history.now);
    let until = recovery.map(|recovery| recovery.time());
    let mut steps = vec![Step { name: "not_ready", moment: start }];
    let around = Period { from: start.time() - PRESSURE_BEFORE, until: until.unwrap_or(now) };
    let pressure = subject.facts_within(&[F::NodePressure], around).next();
    steps.extend(pressure.map(|sign| Step { name: "pressure", moment: sign.stated() }));
    steps.extend(recovery.map(|moment| Step { name: "recovered", moment }));
    steps.sort_by_key(|step| step.moment.time());

    let says = |phrase: Phrase| signs.iter().any(|sign| phrase.is_in(sign.detail()));
    let cause = if says(Phrase::NoNetworkPlugin) {
        Some(Cause::Network)
    } else if says(Phrase::RuntimeTrouble) {
        Some(Cause::Kubelet)
    } else {
        pressure.map(|_| Cause::Pressure)
    };
    let mut drawing = Drawing::default();
    drawing.stretch(UNREADY, start.time(), until.unwrap_or(now));
    match until {
        Some(until) => drawing.sign(Ending::Ready, until),
        None if subject.state() == State::NotReady => drawing.sign(Ending::Stuck, now),
        None => {}
    }
    Some(Episode { steps, cause, drawing, ..Episode::new(NOT_READY, start, until) })
}
