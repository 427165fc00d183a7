//! From a running instance to its first CSR: `ignition-not-reached`, `ignition-failed`, `silent-after-ignition`.

use super::coverage::Reach;
use super::verdict::{Owner, SPAN, Verdict};
use super::{Context, innermost::quote};
use crate::lifecycle::Subject;
use crate::model::{Entry, Fact, FactKind as F};
use crate::parse::objects::Power;
use crate::text::{count, list_some};
use crate::time::Span;
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity};

const COLLECT: &str = "Collect the host's journal or serial console, and give it to machline as another PATH";
const SERVER_LOGS: &str = "oc -n openshift-machine-config-operator logs -l k8s-app=machine-config-server --tail=-1";
const PROGRESS: &[F] = &[F::HostIgnitionFetched, F::HostPull, F::HostFirstboot, F::HostReboot, F::HostKubelet];
/// One or two more requests than one are ordinary.
const MANY_REQUESTS: usize = 4;

/// A machine with an instance and no CSR.
pub(super) fn stuck(context: &Context<'_>, s: Subject<'_>) -> Vec<Verdict> {
    let Some(severity) = s.stall() else { return Vec::new() };
    let asked = s.moment(M::IgnitionRequested);
    if let Some(verdict) = powered_off(s, severity).filter(|_| asked.is_none_or(|moment| moment.inferred)) {
        return vec![verdict];
    }
    let Some(asked) = asked else { return not_reached(context, s, severity) };
    if let Some(verdict) = failing(s, severity) {
        return vec![verdict];
    }
    let strangers = &context.coverage.strangers;
    let could_be_its = (s.identity.is_machine && !strangers.is_empty()).then(|| {
        format!(
            "But it may be one of the hosts that filed CSRs under names that no Machine has: {}.",
            list_some(strangers, 3)
        )
    });
    let would_show = context.coverage.would_show_csr(s);
    let verdict = silent(s, severity)
        .certain_if(!asked.inferred && would_show && could_be_its.is_none())
        .and(could_be_its)
        .and(old_image(s, asked.entry));
    let doubts = [
        (
            asked.inferred,
            M::IgnitionRequested,
            "The Machine Config Server logged a load balancer's address, or one that the Machine does not list yet, so which machine made each request is inferred from timing.",
        ),
        (
            !would_show,
            M::ClientCsrCreated,
            "These files hold no list of CSRs and no approver's log, so a CSR may have been filed unseen.",
        ),
    ];
    let gaps = doubts.into_iter().filter(|(applies, ..)| *applies).map(|(_, stage, summary)| {
        Verdict::new(K::EvidenceGap, Severity::Info, Owner::Administrator, summary)
            .about(s)
            .stage(stage)
            .cite([asked.entry])
            .step(COLLECT)
    });
    [verdict].into_iter().chain(gaps).collect()
}

/// An Ignition version that no sibling joined with points at the boot image.
fn old_image(s: Subject<'_>, request: Entry) -> Option<String> {
    let mut texts = s.history.texts.reader();
    let mut version =
        |entry: Entry| Some(texts.get(&entry).message.split_once("\"Ignition/")?.1.split('"').next()?.to_owned());
    let own = version(request)?;
    let joined =
        s.history.subjects().filter(|other| other.has_joined()).filter_map(|other| other.entry(M::IgnitionRequested));
    let others: Vec<String> = joined.filter_map(version).take(20).collect();
    let other = others.first().filter(|_| !others.contains(&own))?;
    Some(format!("It runs Ignition {own}, where machines that joined ran {other}: check its boot image."))
}

fn powered_off(s: Subject<'_>, severity: Severity) -> Option<Verdict> {
    let last_word = s
        .last(&[F::PoweredOff, F::PoweredOn, F::CloudStopped, F::CloudAlive])
        .filter(|fact| matches!(fact.kind(), F::PoweredOff | F::CloudStopped));
    let shown = match s.machine().and_then(|machine| machine.power.as_ref()) {
        Some((Power::On, _)) => return None,
        Some((Power::Off, state)) => format!(" (state {state})"),
        None => last_word.map(|_| String::new())?,
    };
    let summary = format!("The instance exists but is powered off{shown}, so in {SPAN} it never asked for its config.");
    let verdict = Verdict::new(K::IgnitionNotReached, severity, Owner::Cloud, summary)
        .about(s)
        .cause(Cause::PoweredOff)
        .stage(M::IgnitionRequested);
    let verdict = verdict
        .span(waited_for_boot(s))
        .cite(s.entry(M::InstanceCreated).or(s.entry(M::Created)))
        .cite(last_word.or(s.last(&[F::PoweredOff])));
    Some(verdict.step(
        "Find out from the hypervisor's or cloud's events why it did not start (capacity is common), then power it on",
    ))
}

fn waited_for_boot(s: Subject<'_>) -> Option<Span> {
    s.waited_since(M::InstanceCreated).or_else(|| s.waited_since(M::Created))
}

