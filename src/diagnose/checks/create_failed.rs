//! `create-failed`: the cloud refused an instance. Also a launch that was never tried or never answered.

use super::{
    Context, cloud_unreachable, controller_restarted, lasting_severity, launch_is_logged, stall_severity,
    unmet_condition,
};
use crate::diagnose::advice::Advice;
use crate::diagnose::verdict::{DURATION, Verdict};
use crate::lifecycle::{MachineFact, Subject, UnmetCondition};
use crate::model::{Basis, FactKind as F};
use crate::rules::{Errors, Relevance, Weight};
use crate::time::{Period, Span};
use crate::vocab::{Cause, FindingKind as K, Level, Milestone as M, Severity, Source, State};

pub(super) const CREATE_ERRORS: &[F] = &[F::CreateError, F::CloudLaunchError, F::MachineFailed];
const WHOLE_SECOND: Span = Span::seconds(1);
/// Refusals without a cause are worth a warning once they have cost this long.
const COSTLY_REFUSALS: Span = Span::minutes(3);

/// The cloud's own record is the source of what the others pass on.
fn best_error<'a>(facts: impl Iterator<Item = MachineFact<'a>>) -> Option<MachineFact<'a>> {
    let mut errors = Errors::default();
    for fact in facts {
        let has_cause = stated_cause(fact.cause()).is_some();
        let relevance = match fact.source() {
            _ if fact.stated().basis == Basis::Guessed => Relevance::Nearby,
            Source::Cloud if has_cause => Relevance::Decisive,
            _ => Relevance::Own,
        };
        errors.add(fact.entry, fact.detail(), Weight { has_cause, ..Weight::of_error(fact.detail(), relevance) }, fact);
    }
    errors.best().map(|group| group.line)
}

/// `launch-failed` says only that it failed.
pub(super) fn stated_cause(cause: Option<Cause>) -> Option<Cause> {
    cause.filter(|&cause| cause != Cause::LaunchFailed)
}

/// `opening` leads to the quoted error.
fn verdict(subject: Subject<'_>, severity: Severity, opening: &str, error: MachineFact<'_>) -> Verdict {
    Verdict::new(K::CreateFailed, severity, format!("{opening}: \"{}\".", subject.quote(error)))
        .advise(Advice("create-failed"))
        .about(subject)
        .cause(stated_cause(error.cause()))
        .stage(M::InstanceCreated)
        .cite(subject.moment(M::InstanceRequested))
        .cite([error])
}

/// The cloud's last word on a machine that has not joined is a refusal.
pub(super) fn refused(subject: Subject<'_>) -> Option<Verdict> {
    let errors: Vec<MachineFact<'_>> =
        subject.facts(CREATE_ERRORS).filter(|error| error.time() <= subject.history.now).collect();
    // What an object still says at the gather was not got past, whatever the log says since.
    let standing = subject.last(&[F::ProviderFailed]);
    // A table gives the phase alone, and a Machine can fail with an instance too.
    let error = best_error(errors.iter().copied().chain(standing))
        .filter(|error| !error.detail().is_empty() || error.entry.is_dated())?;
    let is_failed = subject.reached(M::Failed).is_some();
    if !is_failed && standing.is_none() && may_have_passed(subject, error, *errors.last()?) {
        return None;
    }
    let began =
        subject.at(M::InstanceRequested).or(errors.first().map(|error| error.time())).or(subject.at(M::Created));
    let wait = subject.wait_from(began.unwrap_or(error.time()));
    let opening = if subject.identity.is_machine {
        "The instance could not be created"
    } else {
        "The host cannot be provisioned"
    };
    let verdict = verdict(subject, lasting_severity(subject), opening, error)
        .and_if(is_failed, "The Machine is Failed and will not be retried.")
        .and_if(
            !is_failed && subject.identity.is_machine && wait.length() >= WHOLE_SECOND,
            &format!("The {} has waited {DURATION}.", subject.noun()),
        )
        .advise(is_failed.then_some(Advice("replace-machine")));
    Some(verdict.during(wait).cite(subject.moment(M::Failed)))
}

/// The machine got further after its last error, or the error is too vague to hold against one that still may.
fn may_have_passed(subject: Subject<'_>, best: MachineFact<'_>, last: MachineFact<'_>) -> bool {
    let last_sighting = subject.last(&[F::InstanceExists, F::ProviderCreated]);
    let got_further =
        subject.at(M::IgnitionRequested).is_some() || last_sighting.is_some_and(|seen| last.time() < seen.time());
    // Nothing says that an error with no time is a recent one.
    let is_early = subject.state() == State::Provisioning && best.entry.is_dated();
    got_further || (stated_cause(best.cause()).is_none() && (subject.has_instance() || is_early))
}

