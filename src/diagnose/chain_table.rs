//! The table of effects, their causes, and how long one may lag behind the other.

use super::verdict::Verdict;
use crate::episodes::{DIES_WITHIN, WaitGround};
use crate::model::Component;
use crate::time::{Period, Span};
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity};

/// An outage explains a slow stage if it covers at least one part in this many of it.
const TELLING_SHARE: i64 = 5;
/// Objects have whole seconds, so an effect can seem to start just after its cause has ended.
const AT_ONCE: Span = Span::seconds(2);

/// A Node is called NotReady this long after its last heartbeat, and is Ready this long after a boot.
const GRACE: Span = Span::minutes(2);

/// How an effect is told, once its cause is known.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Telling {
    /// Each has a finding of its own.
    Apart,
    /// The effect's summary names the cause.
    QuotesCause,
    /// The same, and it says that only the timing links them.
    QuotesCoincidence,
    /// The cause's finding says it all, and the effect gets none.
    CauseAlone,
}

pub(super) struct ChainRule {
    pub(super) effect: K,
    pub(super) cause: K,
    /// How long after the cause has ended the effect may still begin.
    pub(super) lag: Span,
    pub(super) applies: fn(effect: &Verdict, cause: &Verdict) -> bool,
    pub(super) telling: Telling,
}

const fn rule(effect: K, cause: K, lag: Span, applies: fn(&Verdict, &Verdict) -> bool, telling: Telling) -> ChainRule {
    ChainRule { effect, cause, lag, applies, telling }
}

pub(super) const RULES: &[ChainRule] = &[
    rule(K::SlowStage, K::ControllerRestarted, Span::ZERO, outage_held_up_stage, Telling::QuotesCause),
    rule(K::SlowStage, K::DrainBlocked, AT_ONCE, is_slow_deletion, Telling::CauseAlone),
    rule(K::SlowStage, K::TeardownBlocked, AT_ONCE, is_slow_deletion, Telling::CauseAlone),
    rule(K::SlowStage, K::CreateFailed, AT_ONCE, fault_filled_stage, Telling::CauseAlone),
    rule(K::SlowStage, K::IgnitionFailed, AT_ONCE, fault_filled_stage, Telling::CauseAlone),
    rule(K::NodeNotLinked, K::ControllerRestarted, Span::ZERO, nodelink_is_down, Telling::QuotesCause),
    rule(K::CsrNotApproved, K::NodeNotLinked, Span::ZERO, is_serving_csr, Telling::Apart),
    rule(K::InstanceVanished, K::RequeueIgnored, AT_ONCE, always, Telling::Apart),
    rule(K::ControllerRestarted, K::ControlPlaneUnavailable, DIES_WITHIN, lost_its_lease, Telling::QuotesCause),
    rule(K::ControllerRestarted, K::ControlPlaneUnavailable, DIES_WITHIN, crashed, Telling::QuotesCoincidence),
    rule(K::SlowStage, K::ControlPlaneUnavailable, Span::ZERO, waited_on_errors, Telling::QuotesCause),
    rule(K::SlowStage, K::ControlPlaneUnavailable, Span::ZERO, waited_meanwhile, Telling::QuotesCoincidence),
    rule(K::IgnitionFailed, K::ControlPlaneUnavailable, Span::ZERO, kept_asking, Telling::QuotesCause),
    rule(K::NodeNotReady, K::ControlPlaneUnavailable, GRACE, began_in_outage, Telling::QuotesCoincidence),
    rule(K::NodeNotReady, K::UnexpectedReboot, GRACE, is_spell_of_reboot, Telling::CauseAlone),
    rule(K::NodeNotReady, K::UpdateStuck, Span::ZERO, is_just_not_back, Telling::CauseAlone),
    rule(K::UpdateStuck, K::NodeNotReady, Span::ZERO, keeps_node_away, Telling::Apart),
    rule(K::OperatorDegraded, K::UpdateStuck, Span::ZERO, waits_for_pool, Telling::Apart),
    rule(K::HostFailed, K::UpdateStuck, Span::ZERO, repeats_the_reason, Telling::CauseAlone),
    rule(K::UnexplainedError, K::UpdateStuck, Span::ZERO, repeats_the_reason, Telling::CauseAlone),
    rule(K::InstanceVanished, K::InstanceInterrupted, GRACE, always, Telling::CauseAlone),
    rule(K::NodeNotReady, K::InstanceInterrupted, GRACE, always, Telling::CauseAlone),
];

