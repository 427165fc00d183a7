//! A machine without an instance: `create-failed`, and a launch that was never tried or never answered.

use std::collections::BTreeSet;

use super::context::Context;
use super::stall::{lasting_severity, stall_severity, wait_from, wait_since};
use super::{controllers, lookups};
use crate::diagnose::quote::quote;
use crate::diagnose::situations::{Gap, Launch};
use crate::diagnose::verdict::Verdict;
use crate::lifecycle::{Clue, Subject};
use crate::model::{FactKind as F, Moment};
use crate::rules::Phrase;
use crate::time::{Period, Span};
use crate::vocab::{Cause, FindingKind as K, Level, Milestone as M, Severity, Source, State};

const CREATE_ERRORS: &[F] = &[F::CreateError, F::CloudLaunchError, F::MachineFailed];
/// Errors this close together are reports of one failure.
const ONE_FAILURE: Span = Span::seconds(10);
const WHOLE_SECOND: Span = Span::seconds(1);
/// Refusals without a cause are worth a warning once they have cost this long.
const NOTICEABLE: Span = Span::minutes(3);

/// How much an error says. The fields are compared in order, and greater is better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Informativeness {
    has_cause: bool,
    has_text: bool,
    failure_number: i64,
    is_the_clouds_own: bool,
    names_the_request: bool,
}

fn most_telling<'a>(errors: impl Iterator<Item = Clue<'a>>) -> Option<Clue<'a>> {
    errors.max_by_key(|&error| Informativeness {
        has_cause: stated_cause(error).is_some(),
        has_text: !error.detail().is_empty(),
        failure_number: error.time().unix_nanos() / ONE_FAILURE.as_nanos(),
        is_the_clouds_own: error.source() == Source::Cloud,
        names_the_request: error.says.machine.is_some() && Phrase::RequestId.is_in(error.detail()),
    })
}

/// `launch-failed` says only that it failed.
pub(super) fn stated_cause(error: Clue<'_>) -> Option<Cause> {
    error.cause().filter(|&cause| cause != Cause::LaunchFailed)
}

fn create_failed(subject: Subject<'_>, severity: Severity, error: Clue<'_>, situation: Launch) -> Verdict {
    Verdict::new(K::CreateFailed, severity, situation)
        .about(subject)
        .cause(stated_cause(error))
        .stage(M::InstanceCreated)
        .cite(subject.moment(M::InstanceRequested))
        .cite([error])
}

/// The cloud's last word on a machine that has not joined is a refusal.
pub(super) fn refused(subject: Subject<'_>) -> Option<Verdict> {
    let errors: Vec<Clue<'_>> =
        subject.facts(CREATE_ERRORS).filter(|error| error.time() <= subject.history.now).collect();
    // What an object still says at the gather was not got past, whatever the log says since.
    let standing = subject.last(&[F::ProviderFailed]);
    let error = most_telling(errors.iter().copied().chain(standing))?;
    // A table gives the phase alone, and a Machine can fail with an instance too.
    if error.detail().is_empty() && !error.entry.is_dated() {
        return None;
    }
    let is_failed = subject.reached(M::Failed).is_some();
    if !is_failed && standing.is_none() && may_have_passed(subject, error, *errors.last()?) {
        return None;
    }
    let first_error = errors.first().map(|error| error.time());
    let wait = wait_from(subject, subject.at(M::InstanceRequested).or(first_error).or(subject.at(M::Created))?);
    let situation = match is_failed {
        true => Launch::RefusedForGood { error: quote(subject, error) },
        false => Launch::Refused { error: quote(subject, error), has_waited: wait.length() >= WHOLE_SECOND },
    };
    Some(
        create_failed(subject, lasting_severity(subject), error, situation)
            .during(wait)
            .cite(subject.moment(M::Failed)),
    )
}

/// The machine got further after its last error, or the error is too vague to hold against one that still may.
fn may_have_passed(subject: Subject<'_>, most_telling: Clue<'_>, last_error: Clue<'_>) -> bool {
    let last_sighting = subject.last(&[F::InstanceExists, F::ProviderCreated]);
    let got_further =
        subject.at(M::IgnitionRequested).is_some() || last_sighting.is_some_and(|seen| last_error.time() < seen.time());
    let is_vague = stated_cause(most_telling).is_none();
    // Nothing says that an error with no time is a recent one, and someone has picked it out.
    let is_early = subject.state() == State::Provisioning && most_telling.entry.is_dated();
    got_further || (is_vague && (subject.has_instance() || is_early))
}

