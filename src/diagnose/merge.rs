//! Deciding which verdicts are told, and which of them share a finding.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::chain::Chains;
use super::verdict::{Verdict, VerdictId, Verdicts};
use crate::model::Component;
use crate::time::{ByPeriod, Period};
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

    let groups = in_order_of_incidents(verdicts, chains, group(verdicts, told));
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

/// Within one severity, a cause comes before its effects, and they follow it at once.
fn in_order_of_incidents(verdicts: &Verdicts, chains: &Chains, groups: Vec<Group>) -> Vec<Group> {
    let mut position_of: FxHashMap<VerdictId, usize> = FxHashMap::default();
    for (position, group) in groups.iter().enumerate() {
        position_of.extend(group.members.iter().map(|&member| (member, position)));
    }
    let mut links = Links { causes: vec![BTreeSet::new(); groups.len()], effects: vec![BTreeSet::new(); groups.len()] };
    for (&member, &effect) in &position_of {
        for link in
            chains.causes_of(member).iter().filter(|link| verdicts[link.cause].severity == verdicts[member].severity)
        {
            if let Some(&cause) = position_of.get(&link.cause) {
                links.causes[effect].insert(cause);
                links.effects[cause].insert(effect);
            }
        }
    }
    let (mut order, mut seen) = (Vec::new(), vec![false; groups.len()]);
    for position in 0..groups.len() {
        links.place_incident(position, &mut seen, &mut order);
    }
    let mut groups: Vec<Option<Group>> = groups.into_iter().map(Some).collect();
    order.into_iter().filter_map(|position| groups[position].take()).collect()
}

/// Between groups, by their positions.
struct Links {
    causes: Vec<BTreeSet<usize>>,
    effects: Vec<BTreeSet<usize>>,
}

impl Links {
    fn place_incident(&self, group: usize, seen: &mut [bool], order: &mut Vec<usize>) {
        let mut next = order.len();
        self.place_after_causes(group, seen, order);
        while let Some(&placed) = order.get(next) {
            for &effect in &self.effects[placed] {
                self.place_after_causes(effect, seen, order);
            }
            next += 1;
        }
    }

    fn place_after_causes(&self, group: usize, seen: &mut [bool], order: &mut Vec<usize>) {
        if std::mem::replace(&mut seen[group], true) {
            return;
        }
        for &cause in &self.causes[group] {
            self.place_after_causes(cause, seen, order);
        }
        order.push(group);
    }
}

/// Verdicts with one key share a finding. Findings are listed in the order of their keys.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    severity: Reverse<Severity>,
    /// Of a machine's errors, the one that says most comes first.
    precedence: Option<Precedence>,
    kind: K,
    stage: Option<M>,
    cause: Option<Cause>,
    is_certain: Reverse<bool>,
    /// For a verdict that shares its finding with no other.
    incident: Option<Period>,
}

impl Key {
    fn of(verdict: &Verdict) -> Self {
        let severity = verdict.severity;
        Self {
            severity: Reverse(severity),
            precedence: (severity == Severity::Error).then(|| Precedence::of(verdict)),
            kind: verdict.kind,
            stage: verdict.stage,
            cause: verdict.cause,
            is_certain: Reverse(verdict.is_certain()),
            incident: verdict.situation.stands_alone().then(|| verdict.period()).flatten(),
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
    UpdateStuck,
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
            K::UpdateStuck => Self::UpdateStuck,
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
    let mut said: FxHashMap<_, ByPeriod<VerdictId>> = FxHashMap::default();
    for &id in ids {
        let verdict = &verdicts[id];
        let [machine] = verdict.machines[..] else { continue };
        // The same thing at another time is another incident, unless it is one controller that keeps dying.
        let component = verdict.situation.downed_component();
        let period = verdict.period().filter(|_| component.is_none()).unwrap_or(Period::ALWAYS);
        let alike = said.entry((machine, verdict.kind, verdict.cause, verdict.stage, component)).or_default();
        let original = alike.meeting(period).next().copied();
        match original {
            Some(original) => drop(repeats.insert(id, original)),
            None => alike.insert(period, id),
        }
    }
    repeats
}
