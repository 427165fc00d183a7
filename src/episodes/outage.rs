//! `control-plane-outage`: clients on several hosts could not reach the API server or etcd.
//!
//! The clients are the proof. The servers' own records only explain it, since one server's restart is routine.

use rustc_hash::{FxHashMap, FxHashSet};

use super::controller_down::{CONTROLLER_DOWN, DOWN};
use super::drawing::Drawing;
use super::episode::{Episode, EpisodeKind, OutageSize, Step, Wait, WaitGround};
use crate::lifecycle::{History, Subject};
use crate::model::{Duty, Fact, FactKind as F, FileId, MachineId, Moment};
use crate::rules::Phrase;
use crate::time::{ByPeriod, Period, Span};
use crate::vocab::{Cause, Milestone as M, Source};

pub(crate) const OUTAGE: EpisodeKind = EpisodeKind("control-plane-outage");
const NAME: &str = "control-plane";

/// Clients try again at least this often, so a longer calm ends an outage.
const CALM: Span = Span::minutes(1);
/// A change of etcd's leader fails a few calls in one instant.
const SHORTEST: Span = Span::seconds(10);
const FEWEST_ERRORS: usize = 5;
const FEWEST_HOSTS: usize = 2;
/// Where the files do not say where pods ran, this many are unlikely to share a host and a fault.
const FEWEST_LOGS: usize = 3;
/// A server goes on serving for up to 210 s after it has been told to stop.
const SHUTDOWN: Span = Span::minutes(4);
/// Clients notice this soon that a server or a member of etcd has stopped.
const NOTICED_WITHIN: Span = Span::minutes(1);
/// A controller exits this soon after its last error.
pub(crate) const DIES_WITHIN: Span = Span::seconds(10);
const SHORTEST_WAIT: Span = Span::seconds(20);

/// What cannot happen unless the API server answers.
const WRITES: [F; 5] = [F::NodeCreated, F::MachineCreated, F::CsrCreated, F::CsrApproved, F::LeaseAcquired];

/// A stage that needs the API server.
#[derive(Clone, Copy)]
pub(crate) struct ApiStage {
    stage: M,
    /// It is over sooner than this when nothing holds it up.
    pub(crate) usual: Span,
    pub(crate) awaited: Option<Duty>,
}

impl ApiStage {
    pub(crate) fn of(stage: M) -> Option<Self> {
        API_STAGES.into_iter().find(|api_stage| api_stage.stage == stage)
    }
}

const API_STAGES: [ApiStage; 5] = [
    ApiStage { stage: M::InstanceRequested, usual: Span::minutes(1), awaited: Some(Duty::Launch) },
    ApiStage { stage: M::ClientCsrApproved, usual: Span::seconds(30), awaited: Some(Duty::ApproveClientCsr) },
    ApiStage { stage: M::NodeRegistered, usual: Span::minutes(1), awaited: None },
    ApiStage { stage: M::ServingCsrApproved, usual: Span::seconds(30), awaited: Some(Duty::ApproveClientCsr) },
    ApiStage { stage: M::NodeReady, usual: Span::minutes(3), awaited: None },
];

/// The only time in which an outage could have held the machine up.
fn time_of_joining(subject: Subject<'_>) -> Option<Period> {
    let requests = subject.facts(&[F::IgnitionRequest]).map(|request| request.time());
    let times = subject.moments().map(|(_, moment)| moment.time()).chain(requests);
    times.map(Period::at).reduce(Period::joined).filter(|_| !subject.identity.is_control_plane())
}

pub(super) fn recognise(history: &History, earlier: &[Episode]) -> Vec<Episode> {
    let errors = collect(history);
    let bursts = errors.chunk_by(|error, next| next.fact.time().since(error.fact.time()) <= CALM);
    let joiners = history.subjects().filter_map(|subject| Some((time_of_joining(subject)?, subject))).collect();
    let lost_leases =
        earlier.iter().filter(|down| down.kind == CONTROLLER_DOWN && down.cause == Some(Cause::LeaseLost));
    let lost_leases = lost_leases.map(|down| (Period::at(down.start.time()), down)).collect();
    let has_control_plane = history.subjects().any(|subject| subject.identity.is_control_plane());
    let shared = bursts.filter_map(|burst| shared_part(history, has_control_plane, burst));
    shared.filter_map(|burst| outage(history, burst, &joiners, &lost_leases)).collect()
}