fn began_in_outage(effect: &Verdict, outage: &Verdict) -> bool {
    let (Some(period), Some(outage)) = (effect.period(), outage.situation.as_outage()) else { return false };
    let lag = if effect.kind == K::NodeNotReady { GRACE } else { DIES_WITHIN };
    let begun = &outage.periods[..outage.periods.partition_point(|down| down.from <= period.from)];
    begun.last().is_some_and(|down| period.from <= down.until + lag)
}

fn lost_its_lease(down: &Verdict, outage: &Verdict) -> bool {
    down.cause == Some(Cause::LeaseLost) && began_in_outage(down, outage)
}

fn crashed(down: &Verdict, outage: &Verdict) -> bool {
    down.cause == Some(Cause::Crash) && began_in_outage(down, outage)
}

fn ground_of_wait(effect: &Verdict, stage: Option<M>, outage: &Verdict) -> Option<WaitGround> {
    outage.situation.as_outage()?.ground_of_wait(*effect.machines.first()?, stage?)
}

fn waited_on_errors(slow: &Verdict, outage: &Verdict) -> bool {
    slow.situation.is_finished_stage() && ground_of_wait(slow, slow.stage, outage) == Some(WaitGround::Errors)
}

fn waited_meanwhile(slow: &Verdict, outage: &Verdict) -> bool {
    slow.situation.is_finished_stage() && ground_of_wait(slow, slow.stage, outage) == Some(WaitGround::Timing)
}

fn kept_asking(ignition: &Verdict, outage: &Verdict) -> bool {
    !ignition.lasts() && ground_of_wait(ignition, Some(M::IgnitionRequested), outage).is_some()
}

fn is_spell_of_reboot(spell: &Verdict, reboot: &Verdict) -> bool {
    !spell.lasts() && spell.machines.iter().all(|machine| reboot.machines.contains(machine))
}

/// Nothing more is known than that it has not come back.
fn is_just_not_back(unready: &Verdict, stuck: &Verdict) -> bool {
    let has_own_reason = unready.cause.is_some() || unready.situation.quotes_witness();
    stuck.cause == Some(Cause::NotBack) && unready.lasts() && !has_own_reason
}

fn keeps_node_away(stuck: &Verdict, unready: &Verdict) -> bool {
    let waits_for_node = matches!(stuck.cause, Some(Cause::NotBack | Cause::MaxUnavailable));
    waits_for_node && unready.lasts() && !is_just_not_back(unready, stuck)
}

fn waits_for_pool(operators: &Verdict, stuck: &Verdict) -> bool {
    operators.situation.is_only_about_rollouts() && stuck.severity == Severity::Error
}

fn repeats_the_reason(host: &Verdict, stuck: &Verdict) -> bool {
    host.evidence().iter().any(|entry| stuck.evidence().iter().any(|cited| cited.file() == entry.file()))
}

fn outage_held_up_stage(slow: &Verdict, outage: &Verdict) -> bool {
    let (Some(stage), Some(component)) = (slow.stage, outage.situation.downed_component()) else { return false };
    let (Some(waited), Some(down)) = (slow.period(), outage.period()) else { return false };
    let is_much_of_it = |shared: Period| shared.length() * TELLING_SHARE >= waited.length();
    slow.situation.is_finished_stage() && component.ends(stage) && waited.overlap(down).is_some_and(is_much_of_it)
}

fn is_slow_deletion(slow: &Verdict, _: &Verdict) -> bool {
    slow.stage == Some(M::MachineDeleted)
}

fn fault_filled_stage(slow: &Verdict, fault: &Verdict) -> bool {
    slow.situation.is_finished_stage() && slow.stage == fault.stage && fault.severity > Severity::Info
}

fn nodelink_is_down(_: &Verdict, outage: &Verdict) -> bool {
    outage.situation.downed_component() == Some(Component::NodeLink) && outage.lasts()
}

fn is_serving_csr(pending: &Verdict, _: &Verdict) -> bool {
    pending.stage == Some(M::ServingCsrApproved)
}

fn always(_: &Verdict, _: &Verdict) -> bool {
    true
}
