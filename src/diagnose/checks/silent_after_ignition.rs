//! `silent-after-ignition`: the host asked for its config, and no CSR followed.

use super::evidence_gap::note;
use super::{Context, NAMES_SHOWN, host_failed};
use crate::diagnose::advice::Advice;
use crate::diagnose::verdict::{DURATION, Verdict};
use crate::lifecycle::Subject;
use crate::model::{FactKind as F, Moment};
use crate::rules::Phrase;
use crate::text::list_some;
use crate::vocab::{FindingKind as K, Milestone as M, Severity};

/// What a host logs once it has its config, in order.
pub(super) const PROGRESS: &[F] =
    &[F::HostIgnitionFetched, F::HostPull, F::HostFirstboot, F::HostReboot, F::HostKubelet];
/// The boot images of this many machines that joined are enough to compare with.
const SIBLINGS_COMPARED: usize = 20;

/// Its own log shows that it got past Ignition, though no request of its is known.
pub(super) fn shows_boot(subject: Subject<'_>) -> bool {
    subject.first(PROGRESS).is_some() || subject.host_failure().is_some_and(|(_, failure)| failure.step.is_some())
}

/// The verdict, and a note for each doubt about it.
pub(super) fn after_request(
    context: &Context<'_>,
    subject: Subject<'_>,
    request: Moment,
    severity: Severity,
) -> Vec<Verdict> {
    let others = if subject.identity.is_machine { &context.unclaimed_hosts[..] } else { &[] };
    let would_show_csr =
        context.history.coverage.would_show_csr || subject.host_failure().is_some_and(|(_, failure)| failure.is_vital);
    let names = list_some(others, NAMES_SHOWN);
    let silent = verdict(subject, severity)
        .and_if(
            !others.is_empty(),
            &format!("But it may be one of the hosts that filed CSRs under names that no Machine has: {names}."),
        )
        .and(odd_boot_image(subject, request))
        .doubt_unless(!request.is_inferred() && would_show_csr && others.is_empty());
    let mut verdicts = vec![silent];
    let mut doubt = |summary: &str, stage| verdicts.push(note(summary).about(subject).stage(stage).show([request]));
    if request.is_inferred() {
        let summary = "The Machine Config Server logged a load balancer's address, or one that the Machine does not list yet, \
                       so which machine made each request is inferred from timing.";
        doubt(summary, M::IgnitionRequested);
    }
    if !would_show_csr {
        doubt(
            "These files hold no list of CSRs and no approver's log, so a CSR may have been filed unseen.",
            M::ClientCsrCreated,
        );
    }
    verdicts
}

/// An Ignition version that no sibling joined with points at the boot image.
fn odd_boot_image(subject: Subject<'_>, request: Moment) -> Option<String> {
    let mut texts = subject.history.texts.reader();
    let mut version =
        |request: Moment| Some(Phrase::IgnitionVersion.capture(&texts.message(&request.entry))?.to_owned());
    let own = version(request)?;
    let requests = subject
        .history
        .subjects()
        .filter(|other| other.has_joined())
        .filter_map(|other| other.moment(M::IgnitionRequested));
    let others: Vec<String> = requests.filter_map(version).take(SIBLINGS_COMPARED).collect();
    let usual = others.first().filter(|_| !others.contains(&own))?;
    Some(format!("It runs Ignition {own}, where machines that joined ran {usual}: check its boot image."))
}

pub(super) fn verdict(subject: Subject<'_>, severity: Severity) -> Verdict {
    let (request, progress) = (subject.moment(M::IgnitionRequested), subject.last(PROGRESS));
    let summary = match request {
        Some(_) => format!("The host asked for its config, and no CSR followed in {DURATION}."),
        None => format!("The host has booted, and these files show no CSR from it in {DURATION}."),
    };
    let start = request.or(subject.launch()).or(progress.map(Moment::from));
    let verdict = Verdict::new(K::SilentAfterIgnition, severity, summary)
        .about(subject)
        .stage(M::ClientCsrCreated)
        .during(start.map(|start| subject.wait_from(start.time())))
        .cite(request)
        .cite(progress)
        .cite(subject.last(&[F::AwaitingNode]));
    if let Some((log, failure)) = subject.host_failure() {
        let verdict = verdict.cause(failure.boot_cause().filter(|_| failure.is_vital));
        return host_failed::advise_mending(host_failed::add_to(verdict, log, failure), failure);
    }
    let last_seen = match progress.map(|step| step.kind) {
        Some(F::HostIgnitionFetched) => "Its own log stops after Ignition fetched the config.",
        Some(F::HostPull) => "Its own log stops while it pulls the machine-config daemon's image.",
        Some(F::HostFirstboot) => "Its own log stops during first boot, before the reboot.",
        Some(F::HostReboot) => "Its own log stops at the reboot that ends first boot.",
        Some(_) => "Its own log shows that the kubelet started, so look at how it reaches the API.",
        None if subject.has_own_log() => "Its own log shows no error that lasts.",
        None => "The cause is on the host, which leaves nothing in a must-gather until it joins.",
    };
    verdict.and(last_seen.to_owned()).advise(Advice("read-host-log"))
}
