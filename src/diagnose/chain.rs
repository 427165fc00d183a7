//! Linking each verdict to those that explain it.

use rustc_hash::FxHashMap;

use super::chain_table::{RULES, Telling};
use super::verdict::{Verdict, VerdictId, Verdicts};
use crate::model::MachineId;
use crate::time::{Period, Span, Timestamp};
use crate::vocab::FindingKind as K;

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
            for subject in verdicts[id].machines.iter().copied().map(Some).chain([None]) {
                by_machine.entry((verdicts[id].kind, subject)).or_default().push(id);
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

/// Without a machine, all of that kind.
type ByKindAndMachine = FxHashMap<(K, Option<MachineId>), Vec<VerdictId>>;

/// The verdicts about the same machines that some row of the table makes a cause of `effect`.
fn causes_among(verdicts: &Verdicts, effect: &Verdict, by_machine: &ByKindAndMachine) -> Vec<CauseLink> {
    let mut links = Vec::new();
    for rule in RULES.iter().filter(|rule| rule.effect == effect.kind) {
        // An outage hits every machine, and a verdict about none may be the effect of any.
        let is_of_cluster = rule.cause == K::ControlPlaneUnavailable || effect.machines.is_empty();
        let subjects = if is_of_cluster { vec![None] } else { effect.machines.iter().copied().map(Some).collect() };
        let candidates = subjects.into_iter().filter_map(|subject| by_machine.get(&(rule.cause, subject)));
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
    let of_effect = if effect.lasts() { Period { until: Timestamp::MAX, ..of_effect } } else { of_effect };
    let reach = if cause.lasts() { Timestamp::MAX } else { of_cause.until + lag };
    of_effect.overlap(Period { from: of_cause.from, until: reach }).is_some()
}
