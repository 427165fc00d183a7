//! Linking each verdict to those that explain it.

use rustc_hash::FxHashMap;

use super::chain_table::{RULES, Telling};
use super::verdict::{Verdict, VerdictId, Verdicts};
use crate::model::MachineId;
use crate::time::{ByPeriod, Period, Timestamp};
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
                if let Some(period) = reach(&verdicts[id]) {
                    by_machine.entry((verdicts[id].kind, subject)).or_default().insert(period, id);
                }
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
type ByKindAndMachine = FxHashMap<(K, Option<MachineId>), ByPeriod<VerdictId>>;

/// The verdicts about the same machines that some row of the table makes a cause of `effect`.
fn causes_among(verdicts: &Verdicts, effect: &Verdict, by_machine: &ByKindAndMachine) -> Vec<CauseLink> {
    let Some(of_effect) = reach(effect) else { return Vec::new() };
    let mut links = Vec::new();
    for rule in RULES.iter().filter(|rule| rule.effect == effect.kind) {
        // An outage hits every machine, and a verdict about none may be the effect of any.
        let is_of_cluster = rule.cause == K::ControlPlaneUnavailable || effect.machines.is_empty();
        let subjects = if is_of_cluster { vec![None] } else { effect.machines.iter().copied().map(Some).collect() };
        let candidates = subjects.into_iter().filter_map(|subject| by_machine.get(&(rule.cause, subject)));
        let window = Period { from: of_effect.from - rule.lag, ..of_effect };
        for &cause in candidates.flat_map(|candidates| candidates.meeting(window)) {
            if (rule.applies)(effect, &verdicts[cause]) {
                links.push(CauseLink { cause, telling: rule.telling });
            }
        }
    }
    links.sort_by_key(|link| verdicts[link.cause].period());
    links
}

/// Its period, which has no end if it lasted at the gather.
fn reach(verdict: &Verdict) -> Option<Period> {
    let period = verdict.period()?;
    Some(if verdict.lasts() { Period { until: Timestamp::MAX, ..period } } else { period })
}
