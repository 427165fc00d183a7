//! Whose each CSR is. The objects are collected after an hour, so many are known only from logs.

use std::collections::{BTreeMap, BTreeSet};

use super::Roster;
use crate::load::Loaded;
use crate::model::{FactKind, MachineId};
use crate::parse::objects::{Body, CsrKind};
use crate::time::{Span, Timestamp};
use crate::vocab::{Cause, Source, Via};

/// A kubelet registers its Node this soon after its client CSR is approved.
const REGISTERS_WITHIN: Span = Span::minutes(2);
/// The approver's lines about one CSR are never further apart than this.
const ONE_PASS: Span = Span::seconds(35);

#[derive(Debug, Default)]
pub(crate) struct CsrOwner {
    pub(crate) name: String,
    pub(crate) kind: Option<CsrKind>,
    pub(crate) machine: Option<MachineId>,
    /// `machine` is an inference.
    pub(crate) guessed: bool,
    /// The Node name that it asks for.
    pub(crate) node: Option<String>,
    pub(crate) object: Option<usize>,
    /// Indexes into the harvest's facts, in order.
    pub(crate) facts: Vec<usize>,
    first_seen: Option<Timestamp>,
    approved: Option<Timestamp>,
}

type Table = BTreeMap<String, CsrOwner>;

pub(super) fn assign(roster: &mut Roster, loaded: &Loaded) {
    let mut table = collect(roster, loaded);
    serving_nodes(&mut table, loaded);
    let mut csrs: Vec<CsrOwner> = table.into_values().collect();
    csrs.sort_by_key(|csr| csr.first_seen);
    for csr in &mut csrs {
        let time = csr.first_seen.unwrap_or(Timestamp::MAX);
        csr.machine = csr.node.as_deref().and_then(|node| roster.host_owner(node, time)).or(csr.machine);
        // A kubelet's log does not say which kind it got, but the Node's registration lies between the two.
        if csr.kind.is_none()
            && csr.object.is_none()
            && let Some(id) = csr.machine
        {
            let before = roster.get(id).registered.is_none_or(|registered| time < registered);
            csr.kind = Some(if before { CsrKind::Client } else { CsrKind::Serving });
        }
    }
    approved_by_timing(roster, &mut csrs);
    strangers(roster, &mut csrs);
    for csr in &csrs {
        if let Some(id) = csr.machine {
            roster.claim(&csr.name, id, if csr.guessed { Via::Timing } else { Via::Csr });
            roster.get_mut(id).csrs.push(csr.name.clone());
        }
    }
    roster.csrs = csrs;
}

fn collect(roster: &Roster, loaded: &Loaded) -> Table {
    let mut table = Table::new();
    for (index, held) in loaded.objects.iter().enumerate() {
        if let Body::Csr(csr) = &held.object.body {
            let (name, first_seen) = (held.object.name.clone(), held.object.created);
            let owner = CsrOwner {
                name: name.clone(),
                kind: csr.kind,
                node: csr.node.clone(),
                object: Some(index),
                first_seen,
                ..CsrOwner::default()
            };
            table.insert(name, owner);
        }
    }
    for (index, fact) in loaded.facts.iter().enumerate() {
        let Some(name) = fact.says.csr.as_deref() else { continue };
        let csr =
            table.entry(name.to_owned()).or_insert_with(|| CsrOwner { name: name.to_owned(), ..CsrOwner::default() });
        csr.facts.push(index);
        csr.first_seen.get_or_insert(fact.time());
        csr.node = csr.node.take().or_else(|| fact.says.node.as_deref().map(str::to_owned));
        if matches!(fact.kind(), FactKind::CsrApproved | FactKind::CsrApprovedCondition) {
            csr.approved.get_or_insert(fact.time());
        }
        if fact.entry.source() == Source::Node {
            csr.machine = csr.machine.or_else(|| roster.subject(fact));
        }
        let implied = match (fact.kind(), fact.says.cause) {
            (FactKind::CsrIsServing, _) | (_, Some(Cause::NotLinked)) => Some(CsrKind::Serving),
            (FactKind::CsrRefused, Some(Cause::NameMismatch)) if fact.says.node.is_none() => Some(CsrKind::Serving),
            (FactKind::CsrRefused, Some(_)) => Some(CsrKind::Client),
            _ => None,
        };
        csr.kind = csr.kind.or(implied.filter(|_| csr.object.is_none()));
    }
    table
}

