//! Linking each verdict to those that explain it, by a table of effects and their causes.

use rustc_hash::FxHashMap;

use super::verdict::{Details, Topic, Verdict, VerdictId};
use crate::episodes::{DIES_WITHIN, WaitGround};
use crate::lifecycle::STALLS_AFTER;
use crate::model::{Duty, MachineId};
use crate::rules::Phrase;
use crate::time::{ByPeriod, Period, Span, Timestamp};
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity};

/// A controller that was down explains a slow stage if it covers at least one part in this many of it.
const SMALLEST_SHARE: i64 = 5;
/// Objects have whole seconds, so an effect can seem to start just after its cause has ended.
const AT_ONCE: Span = Span::seconds(2);
/// A Node is called NotReady this long after its last heartbeat, and is Ready this long after a boot.
const GRACE: Span = Span::minutes(2);

/// What becomes of an effect, once its cause is known.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effect {
    StaysAsItIs,
    /// Its summary names the cause, whose owner and steps it takes.
    NamesCause,
    /// Its summary says that only the timing links them.
    NamesCoincidence,
    /// The cause's finding says it all.
    IsDropped,
}

#[derive(Clone, Copy)]
pub(super) struct CauseLink {
    pub(super) cause: VerdictId,
    pub(super) effect: Effect,
}

/// The effect's kind, the cause's, how long after the cause has ended the effect may begin, and a test of the two.
#[derive(Clone, Copy)]
struct Row(K, K, Span, fn(effect: &Verdict, cause: &Verdict) -> bool, Effect);

const TABLE: &[Row] = &[
    Row(K::SlowStage, K::ControllerRestarted, Span::ZERO, held_up_stage, Effect::NamesCause),
    Row(K::SlowStage, K::DrainBlocked, AT_ONCE, is_slow_deletion, Effect::IsDropped),
    Row(K::SlowStage, K::TeardownBlocked, AT_ONCE, is_slow_deletion, Effect::IsDropped),
    Row(K::SlowStage, K::CreateFailed, AT_ONCE, fault_filled_stage, Effect::IsDropped),
    Row(K::SlowStage, K::IgnitionFailed, AT_ONCE, fault_filled_stage, Effect::IsDropped),
    Row(K::SlowStage, K::HostFailed, GRACE, is_only_waiting, Effect::IsDropped),
    Row(K::EvidenceGap, K::HostFailed, Span::hours(24), is_only_waiting, Effect::IsDropped),
    Row(K::CsrNotApproved, K::HostFailed, Span::ZERO, is_just_filed, Effect::IsDropped),
    Row(K::CsrSurplus, K::HostFailed, Span::hours(24), is_not_of_kernel, Effect::IsDropped),
    Row(K::CsrNotApproved, K::NodeNotReady, Span::ZERO, cannot_be_used_yet, Effect::StaysAsItIs),
    Row(K::NodeNotLinked, K::ControllerRestarted, Span::ZERO, linker_is_down, Effect::NamesCause),
    Row(K::CsrNotApproved, K::NodeNotLinked, Span::ZERO, is_serving_csr, Effect::StaysAsItIs),
    Row(K::InstanceVanished, K::RequeueIgnored, AT_ONCE, always, Effect::StaysAsItIs),
    Row(K::ControllerRestarted, K::ControlPlaneUnavailable, DIES_WITHIN, lost_its_lease, Effect::NamesCause),
    Row(K::ControllerRestarted, K::ControlPlaneUnavailable, DIES_WITHIN, crashed, Effect::NamesCoincidence),
    Row(K::SlowStage, K::ControlPlaneUnavailable, Span::ZERO, waited_on_errors, Effect::NamesCause),
    Row(K::SlowStage, K::ControlPlaneUnavailable, Span::ZERO, waited_meanwhile, Effect::NamesCoincidence),
    Row(K::IgnitionFailed, K::ControlPlaneUnavailable, Span::ZERO, kept_asking, Effect::NamesCause),
    Row(K::NodeNotReady, K::ControlPlaneUnavailable, GRACE, began_in_outage, Effect::NamesCoincidence),
    Row(K::NodeNotReady, K::UnexpectedReboot, GRACE, is_spell_of_reboot, Effect::IsDropped),
    Row(K::NodeNotReady, K::UpdateStuck, Span::ZERO, is_just_not_back, Effect::IsDropped),
    Row(K::UpdateStuck, K::NodeNotReady, Span::ZERO, keeps_node_away, Effect::StaysAsItIs),
    Row(K::OperatorDegraded, K::UpdateStuck, Span::ZERO, waits_for_pool, Effect::StaysAsItIs),
    Row(K::HostFailed, K::UpdateStuck, Span::ZERO, cites_the_same_log, Effect::IsDropped),
    Row(K::UnexplainedError, K::UpdateStuck, Span::ZERO, cites_the_same_log, Effect::IsDropped),
    Row(K::InstanceVanished, K::InstanceInterrupted, GRACE, always, Effect::IsDropped),
    Row(K::NodeNotReady, K::InstanceInterrupted, GRACE, always, Effect::IsDropped),
    Row(K::NodeNotReady, K::HostFailed, STALLS_AFTER, follows_kernel_error, Effect::NamesCoincidence),
    Row(K::UnexpectedReboot, K::HostFailed, STALLS_AFTER, follows_kernel_error, Effect::NamesCoincidence),
    Row(K::EtcdUnhealthy, K::PodFailing, Span::ZERO, is_run_by_it, Effect::StaysAsItIs),
    Row(K::OperatorDegraded, K::PodFailing, Span::ZERO, is_run_by_it, Effect::StaysAsItIs),
    Row(K::OperatorDegraded, K::EtcdUnhealthy, Span::ZERO, is_run_by_it, Effect::StaysAsItIs),
    Row(K::OperatorDegraded, K::OperatorDegraded, Span::ZERO, names_a_more_basic_one, Effect::StaysAsItIs),
    Row(K::AlertFiring, K::PodFailing, Span::ZERO, is_in_its_namespace, Effect::StaysAsItIs),
    Row(K::AlertFiring, K::EtcdUnhealthy, Span::ZERO, is_in_its_namespace, Effect::StaysAsItIs),
    Row(K::AlertFiring, K::OperatorDegraded, Span::ZERO, names_the_operator, Effect::StaysAsItIs),
];

