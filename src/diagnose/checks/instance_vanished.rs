//! `instance-vanished`, and `requeue-ignored`, which is one reason why an instance seems to.

use super::create_failed::{CREATE_ERRORS, stated_cause};
use super::lasting_severity;
use crate::diagnose::advice::Advice;
use crate::diagnose::verdict::{DURATION, Verdict};
use crate::lifecycle::{MachineFact, Subject};
use crate::model::FactKind as F;
use crate::rules::Phrase;
use crate::time::{Period, Span};
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity, Source, State};

const SIGHTINGS: &[F] = &[F::InstanceExists, F::InstancePending];
pub(super) const ENDINGS: &[F] = &[F::CloudTerminated, F::CloudDeleting, F::Terminating, F::Terminated];
/// Cloud records have whole seconds.
const SAME_MOMENT: Span = Span::seconds(1);
/// An instance that dies this soon after its launch never really started.
const STARTING: Span = Span::minutes(5);
/// A volume's key is asked for this close to the launch.
const KEY_USE: Span = Span::minutes(1);
/// A new pass that starts this soon after a request to wait did not wait.
const NO_WAIT: Span = Span::seconds(2);
/// One relaunch can be bad luck.
const MANY_RELAUNCHES: usize = 2;

fn sightings(subject: Subject<'_>) -> impl DoubleEndedIterator<Item = MachineFact<'_>> {
    subject.facts(SIGHTINGS).filter(|fact| fact.source() == Source::Controller)
}

/// The fact that says that the instance is gone, when nobody had asked for that.
fn disappearance(subject: Subject<'_>) -> Option<MachineFact<'_>> {
    let until = subject.reached(M::DeleteRequested).map_or(subject.history.now, |time| time - Span::nanos(1));
    let misses = || subject.facts(&[F::InstanceAbsent, F::InstanceDead]).filter(move |miss| miss.time() <= until);
    let logged_after =
        |seen: MachineFact<'_>| misses().find(|miss| miss.source() == Source::Controller && miss.entry > seen.entry);
    let (first_seen, given_up) = (sightings(subject).next(), subject.reached(M::Failed).unwrap_or(until));
    let last_seen = sightings(subject).rfind(|seen| seen.time() <= given_up).or(first_seen);
    // The log may have rotated since, while the object still says so: in a condition, or as why it failed.
    let by_object = || {
        let failure = || subject.facts(&[F::MachineFailed]).find(|fact| fact.cause() == Some(Cause::LaunchFailed));
        misses().find(|miss| miss.source() == Source::Object).or_else(failure)
    };
    // What is left is a miss that it got over.
    last_seen.and_then(logged_after).or_else(by_object).or_else(|| logged_after(first_seen?))
}

/// How often a new instance was asked for after one had been seen, if none of them ever booted.
fn futile_relaunches(subject: Subject<'_>) -> Option<usize> {
    let are_attempts = subject
        .facts(&[F::CreateAttempt, F::InstanceExists, F::InstancePending])
        .map(|pass| pass.kind == F::CreateAttempt);
    let relaunches = are_attempts.clone().zip(are_attempts.skip(1)).filter(|&pair| pair == (false, true)).count();
    let has_booted = subject.at(M::IgnitionRequested).is_some() || subject.has_joined();
    (relaunches >= MANY_RELAUNCHES && !has_booted).then_some(relaunches)
}

pub(super) fn check(subject: Subject<'_>) -> Vec<Verdict> {
    let Some(gone) = disappearance(subject) else { return Vec::new() };
    let seen = sightings(subject).rfind(|seen| seen.entry < gone.entry);
    // An accepted create that then fails for a stated reason is a refusal, not a mystery.
    let is_refusal = |error: MachineFact<'_>| {
        stated_cause(error.cause()).is_some() && seen.is_some_and(|seen| error.time() >= seen.time())
    };
    if !subject.has_joined() && subject.facts(CREATE_ERRORS).any(is_refusal) {
        return Vec::new();
    }
    let (is_failed, relaunches) = (subject.reached(M::Failed).is_some(), futile_relaunches(subject));
    let got_over_it = !is_failed && relaunches.is_none() && sightings(subject).any(|seen| seen.entry > gone.entry);
    let severity = match subject.state() {
        _ if got_over_it => Severity::Info,
        State::Ready => Severity::Info,
        State::Provisioning if subject.machine().is_some() => Severity::Warning,
        _ => lasting_severity(subject),
    };
    let opening = match seen.map(|seen| seen.kind) {
        Some(F::InstancePending) => {
            format!("The instance was pending, and {DURATION} later the controller could not find it")
        }
        Some(_) => format!("The controller saw the instance, and {DURATION} later could not find it"),
        None => "The controller cannot find the instance that it created".to_owned(),
    };
    let verdict =
        Verdict::new(K::InstanceVanished, severity, opening + if is_failed { " and failed the Machine." } else { "." })
            .and(relaunches.map(|relaunches| format!("It has been launched again {relaunches} times.")));
    let verdict = explain(verdict, subject, gone)
        .advise(is_failed.then_some(Advice("replace-machine")))
        .about(subject)
        .during(seen.map(|seen| Period { from: seen.time(), until: gone.time() }))
        .cite(seen)
        .cite([gone])
        .cite(subject.moment(M::Failed));
    let reason = requeue_ignored(subject, gone).filter(|_| seen.is_some() && severity > Severity::Info);
    [verdict].into_iter().chain(reason).collect()
}

/// Says whether the instance was really gone, going from the strongest evidence to the weakest.
fn explain(verdict: Verdict, subject: Subject<'_>, gone: MachineFact<'_>) -> Verdict {
    let endings = subject.facts(ENDINGS).filter(|ending| ending.source() != Source::Controller);
    let (before, after): (Vec<_>, Vec<_>) = endings.partition(|ending| ending.time() <= gone.time() + SAME_MOMENT);
    let launch =
        subject.at(M::InstanceCreated).filter(|&launch| !subject.has_joined() && gone.time().since(launch) <= STARTING);
    let mut denials = subject.history.facts_of(F::CloudKeyDenied);
    let stale = |verdict: Verdict, proof: MachineFact<'_>, how: &str| {
        let later = proof.time().since(gone.time());
        let verdict = verdict
            .and(format!("The cloud's answer was stale: the instance was still there {later} later, when {how}."));
        verdict.advise(Advice("instance-vanished")).cause(Cause::EventualConsistency).cite([proof])
    };
    if let Some((ending, by)) = first_with_caller(&before) {
        let verdict = verdict.and(format!("It had been terminated at {} by {by}.", ending.time().clock()));
        verdict.advise(Advice("terminated-by-caller")).with("caller", by).cause(Cause::Terminated).cite([ending])
    } else if let Some(sign) = later_life(subject, gone) {
        stale(verdict, sign, "it was seen again")
    } else if let Some(denial) =
        denials.find(|denial| launch.is_some_and(|launch| denial.time().since(launch).abs() <= KEY_USE))
    {
        let verdict = verdict
            .and("A KMS call was denied as it launched, so its volume probably could not be encrypted.".to_owned());
        verdict.advise(Advice("key-denied")).cause(Cause::LaunchFailed).doubt_unless(false).cite([denial])
    } else if let Some(death) = before.first().copied().or(Some(gone).filter(|gone| gone.kind == F::InstanceDead)) {
        let (sentence, cause) = match launch {
            Some(_) => ("It died as it launched.", Cause::LaunchFailed),
            None => ("It was terminated; these files do not say by whom.", Cause::Terminated),
        };
        verdict
            .and(sentence.to_owned())
            .advise(Advice("instance-died"))
            .cause(cause)
            .doubt_unless(launch.is_none())
            .cite([death])
    } else if let Some((ending, by)) = first_with_caller(&after) {
        // Nobody can terminate what is not there.
        stale(verdict, ending, &format!("{by} terminated it"))
    } else {
        verdict
            .and("Only the cloud's records can tell a terminated instance from a stale answer.".to_owned())
            .advise(Advice("instance-vanished"))
    }
}

