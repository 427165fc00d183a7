//! `cloud-unreachable`: the controller could not ask the cloud about its instances.

use std::collections::BTreeMap;

use super::Context;
use crate::diagnose::verdict::{DURATION, Verdict};
use crate::lifecycle::{History, MachineFact, STALLS_AFTER, Subject};
use crate::model::FactKind as F;
use crate::rules::{LONGEST_BACKOFF, Phrase};
use crate::time::{Period, Span};
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity, Source, State};

/// A failed lookup, or anything that shows that one got its answer.
const LOOKUPS: &[F] = &[F::LookupError, F::InstanceExists, F::InstancePending, F::InstanceAbsent, F::CreateAttempt];
/// Lookups often fail for less than this.
const SHORTEST_FAILURE: Span = Span::seconds(30);

/// One machine's lookups that failed one after the other.
struct FailedLookups<'a> {
    subject: Subject<'a>,
    errors: Vec<MachineFact<'a>>,
    is_ongoing: bool,
}

impl<'a> FailedLookups<'a> {
    /// Those that its lookups end with, else the longest series.
    fn of(subject: Subject<'a>) -> Option<Self> {
        let now = subject.history.now;
        let counts = |lookup: &MachineFact<'_>| lookup.time() <= now && lookup.source() != Source::Event;
        let lookups: Vec<MachineFact<'a>> = subject.facts(LOOKUPS).filter(counts).collect();
        let last = *lookups.last()?;
        let ends_in_failure = last.kind == F::LookupError;
        let mut series = lookups.split(|lookup| lookup.kind != F::LookupError).filter(|errors| !errors.is_empty());
        let errors =
            if ends_in_failure { series.next_back() } else { series.max_by_key(|errors| errors.len()) }?.to_vec();
        let is_current =
            is_in_an_object(&errors) || !subject.has_instance() || now.since(last.time()) <= LONGEST_BACKOFF;
        Some(Self { subject, errors, is_ongoing: ends_in_failure && subject.state() != State::Deleted && is_current })
    }

    fn cause(&self) -> Option<Cause> {
        // Credentials that may not even look are the wrong ones.
        let cause = self.errors.iter().rev().find_map(|error| error.cause())?;
        Some(if cause == Cause::Permissions { Cause::Credentials } else { cause })
    }

    fn held_up_the_launch(&self) -> bool {
        let never_launched = !self.subject.was_adopted() && !self.subject.has_instance();
        never_launched || self.subject.at(M::InstanceRequested) > self.errors.first().map(|error| error.time())
    }
}

fn is_in_an_object(errors: &[MachineFact<'_>]) -> bool {
    errors.iter().any(|error| error.source() == Source::Object)
}

pub(super) fn lookups_are_failing(subject: Subject<'_>) -> bool {
    FailedLookups::of(subject).is_some_and(|lookups| lookups.is_ongoing)
}

/// One verdict for all the machines that the same trouble hit.
pub(super) fn check(context: &Context<'_>) -> Vec<Verdict> {
    let mut alike: BTreeMap<_, Vec<FailedLookups<'_>>> = BTreeMap::new();
    for lookups in context.history.subjects().filter_map(FailedLookups::of) {
        alike.entry((lookups.is_ongoing, lookups.cause())).or_default().push(lookups);
    }
    alike.into_iter().filter_map(|((is_ongoing, cause), all)| Some(verdict(&all, is_ongoing)?.cause(cause))).collect()
}

/// A new control plane often starts before its DNS does. Only a whole log shows that the failure is that young.
fn may_pass(history: &History, first: MachineFact<'_>, last: MachineFact<'_>) -> bool {
    history.coverage.is_whole_log(first.entry.file())
        && history.now.since(first.time()) <= STALLS_AFTER
        && Phrase::NoAnswer.is_in(&history.texts.message(&last.entry))
}

fn verdict(all: &[FailedLookups<'_>], is_ongoing: bool) -> Option<Verdict> {
    let subject = all.first()?.subject;
    let mut errors: Vec<MachineFact<'_>> = all.iter().flat_map(|lookups| lookups.errors.iter().copied()).collect();
    errors.sort_by_key(|error| error.entry);
    let (first, last) = (*errors.first()?, *errors.last()?);
    let held_up_machines = all.iter().any(FailedLookups::held_up_the_launch);
    let went_on = last.time().since(first.time()) >= SHORTEST_FAILURE;
    let matters = held_up_machines || went_on;
    let severity = match is_ongoing {
        true if matters && may_pass(subject.history, first, last) => Severity::Warning,
        true if matters || is_in_an_object(&errors) => Severity::Error,
        false if went_on && held_up_machines => Severity::Warning,
        false if went_on => Severity::Info,
        _ => return None,
    };
    let from = first.time().clock();
    let when = match is_ongoing {
        true => format!("has not been able to ask the cloud about instances since {from}"),
        false => format!("could not ask the cloud about instances from {from} to {}", last.time().clock()),
    };
    // Once it is over, it mattered only to the machines that waited.
    let concerned = all.iter().filter(|lookups| is_ongoing || !held_up_machines || lookups.held_up_the_launch());
    let summary = format!("The machine controller {when} ({DURATION}): \"{}\".", subject.quote(first));
    let verdict = Verdict::new(K::CloudUnreachable, severity, summary)
        .and_if(held_up_machines, "New machines had to wait for it.")
        .about_all(concerned.map(|lookups| lookups.subject))
        .during(Period { from: first.time(), until: if is_ongoing { subject.history.now } else { last.time() } });
    Some(verdict.cite([first, last]))
}
