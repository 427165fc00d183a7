//! `instance-vanished`, `requeue-ignored` and `instance-duplicated`.

use std::collections::BTreeMap;

use super::cloud::stated_cause;
use super::stall::lasting_severity;
use crate::diagnose::situations::{Explanation, Instance, Sighting};
use crate::diagnose::verdict::Verdict;
use crate::lifecycle::{Clue, Subject};
use crate::model::FactKind as F;
use crate::rules::Phrase;
use crate::time::{Period, Span, Timestamp};
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity, Source, State};

const SIGHTINGS: &[F] = &[F::InstanceExists, F::InstancePending];
const ENDINGS: &[F] = &[F::CloudTerminated, F::CloudDeleting, F::Terminating, F::Terminated];
/// Cloud records have whole seconds.
const SAME_MOMENT: Span = Span::seconds(1);
/// An instance that dies this soon after its launch never really started.
const INFANCY: Span = Span::minutes(5);
/// A volume's key is asked for this close to the launch.
const KEY_USE: Span = Span::minutes(1);
/// A new pass that starts this soon after a request to wait did not wait.
const NO_WAIT: Span = Span::seconds(2);
/// One relaunch can be bad luck.
const MANY_RELAUNCHES: usize = 2;

fn instance_of(clue: Clue<'_>) -> Option<String> {
    clue.says.instance.as_deref()?.rsplit('/').next().map(str::to_ascii_lowercase)
}