/// The approver names a serving CSR on one line and its Node on a later one.
/// It works on several at once, so the two are joined only when no other CSR could be meant.
fn serving_nodes(table: &mut Table, loaded: &Loaded) {
    let mut open: Vec<(&str, Timestamp)> = Vec::new();
    for fact in &loaded.facts {
        match (fact.kind(), fact.says.csr.as_deref(), fact.says.node.as_deref()) {
            (FactKind::CsrIsServing, Some(name), _) => {
                open.retain(|&(other, time)| other != name && fact.time().since(time) <= ONE_PASS);
                open.push((name, fact.time()));
            }
            (FactKind::CsrApproved, Some(name), _) => open.retain(|&(other, _)| other != name),
            (FactKind::CsrServingNode, _, Some(node)) => {
                let could_be =
                    |name: &str| table.get(name).is_some_and(|csr| csr.node.as_deref().is_none_or(|own| own == node));
                let recent = open.iter().filter(|&&(name, time)| fact.time().since(time) <= ONE_PASS && could_be(name));
                if let [(name, _)] = recent.collect::<Vec<_>>()[..]
                    && let Some(csr) = table.get_mut(*name)
                {
                    csr.node = Some(node.to_owned());
                }
            }
            _ => {}
        }
    }
}

/// An approved client CSR that names no known host is probably that of the next Node to register.
fn approved_by_timing(roster: &mut Roster, csrs: &mut [CsrOwner]) {
    let has_client: BTreeSet<MachineId> =
        csrs.iter().filter(|csr| csr.kind == Some(CsrKind::Client)).filter_map(|csr| csr.machine).collect();
    let mut nodes: Vec<(Timestamp, MachineId)> = roster
        .ids()
        .filter(|id| !has_client.contains(id))
        .filter_map(|id| Some((roster.get(id).registered?, id)))
        .collect();
    nodes.sort_unstable();
    let could_be_client =
        |csr: &CsrOwner| csr.kind == Some(CsrKind::Client) || (csr.kind.is_none() && csr.object.is_none());
    let mut taken = BTreeSet::new();
    for csr in csrs.iter_mut().filter(|csr| csr.machine.is_none() && could_be_client(csr)) {
        let Some(approved) = csr.approved else { continue };
        let from = nodes.partition_point(|&(registered, _)| registered + Span::seconds(1) < approved);
        for &(_, id) in
            nodes[from..].iter().take_while(|(registered, _)| registered.since(approved) <= REGISTERS_WITHIN)
        {
            roster.claim(&csr.name, id, Via::Timing);
            if csr.machine.is_none() && taken.insert(id) {
                (csr.machine, csr.kind, csr.guessed) = (Some(id), Some(CsrKind::Client), true);
            }
        }
    }
}

/// CSRs for names that nobody has: one waiting Machine under another name, or hosts of their own.
fn strangers(roster: &mut Roster, csrs: &mut [CsrOwner]) {
    let is_stranger = |csr: &CsrOwner| csr.machine.is_none() && csr.kind.is_some() && csr.node.is_some();
    let names: BTreeSet<String> = csrs
        .iter()
        .filter(|csr| is_stranger(csr) && csr.approved.is_none())
        .filter_map(|csr| csr.node.clone())
        .collect();
    let served: BTreeSet<MachineId> = csrs.iter().filter_map(|csr| csr.machine).collect();
    let waiting = |id: &MachineId| {
        let machine = roster.get(*id);
        machine.machine_object.is_some()
            && machine.node.is_none()
            && !machine.instances.is_empty()
            && !served.contains(id)
    };
    let waiting: Vec<MachineId> = roster.ids().filter(waiting).collect();
    let mut hosts: BTreeMap<String, MachineId> = BTreeMap::new();
    for csr in csrs.iter_mut().filter(|csr| is_stranger(csr)) {
        let Some(node) = csr.node.clone() else { continue };
        match waiting[..] {
            [only] if names.len() == 1 && names.contains(&node) && roster.get(only).born <= csr.first_seen => {
                (csr.machine, csr.guessed) = (Some(only), true);
            }
            _ => csr.machine = Some(*hosts.entry(node).or_insert_with_key(|node| roster.add(node, false))),
        }
    }
}

impl CsrOwner {
    pub(super) fn first_seen(&self) -> Option<Timestamp> {
        self.first_seen
    }
}