fn first_with_caller<'a>(endings: &[MachineFact<'a>]) -> Option<(MachineFact<'a>, &'a str)> {
    endings.iter().find_map(|&ending| match ending.source() {
        Source::Installer => Some((ending, "the installer")),
        Source::Cloud if !ending.detail().is_empty() => Some((ending, ending.detail())),
        _ => None,
    })
}

/// A sign that the same instance was alive after it was reported gone.
fn later_life<'a>(subject: Subject<'a>, gone: MachineFact<'_>) -> Option<MachineFact<'a>> {
    // After another create, a sign of life may be the new instance's.
    let relaunch = subject.facts(&[F::CreateAttempt]).find(|attempt| attempt.entry > gone.entry);
    let instance = subject.facts(SIGHTINGS).filter(|seen| seen.entry < gone.entry).find_map(MachineFact::instance);
    let is_the_same = |sign: &MachineFact<'_>| {
        relaunch.is_none_or(|relaunch| sign.entry < relaunch.entry)
            || (instance.is_some() && sign.instance() == instance)
    };
    let seen_again = sightings(subject).filter(is_the_same).find(|seen| seen.entry > gone.entry);
    let mut other_signs = subject.facts(&[F::CloudAlive, F::IgnitionRequest, F::CsrCreated]).filter(is_the_same);
    seen_again.or_else(|| other_signs.find(|sign| sign.time() > gone.time() + SAME_MOMENT))
}

fn requeue_ignored(subject: Subject<'_>, gone: MachineFact<'_>) -> Option<Verdict> {
    let just_before = Period { from: gone.time() - NO_WAIT, until: gone.time() };
    let is_above = |fact: &MachineFact<'_>| fact.entry < gone.entry && fact.entry.file() == gone.entry.file();
    let asks_to_wait = |fact: &MachineFact<'_>| fact.kind == F::Requeue || Phrase::Requeue.is_in(fact.detail());
    let request =
        subject.facts_within(&[F::Requeue, F::InstancePending], just_before).filter(is_above).rfind(asks_to_wait)?;
    // The line that gives the delay names no machine.
    let delay = subject.history.facts_within(F::Requeue, just_before).map(MachineFact::of).rfind(is_above);
    let asked_for = delay.and_then(|delay| Span::parse(delay.detail().split([',', ' ', '"']).next()?));
    let summary = format!(
        "The provider asked to wait{}, but the controller had looked again {DURATION} later. \
         That is too soon for the cloud to list a new instance, and it is why the instance seemed to vanish.",
        asked_for.map(|span| format!(" {span}")).unwrap_or_default()
    );
    let verdict = Verdict::new(K::RequeueIgnored, Severity::Warning, summary).about(subject);
    Some(verdict.during(Period { from: request.time(), until: gone.time() }).cite([request]).cite(delay).cite([gone]))
}