fn not_reached(context: &Context<'_>, s: Subject<'_>, severity: Severity) -> Vec<Verdict> {
    let reach = s
        .at(M::InstanceCreated)
        .or(s.at(M::Created))
        .map_or(Reach::Misses, |since| context.coverage.server_reach(since));
    let with_facts = |verdict: Verdict| {
        let verdict = verdict.about(s).stage(M::IgnitionRequested).span(waited_for_boot(s));
        verdict.cite(s.entry(M::InstanceCreated).or(s.entry(M::Created))).cite(s.last(&[F::AwaitingNode])).step(COLLECT)
    };
    let gap = |severity, opening: &str| {
        let summary =
            format!("{opening}Whether it asked for its config cannot be known: {}.", context.coverage.server_gap());
        with_facts(Verdict::new(K::EvidenceGap, severity, Owner::Administrator, summary))
    };
    if s.first(PROGRESS).is_some() {
        return vec![silent(s, severity)];
    } else if reach == Reach::Misses {
        return vec![
            gap(severity, &format!("The instance has existed for {SPAN} and no CSR from it is in these files. "))
                .certain_if(false),
        ];
    }
    let could_be_its = s.possible_facts(&[F::IgnitionRequest]).count();
    let summary = match could_be_its {
        0 => format!(
            "The instance has existed for {SPAN} and never asked the Machine Config Server for its config: it did not boot that far, or cannot reach port 22623."
        ),
        _ => format!(
            "The instance has existed for {SPAN} and probably never asked for its config: other machines account for every request, though the addresses logged do not prove whose each was."
        ),
    };
    let verdict = with_facts(Verdict::new(K::IgnitionNotReached, severity, Owner::Host, summary))
        .certain_if(reach == Reach::Covers && could_be_its == 0);
    let verdict = verdict
        .step("Check that the instance is running, and that api-int resolves and port 22623 is open from its subnet");
    [verdict].into_iter().chain((reach == Reach::Partly).then(|| gap(Severity::Info, ""))).collect()
}

/// Its own requests before it joined, and the server's failures that may be about them.
fn attempts(s: Subject<'_>) -> (Vec<&Fact>, Vec<&Fact>) {
    let until = s.at(M::ClientCsrCreated).or(s.at(M::NodeRegistered)).unwrap_or(s.history.now);
    let in_time = |fact: &&Fact| fact.time() <= until;
    let mut requests: Vec<&Fact> = s.facts(&[F::IgnitionRequest]).filter(in_time).collect();
    if requests.is_empty() {
        requests.extend(s.facts(&[F::HostIgnitionAttempt]).filter(in_time));
    }
    let mut failures: Vec<&Fact> =
        s.facts(&[F::IgnitionServeError]).chain(s.possible_facts(&[F::IgnitionServeError])).filter(in_time).collect();
    failures.sort_by_key(|fact| fact.entry);
    (requests, failures)
}

/// A write fails only after the host has hung up, so one that follows a request at once was for an earlier one.
fn could_answer(failure: &Fact, request: &Fact) -> bool {
    let is_stale = failure.says.address.is_some() && failure.time().since(request.time()) < Span::seconds(5);
    failure.entry.file() == request.entry.file() && request.entry < failure.entry && !is_stale
}

fn failing(s: Subject<'_>, severity: Severity) -> Option<Verdict> {
    let (requests, failures) = attempts(s);
    let on_host = s.last(&[F::HostIgnitionError]);
    if s.last(PROGRESS).is_some_and(|progress| {
        on_host.is_none_or(|error| error.entry < progress.entry || progress.kind() != F::HostIgnitionFetched)
    }) {
        return None;
    }
    let last_request = requests.last().copied().or_else(|| s.possible_facts(&[F::IgnitionRequest]).next_back());
    let unanswered =
        failures.iter().copied().rfind(|failure| last_request.is_some_and(|request| could_answer(failure, request)));
    let still_asking = requests.len() >= MANY_REQUESTS
        && (failures.is_empty()
            || last_request.is_some_and(|last| s.waited_until().since(last.time()) < Span::minutes(5)));
    let times = count(requests.len(), "time");
    let (kind, owner, summary) = match (on_host, unanswered) {
        (Some(error), None) if error.detail().contains("dial tcp") || error.detail().contains("lookup ") => {
            let ingress =
                s.history.roster.floating.iter().any(|address| error.detail().contains(&format!("{address}:")));
            let hint = if ingress {
                " That is one of the cluster's own floating addresses: check what api-int resolves to."
            } else {
                ""
            };
            (
                K::IgnitionFailed,
                Owner::Network,
                format!(
                    "The host has tried for {SPAN} and cannot reach the Machine Config Server: \"{}\".{hint}",
                    quote(s, error)
                ),
            )
        }
        (_, Some(failure)) => (
            K::IgnitionFailed,
            Owner::MachineConfig,
            format!(
                "The Machine Config Server has not been able to answer the host for {SPAN}: \"{}\".",
                quote(s, failure)
            ),
        ),
        (Some(error), _) => (
            K::IgnitionFailed,
            Owner::MachineConfig,
            format!("Ignition has been failing on the host for {SPAN}: \"{}\".", quote(s, error)),
        ),
        _ if still_asking => (
            K::IgnitionFailed,
            Owner::Host,
            format!(
                "The host asked for its config {times} and has got no further in {SPAN}: it cannot use the answer, or keeps rebooting."
            ),
        ),
        _ => return None,
    };
    let verdict = Verdict::new(kind, severity, owner, summary)
        .about(s)
        .stage(M::ClientCsrCreated)
        .span(s.waited_since(M::IgnitionRequested));
    let verdict = verdict
        .certain_if(!requests.is_empty())
        .cite_ends(requests.into_iter())
        .cite(unanswered)
        .cite(on_host)
        .step(SERVER_LOGS);
    Some(if on_host.is_some() { verdict } else { verdict.step(COLLECT) })
}

