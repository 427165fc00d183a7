//! Whose each CSR is. The objects are collected after an hour, so many are known only from logs.

use std::collections::{BTreeMap, BTreeSet};

use super::roster::{CsrOwner, Roster};
use crate::load::Loaded;
use crate::model::{Fact, FactId, FactKind as F, MOST_CANDIDATES, MachineId};
use crate::parse::objects::CsrKind;
use crate::time::{Span, Timestamp};
use crate::vocab::{Cause, Source, Via};

/// A kubelet registers its Node this soon after its client CSR is approved.
const REGISTERS_WITHIN: Span = Span::minutes(2);
/// A Node's time has whole seconds, so it can seem to precede the approval.
const WHOLE_SECOND: Span = Span::seconds(1);
/// The approver's lines about one CSR are never further apart than this.
const ONE_PASS: Span = Span::seconds(35);
/// A kubelet that still waits files a new CSR this often.
const REFILES_AFTER: Span = Span::minutes(15);

type CsrsByName = BTreeMap<String, CsrOwner>;

pub(super) fn add_csrs(roster: &mut Roster, loaded: &Loaded) {
    let mut by_name = collect(roster, loaded);
    name_serving_nodes(&mut by_name, &loaded.facts);
    let mut csrs: Vec<CsrOwner> = by_name.into_values().collect();
    csrs.sort_by_key(|csr| csr.first_seen);
    for csr in &mut csrs {
        assign_by_name(roster, csr);
    }
    assign_by_timing(roster, &mut csrs);
    assign_strangers(roster, &mut csrs);
    for csr in &csrs {
        if let Some(id) = csr.machine {
            roster.claim(&csr.name, id, if csr.guessed { Via::Timing } else { Via::Csr });
            roster.get_mut(id).csrs.push(csr.name.clone());
        }
    }
    roster.csrs = csrs;
}

fn collect(roster: &Roster, loaded: &Loaded) -> CsrsByName {
    let mut csrs = CsrsByName::new();
    for (id, object, csr) in loaded.objects.csrs() {
        let owner = CsrOwner {
            name: object.name.clone(),
            kind: csr.kind,
            node: csr.node.clone(),
            object: Some(id),
            first_seen: object.created,
            ..CsrOwner::default()
        };
        csrs.insert(object.name.clone(), owner);
    }
    for (id, fact) in (0..).map(FactId).zip(&loaded.facts) {
        let Some(name) = fact.says.csr.as_deref() else { continue };
        let csr =
            csrs.entry(name.to_owned()).or_insert_with(|| CsrOwner { name: name.to_owned(), ..CsrOwner::default() });
        csr.facts.push(id);
        csr.first_seen.get_or_insert(fact.time());
        if csr.node.is_none() {
            csr.node = fact.says.node.as_deref().map(str::to_owned);
        }
        if matches!(fact.kind(), F::CsrApproved | F::CsrApprovedCondition) {
            csr.approved.get_or_insert(fact.time());
        }
        if csr.machine.is_none() && fact.entry.source() == Source::Node {
            csr.machine = roster.subject(fact);
        }
        if csr.kind.is_none() && csr.object.is_none() {
            csr.kind = implied_kind(fact);
        }
    }
    csrs
}

/// The approver words its refusals of the two kinds differently.
fn implied_kind(fact: &Fact) -> Option<CsrKind> {
    match (fact.kind(), fact.says.cause) {
        (F::CsrIsServing, _) | (_, Some(Cause::NotLinked)) => Some(CsrKind::Serving),
        (F::CsrRefused, Some(Cause::NameMismatch)) if fact.says.node.is_none() => Some(CsrKind::Serving),
        (F::CsrRefused, Some(_)) => Some(CsrKind::Client),
        _ => None,
    }
}

/// The approver names a serving CSR on one line and its Node on a later one.
/// It works on several at once, so the two are joined only when no other CSR could be meant.
fn name_serving_nodes(csrs: &mut CsrsByName, facts: &[Fact]) {
    let mut in_hand: BTreeMap<&str, Timestamp> = BTreeMap::new();
    for fact in facts {
        let is_recent = |since: &Timestamp| fact.time().since(*since) <= ONE_PASS;
        match (fact.kind(), fact.says.csr.as_deref(), fact.says.node.as_deref()) {
            (F::CsrIsServing, Some(name), _) => {
                in_hand.retain(|_, since| is_recent(since));
                in_hand.insert(name, fact.time());
            }
            (F::CsrApproved, Some(name), _) => {
                in_hand.remove(name);
            }
            (F::CsrServingNode, _, Some(node)) => {
                in_hand.retain(|_, since| is_recent(since));
                let could_be_its =
                    |name: &&str| csrs.get(*name).is_some_and(|csr| csr.node.as_deref().is_none_or(|own| own == node));
                let candidates: Vec<&str> = in_hand.keys().copied().filter(could_be_its).collect();
                if let [only] = candidates[..]
                    && let Some(csr) = csrs.get_mut(only)
                {
                    csr.node = Some(node.to_owned());
                }
            }
            _ => {}
        }
    }
}

