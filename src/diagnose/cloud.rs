//! `create-failed` and `cloud-unreachable`: the cloud refused, or could not be asked.

use std::collections::BTreeMap;

use super::innermost::quote;
use super::verdict::{Owner, SPAN, Verdict, controller_logs, oc_machine};
use crate::lifecycle::{History, Subject};
use crate::model::{Fact, FactKind as F};
use crate::time::Span;
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity, Source, State};

const CREATE_ERRORS: &[F] = &[F::CreateError, F::CloudLaunchError, F::MachineFailed];
/// Anything that shows that a lookup got its answer.
const LOOKUPS: &[F] = &[F::LookupError, F::InstanceExists, F::InstancePending, F::InstanceAbsent, F::CreateAttempt];
/// The controller retries a failed lookup at least this often.
const LONGEST_BACKOFF: Span = Span::minutes(20);
/// A shorter run of failed lookups is ordinary.
const NOTICEABLE: Span = Span::seconds(30);

/// The error that says most: one with a cause, the latest, and in the cloud's own words if they are there.
fn most_telling<'a>(errors: impl Iterator<Item = &'a Fact>) -> Option<&'a Fact> {
    errors.max_by_key(|fact| {
        (
            real_cause(fact).is_some(),
            !fact.detail().is_empty(),
            fact.time().unix_nanos() / 10_000_000_000,
            fact.entry.source() == Source::Cloud,
            fact.says.machine.is_some() && fact.detail().contains("request id"),
        )
    })
}

fn real_cause(fact: &Fact) -> Option<Cause> {
    fact.says.cause.filter(|&cause| cause != Cause::LaunchFailed)
}

fn create_failed(s: Subject<'_>, severity: Severity, error: &Fact, summary: String) -> Verdict {
    let (owner, step) = match real_cause(error) {
        Some(Cause::Credentials) => (
            Owner::Cloud,
            "Check the Machine API's cloud credentials: oc -n openshift-cloud-credential-operator get credentialsrequests",
        ),
        Some(Cause::Permissions) => (
            Owner::Cloud,
            "Grant the refused action to the Machine API's cloud identity, or find the policy that denies it",
        ),
        Some(Cause::Quota) => (Owner::Cloud, "Raise the quota that the message names, or free some of it"),
        Some(Cause::Capacity) => (Owner::Cloud, "Free or add capacity, or try another zone or instance type"),
        Some(_) => (Owner::Administrator, "Correct the providerSpec in the MachineSet"),
        None => {
            (Owner::MachineApi, "Look up the failed call in the cloud's audit log, and give that log as another PATH")
        }
    };
    let verdict = Verdict::new(K::CreateFailed, severity, owner, summary)
        .about(s)
        .cause(real_cause(error))
        .stage(M::InstanceCreated);
    verdict.cite(s.entry(M::InstanceRequested)).cite([error]).step(step)
}

/// The cloud's last word on a machine that has not joined is a refusal.
pub(super) fn refused(s: Subject<'_>) -> Option<Verdict> {
    let errors = s.facts(CREATE_ERRORS).filter(|fact| fact.time() <= s.history.now);
    // What an object still says at the gather was not got past, whatever the log says since.
    let standing = s.last(&[F::ProviderFailed]);
    let error = most_telling(errors.clone().chain(standing))?;
    let failed = s.reached(M::Failed).is_some();
    let got_past_it = s.at(M::IgnitionRequested).is_some()
        || errors.clone().next_back().unwrap_or(error).time()
            < s.last(&[F::InstanceExists, F::ProviderCreated]).map_or(error.time(), Fact::time);
    let explained = real_cause(error).is_some();
    if !failed
        && standing.is_none()
        && (got_past_it || (s.has_instance() && !explained) || (!explained && s.state() == State::Provisioning))
    {
        return None;
    }
    let since = s.at(M::InstanceRequested).or(errors.clone().next().map(Fact::time)).or(s.at(M::Created))?;
    let waited = s.waited_until().since(since);
    let outcome = if failed {
        Some("The Machine is Failed and will not be retried.".to_owned())
    } else {
        (waited >= Span::seconds(1)).then(|| format!("The Machine has waited {SPAN}."))
    };
    let summary = format!("The instance could not be created: \"{}\".", quote(s, error));
    let verdict =
        create_failed(s, s.lasting_fault(), error, summary).and(outcome).span(waited).cite(s.entry(M::Failed));
    Some(if failed { verdict.step(format!("Then replace the Machine: {}", oc_machine("delete", s))) } else { verdict })
}

/// The instance came in the end, after refusals that had a cause or cost minutes.
pub(super) fn recovered_create(s: Subject<'_>) -> Option<Verdict> {
    let created = s
        .at(M::InstanceCreated)
        .filter(|_| s.reached(M::Failed).is_none() && s.last(&[F::ProviderFailed]).is_none())?;
    let errors = s.facts(CREATE_ERRORS).filter(|fact| fact.time() + Span::seconds(1) < created);
    let (lost, error) = (created.since(errors.clone().next()?.time()), most_telling(errors)?);
    let summary = format!("Creating the instance failed for {SPAN} before it worked: \"{}\".", quote(s, error));
    (real_cause(error).is_some() || lost >= Span::minutes(3))
        .then(|| create_failed(s, Severity::Warning, error, summary).span(lost).cite(s.entry(M::InstanceCreated)))
}