fn silent(s: Subject<'_>, severity: Severity) -> Verdict {
    let progress = s.last(PROGRESS);
    // A failure counts unless the host got to a later step after it.
    let is_overtaken = |error: &&Fact| {
        let later: &[F] = match error.says.cause {
            Some(Cause::ImagePull | Cause::Firstboot) => &[F::HostReboot, F::HostKubelet],
            _ => &[],
        };
        s.facts(later).any(|fact| fact.entry > error.entry)
    };
    let error = s
        .facts(&[F::HostError])
        .filter(|error| !is_overtaken(error))
        .max_by_key(|error| (error.says.cause == Some(Cause::ImagePull), !error.detail().is_empty()));
    let explanation = match (error, progress.map(Fact::kind)) {
        (Some(error), _) => {
            let what = match error.says.cause {
                Some(Cause::ImagePull) => "it cannot pull an image",
                Some(Cause::Kubelet) => "the kubelet fails",
                _ => "first boot fails",
            };
            format!("Its own log shows that {what}: \"{}\".", quote(s, error))
        }
        (None, Some(F::HostPull)) => "Its own log stops while it pulls the machine-config daemon's image.".to_owned(),
        (None, Some(F::HostFirstboot)) => "Its own log stops during first boot, before the reboot.".to_owned(),
        (None, Some(F::HostReboot)) => "Its own log stops at the reboot that ends first boot.".to_owned(),
        (None, Some(F::HostKubelet)) => {
            "Its own log shows that the kubelet started, so look at how it reaches the API.".to_owned()
        }
        (None, Some(_)) => "Its own log stops after Ignition fetched the config.".to_owned(),
        (None, None) => "The cause is on the host, which leaves nothing in a must-gather until it joins.".to_owned(),
    };
    let summary = format!("The host asked for its config, and no CSR followed in {SPAN}. {explanation}");
    let waited = s
        .waited_since(M::IgnitionRequested)
        .or_else(|| waited_for_boot(s))
        .or(progress.map(|fact| s.waited_until().since(fact.time())));
    let verdict = Verdict::new(K::SilentAfterIgnition, severity, Owner::Host, summary)
        .about(s)
        .stage(M::ClientCsrCreated)
        .span(waited);
    let step = match error.and_then(|error| error.says.cause) {
        Some(Cause::ImagePull) => "Check the host's route, DNS, proxy and pull secret for that registry",
        _ if progress.is_some() => "Read the rest of the host's journal: machline PATH... --scope all --source node",
        _ => COLLECT,
    };
    verdict
        .cause(error.and_then(|error| error.says.cause))
        .cite(s.entry(M::IgnitionRequested))
        .cite(progress)
        .cite(error)
        .cite(s.last(&[F::AwaitingNode]))
        .step(step)
}

/// The host got its config in the end, but not at the first try.
pub(super) fn recovered_ignition(s: Subject<'_>) -> Option<Verdict> {
    s.at(M::ClientCsrCreated).or(s.at(M::NodeRegistered))?;
    let (requests, failures) = attempts(s);
    let lost = requests.last()?.time().since(requests.first()?.time());
    let reason = failures.first().copied().or_else(|| s.last(&[F::HostIgnitionError]));
    let severity = match requests.len() {
        MANY_REQUESTS.. if lost >= Span::minutes(1) && !s.was_adopted() => Severity::Warning,
        2.. if !failures.is_empty() => Severity::Info,
        _ => return None,
    };
    let because = reason.map(|fact| format!(" The failure was: \"{}\".", quote(s, fact))).unwrap_or_default();
    let summary = format!("The host had to keep asking for its config for {SPAN} before it got it.{because}");
    let verdict = Verdict::new(K::IgnitionFailed, severity, Owner::MachineConfig, summary)
        .about(s)
        .stage(M::ClientCsrCreated)
        .span(lost);
    Some(
        verdict
            .cite_ends(requests.into_iter())
            .cite(reason)
            .step("Check the API server and etcd at that time: the Machine Config Server reads them for every request"),
    )
}