/// Each of the first follows from any of the second, which all mean that a Node is down.
const WITH_A_NODE: ([K; 4], [K; 3]) = (
    [K::EtcdUnhealthy, K::PodFailing, K::OperatorDegraded, K::AlertFiring],
    [K::NodeNotReady, K::InstanceVanished, K::UpdateStuck],
);

fn rows_of(effect: K) -> impl Iterator<Item = Row> {
    let (effects, causes) = WITH_A_NODE;
    let of_node = effects.into_iter().flat_map(move |effect| {
        causes.map(|cause| Row(effect, cause, Span::ZERO, went_down_with_node, Effect::NamesCause))
    });
    of_node.chain(TABLE.iter().copied()).filter(move |row| row.0 == effect)
}

/// For each verdict, its causes, earliest first.
pub(super) fn find(verdicts: &[Verdict]) -> Vec<Vec<CauseLink>> {
    // Without a machine, all of that kind.
    let mut index: FxHashMap<(K, Option<MachineId>), ByPeriod<VerdictId>> = FxHashMap::default();
    for (id, verdict) in verdicts.iter().enumerate() {
        let Some(period) = reach(verdict) else { continue };
        for machine in verdict.machines.iter().copied().map(Some).chain([None]) {
            index.entry((verdict.kind, machine)).or_default().insert(period, id);
        }
    }
    let causes_of = |verdict: &Verdict| {
        let Some(period) = reach(verdict) else { return Vec::new() };
        let mut links = Vec::new();
        for Row(_, kind, lag, applies, effect) in rows_of(verdict.kind) {
            // An outage hits every machine, and a verdict about none may be the effect of any.
            let is_of_cluster = kind == K::ControlPlaneUnavailable || verdict.machines.is_empty();
            let machines =
                if is_of_cluster { vec![None] } else { verdict.machines.iter().copied().map(Some).collect() };
            let candidates = machines.into_iter().filter_map(|machine| index.get(&(kind, machine)));
            let in_time =
                candidates.flat_map(|candidates| candidates.meeting(Period { from: period.from - lag, ..period }));
            links.extend(
                in_time.filter(|&&cause| applies(verdict, &verdicts[cause])).map(|&cause| CauseLink { cause, effect }),
            );
        }
        links.sort_by_key(|link| verdicts[link.cause].period());
        links
    };
    verdicts.iter().map(causes_of).collect()
}