fn outage(
    history: &History,
    burst: &[ApiError<'_>],
    joiners: &ByPeriod<Subject<'_>>,
    lost_leases: &ByPeriod<&Episode>,
) -> Option<Episode> {
    let (first, last) = (burst.first()?.fact, burst.last()?.fact);
    let period = Period { from: first.time(), until: last.time() };
    if burst.len() < FEWEST_ERRORS || period.length() < SHORTEST {
        return None;
    }
    let hosts: FxHashSet<ClientHost<'_>> =
        burst.iter().map(|error| error.host).filter(|&host| host != ClientHost::Unknown).collect();
    let losses: Vec<&Fact> = burst.iter().map(|error| error.fact).filter(|fact| fact.kind() == F::LeaseLost).collect();
    let losers: FxHashSet<_> = losses.iter().map(|fact| fact.entry.file()).collect();

    let step = |name, fact: &Fact| Step { name, moment: Moment::stated(fact.entry) };
    let mut steps = vec![step("first_error", first), step("last_error", last)];
    steps.extend(losses.first().map(|fact| step("first_lease_lost", fact)));
    let explanation = explain(history, burst, period);
    steps.extend(explanation.map(|(_, record)| step("cause", record)));
    // A restart explains nothing from a while after that server was ready again.
    let ready_again = explanation.filter(|&(cause, _)| cause == Cause::Rollout).and_then(|(_, stopped)| {
        let later = Period { from: stopped.time(), until: period.until - CALM };
        history.facts_within(F::ServerReady, later).find(|ready| ready.detail() == stopped.detail())
    });
    steps.extend(ready_again.map(|ready| step("server_ready", ready)));
    let inside = Period { from: period.from + SHORTEST_WAIT, until: period.until - SHORTEST_WAIT };
    let write = WRITES.iter().find_map(|&kind| history.facts_within(kind, inside).find(|fact| fact.entry.is_dated()));
    steps.extend(write.map(|write| step("answered", write)));
    steps.sort_by_key(|step| step.moment.time());

    let until = (history.now.since(period.until) > SHORTEST_WAIT).then_some(period.until);
    let mut drawing = Drawing::default();
    drawing.stretch(DOWN, period.from, period.until);
    Some(Episode {
        name: Some(NAME.to_owned()),
        steps,
        cause: explanation.map(|(cause, _)| cause).filter(|_| ready_again.is_none()),
        waits: waits(joiners, burst, period, lost_leases),
        outage: Some(OutageSize { hosts: hosts.len(), leases_lost: losers.len() }),
        drawing,
        ..Episode::new(OUTAGE, Moment::stated(first.entry), until)
    })
}

/// One host that is cut off goes on failing before and after. `None` if no other host fails with it.
fn shared_part<'a, 'e>(
    history: &History,
    has_control_plane: bool,
    burst: &'a [ApiError<'e>],
) -> Option<&'a [ApiError<'e>]> {
    // Workers that fail alone have a network of their own in common.
    let is_witness = |error: &&ApiError<'_>| match error.host {
        ClientHost::Machine(id) => !has_control_plane || history.roster.get(id).is_control_plane(),
        ClientHost::Named(_) => true,
        ClientHost::Unknown => false,
    };
    let witnesses: Vec<&ApiError<'_>> = burst.iter().filter(is_witness).collect();
    if witnesses.is_empty() {
        let logs: FxHashSet<_> = burst
            .iter()
            .filter(|error| error.host == ClientHost::Unknown)
            .map(|error| error.fact.entry.file())
            .collect();
        return (logs.len() >= FEWEST_LOGS).then_some(burst);
    }
    let is_shared = |pair: &&[&ApiError<'_>]| pair[0].host != pair[1].host;
    let mut shared = witnesses.windows(FEWEST_HOSTS).filter(is_shared);
    let first = shared.next()?;
    let (from, until) = (first[0].fact.time() - CALM, shared.next_back().unwrap_or(first)[1].fact.time() + CALM);
    burst.get(
        burst.partition_point(|error| error.fact.time() < from)
            ..burst.partition_point(|error| error.fact.time() <= until),
    )
}

/// The cause, and the record that shows it.
fn explain<'a>(history: &'a History, burst: &[ApiError<'a>], period: Period) -> Option<(Cause, &'a Fact)> {
    let record = |kind, lead: Span| {
        let window = Period { from: period.from - lead, until: period.until };
        history.facts_within(kind, window).next()
    };
    let of_etcd: Vec<&Fact> = burst.iter().filter(|error| error.is_of_etcd).map(|error| error.fact).collect();
    let is_mostly_etcd = of_etcd.len() * 2 > burst.len();
    let by_etcd = record(F::EtcdDisturbed, NOTICED_WITHIN).or(of_etcd.first().copied()).map(|fact| (Cause::Etcd, fact));
    let by_bootstrap = record(F::BootstrapLeaving, SHUTDOWN).map(|fact| (Cause::BootstrapHandover, fact));
    let by_rollout = record(F::ServerStopped, NOTICED_WITHIN).map(|fact| (Cause::Rollout, fact));
    // A bootstrap server that begins to leave only at the end did not start it.
    let by_bootstrap =
        by_bootstrap.filter(|(_, fact)| fact.time() <= period.from + NOTICED_WITHIN || by_etcd.is_none());
    by_bootstrap.or(by_etcd.filter(|_| is_mostly_etcd)).or(by_rollout).or(by_etcd)
}