fn sightings(subject: Subject<'_>) -> impl DoubleEndedIterator<Item = Clue<'_>> {
    subject.facts(SIGHTINGS).filter(|clue| clue.source() == Source::Controller)
}

/// The fact that says that the instance is gone, when nobody had asked for that.
fn disappearance(subject: Subject<'_>) -> Option<Clue<'_>> {
    let until = subject.reached(M::DeleteRequested).map_or(subject.history.now, |time| time - Span::nanos(1));
    let misses = || subject.facts(&[F::InstanceAbsent, F::InstanceDead]).filter(move |miss| miss.time() <= until);
    let logged_after =
        |seen: Clue<'_>| misses().find(|miss| miss.source() == Source::Controller && miss.entry > seen.entry);

    // After a scare that it got over, the one that counts is the last.
    let given_up = subject.reached(M::Failed).unwrap_or(until);
    let first_seen = sightings(subject).next();
    let last_seen = sightings(subject).rfind(|seen| seen.time() <= given_up).or(first_seen);
    if let Some(miss) = last_seen.and_then(logged_after) {
        return Some(miss);
    }
    // The log may have rotated since, while the object still says so: in a condition, or as why it failed.
    if let Some(condition) = misses().find(|miss| miss.source() == Source::Object) {
        return Some(condition);
    }
    if let Some(failure) = subject.facts(&[F::MachineFailed]).find(|fact| fact.cause() == Some(Cause::LaunchFailed)) {
        return Some(failure);
    }
    // What is left is a scare that it got over.
    logged_after(first_seen?)
}

/// An accepted create that then fails for a stated reason is a refusal, not a mystery.
fn was_refused_after(subject: Subject<'_>, seen: Clue<'_>) -> bool {
    let mut errors = subject.facts(&[F::CreateError, F::CloudLaunchError, F::MachineFailed]);
    !subject.has_joined() && errors.any(|error| stated_cause(error).is_some() && error.time() >= seen.time())
}

/// How often a new instance was asked for after one had been seen, if none of them ever booted.
fn futile_relaunches(subject: Subject<'_>) -> Option<usize> {
    let (mut relaunches, mut was_seen) = (0, false);
    for pass in subject.facts(&[F::CreateAttempt, F::InstanceExists, F::InstancePending]) {
        let is_attempt = pass.kind == F::CreateAttempt;
        if is_attempt && was_seen {
            relaunches += 1;
        }
        was_seen = !is_attempt;
    }
    let has_booted = subject.at(M::IgnitionRequested).is_some() || subject.has_joined();
    (relaunches >= MANY_RELAUNCHES && !has_booted).then_some(relaunches)
}

pub(super) fn vanished(subject: Subject<'_>) -> Vec<Verdict> {
    let Some(gone) = disappearance(subject) else { return Vec::new() };
    let seen = sightings(subject).rfind(|seen| seen.entry < gone.entry);
    if seen.is_some_and(|seen| was_refused_after(subject, seen)) {
        return Vec::new();
    }
    let is_failed = subject.reached(M::Failed).is_some();
    let relaunches = futile_relaunches(subject);
    let got_over_it = !is_failed && relaunches.is_none() && sightings(subject).any(|seen| seen.entry > gone.entry);
    let severity = match subject.state() {
        _ if got_over_it => Severity::Info,
        State::Ready => Severity::Info,
        State::Provisioning if subject.machine().is_some() => Severity::Warning,
        _ => lasting_severity(subject),
    };
    let last_seen = match seen {
        Some(seen) if seen.kind == F::InstancePending => Sighting::Pending,
        Some(_) => Sighting::Running,
        None => Sighting::Never,
    };
    let Inquest { explanation, proof } = Inquest::hold(subject, gone);
    let (cause, is_sure) = match explanation {
        Explanation::Terminated { .. } | Explanation::TerminatedBySomeone => (Some(Cause::Terminated), true),
        Explanation::StaleAnswer { .. } => (Some(Cause::EventualConsistency), true),
        Explanation::KeyDenied | Explanation::DiedAtLaunch => (Some(Cause::LaunchFailed), false),
        // That it vanished is sure, and no more is claimed.
        Explanation::Unsettled => (None, true),
    };
    let situation = Instance::Vanished { last_seen, is_failed, relaunches, explanation };
    let verdict = Verdict::new(K::InstanceVanished, severity, situation)
        .about(subject)
        .cause(cause)
        .doubt_unless(is_sure)
        .during(seen.map(|seen| Period { from: seen.time(), until: gone.time() }))
        .cite(proof)
        .cite(seen)
        .cite([gone])
        .cite(subject.moment(M::Failed));

    let mut verdicts = vec![verdict];
    if seen.is_some() && severity > Severity::Info {
        verdicts.extend(requeue_ignored(subject, gone));
    }
    verdicts
}

/// Whether an instance was really gone, as far as the cloud's records settle it.
struct Inquest<'a> {
    explanation: Explanation,
    proof: Option<Clue<'a>>,
}

impl<'a> Inquest<'a> {
    /// Goes from the strongest evidence to the weakest.
    fn hold(subject: Subject<'a>, gone: Clue<'a>) -> Self {
        let endings = subject.facts(ENDINGS).filter(|ending| ending.source() != Source::Controller);
        let (before, after): (Vec<_>, Vec<_>) = endings.partition(|ending| ending.time() <= gone.time() + SAME_MOMENT);
        let launch = subject.at(M::InstanceCreated).filter(|_| !subject.has_joined());
        let recent_launch = launch.filter(|&launch| gone.time().since(launch) <= INFANCY);

        Self::terminated_before(&before)
            .or_else(|| Some(Self::stale_answer(gone, later_life(subject, gone)?, None)))
            .or_else(|| Self::key_denied(subject, recent_launch?))
            .or_else(|| Self::died(gone, &before, recent_launch.is_some()))
            .or_else(|| Self::terminated_after(gone, &after))
            .unwrap_or(Self { explanation: Explanation::Unsettled, proof: None })
    }

    fn proved_by(proof: Clue<'a>, explanation: Explanation) -> Self {
        Self { explanation, proof: Some(proof) }
    }

    fn terminated_before(endings: &[Clue<'a>]) -> Option<Self> {
        let (ending, by) = endings.iter().find_map(|&ending| Some((ending, caller_of(ending)?)))?;
        Some(Self::proved_by(ending, Explanation::Terminated { at: ending.time(), by }))
    }

    /// `proof` shows that the instance was there after it had been reported gone.
    fn stale_answer(gone: Clue<'_>, proof: Clue<'a>, terminated_by: Option<String>) -> Self {
        Self::proved_by(proof, Explanation::StaleAnswer { later: proof.time().since(gone.time()), terminated_by })
    }

    /// An instance whose volume's key is refused dies as it starts.
    fn key_denied(subject: Subject<'a>, launch: Timestamp) -> Option<Self> {
        let mut denials = subject.history.facts_of(F::CloudKeyDenied);
        let denial = denials.find(|denial| denial.time().since(launch).abs() <= KEY_USE)?;
        Some(Self::proved_by(Clue::of(denial), Explanation::KeyDenied))
    }

    /// It did end, and no record says who ended it.
    fn died(gone: Clue<'a>, endings: &[Clue<'a>], was_new: bool) -> Option<Self> {
        let reported_dead = Some(gone).filter(|gone| gone.kind == F::InstanceDead);
        let death = endings.first().copied().or(reported_dead)?;
        Some(Self::proved_by(death, if was_new { Explanation::DiedAtLaunch } else { Explanation::TerminatedBySomeone }))
    }

    /// Nobody can terminate what is not there.
    fn terminated_after(gone: Clue<'_>, endings: &[Clue<'a>]) -> Option<Self> {
        let (ending, by) = endings.iter().find_map(|&ending| Some((ending, caller_of(ending)?)))?;
        Some(Self::stale_answer(gone, ending, Some(by)))
    }
}

