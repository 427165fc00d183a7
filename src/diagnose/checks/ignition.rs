//! `ignition-failed`: the host asks for its config, and does not get it or cannot use it.

use super::stall::{wait_from, wait_since};
use crate::diagnose::quote::quote;
use crate::diagnose::situations::{HostStep, Ignition, IgnitionFault};
use crate::diagnose::verdict::Verdict;
use crate::lifecycle::{Clue, Subject};
use crate::model::FactKind as F;
use crate::rules::Phrase;
use crate::time::{Period, Span, Timestamp};
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity};

/// What a host logs once it has its config.
pub(super) const PROGRESS: &[F] =
    &[F::HostIgnitionFetched, F::HostPull, F::HostFirstboot, F::HostReboot, F::HostKubelet];
/// Up to three requests are ordinary.
const MANY_REQUESTS: usize = 4;
/// A host that has not asked for this long has stopped asking.
const STOPPED_ASKING: Span = Span::minutes(5);
/// A host waits longer than this for an answer before it hangs up.
const HOST_PATIENCE: Span = Span::seconds(5);
/// Retries that cost less are not worth a warning.
const NOTICEABLE: Span = Span::minutes(1);

/// The step of first boot that a fact begins.
pub(super) fn host_step(kind: F) -> Option<HostStep> {
    match kind {
        F::HostIgnitionFetched => Some(HostStep::ApplyingConfig),
        F::HostPull => Some(HostStep::PullingImage),
        F::HostFirstboot => Some(HostStep::UpdatingOs),
        F::HostReboot => Some(HostStep::Rebooting),
        F::HostKubelet => Some(HostStep::StartingKubelet),
        _ => None,
    }
}

/// A host's tries for its config before it joined.
struct Attempts<'a> {
    requests: Vec<Clue<'a>>,
    /// The server's failures that may be about them.
    failures: Vec<Clue<'a>>,
}

impl<'a> Attempts<'a> {
    fn of(subject: Subject<'a>) -> Self {
        let until = got_past_ignition(subject).unwrap_or(subject.history.now);
        let in_time = |clue: &Clue<'_>| clue.time() <= until;
        let mut requests: Vec<Clue<'a>> = subject.facts(&[F::IgnitionRequest]).filter(in_time).collect();
        if requests.is_empty() {
            requests.extend(subject.facts(&[F::HostIgnitionAttempt]).filter(in_time));
        }
        let mut failures: Vec<Clue<'a>> = subject.facts(&[F::IgnitionServeError]).filter(in_time).collect();
        failures.extend(subject.possible_facts(&[F::IgnitionServeError]).filter(in_time));
        failures.sort_by_key(|failure| failure.entry);
        Self { requests, failures }
    }

    /// The server's last failure to answer `request`.
    fn failure_of(&self, request: Clue<'_>) -> Option<Clue<'a>> {
        let could_answer = |failure: &Clue<'_>| {
            // A write fails only after the host has hung up, so one that follows at once was for an earlier request.
            let is_for_earlier = failure.says.address.is_some() && failure.time().since(request.time()) < HOST_PATIENCE;
            failure.entry.file() == request.entry.file() && request.entry < failure.entry && !is_for_earlier
        };
        self.failures.iter().copied().rfind(could_answer)
    }

    fn is_still_asking(&self, now: Timestamp) -> bool {
        let asked_lately = self.requests.last().is_some_and(|last| now.since(last.time()) < STOPPED_ASKING);
        self.requests.len() >= MANY_REQUESTS && (self.failures.is_empty() || asked_lately)
    }
}

fn got_past_ignition(subject: Subject<'_>) -> Option<Timestamp> {
    subject.at(M::ClientCsrCreated).or(subject.at(M::NodeRegistered))
}

/// By its own log. Fetching the config is not enough if an error came after that.
fn has_used_its_config(subject: Subject<'_>, host_error: Option<Clue<'_>>) -> bool {
    let Some(progress) = subject.last(PROGRESS) else { return false };
    let failed_since = host_error.is_some_and(|error| error.entry >= progress.entry);
    progress.kind != F::HostIgnitionFetched || !failed_since
}