/// Its period, which has no end if it lasted at the gather.
fn reach(verdict: &Verdict) -> Option<Period> {
    let period = verdict.period()?;
    Some(if verdict.lasts() { Period { until: Timestamp::MAX, ..period } } else { period })
}

fn began_in_outage(effect: &Verdict, outage: &Verdict) -> bool {
    let (Some(period), Details::Outage { periods, .. }) = (effect.period(), &outage.details) else { return false };
    let lag = if effect.kind == K::NodeNotReady { GRACE } else { DIES_WITHIN };
    let begun = &periods[..periods.partition_point(|down| down.from <= period.from)];
    begun.last().is_some_and(|down| period.from <= down.until + lag)
}

fn lost_its_lease(down: &Verdict, outage: &Verdict) -> bool {
    down.cause == Some(Cause::LeaseLost) && began_in_outage(down, outage)
}

fn crashed(down: &Verdict, outage: &Verdict) -> bool {
    down.cause == Some(Cause::Crash) && began_in_outage(down, outage)
}

fn ground_of_wait(effect: &Verdict, stage: Option<M>, outage: &Verdict) -> Option<WaitGround> {
    let Details::Outage { waits, .. } = &outage.details else { return None };
    let at =
        waits.binary_search_by_key(&(*effect.machines.first()?, stage?), |wait| (wait.machine, wait.stage)).ok()?;
    Some(waits[at].ground)
}

fn waited_on_errors(slow: &Verdict, outage: &Verdict) -> bool {
    slow.is_finished_stage() && ground_of_wait(slow, slow.stage, outage) == Some(WaitGround::Errors)
}

fn waited_meanwhile(slow: &Verdict, outage: &Verdict) -> bool {
    slow.is_finished_stage() && ground_of_wait(slow, slow.stage, outage) == Some(WaitGround::Timing)
}

fn kept_asking(ignition: &Verdict, outage: &Verdict) -> bool {
    !ignition.lasts() && ground_of_wait(ignition, Some(M::IgnitionRequested), outage).is_some()
}

fn is_spell_of_reboot(spell: &Verdict, reboot: &Verdict) -> bool {
    !spell.lasts() && spell.machines.iter().all(|machine| reboot.machines.contains(machine))
}

/// Nothing more is known than that it has not come back.
fn is_just_not_back(unready: &Verdict, stuck: &Verdict) -> bool {
    stuck.cause == Some(Cause::NotBack) && unready.lasts() && unready.cause.is_none() && !unready.quotes_source
}

fn keeps_node_away(stuck: &Verdict, unready: &Verdict) -> bool {
    let waits_for_node = matches!(stuck.cause, Some(Cause::NotBack | Cause::MaxUnavailable));
    waits_for_node && unready.lasts() && !is_just_not_back(unready, stuck)
}

fn waits_for_pool(operator: &Verdict, stuck: &Verdict) -> bool {
    operator.topic().is_some_and(|topic| topic.name == "machine-config") && stuck.severity == Severity::Error
}

fn follows_kernel_error(effect: &Verdict, error: &Verdict) -> bool {
    let began = |verdict: &Verdict| verdict.period().map(|period| period.from);
    matches!(error.details, Details::Kernel) && error.severity > Severity::Info && began(error) <= began(effect)
}

