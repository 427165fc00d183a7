//! Deciding which verdicts share a finding, and the order of the findings.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::cause_links::{CauseLink, Effect};
use super::verdict::{Details, Verdict, VerdictId};
use crate::model::Duty;
use crate::time::{ByPeriod, Period};
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity};

pub(super) struct Groups {
    /// Worst first. Each is one finding, and has its costliest verdict first, of those that last if any does.
    pub(super) members: Vec<Vec<VerdictId>>,
    /// The position of the group that holds each verdict, or holds the one that it repeats.
    pub(super) position_of: FxHashMap<VerdictId, usize>,
}

pub(super) fn group(verdicts: &[Verdict], links: &[Vec<CauseLink>]) -> Groups {
    let is_kept = |&id: &VerdictId| links[id].iter().all(|link| link.effect != Effect::IsDropped);
    let mut kept: Vec<VerdictId> = (0..verdicts.len()).filter(is_kept).collect();
    kept.sort_by_key(|&id| Precedence::of(&verdicts[id]));
    let repeats = find_repeats(verdicts, &kept);

    let mut by_key: BTreeMap<Key, Vec<VerdictId>> = BTreeMap::new();
    for id in kept.into_iter().filter(|id| !repeats.contains_key(id)) {
        by_key.entry(Key::of(&verdicts[id])).or_default().push(id);
    }
    let mut members = causes_first(verdicts, links, by_key.into_values().collect());
    for group in &mut members {
        let cost = |verdict: &Verdict| Reverse((verdict.lasts(), verdict.duration));
        group.sort_by_key(|&id| (cost(&verdicts[id]), verdicts[id].machines.first().copied()));
    }
    let mut position_of = positions(&members);
    for (repeat, original) in repeats {
        position_of.extend(position_of.get(&original).map(|&position| (repeat, position)));
    }
    Groups { members, position_of }
}

fn positions(groups: &[Vec<VerdictId>]) -> FxHashMap<VerdictId, usize> {
    groups.iter().enumerate().flat_map(|(position, group)| group.iter().map(move |&id| (id, position))).collect()
}

/// Within one severity, a cause comes before its effects, and they follow it at once.
fn causes_first(
    verdicts: &[Verdict],
    links: &[Vec<CauseLink>],
    mut groups: Vec<Vec<VerdictId>>,
) -> Vec<Vec<VerdictId>> {
    let position_of = positions(&groups);
    let (mut causes, mut effects) = (vec![BTreeSet::new(); groups.len()], vec![BTreeSet::new(); groups.len()]);
    for (&id, &effect) in &position_of {
        let as_severe = links[id].iter().filter(|link| verdicts[link.cause].severity == verdicts[id].severity);
        for &cause in as_severe.filter_map(|link| position_of.get(&link.cause)) {
            causes[effect].insert(cause);
            effects[cause].insert(effect);
        }
    }
    let (mut order, mut seen) = (Vec::new(), vec![false; groups.len()]);
    for first in 0..groups.len() {
        let mut next = order.len();
        place_after_causes(first, &causes, &mut seen, &mut order);
        while let Some(&placed) = order.get(next) {
            for &effect in &effects[placed] {
                place_after_causes(effect, &causes, &mut seen, &mut order);
            }
            next += 1;
        }
    }
    order.into_iter().map(|position| std::mem::take(&mut groups[position])).collect()
}

fn place_after_causes(group: usize, causes: &[BTreeSet<usize>], seen: &mut [bool], order: &mut Vec<usize>) {
    if !std::mem::replace(&mut seen[group], true) {
        for &cause in &causes[group] {
            place_after_causes(cause, causes, seen, order);
        }
        order.push(group);
    }
}

/// Verdicts with one key share a finding. Findings are listed in the order of their keys.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    severity: Reverse<Severity>,
    precedence: Option<Precedence>,
    kind: K,
    topic: Option<(usize, String, bool)>,
    stage: Option<M>,
    cause: Option<Cause>,
    is_certain: Reverse<bool>,
    /// For a verdict about the cluster, where another of its kind is another incident.
    incident: Option<Period>,
}

impl Key {
    fn of(verdict: &Verdict) -> Self {
        let is_of_cluster = matches!(verdict.details, Details::Outage { .. } | Details::Release);
        Self {
            severity: Reverse(verdict.severity),
            precedence: (verdict.severity == Severity::Error).then(|| Precedence::of(verdict)),
            kind: verdict.kind,
            topic: verdict.topic().map(|topic| (topic.rank, topic.name.clone(), topic.follows_node)),
            stage: verdict.stage,
            cause: verdict.cause,
            is_certain: Reverse(verdict.is_certain()),
            incident: verdict.period().filter(|_| is_of_cluster),
        }
    }
}

/// Which of two errors about one machine says more, and so comes first.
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
    WaitForLink,
    OtherWait,
    Remediation,
    Etcd,
    Counts,
}

impl Precedence {
    fn of(verdict: &Verdict) -> Self {
        match (verdict.kind, &verdict.details) {
            (_, Details::ControllerDown { is_blamed: true, .. }) => Self::BlamedController,
            (_, Details::ControllerDown { component, .. }) if component.does(Duty::Link) => Self::WaitForLink,
            (_, Details::ControllerDown { .. }) => Self::OtherWait,
            (K::InstanceVanished, _) => Self::Vanished,
            (K::NodeNotLinked, _) => Self::NotLinked,
            (K::NodeNotReady, _) => Self::NotReady,
            (K::UpdateStuck, _) => Self::UpdateStuck,
            (K::CsrNotApproved, _) if verdict.stage == Some(M::ServingCsrApproved) => Self::ServingCsr,
            (K::DrainBlocked | K::TeardownBlocked, _) => Self::Deletion,
            (K::InstanceDuplicated, _) => Self::Duplicated,
            (K::CloudUnreachable, _) => Self::Unreachable,
            (K::RemediationLoop, _) => Self::Remediation,
            (K::EtcdUnhealthy, _) => Self::Etcd,
            (K::CountMismatch | K::UnexplainedError, _) => Self::Counts,
            _ => Self::BeforeNode,
        }
    }
}

/// Two checks can reach one conclusion. Maps each verdict that does so to the one before it in `ids`.
fn find_repeats(verdicts: &[Verdict], ids: &[VerdictId]) -> FxHashMap<VerdictId, VerdictId> {
    let mut repeats = FxHashMap::default();
    let mut said: FxHashMap<_, ByPeriod<VerdictId>> = FxHashMap::default();
    for &id in ids {
        let verdict = &verdicts[id];
        let (&[machine], None) = (&verdict.machines[..], verdict.topic()) else { continue };
        // The same thing at another time is another incident, unless it is one controller that keeps dying.
        let component = verdict.controller_down().map(|component| component.name());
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