/// The instance came in the end, after refusals that had a cause or cost minutes.
pub(super) fn recovered(subject: Subject<'_>) -> Option<Verdict> {
    let created = subject.moment(M::InstanceCreated)?;
    if subject.reached(M::Failed).is_some() || subject.last(&[F::ProviderFailed]).is_some() {
        return None;
    }
    let errors = subject.facts(CREATE_ERRORS).filter(|error| error.time() + WHOLE_SECOND < created.time());
    let refusals = Period { from: errors.clone().next()?.time(), until: created.time() };
    let error = most_telling(errors)?;
    if stated_cause(error).is_none() && refusals.length() < NOTICEABLE {
        return None;
    }
    let situation = Launch::Recovered { error: quote(subject, error) };
    Some(create_failed(subject, Severity::Warning, error, situation).during(refusals).cite([created]))
}

/// A Failed Machine always gets an error, even when nothing says why.
pub(super) fn failed(subject: Subject<'_>) -> Verdict {
    match subject.last(&[F::MachineFailed]).filter(|error| !error.detail().is_empty()) {
        Some(error) => create_failed(subject, Severity::Error, error, Launch::Failed { error: quote(subject, error) }),
        None => Verdict::new(K::EvidenceGap, Severity::Error, Gap::FailedWithoutReason)
            .about(subject)
            .stage(M::Failed)
            .cite(subject.moment(M::Failed)),
    }
}

/// A Machine with no instance and no refusal.
pub(super) fn never_launched(context: &Context<'_>, subject: Subject<'_>) -> Option<Verdict> {
    if !subject.identity.is_machine {
        return None;
    }
    if let Some(verdict) = controllers::to_blame(context, subject, M::InstanceCreated) {
        return Some(verdict);
    }
    let severity = stall_severity(subject)?;
    if lookups::are_failing(subject) {
        return None;
    }
    if let Some(verdict) = fails_in_other_words(context, subject, severity) {
        return Some(verdict);
    }
    let waiting = subject.last(&[F::CreateWaiting]);
    let remark = waiting.map(|clue| quote(subject, clue));
    let verdict = if subject.at(M::InstanceRequested).is_some() {
        Verdict::new(K::SlowStage, severity, Launch::Unanswered { remark }).stage(M::InstanceCreated)
    } else if context.coverage.controller_saw(subject) {
        Verdict::new(K::SlowStage, severity, Launch::NotAttempted { remark }).stage(M::InstanceRequested)
    } else {
        Verdict::new(K::EvidenceGap, severity, Launch::Unwatched { remark })
            .stage(M::InstanceCreated)
            .doubt_unless(false)
    };
    let verdict = verdict
        .about(subject)
        .during(wait_since(subject, M::InstanceRequested).or(wait_since(subject, M::Created)))
        .cite(subject.moment(M::Created))
        .cite(subject.moment(M::InstanceRequested))
        .cite(waiting);
    Some(verdict)
}

/// No rule knows the error, but it came while the instance was awaited, and nothing has come of it.
fn fails_in_other_words(context: &Context<'_>, subject: Subject<'_>, severity: Severity) -> Option<Verdict> {
    let wait = wait_since(subject, M::InstanceRequested).or(wait_since(subject, M::Created))?;
    let complaint = context.complaints.last(subject.id, wait.from, wait.until, &BTreeSet::new())?;
    // A warning in a log is no more than a lead.
    if complaint.entry.source() == Source::Controller && complaint.entry.level() < Level::Error {
        return None;
    }
    let cause =
        context.history.causes.in_text(F::CreateError, &complaint.quote).filter(|&cause| cause != Cause::LaunchFailed);
    let verdict = Verdict::new(K::CreateFailed, severity, Launch::Complains { error: complaint.quote })
        .about(subject)
        .cause(cause)
        .stage(M::InstanceCreated)
        .during(wait)
        .cite(subject.moment(M::InstanceRequested).or(subject.moment(M::Created)))
        .cite([Moment::stated(complaint.entry)]);
    Some(verdict)
}
