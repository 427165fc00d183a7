//! Deciding which verdicts are told, and which of them share a finding.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::chain::Chains;
use super::verdict::{Verdict, VerdictId, Verdicts};
use crate::model::{Component, MachineId};
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity};

/// The verdicts that become one finding.
pub(super) struct Group {
    pub(super) severity: Severity,
    /// Costliest first. Never empty.
    pub(super) members: Vec<Member>,
}

pub(super) struct Member {
    pub(super) id: VerdictId,
    /// Those of the verdict's machines for which it is told.
    pub(super) machines: Vec<MachineId>,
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

    let groups = group(verdicts, one_error_a_machine(verdicts, told));
    let mut group_of = FxHashMap::default();
    for (position, group) in groups.iter().enumerate() {
        group_of.extend(group.members.iter().map(|member| (member.id, position)));
    }
    for (repeat, original) in repeats {
        if let Some(&position) = group_of.get(&original) {
            group_of.insert(repeat, position);
        }
    }
    Merged { groups, group_of }
}

/// A machine's most telling error comes first in `ids`. Its later ones are told as warnings.
fn one_error_a_machine(verdicts: &Verdicts, ids: Vec<VerdictId>) -> Vec<(Severity, Member)> {
    let mut has_error = FxHashSet::default();
    let mut members = Vec::new();
    for id in ids {
        let (mut severity, mut machines) = (verdicts[id].severity, verdicts[id].machines.clone());
        if severity == Severity::Error && !machines.is_empty() {
            if machines.iter().all(|machine| has_error.contains(machine)) {
                severity = Severity::Warning;
            } else {
                machines.retain(|machine| !has_error.contains(machine));
                has_error.extend(machines.iter().copied());
            }
        }
        members.push((severity, Member { id, machines }));
    }
    members
}

fn group(verdicts: &Verdicts, members: Vec<(Severity, Member)>) -> Vec<Group> {
    let mut by_key: BTreeMap<Key, Vec<Member>> = BTreeMap::new();
    for (severity, member) in members {
        by_key.entry(Key::of(&verdicts[member.id], severity)).or_default().push(member);
    }
    let mut groups = Vec::new();
    for (key, mut members) in by_key {
        members.sort_by_key(|member| (Reverse(verdicts[member.id].duration), member.machines.first().copied()));
        groups.push(Group { severity: key.severity.0, members });
    }
    groups
}

/// Verdicts with one key share a finding. Findings are listed in the order of their keys.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    severity: Reverse<Severity>,
    /// Slowness is what the user noticed, so it leads the outage that explains it.
    is_slowness: Reverse<bool>,
    kind: K,
    stage: Option<M>,
    cause: Option<Cause>,
    is_certain: Reverse<bool>,
}

impl Key {
    fn of(verdict: &Verdict, severity: Severity) -> Self {
        Self {
            severity: Reverse(severity),
            is_slowness: Reverse(verdict.kind == K::SlowStage && severity < Severity::Error),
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
            K::CountMismatch => Self::Counts,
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