fn went_down_with_node(effect: &Verdict, node: &Verdict) -> bool {
    let is_down =
        node.severity == Severity::Error && (node.kind != K::UpdateStuck || node.cause == Some(Cause::NotBack));
    // A Node's network pods keep it from being Ready, and not the other way round.
    let may_be_its_cause =
        node.cause == Some(Cause::Network) && effect.kind == K::PodFailing && !effect.machines.is_empty();
    let is_no_older =
        effect.period().zip(node.period()).is_some_and(|(own, down)| own.from + STALLS_AFTER >= down.from);
    is_down && !may_be_its_cause && is_no_older && effect.topic().is_some_and(|topic| topic.follows_node)
}

fn topics<'a>(effect: &'a Verdict, cause: &'a Verdict) -> Option<(&'a Topic, &'a Topic)> {
    effect.topic().zip(cause.topic()).filter(|_| cause.severity > Severity::Info)
}

fn is_run_by_it(effect: &Verdict, cause: &Verdict) -> bool {
    topics(effect, cause).is_some_and(|(own, other)| own.operator.is_some() && own.operator == other.operator)
}

fn is_in_its_namespace(alert: &Verdict, cause: &Verdict) -> bool {
    topics(alert, cause).is_some_and(|(own, other)| own.namespace.is_some() && own.namespace == other.namespace)
}

fn names_the_operator(effect: &Verdict, operator: &Verdict) -> bool {
    topics(effect, operator)
        .is_some_and(|(own, other)| own.words.split([' ', ':', ',', '"']).any(|word| word == other.name))
}

fn names_a_more_basic_one(effect: &Verdict, cause: &Verdict) -> bool {
    topics(effect, cause).is_some_and(|(own, other)| {
        let needs_routers = other.name == "ingress" && Phrase::RouteFails.is_in(&own.words);
        other.rank < own.rank && (needs_routers || names_the_operator(effect, cause))
    })
}

fn cites_the_same_log(host: &Verdict, stuck: &Verdict) -> bool {
    host.evidence().iter().any(|entry| stuck.evidence().iter().any(|cited| cited.file() == entry.file()))
}

fn held_up_stage(slow: &Verdict, down: &Verdict) -> bool {
    let (Some(stage), Some(component)) = (slow.stage, down.controller_down()) else { return false };
    let (Some(waited), Some(down)) = (slow.period(), down.period()) else { return false };
    let is_much_of_it = |shared: Period| shared.length() * SMALLEST_SHARE >= waited.length();
    slow.is_finished_stage() && component.ends(stage) && waited.overlap(down).is_some_and(is_much_of_it)
}

/// It says only that the host has got no further.
fn is_only_waiting(wait: &Verdict, failure: &Verdict) -> bool {
    is_not_of_kernel(wait, failure)
        && matches!(wait.stage, Some(M::NodeRegistered | M::ClientCsrApproved))
        && wait.lasts()
        && (failure.severity == Severity::Error || wait.duration < Some(STALLS_AFTER))
}

/// A kubelet that keeps exiting files a new CSR each time.
fn is_just_filed(pending: &Verdict, failure: &Verdict) -> bool {
    pending.cause.is_none() && pending.duration < Some(GRACE) && failure.severity == Severity::Error
}

fn cannot_be_used_yet(pending: &Verdict, unready: &Verdict) -> bool {
    pending.severity == Severity::Warning && unready.severity == Severity::Error
}

fn is_slow_deletion(slow: &Verdict, _: &Verdict) -> bool {
    slow.stage == Some(M::MachineDeleted)
}

fn fault_filled_stage(slow: &Verdict, fault: &Verdict) -> bool {
    slow.is_finished_stage() && slow.stage == fault.stage && fault.severity > Severity::Info
}

fn linker_is_down(_: &Verdict, down: &Verdict) -> bool {
    down.controller_down().is_some_and(|component| component.does(Duty::Link)) && down.lasts()
}

fn is_serving_csr(pending: &Verdict, _: &Verdict) -> bool {
    pending.stage == Some(M::ServingCsrApproved)
}

fn is_not_of_kernel(_: &Verdict, failure: &Verdict) -> bool {
    !matches!(failure.details, Details::Kernel)
}

fn always(_: &Verdict, _: &Verdict) -> bool {
    true
}
