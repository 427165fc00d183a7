//! The checks. Each kind of finding has one file, with its conditions and its words.
//!
//! Invariant: a check asks the history what is known, absent or not shown, and never where its input came from.

mod alert_firing;
mod cloud_unreachable;
mod control_plane_unavailable;
mod controller_restarted;
mod count_mismatch;
mod create_failed;
mod csr_not_approved;
mod csr_surplus;
mod drain_blocked;
mod etcd_unhealthy;
mod evidence_gap;
mod host_failed;
mod ignition_failed;
mod ignition_not_reached;
mod install_failed;
mod install_host;
mod instance_duplicated;
mod instance_interrupted;
mod instance_vanished;
mod node_not_linked;
mod node_not_ready;
mod not_joined;
mod operator_degraded;
mod pod_failing;
mod remediation_loop;
mod silent_after_ignition;
mod slow_stage;
mod teardown_blocked;
mod test_overlap;
mod unexpected_reboot;
mod unexplained_error;
mod unmet_condition;
mod update_stuck;
mod update_under_way;

use super::checked::CONTROLLER_START;
use super::verdict::Verdict;
use crate::episodes::Episodes;
use crate::lifecycle::{ErrorIndex, History, STALLS_AFTER, Subject};
use crate::load::InstallTry;
use crate::model::Duty;
use crate::parse::objects::CsrKind;
use crate::rules::Phrase;
use crate::time::Timestamp;
use crate::vocab::{Milestone as M, Severity, State};

/// A list in a summary names this many things.
const NAMES_SHOWN: usize = 3;

const OF_EACH_MACHINE: &[fn(&Context<'_>, Subject<'_>) -> Option<Verdict>] = &[
    drain_blocked::deletion,
    drain_blocked::by_hand,
    instance_duplicated::check,
    create_failed::recovered,
    ignition_failed::recovered,
    update_stuck::on_node,
    instance_interrupted::check,
    instance_interrupted::disrupted,
];

const OF_THE_CLUSTER: &[fn(&Context<'_>) -> Vec<Verdict>] = &[
    cloud_unreachable::check,
    controller_restarted::waits,
    control_plane_unavailable::check,
    update_stuck::on_unknown_nodes,
    slow_stage::updates,
    update_stuck::in_pools,
    update_under_way::check,
    unexpected_reboot::check,
    node_not_ready::spells,
    operator_degraded::check,
    etcd_unhealthy::check,
    pod_failing::check,
    alert_firing::check,
    host_failed::in_kernel,
    control_plane_unavailable::killed_servers,
    slow_stage::last_release,
    host_failed::on_unknown_hosts,
    remediation_loop::check,
    slow_stage::stages,
    slow_stage::queued_drains,
    csr_surplus::check,
    count_mismatch::check,
    csr_not_approved::of_unknown_nodes,
    test_overlap::check,
    evidence_gap::check,
    install_host::check,
    install_failed::check,
];

struct Context<'a> {
    history: &'a History,
    episodes: &'a Episodes,
    tries: &'a [InstallTry],
    /// About the machines that are not Ready.
    errors: ErrorIndex,
    /// The names of the hosts that wait on a CSR, and that no Machine is known to stand for.
    unclaimed_hosts: Vec<&'a str>,
    silences: Vec<Timestamp>,
}

pub(super) fn run(history: &History, episodes: &Episodes, tries: &[InstallTry]) -> Vec<Verdict> {
    let unready = history.subjects().filter(|subject| subject.state() != State::Ready);
    let is_unclaimed = |host: &Subject<'_>| !host.identity.is_machine && !host.has_joined() && !host.csrs().is_empty();
    let unclaimed = unready.clone().filter(|host| is_unclaimed(host) && host.state() != State::Unknown);
    let errors = ErrorIndex::of(history, unready.map(|subject| subject.id));
    let context = Context {
        history,
        episodes,
        tries,
        errors,
        silences: node_not_ready::silences(history),
        unclaimed_hosts: unclaimed.map(Subject::name).collect(),
    };

    let mut verdicts = Vec::new();
    for subject in history.subjects() {
        verdicts.extend(why_not_ready(&context, subject));
        verdicts.extend(OF_EACH_MACHINE.iter().filter_map(|check| check(&context, subject)));
    }
    verdicts.extend(OF_THE_CLUSTER.iter().flat_map(|check| check(&context)));
    verdicts.extend(unmet_condition::of_sets(history, &verdicts));
    verdicts.extend(unexplained_error::check(history, &verdicts));
    verdicts
}

