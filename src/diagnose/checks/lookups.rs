//! `cloud-unreachable`: the controller could not ask the cloud about its instances.

use std::collections::BTreeMap;

use super::context::Context;
use crate::diagnose::quote::quote;
use crate::diagnose::situations::CloudUnreachable;
use crate::diagnose::verdict::Verdict;
use crate::lifecycle::{Clue, Subject};
use crate::model::FactKind as F;
use crate::time::{Period, Span};
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity, Source, State};

/// A failed lookup, or anything that shows that one got its answer.
const LOOKUPS: &[F] = &[F::LookupError, F::InstanceExists, F::InstancePending, F::InstanceAbsent, F::CreateAttempt];
/// The controller retries a failed lookup at least this often.
const LONGEST_BACKOFF: Span = Span::minutes(20);
/// A shorter run of failed lookups is ordinary.
const NOTICEABLE: Span = Span::seconds(30);

/// One machine's unbroken run of failed lookups.
struct Run<'a> {
    subject: Subject<'a>,
    errors: Vec<Clue<'a>>,
    is_ongoing: bool,
}

impl<'a> Run<'a> {
    /// The run that its lookups end with, else its longest.
    fn of(subject: Subject<'a>) -> Option<Self> {
        let now = subject.history.now;
        let counts = |lookup: &Clue<'_>| lookup.time() <= now && lookup.source() != Source::Event;
        let lookups: Vec<Clue<'a>> = subject.facts(LOOKUPS).filter(counts).collect();
        let last = *lookups.last()?;
        let ends_in_failure = last.kind == F::LookupError;
        let mut runs = lookups.split(|lookup| lookup.kind != F::LookupError).filter(|run| !run.is_empty());
        let errors = if ends_in_failure { runs.next_back() } else { runs.max_by_key(|run| run.len()) }?.to_vec();

        let is_current =
            is_in_an_object(&errors) || !subject.has_instance() || now.since(last.time()) <= LONGEST_BACKOFF;
        Some(Self { subject, errors, is_ongoing: ends_in_failure && subject.state() != State::Deleted && is_current })
    }

    fn cause(&self) -> Option<Cause> {
        // Credentials that may not even look are the wrong ones.
        match self.errors.iter().rev().find_map(|error| error.cause())? {
            Cause::Permissions => Some(Cause::Credentials),
            cause => Some(cause),
        }
    }

    fn held_up_the_launch(&self) -> bool {
        let never_launched = !self.subject.was_adopted() && !self.subject.has_instance();
        let first_error = self.errors.first().map(|error| error.time());
        never_launched || self.subject.at(M::InstanceRequested) > first_error
    }
}

fn is_in_an_object(errors: &[Clue<'_>]) -> bool {
    errors.iter().any(|error| error.source() == Source::Object)
}

pub(super) fn are_failing(subject: Subject<'_>) -> bool {
    Run::of(subject).is_some_and(|run| run.is_ongoing)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Symptom {
    is_ongoing: bool,
    cause: Option<Cause>,
}

/// One verdict for all the machines that the same trouble hit.
pub(super) fn cloud_unreachable(context: &Context<'_>) -> Vec<Verdict> {
    let mut troubles: BTreeMap<Symptom, Vec<Run<'_>>> = BTreeMap::new();
    for run in context.history.subjects().filter_map(Run::of) {
        troubles.entry(Symptom { is_ongoing: run.is_ongoing, cause: run.cause() }).or_default().push(run);
    }
    troubles.into_iter().filter_map(|(trouble, runs)| judge(trouble, &runs)).collect()
}

fn judge(Symptom { is_ongoing, cause }: Symptom, runs: &[Run<'_>]) -> Option<Verdict> {
    let subject = runs.first()?.subject;
    let errors: Vec<Clue<'_>> = runs.iter().flat_map(|run| run.errors.iter().copied()).collect();
    let first = *errors.iter().min_by_key(|error| error.entry)?;
    let last = *errors.iter().max_by_key(|error| error.entry)?;
    let period = Period { from: first.time(), until: if is_ongoing { subject.history.now } else { last.time() } };

    let held_up_machines = runs.iter().any(Run::held_up_the_launch);
    let went_on = last.time().since(first.time()) >= NOTICEABLE;
    let severity = match is_ongoing {
        true if held_up_machines || went_on || is_in_an_object(&errors) => Severity::Error,
        false if went_on && held_up_machines => Severity::Warning,
        false if went_on => Severity::Info,
        _ => return None,
    };
    // Once it is over, it mattered only to the machines that waited.
    let concerned = runs.iter().filter(|run| is_ongoing || !held_up_machines || run.held_up_the_launch());
    let until = if is_ongoing { None } else { Some(period.until) };
    let situation = CloudUnreachable { error: quote(subject, first), from: period.from, until, held_up_machines };
    let verdict = Verdict::new(K::CloudUnreachable, severity, situation)
        .about_all(concerned.map(|run| run.subject))
        .cause(cause)
        .during(period)
        .cite([first, last]);
    Some(verdict)
}
