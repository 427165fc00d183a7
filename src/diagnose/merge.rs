//! Deciding which verdicts are told, and which of them share a finding.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::chain::Chains;
use super::verdict::{Verdict, VerdictId, Verdicts};
use crate::model::Component;
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity};

/// The verdicts that become one finding.
pub(super) struct Group {
    /// Costliest first. Never empty.
    pub(super) members: Vec<VerdictId>,
}

pub(super) struct Merged {
    /// Worst first.
    pub(super) groups: Vec<Group>,
    /// The position of the group that tells each verdict, or tells the one that it repeats.
    pub(super) group_of: FxHashMap<VerdictId, usize>,
}

pub(super) fn merge(verdicts: &Verdicts, chains: &Chains) -> Merged {
    let mut told: Vec<VerdictId> = verdicts.ids().filter(|&id| !chains.is_told_by_cause(id)).collect();
    told.sort_by_key(|&id| Precedence::of(&verdicts[id]));
    let repeats = find_repeats(verdicts, &told);
    told.retain(|id| !repeats.contains_key(id));

    let groups = group(verdicts, told);
    let mut group_of = FxHashMap::default();
    for (position, group) in groups.iter().enumerate() {
        group_of.extend(group.members.iter().map(|&member| (member, position)));
    }
    for (repeat, original) in repeats {
        if let Some(&position) = group_of.get(&original) {
            group_of.insert(repeat, position);
        }
    }
    Merged { groups, group_of }
}

fn group(verdicts: &Verdicts, told: Vec<VerdictId>) -> Vec<Group> {
    let mut by_key: BTreeMap<Key, Vec<VerdictId>> = BTreeMap::new();
    for id in told {
        by_key.entry(Key::of(&verdicts[id])).or_default().push(id);
    }
    let mut groups = Vec::new();
    for mut members in by_key.into_values() {
        members.sort_by_key(|&id| (Reverse(verdicts[id].duration), verdicts[id].machines.first().copied()));
        groups.push(Group { members });
    }
    groups
}

/// Verdicts with one key share a finding. Findings are listed in the order of their keys.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    severity: Reverse<Severity>,
    /// Slowness is what the user noticed, so it leads the outage that explains it.
    is_slowness: Reverse<bool>,
    /// Of a machine's errors, the one that says most comes first.
    precedence: Option<Precedence>,
    kind: K,
    stage: Option<M>,
    cause: Option<Cause>,
    is_certain: Reverse<bool>,
}

impl Key {
    fn of(verdict: &Verdict) -> Self {
        let severity = verdict.severity;
        Self {
            severity: Reverse(severity),
            is_slowness: Reverse(verdict.kind == K::SlowStage && severity < Severity::Error),
            precedence: (severity == Severity::Error).then(|| Precedence::of(verdict)),
            kind: verdict.kind,
            stage: verdict.stage,
            cause: verdict.cause,
            is_certain: Reverse(verdict.is_certain()),
        }
    }
}

/// Which of two verdicts about one machine says more. Most telling first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    Vanished,
    BeforeNode,
    NotLinked,
    NotReady,
    BlamedController,
    ServingCsr,
    Deletion,
    Duplicated,
    Unreachable,
    /// The approver waits for the link, so when both controllers were down this one comes first.
    NodeLinkWait,
    OtherWait,
    Remediation,
    Counts,
}

impl Precedence {
    fn of(verdict: &Verdict) -> Self {
        match verdict.kind {
            K::InstanceVanished => Self::Vanished,
            K::NodeNotLinked => Self::NotLinked,
            K::NodeNotReady => Self::NotReady,
            K::CsrNotApproved if verdict.stage == Some(M::ServingCsrApproved) => Self::ServingCsr,
            K::DrainBlocked | K::TeardownBlocked => Self::Deletion,
            K::InstanceDuplicated => Self::Duplicated,
            K::CloudUnreachable => Self::Unreachable,
            K::ControllerRestarted if verdict.situation.blames_controller() => Self::BlamedController,
            K::ControllerRestarted if verdict.situation.downed_component() == Some(Component::NodeLink) => {
                Self::NodeLinkWait
            }
            K::ControllerRestarted => Self::OtherWait,
            K::RemediationLoop => Self::Remediation,
            K::CountMismatch | K::UnexplainedError => Self::Counts,
            _ => Self::BeforeNode,
        }
    }
}

/// Two checks can reach one conclusion. Maps each verdict that does so to the one before it in `ids`.
fn find_repeats(verdicts: &Verdicts, ids: &[VerdictId]) -> FxHashMap<VerdictId, VerdictId> {
    let mut repeats = FxHashMap::default();
    let mut said: FxHashMap<_, Vec<VerdictId>> = FxHashMap::default();
    for &id in ids {
        let verdict = &verdicts[id];
        let [machine] = verdict.machines[..] else { continue };
        let alike = said.entry((machine, verdict.kind, verdict.cause, verdict.stage)).or_default();
        match alike.iter().find(|&&earlier| is_one_incident(&verdicts[earlier], verdict)) {
            Some(&original) => {
                repeats.insert(id, original);
            }
            None => alike.push(id),
        }
    }
    repeats
}

/// The same thing at another time is another incident, unless it is one controller that keeps dying.
fn is_one_incident(a: &Verdict, b: &Verdict) -> bool {
    let component = a.situation.downed_component();
    if component.is_some() && component == b.situation.downed_component() {
        return true;
    }
    match (a.period(), b.period()) {
        (Some(a), Some(b)) => a.overlap(b).is_some(),
        _ => true,
    }
}