/// In the order of their machines, each with one item for each stage in which it waited.
fn waits(
    joiners: &ByPeriod<Subject<'_>>,
    burst: &[ApiError<'_>],
    period: Period,
    lost_leases: &ByPeriod<&Episode>,
) -> Vec<Wait> {
    let reach = Period { from: period.from, until: period.until + DIES_WITHIN };
    let mut waits: Vec<Wait> = lost_leases.meeting(reach).flat_map(|down| down.waits.iter().copied()).collect();
    for &subject in joiners.meeting(period) {
        waits.extend(API_STAGES.iter().filter_map(|api_stage| wait_in(subject, api_stage, burst, period)));
        waits.extend(wait_for_config(subject, period));
    }
    // The sort is stable, so a controller's outage stays the ground where there is one.
    waits.sort_by_key(|wait| (wait.machine, wait.stage));
    waits.dedup_by_key(|wait| (wait.machine, wait.stage));
    waits
}

fn wait_in(subject: Subject<'_>, api_stage: &ApiStage, burst: &[ApiError<'_>], period: Period) -> Option<Wait> {
    let ApiStage { stage, usual, awaited } = *api_stage;
    subject.stage(stage).filter(|&took| took > usual)?;
    let shared =
        Period { from: subject.at(subject.flavours().stage_ending_at(stage)?.start)?, until: subject.at(stage)? }
            .overlap(period)?;
    let is_its_error = |error: &ApiError<'_>| {
        error.fact.component.zip(awaited).is_some_and(|(component, duty)| component.does(duty))
            && shared.contains(error.fact.time())
    };
    let ground = if burst.iter().any(is_its_error) { WaitGround::Errors } else { WaitGround::Timing };
    (shared.length() >= SHORTEST_WAIT).then_some(Wait { machine: subject.id, lasted: shared.length(), stage, ground })
}

/// The Machine Config Server asks the API server for each request, so a host asks again until that answers.
fn wait_for_config(subject: Subject<'_>, period: Period) -> Option<Wait> {
    let failures = subject.facts(&[F::IgnitionServeError]).chain(subject.possible_facts(&[F::IgnitionServeError]));
    failures.into_iter().find(|failure| period.contains(failure.time()))?;
    let requests = subject.facts(&[F::IgnitionRequest]);
    let asking = Period { from: requests.clone().next()?.time(), until: requests.clone().next_back()?.time() };
    let lasted = asking.overlap(period)?.length();
    (lasted >= SHORTEST_WAIT).then_some(Wait {
        machine: subject.id,
        lasted,
        stage: M::IgnitionRequested,
        ground: WaitGround::Errors,
    })
}

/// Where a client ran.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum ClientHost<'a> {
    Machine(MachineId),
    /// The files hold no machine of this name.
    Named(&'a str),
    Unknown,
}

pub(super) struct ApiError<'a> {
    pub(super) fact: &'a Fact,
    pub(super) host: ClientHost<'a>,
    pub(super) is_of_etcd: bool,
}

/// In order of time. A lost lease counts as one.
pub(super) fn collect(history: &History) -> Vec<ApiError<'_>> {
    let pods = history.objects.pods();
    let node_of_pod: FxHashMap<&str, &str> =
        pods.filter_map(|(_, object, pod)| Some((&*object.name, pod.node.as_deref()?))).collect();
    let mut texts = history.texts.reader();
    let mut with_own_server: FxHashSet<FileId> = FxHashSet::default();
    let mut errors = Vec::new();
    for fact in history.facts.iter().filter(|fact| matches!(fact.kind(), F::ApiError | F::LeaseLost)) {
        let [is_of_own_server, is_unavailable, is_of_etcd] =
            texts.holds(&fact.entry, [Phrase::OwnServer, Phrase::ApiUnavailable, Phrase::EtcdError]);
        // A client of its own host's server fails whenever that one restarts.
        if fact.entry.source() != Source::Node && is_of_own_server {
            with_own_server.insert(fact.entry.file());
            continue;
        }
        let counts = match fact.kind() {
            F::LeaseLost => !with_own_server.contains(&fact.entry.file()),
            _ => is_unavailable,
        };
        let host = host_of(history, fact, &node_of_pod);
        // A kubelet cannot reach much before its Node is there.
        let is_too_early =
            matches!(host, ClientHost::Machine(id) if history.subject(id).at(M::NodeRegistered) > Some(fact.time()));
        if counts && !is_too_early {
            errors.push(ApiError { fact, host, is_of_etcd });
        }
    }
    errors
}

fn host_of<'a>(history: &'a History, fact: &'a Fact, node_of_pod: &FxHashMap<&str, &'a str>) -> ClientHost<'a> {
    let (roster, file) = (&history.roster, fact.entry.file());
    let of_pod = history.files.log(file).and_then(|log| node_of_pod.get(log.pod.as_deref()?).copied());
    let name = fact.host.as_deref().or(of_pod);
    let machine = match name {
        None if fact.entry.source() != Source::Node => None,
        _ => roster.writer(file, name.unwrap_or_default().as_bytes(), fact.time()),
    };
    machine.map(ClientHost::Machine).or(name.map(ClientHost::Named)).unwrap_or(ClientHost::Unknown)
}