fn assign_by_name(roster: &Roster, csr: &mut CsrOwner) {
    let time = csr.first_seen.unwrap_or(Timestamp::MAX);
    csr.machine = csr.node.as_deref().and_then(|node| roster.host_owner(node, time)).or(csr.machine);
    // A host can be up before the Machine that is made for it.
    if csr.machine.is_none() && csr.object.is_some() && csr.approved.is_none() {
        csr.machine = csr.node.as_deref().and_then(|node| roster.host_owner(node, time + REFILES_AFTER));
    }
    // A kubelet's log does not say which kind it got, but the Node's registration lies between the two.
    if csr.kind.is_none()
        && csr.object.is_none()
        && let Some(id) = csr.machine
    {
        let is_before_node = roster.get(id).registered.is_none_or(|registered| time < registered);
        csr.kind = Some(if is_before_node { CsrKind::Client } else { CsrKind::Serving });
    }
}

/// An approved client CSR that names no known host is probably that of the next Node to register.
fn assign_by_timing(roster: &mut Roster, csrs: &mut [CsrOwner]) {
    let has_client_csr: BTreeSet<MachineId> =
        csrs.iter().filter(|csr| csr.kind == Some(CsrKind::Client)).filter_map(|csr| csr.machine).collect();
    let lacking = roster.ids().filter(|id| !has_client_csr.contains(id));
    let mut nodes: Vec<(Timestamp, MachineId)> =
        lacking.filter_map(|id| Some((roster.get(id).registered?, id))).collect();
    nodes.sort_unstable();
    let mut free: BTreeSet<usize> = (0..nodes.len()).collect();
    for csr in csrs {
        let could_be_client = csr.kind == Some(CsrKind::Client) || (csr.kind.is_none() && csr.object.is_none());
        let (true, None, Some(approved)) = (could_be_client, csr.machine, csr.approved) else { continue };
        let first = nodes.partition_point(|&(registered, _)| registered + WHOLE_SECOND < approved);
        let end = nodes.partition_point(|&(registered, _)| registered.since(approved) <= REGISTERS_WITHIN);
        let chosen = free.range(first..end).next().copied();
        for candidate in (first..end).take(MOST_CANDIDATES).chain(chosen) {
            roster.claim(&csr.name, nodes[candidate].1, Via::Timing);
        }
        if let Some(chosen) = chosen {
            free.remove(&chosen);
            csr.machine = Some(nodes[chosen].1);
            csr.kind = Some(CsrKind::Client);
            csr.guessed = true;
        }
    }
}

/// CSRs for names that nobody has: one waiting Machine under another name, or hosts of their own.
fn assign_strangers(roster: &mut Roster, csrs: &mut [CsrOwner]) {
    let is_stranger = |csr: &CsrOwner| csr.machine.is_none() && csr.kind.is_some() && csr.node.is_some();
    let pending = csrs.iter().filter(|csr| is_stranger(csr) && csr.approved.is_none());
    let pending_names: BTreeSet<String> = pending.filter_map(|csr| csr.node.clone()).collect();
    let has_csr: BTreeSet<MachineId> = csrs.iter().filter_map(|csr| csr.machine).collect();
    let is_waiting = |id: &MachineId| {
        let machine = roster.get(*id);
        machine.machine_object.is_some()
            && machine.node.is_none()
            && !machine.instances.is_empty()
            && !has_csr.contains(id)
    };
    let waiting: Vec<MachineId> = roster.ids().filter(is_waiting).collect();
    let mut hosts: BTreeMap<String, MachineId> = BTreeMap::new();
    for csr in csrs.iter_mut().filter(|csr| is_stranger(csr)) {
        let Some(node) = csr.node.clone() else { continue };
        if let [only] = waiting[..]
            && pending_names.len() == 1
            && pending_names.contains(&node)
            && roster.get(only).born <= csr.first_seen
        {
            csr.machine = Some(only);
            csr.guessed = true;
        } else {
            csr.machine = Some(*hosts.entry(node).or_insert_with_key(|node| roster.add_host(node)));
        }
    }
}