fn caller_of(ending: Clue<'_>) -> Option<String> {
    match ending.source() {
        Source::Installer => Some("the installer".to_owned()),
        Source::Cloud if !ending.detail().is_empty() => Some(ending.detail().to_owned()),
        _ => None,
    }
}

/// A sign that the same instance was alive after it was reported gone.
fn later_life<'a>(subject: Subject<'a>, gone: Clue<'_>) -> Option<Clue<'a>> {
    // After another create, a sign of life may be the new instance's.
    let relaunch = subject.facts(&[F::CreateAttempt]).find(|attempt| attempt.entry > gone.entry);
    let instance = subject.facts(SIGHTINGS).filter(|seen| seen.entry < gone.entry).find_map(instance_of);
    let is_the_same = |sign: &Clue<'_>| {
        relaunch.is_none_or(|relaunch| sign.entry < relaunch.entry)
            || (instance.is_some() && instance_of(*sign) == instance)
    };
    let seen_again = sightings(subject).filter(is_the_same).find(|seen| seen.entry > gone.entry);
    let mut other_signs = subject.facts(&[F::CloudAlive, F::IgnitionRequest, F::CsrCreated]).filter(is_the_same);
    seen_again.or_else(|| other_signs.find(|sign| sign.time() > gone.time() + SAME_MOMENT))
}

fn requeue_ignored(subject: Subject<'_>, gone: Clue<'_>) -> Option<Verdict> {
    let is_just_before = |clue: &Clue<'_>| {
        clue.entry < gone.entry && gone.time().since(clue.time()) <= NO_WAIT && clue.entry.file() == gone.entry.file()
    };
    let asks_to_wait = |clue: &Clue<'_>| clue.kind == F::Requeue || Phrase::Requeue.is_in(clue.detail());
    let request = subject.facts(&[F::Requeue, F::InstancePending]).filter(is_just_before).rfind(asks_to_wait)?;
    // The line that gives the delay names no machine.
    let just_before = Period { from: gone.time() - NO_WAIT, until: gone.time() };
    let delay = subject.history.facts_within(F::Requeue, just_before).map(Clue::of).rfind(is_just_before);
    let asked_for = delay.and_then(|delay| Span::parse(delay.detail().split([',', ' ', '"']).next()?));
    let verdict = Verdict::new(K::RequeueIgnored, Severity::Warning, Instance::RequeueIgnored { asked_for })
        .about(subject)
        .during(Period { from: request.time(), until: gone.time() })
        .cite([request])
        .cite(delay)
        .cite([gone]);
    Some(verdict)
}

pub(super) fn duplicated(subject: Subject<'_>) -> Option<Verdict> {
    let mut first_seen: BTreeMap<String, Clue<'_>> = BTreeMap::new();
    for clue in subject.facts(&[F::InstanceExists, F::CloudLaunched]) {
        if let Some(instance) = instance_of(clue) {
            first_seen.entry(instance).or_insert(clue);
        }
    }
    let mut instances: Vec<String> = first_seen.keys().cloned().collect();
    // Only on AWS does the object spell the id as the logs do.
    if let Some(own) = subject.machine().and_then(|machine| machine.instance_id.as_ref())
        && own.starts_with("i-")
        && !first_seen.contains_key(own)
    {
        instances.push(own.clone());
    }
    if instances.len() < 2 {
        return None;
    }
    let endings = subject.facts(ENDINGS).chain(subject.facts(&[F::InstanceDead]));
    let ended: Vec<String> =
        endings.filter(|ending| ending.time() <= subject.history.now).filter_map(instance_of).collect();
    let alive = instances.iter().filter(|instance| !ended.contains(instance)).count();
    let is_leaking = alive > 1 && subject.state() != State::Deleted;
    let severity = if is_leaking && subject.state() != State::Ready { Severity::Error } else { Severity::Warning };
    let verdict = Verdict::new(K::InstanceDuplicated, severity, Instance::Duplicated { instances, is_leaking })
        .about(subject)
        .ongoing_if(is_leaking)
        .cite(first_seen.into_values());
    Some(verdict)
}
