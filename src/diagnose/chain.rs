//! Linking each verdict to those that explain it, by a table of effects and causes.

use rustc_hash::FxHashMap;

use super::verdict::{Verdict, VerdictId, Verdicts};
use crate::model::{Component, MachineId};
use crate::time::{Period, Span, Timestamp};
use crate::vocab::{FindingKind as K, Milestone as M, Severity};

/// An outage explains a slow stage if it covers at least one part in this many of it.
const TELLING_SHARE: i64 = 5;
/// Objects have whole seconds, so an effect can seem to start just after its cause has ended.
const AT_ONCE: Span = Span::seconds(2);

/// How an effect is told, once its cause is known.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Telling {
    /// Each has a finding of its own.
    Apart,
    /// The effect's summary names the cause.
    QuotesCause,
    /// The cause's finding says it all, and the effect gets none.
    CauseAlone,
}

struct ChainRule {
    effect: K,
    cause: K,
    /// How long after the cause has ended the effect may still begin.
    lag: Span,
    applies: fn(effect: &Verdict, cause: &Verdict) -> bool,
    telling: Telling,
}

const fn rule(effect: K, cause: K, lag: Span, applies: fn(&Verdict, &Verdict) -> bool, telling: Telling) -> ChainRule {
    ChainRule { effect, cause, lag, applies, telling }
}

const RULES: &[ChainRule] = &[
    rule(K::SlowStage, K::ControllerRestarted, Span::ZERO, outage_held_up_stage, Telling::QuotesCause),
    rule(K::SlowStage, K::DrainBlocked, AT_ONCE, is_slow_deletion, Telling::CauseAlone),
    rule(K::SlowStage, K::TeardownBlocked, AT_ONCE, is_slow_deletion, Telling::CauseAlone),
    rule(K::SlowStage, K::CreateFailed, AT_ONCE, fault_filled_stage, Telling::CauseAlone),
    rule(K::SlowStage, K::IgnitionFailed, AT_ONCE, fault_filled_stage, Telling::CauseAlone),
    rule(K::NodeNotLinked, K::ControllerRestarted, Span::ZERO, nodelink_is_down, Telling::QuotesCause),
    rule(K::CsrNotApproved, K::NodeNotLinked, Span::ZERO, is_serving_csr, Telling::Apart),
    rule(K::InstanceVanished, K::RequeueIgnored, AT_ONCE, always, Telling::Apart),
];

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

#[derive(Clone, Copy)]
pub(super) struct CauseLink {
    pub(super) cause: VerdictId,
    pub(super) telling: Telling,
}

/// For each verdict, its causes, earliest first.
pub(super) struct Chains(Vec<Vec<CauseLink>>);

impl Chains {
    pub(super) fn link(verdicts: &Verdicts) -> Self {
        let mut by_machine = ByKindAndMachine::default();
        for id in verdicts.ids() {
            for &machine in &verdicts[id].machines {
                by_machine.entry((verdicts[id].kind, machine)).or_default().push(id);
            }
        }
        Self(verdicts.ids().map(|id| causes_among(verdicts, &verdicts[id], &by_machine)).collect())
    }

    pub(super) fn causes_of(&self, effect: VerdictId) -> &[CauseLink] {
        &self.0[effect.index()]
    }

    pub(super) fn is_told_by_cause(&self, effect: VerdictId) -> bool {
        self.causes_of(effect).iter().any(|link| link.telling == Telling::CauseAlone)
    }
}

type ByKindAndMachine = FxHashMap<(K, MachineId), Vec<VerdictId>>;

/// The verdicts about the same machines that some row of the table makes a cause of `effect`.
fn causes_among(verdicts: &Verdicts, effect: &Verdict, by_machine: &ByKindAndMachine) -> Vec<CauseLink> {
    let mut links = Vec::new();
    for rule in RULES.iter().filter(|rule| rule.effect == effect.kind) {
        let candidates = effect.machines.iter().filter_map(|&machine| by_machine.get(&(rule.cause, machine)));
        for &cause in candidates.flatten() {
            if follows(effect, &verdicts[cause], rule.lag) && (rule.applies)(effect, &verdicts[cause]) {
                links.push(CauseLink { cause, telling: rule.telling });
            }
        }
    }
    links.sort_by_key(|link| verdicts[link.cause].period());
    links
}

/// Whether the effect was under way while the cause was, or began within `lag` of its end.
fn follows(effect: &Verdict, cause: &Verdict, lag: Span) -> bool {
    let (Some(of_effect), Some(of_cause)) = (effect.period(), cause.period()) else { return false };
    let reach = if cause.lasts() { Timestamp::MAX } else { of_cause.until + lag };
    of_effect.overlap(Period { from: of_cause.from, until: reach }).is_some()
}