/// The verdict on a host that asked for its config, if getting or using it is what goes wrong.
pub(super) fn failing(subject: Subject<'_>, severity: Severity) -> Option<Verdict> {
    let host_error = subject.last(&[F::HostIgnitionError]);
    if has_used_its_config(subject, host_error) {
        return None;
    }
    let attempts = Attempts::of(subject);
    // Behind a load balancer no request is surely its own, and the last that could be stands in.
    let last_request = attempts.requests.last().copied().or(subject.possible_facts(&[F::IgnitionRequest]).next_back());
    let server_error = last_request.and_then(|request| attempts.failure_of(request));

    let fault = match (server_error, host_error) {
        (Some(error), _) => IgnitionFault::ServerFails { error: quote(subject, error) },
        (None, Some(error)) if Phrase::CannotConnect.is_in(error.detail()) => {
            IgnitionFault::Unreachable { error: quote(subject, error) }
        }
        (None, Some(error)) => IgnitionFault::HostFails { error: quote(subject, error) },
        (None, None) if attempts.is_still_asking(subject.waited_until()) => {
            IgnitionFault::KeepsAsking { requests: attempts.requests.len() }
        }
        (None, None) => return None,
    };
    let situation = Ignition::Fails { fault };
    let verdict = Verdict::new(K::IgnitionFailed, severity, situation)
        .about(subject)
        .stage(M::ClientCsrCreated)
        .during(wait_since(subject, M::IgnitionRequested))
        .doubt_unless(!attempts.requests.is_empty())
        .cite_ends(&attempts.requests)
        .cite(server_error)
        .cite(host_error);
    Some(verdict)
}

/// The host reaches the server and hangs up, so no request is ever logged.
pub(super) fn distrusts_server(subject: Subject<'_>, severity: Severity) -> Option<Verdict> {
    let mut rejections: Vec<Clue<'_>> = subject.facts(&[F::IgnitionRejected]).collect();
    if rejections.is_empty() {
        rejections.extend(subject.possible_facts(&[F::IgnitionRejected]));
    }
    let (first, last) = (*rejections.first()?, *rejections.last()?);
    // A scanner does the same now and then. Ignition never stops trying.
    let keeps_trying = rejections.len() >= MANY_REQUESTS && subject.waited_until().since(last.time()) < STOPPED_ASKING;
    if subject.last(PROGRESS).is_some() || (last.is_guess && !keeps_trying) {
        return None;
    }
    let host_error = subject.last(&[F::HostIgnitionError]);
    let fault = IgnitionFault::Distrusts { error: quote(subject, host_error.unwrap_or(last)) };
    let verdict = Verdict::new(K::IgnitionFailed, severity, Ignition::Fails { fault })
        .about(subject)
        .cause(Cause::Certificates)
        .stage(M::IgnitionRequested)
        .during(wait_from(subject, first.time()))
        .cite_ends(&rejections)
        .cite(host_error);
    Some(verdict)
}

/// The host got its config in the end, but not at the first try.
pub(super) fn recovered(subject: Subject<'_>) -> Option<Verdict> {
    got_past_ignition(subject)?;
    let Attempts { requests, failures } = Attempts::of(subject);
    let [first, .., last] = requests[..] else { return None };
    let retries = Period { from: first.time(), until: last.time() };
    let severity = if requests.len() >= MANY_REQUESTS && retries.length() >= NOTICEABLE && !subject.was_adopted() {
        Severity::Warning
    } else if !failures.is_empty() {
        Severity::Info
    } else {
        return None;
    };
    let failure = failures.first().copied().or(subject.last(&[F::HostIgnitionError]));
    let situation = Ignition::Recovered { failure: failure.map(|failure| quote(subject, failure)) };
    let verdict = Verdict::new(K::IgnitionFailed, severity, situation)
        .about(subject)
        .stage(M::ClientCsrCreated)
        .during(retries)
        .cite_ends(&requests)
        .show(failure);
    Some(verdict)
}
