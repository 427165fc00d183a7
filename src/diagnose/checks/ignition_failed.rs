//! `ignition-failed`: the host asks for its config, and does not get it or cannot use it.

use super::Context;
use super::silent_after_ignition::PROGRESS;
use crate::diagnose::advice::Advice;
use crate::diagnose::verdict::{DURATION, Verdict};
use crate::lifecycle::{MachineFact, Subject};
use crate::model::FactKind as F;
use crate::rules::Phrase;
use crate::text::count;
use crate::time::{Period, Span, Timestamp};
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity};

/// Up to three requests are ordinary.
const MANY_REQUESTS: usize = 4;
/// A host that has not asked for this long has stopped asking.
const STOPPED_ASKING: Span = Span::minutes(5);
/// A host waits longer than this for an answer before it hangs up.
const HOST_PATIENCE: Span = Span::seconds(5);
/// Retries that cost less are not worth a warning.
const COSTLY_RETRIES: Span = Span::minutes(1);

/// A host's tries for its config before it joined.
struct Attempts<'a> {
    requests: Vec<MachineFact<'a>>,
    /// The server's failures that may be about them.
    failures: Vec<MachineFact<'a>>,
}

impl<'a> Attempts<'a> {
    fn of(subject: Subject<'a>) -> Self {
        let until = got_past_ignition(subject).unwrap_or(subject.history.now);
        let in_time = |fact: &MachineFact<'_>| fact.time() <= until;
        let mut requests: Vec<_> = subject.facts(&[F::IgnitionRequest]).filter(in_time).collect();
        if requests.is_empty() {
            requests.extend(subject.facts(&[F::HostIgnitionAttempt]).filter(in_time));
        }
        let failures = subject.facts(&[F::IgnitionServeError]).chain(subject.possible_facts(&[F::IgnitionServeError]));
        let mut failures: Vec<_> = failures.filter(in_time).collect();
        failures.sort_by_key(|failure| failure.entry);
        Self { requests, failures }
    }

    /// The server's last failure to answer `request`.
    fn failure_of(&self, request: MachineFact<'_>) -> Option<MachineFact<'a>> {
        self.failures.iter().copied().rfind(|failure| {
            // A write fails only after the host has hung up, so one that follows at once was for an earlier request.
            let is_for_earlier = failure.says.address.is_some() && failure.time().since(request.time()) < HOST_PATIENCE;
            failure.entry.file() == request.entry.file() && request.entry < failure.entry && !is_for_earlier
        })
    }

    fn go_on_at(&self, now: Timestamp) -> bool {
        let asked_lately = self.requests.last().is_some_and(|last| now.since(last.time()) < STOPPED_ASKING);
        self.requests.len() >= MANY_REQUESTS && (self.failures.is_empty() || asked_lately)
    }
}

fn got_past_ignition(subject: Subject<'_>) -> Option<Timestamp> {
    subject.at(M::ClientCsrCreated).or(subject.at(M::NodeRegistered))
}

fn verdict(subject: Subject<'_>, severity: Severity, summary: String, first_advice: Option<Advice>) -> Verdict {
    Verdict::new(K::IgnitionFailed, severity, summary)
        .advise(first_advice)
        .advise(Advice("ignition-failed"))
        .about(subject)
}

/// The verdict on a host that asked for its config, if getting or using it is what goes wrong.
pub(super) fn failing(subject: Subject<'_>, severity: Severity) -> Option<Verdict> {
    let host_error = subject.last(&[F::HostIgnitionError]);
    // Fetching the config is not enough if an error came after that.
    let shows_use = |step: MachineFact<'_>| {
        step.kind != F::HostIgnitionFetched || host_error.is_none_or(|error| error.entry < step.entry)
    };
    if subject.last(PROGRESS).is_some_and(shows_use) {
        return None;
    }
    let attempts = Attempts::of(subject);
    // Behind a load balancer no request is surely its own, and the last that could be stands in.
    let last_request = attempts.requests.last().copied().or(subject.possible_facts(&[F::IgnitionRequest]).next_back());
    let server_error = last_request.and_then(|request| attempts.failure_of(request));
    let error = super::quoted(server_error.or(host_error).map(|error| subject.quote(error)));
    let (summary, advice) = match host_error {
        _ if server_error.is_some() => {
            (format!("The Machine Config Server has not been able to answer the host for {DURATION}{error}."), None)
        }
        Some(own) if Phrase::CannotConnect.is_in(own.detail()) => (
            format!("The host has tried for {DURATION} and cannot reach the Machine Config Server{error}."),
            Some(Advice("config-server-unreachable")),
        ),
        Some(_) => (format!("Ignition has been failing on the host for {DURATION}{error}."), None),
        None if attempts.go_on_at(subject.waited_until()) => (
            format!(
                "The host asked for its config {} and has got no further in {DURATION}: it cannot use the answer, or keeps rebooting.",
                count(attempts.requests.len(), "time")
            ),
            Some(Advice("host-keeps-asking")),
        ),
        None => return None,
    };
    let verdict = verdict(subject, severity, summary, advice)
        .stage(M::ClientCsrCreated)
        .during(subject.wait_since(M::IgnitionRequested));
    Some(
        verdict
            .doubt_unless(!attempts.requests.is_empty())
            .cite_ends(&attempts.requests)
            .cite(server_error)
            .cite(host_error),
    )
}

/// The host reaches the server and hangs up, so no request is ever logged.
pub(super) fn distrusts_server(subject: Subject<'_>, severity: Severity) -> Option<Verdict> {
    let mut rejections: Vec<MachineFact<'_>> = subject.facts(&[F::IgnitionRejected]).collect();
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
    let error = subject.quote(host_error.unwrap_or(last));
    let summary = format!(
        "For {DURATION} the host has reached the Machine Config Server and rejected its certificate: \"{error}\"."
    );
    let verdict =
        verdict(subject, severity, summary, Some(Advice("config-server-distrusted"))).cause(Cause::Certificates);
    Some(
        verdict
            .stage(M::IgnitionRequested)
            .during(subject.wait_from(first.time()))
            .cite_ends(&rejections)
            .cite(host_error),
    )
}

/// The host got its config in the end, but not at the first try.
pub(super) fn recovered(_: &Context<'_>, subject: Subject<'_>) -> Option<Verdict> {
    got_past_ignition(subject)?;
    let Attempts { requests, failures } = Attempts::of(subject);
    let [first, .., last] = requests[..] else { return None };
    let retries = Period { from: first.time(), until: last.time() };
    let was_costly = requests.len() >= MANY_REQUESTS && retries.length() >= COSTLY_RETRIES && !subject.was_adopted();
    let severity = if was_costly { Severity::Warning } else { failures.first().map(|_| Severity::Info)? };
    let failure = failures.first().copied().or(subject.last(&[F::HostIgnitionError]));
    let why = failure.map(|failure| format!(" The failure was: \"{}\".", subject.quote(failure))).unwrap_or_default();
    let summary = format!("The host had to keep asking for its config for {DURATION} before it got it.{why}");
    let verdict =
        Verdict::new(K::IgnitionFailed, severity, summary).advise(Advice("ignition-recovered")).about(subject);
    Some(verdict.stage(M::ClientCsrCreated).during(retries).cite_ends(&requests).show(failure))
}