/// The instance came in the end, after refusals that had a cause or cost minutes.
pub(super) fn recovered(_: &Context<'_>, subject: Subject<'_>) -> Option<Verdict> {
    let created = subject.moment(M::InstanceCreated)?;
    if subject.reached(M::Failed).is_some() || subject.last(&[F::ProviderFailed]).is_some() {
        return None;
    }
    let errors = subject.facts(CREATE_ERRORS).filter(|error| error.time() + WHOLE_SECOND < created.time());
    let refusals = Period { from: errors.clone().next()?.time(), until: created.time() };
    let error = best_error(errors)
        .filter(|error| stated_cause(error.cause()).is_some() || refusals.length() >= COSTLY_REFUSALS)?;
    let opening = format!("Creating the instance failed for {DURATION} before it worked");
    Some(verdict(subject, Severity::Warning, &opening, error).during(refusals).cite([created]))
}

/// A Failed Machine always gets an error, even when nothing says why.
pub(super) fn failed(subject: Subject<'_>) -> Verdict {
    match subject.last(&[F::MachineFailed]).filter(|error| !error.detail().is_empty()) {
        Some(error) => verdict(subject, Severity::Error, "The Machine is Failed", error),
        None => {
            Verdict::new(K::EvidenceGap, Severity::Error, "The Machine is Failed, and nothing in these files says why.")
                .advise(Advice("failed-without-reason"))
                .about(subject)
                .stage(M::Failed)
                .cite(subject.moment(M::Failed))
        }
    }
}

/// A Machine with no instance and no refusal.
pub(super) fn never_launched(context: &Context<'_>, subject: Subject<'_>) -> Option<Verdict> {
    subject.identity.is_machine.then_some(())?;
    if let Some(verdict) = controller_restarted::to_blame(context, subject, M::InstanceCreated) {
        return Some(verdict);
    }
    let severity = stall_severity(subject).filter(|_| !cloud_unreachable::lookups_are_failing(subject))?;
    let wait = subject.wait_since(M::InstanceRequested).or(subject.wait_since(M::Created));
    let (condition, noun) = (subject.held_up_by(M::InstanceCreated), subject.noun());
    let by_condition = |condition: UnmetCondition<'_>| {
        let kind = if condition.is_fault() { K::CreateFailed } else { K::SlowStage };
        let verdict = Verdict::new(kind, severity, format!("After {DURATION} the {noun} has no instance."));
        let verdict = verdict.about(subject).stage(M::InstanceCreated).during(wait).cite(subject.moment(M::Created));
        unmet_condition::explain(verdict, subject.history, condition)
    };
    if let Some(fault) = condition.filter(|condition| condition.is_fault()) {
        return Some(by_condition(fault));
    }
    if let Some(verdict) = wait.and_then(|wait| fails_in_other_words(context, subject, severity, wait)) {
        return Some(verdict);
    }
    if let Some(condition) = condition {
        return Some(by_condition(condition));
    }
    let verdict = if subject.at(M::InstanceRequested).is_some() {
        let summary = format!(
            "The controller asked for the instance, and after {DURATION} it neither exists nor has been refused."
        );
        Verdict::new(K::SlowStage, severity, summary).stage(M::InstanceCreated)
    } else if launch_is_logged(subject) {
        let summary = format!("In {DURATION} the machine controller has not tried to create the instance.");
        Verdict::new(K::SlowStage, severity, summary).stage(M::InstanceRequested)
    } else {
        let summary = format!(
            "After {DURATION} the {noun} has no instance, and no log of its controller covers that time to say why."
        );
        Verdict::new(K::EvidenceGap, severity, summary).stage(M::InstanceCreated).doubt_unless(false)
    };
    let waiting = subject.last(&[F::CreateWaiting]);
    let verdict =
        verdict.and(waiting.map(|fact| format!("It says: \"{}\".", subject.quote(fact)))).advise(Advice("no-instance"));
    Some(
        verdict
            .about(subject)
            .during(wait)
            .cite(subject.moment(M::Created))
            .cite(subject.moment(M::InstanceRequested))
            .cite(waiting),
    )
}

/// No rule knows the error, but it came while the instance was awaited, and nothing has come of it.
fn fails_in_other_words(
    context: &Context<'_>,
    subject: Subject<'_>,
    severity: Severity,
    wait: Period,
) -> Option<Verdict> {
    // A warning in a log is no more than a lead.
    let error = context
        .errors
        .best(subject, wait, |entry| entry.source() != Source::Controller || entry.level() == Level::Error)?;
    let cause = stated_cause(context.history.causes.in_text(F::CreateError, &error.text));
    let summary = format!(
        "After {DURATION} the {} has no instance. A lead: the last complaint about it is \"{}\".",
        subject.noun(),
        error.text
    );
    let verdict = Verdict::new(K::CreateFailed, severity, summary)
        .advise(cause.is_none().then_some(Advice("no-instance")))
        .about(subject)
        .cause(cause)
        .stage(M::InstanceCreated)
        .during(wait);
    Some(verdict.cite(subject.moment(M::InstanceRequested).or(subject.moment(M::Created))).cite([error.entry]))
}