/// A Failed Machine always gets an error, even when nothing says why.
pub(super) fn failed_without_explanation(s: Subject<'_>) -> Option<Verdict> {
    if let Some(error) = s.last(&[F::MachineFailed]).filter(|fact| !fact.detail().is_empty()) {
        return Some(create_failed(
            s,
            Severity::Error,
            error,
            format!("The Machine is Failed: \"{}\".", quote(s, error)),
        ));
    }
    let verdict = Verdict::new(
        K::EvidenceGap,
        Severity::Error,
        Owner::MachineApi,
        "The Machine is Failed, and nothing in these files says why.",
    );
    Some(
        verdict
            .about(s)
            .stage(M::Failed)
            .cite(s.entry(M::Failed))
            .step(format!("Read status.errorMessage: {}", oc_machine("describe", s))),
    )
}

/// The machine's last unbroken run of failed lookups, and whether it was still going at the gather.
fn failed_lookups(s: Subject<'_>) -> Option<(Vec<&Fact>, bool)> {
    let lookups: Vec<&Fact> =
        s.facts(LOOKUPS).filter(|fact| fact.time() <= s.history.now && fact.entry.source() != Source::Event).collect();
    let mut runs = lookups
        .chunk_by(|a, b| (a.kind() == F::LookupError) == (b.kind() == F::LookupError))
        .filter(|run| run[0].kind() == F::LookupError);
    let last = *lookups.last()?;
    let in_object = |run: &[&Fact]| run.iter().any(|fact| fact.entry.source() == Source::Object);
    let run = if last.kind() == F::LookupError { runs.next_back() } else { runs.max_by_key(|run| run.len()) }?;
    let ongoing = last.kind() == F::LookupError
        && s.state() != State::Deleted
        && (in_object(run) || !s.has_instance() || s.history.now.since(last.time()) <= LONGEST_BACKOFF);
    Some((run.to_vec(), ongoing))
}

pub(super) fn is_unreachable(s: Subject<'_>) -> bool {
    failed_lookups(s).is_some_and(|(_, ongoing)| ongoing)
}

/// A machine and its run of failed lookups.
type Hit<'a> = (Subject<'a>, Vec<&'a Fact>);

/// One verdict for all the machines that the same trouble hit.
pub(super) fn unreachable(history: &History) -> Vec<Verdict> {
    let mut groups = BTreeMap::<_, Vec<Hit<'_>>>::new();
    for s in history.subjects() {
        let Some((run, ongoing)) = failed_lookups(s) else { continue };
        let cause = run
            .iter()
            .rev()
            .find_map(|fact| fact.says.cause)
            .map(|cause| if cause == Cause::Permissions { Cause::Credentials } else { cause });
        groups.entry((ongoing, cause)).or_default().push((s, run));
    }
    let verdict = |((ongoing, cause), hit): ((bool, Option<Cause>), Vec<Hit<'_>>)| {
        let errors = || hit.iter().flat_map(|(_, run)| run.iter().copied());
        let (first, last) = (errors().min_by_key(|fact| fact.entry)?, errors().max_by_key(|fact| fact.entry)?);
        let span = if ongoing { history.now } else { last.time() }.since(first.time());
        let waited = |(s, run): &&Hit<'_>| {
            !s.was_adopted() && !s.has_instance()
                || s.at(M::InstanceRequested).is_some_and(|asked| asked > run[0].time())
        };
        let waiting = hit.iter().any(|each| waited(&each));
        // Once it is over, it mattered only to the machines that waited.
        let concerned = hit.iter().filter(|each| ongoing || !waiting || waited(each)).map(|(s, _)| *s);
        let persistent = errors().count() > 1 && last.time().since(first.time()) >= NOTICEABLE
            || errors().any(|fact| fact.entry.source() == Source::Object);
        let severity = match (ongoing, waiting) {
            (true, true) => Severity::Error,
            (true, false) if persistent => Severity::Error,
            (false, true) if span >= NOTICEABLE => Severity::Warning,
            (false, false) if span >= NOTICEABLE => Severity::Info,
            _ => return None,
        };
        let when = if ongoing {
            format!("has not been able to ask the cloud about instances since {}", first.time().clock())
        } else {
            format!("could not ask the cloud about instances from {} to {}", first.time().clock(), last.time().clock())
        };
        let (owner, step) = match cause {
            Some(Cause::Credentials) => (Owner::Cloud, "Check the Machine API's cloud credentials: oc get clusteroperator cloud-credential".to_owned()),
            Some(_) => (Owner::Network, "Check DNS, proxy and egress from the control plane to the cloud's API: oc get clusteroperator dns network".to_owned()),
            None => (Owner::MachineApi, controller_logs("machine-controller")),
        };
        let summary = format!("The machine controller {when} ({SPAN}): \"{}\".", quote(hit[0].0, first));
        let verdict = Verdict::new(K::CloudUnreachable, severity, owner, summary).about_all(concerned);
        Some(
            verdict
                .and(waiting.then(|| "New machines had to wait for it.".to_owned()))
                .cause(cause)
                .span(span)
                .cite([first, last])
                .step(step),
        )
    };
    groups.into_iter().filter_map(verdict).collect()
}