/// Finds the step of joining at which a machine stands, and asks that step's checks why.
fn why_not_ready(context: &Context<'_>, subject: Subject<'_>) -> Vec<Verdict> {
    // Until it has a Node object, the service says what is wrong with such a host, and its journal is the discovery image's.
    if subject.identity.is_assisted && !subject.identity.is_machine && subject.node().is_none() {
        return Vec::new();
    }
    let mut verdicts = instance_vanished::check(subject);
    if verdicts.iter().any(|verdict| verdict.severity > Severity::Info) {
        return verdicts;
    }
    // Some providers call a machine's infrastructure failed when its host does not join.
    let has_booted =
        !subject.flavours().has_config_server() && subject.host_failure().is_some_and(|(_, failure)| failure.is_vital);
    if subject.has_joined() {
        verdicts.extend(after_joining(context, subject));
    } else if !subject.csrs().is_empty() {
        verdicts.extend(csr_not_approved::before_node(context, subject));
    } else if let Some(refused) = create_failed::refused(subject).filter(|_| !has_booted) {
        verdicts.push(refused);
    } else if subject.has_instance() {
        verdicts.extend(while_booting(context, subject));
    } else {
        verdicts.extend(create_failed::never_launched(context, subject));
    }
    verdicts.extend(host_failed::on_machine(subject, &verdicts));
    if subject.state() == State::Failed && verdicts.iter().all(|verdict| verdict.severity < Severity::Error) {
        verdicts.push(create_failed::failed(subject));
    }
    verdicts
}

/// It has an instance, and no CSR.
fn while_booting(context: &Context<'_>, subject: Subject<'_>) -> Vec<Verdict> {
    let Some(severity) = stall_severity(subject) else { return Vec::new() };
    if !subject.flavours().has_config_server() {
        return Vec::from_iter(not_joined::check(subject, severity));
    }
    let request = subject.moment(M::IgnitionRequested);
    if request.is_none_or(|request| request.is_inferred())
        && let Some(verdict) = ignition_not_reached::powered_off(subject, severity)
            .or_else(|| ignition_failed::distrusts_server(subject, severity))
    {
        return vec![verdict];
    }
    match request {
        Some(request) => match ignition_failed::failing(subject, severity) {
            Some(verdict) => vec![verdict],
            None => silent_after_ignition::after_request(context, subject, request, severity),
        },
        None if silent_after_ignition::shows_boot(subject) => vec![silent_after_ignition::verdict(subject, severity)],
        None => ignition_not_reached::never_asked(subject, severity),
    }
}

fn after_joining(context: &Context<'_>, subject: Subject<'_>) -> Vec<Verdict> {
    if subject.is_leaving() {
        return Vec::new();
    }
    let serving = csr_not_approved::overdue(subject, CsrKind::Serving);
    let is_unexplained = serving.as_ref().is_some_and(|serving| serving.cause.is_none());
    let verdicts = [
        csr_not_approved::overdue(subject, CsrKind::Client),
        node_not_linked::check(subject),
        node_not_ready::at_gather(context, subject).or_else(|| unmet_condition::after_joining(subject)),
        is_unexplained.then(|| controller_restarted::to_blame(context, subject, M::ServingCsrApproved)).flatten(),
        serving,
    ];
    verdicts.into_iter().flatten().collect()
}

/// How bad it is that the machine has not got further, if that is bad at all.
fn stall_severity(subject: Subject<'_>) -> Option<Severity> {
    if subject.state() == State::Stalled {
        return Some(Severity::Error);
    }
    subject.at(M::InstanceRequested).filter(|_| subject.is_leaving())?;
    let last_progress = M::of_joining().iter().filter_map(|&milestone| subject.at(milestone)).max()?;
    (subject.wait_from(last_progress).length() > STALLS_AFTER).then_some(Severity::Warning)
}

/// The severity of a fault that the machine never got over.
fn lasting_severity(subject: Subject<'_>) -> Severity {
    if subject.is_leaving() { Severity::Warning } else { Severity::Error }
}

/// Whether its controller's log would show an attempt to launch it.
fn launch_is_logged(subject: Subject<'_>) -> bool {
    let start = subject
        .flavours()
        .component_for(Duty::Launch)
        .and_then(|launcher| subject.history.coverage.log_start(launcher));
    start.zip(subject.at(M::Created)).is_some_and(|(start, created)| start <= created + CONTROLLER_START)
}

fn is_down(subject: Subject<'_>) -> bool {
    matches!(subject.state(), State::NotReady | State::Failed)
}

/// Its update is under way, and not stuck.
fn is_away_for_update(context: &Context<'_>, subject: Subject<'_>) -> bool {
    update_stuck::open_update(context, subject).is_some() && update_stuck::on_node(context, subject).is_none()
}

/// Whether a Node is down, and `words` name it or tell of what that would cause.
fn points_at_down_node(context: &Context<'_>, words: &str) -> bool {
    let is_named = |down: Subject<'_>| down.identity.node.as_ref().is_some_and(|node| words.contains(node));
    let mut down = context.history.subjects().filter(|&subject| is_down(subject)).peekable();
    down.peek().is_some()
        && (Phrase::NodeIsAway.is_in(words) || Phrase::LacksReplicas.is_in(words) || down.any(is_named))
}

/// `: "words"`, if there are any.
fn quoted(words: Option<impl std::fmt::Display>) -> String {
    words.map(|words| format!(": \"{words}\"")).unwrap_or_default()
}
