//! Machines, replicas and Nodes that do not add up.

use super::account::{Account, Teller};
use super::steps::MACHINE_API_MACHINES;
use crate::model::{Component, Owner};
use crate::text::{count, for_count, list_some};

const SETS_SHOWN: usize = 3;

#[derive(PartialEq)]
pub(crate) enum Counts {
    /// `are_orphans`: the Nodes without a Machine once had one.
    Nodes {
        nodes: usize,
        machines: usize,
        without_node: usize,
        without_machine: usize,
        are_orphans: bool,
    },
    Replicas {
        sets: Vec<Shortfall>,
        complaint: Option<String>,
    },
    Unready(Vec<UnreadySet>),
}

/// By the set's own counts.
#[derive(PartialEq)]
pub(crate) struct UnreadySet {
    pub(crate) name: String,
    pub(crate) wanted: usize,
    pub(crate) current: usize,
    pub(crate) ready: usize,
}

#[derive(PartialEq)]
pub(crate) struct Shortfall {
    pub(crate) machine_set: String,
    pub(crate) wanted: usize,
    pub(crate) has: usize,
    pub(crate) is_cluster_api: bool,
}

impl Counts {
    pub(super) fn tell(&self, teller: &Teller<'_>) -> Account {
        match self {
            &Self::Nodes { nodes, machines, without_node, without_machine, are_orphans } => {
                let are = for_count(nodes, "is", "are");
                let summary = format!("There {are} {} for {}.", count(nodes, "Node"), count(machines, "Machine"));
                let lacking = format!("{} {}", count(without_node, "Machine"), for_count(without_node, "has", "have"));
                let how = if are_orphans {
                    for_count(without_machine, "has outlived its Machine", "have outlived their Machines")
                } else {
                    for_count(
                        without_machine,
                        "has no Machine, as is usual for a host added by hand",
                        "have no Machine, as is usual for hosts added by hand",
                    )
                };
                Account::new(Owner::MachineApi, summary)
                    .and_if(without_node > 0, format!("The other findings say why {lacking} no Node."))
                    .and_if(without_machine > 0, format!("{} {how}.", count(without_machine, "Node")))
                    .step(format!("oc get {MACHINE_API_MACHINES},nodes -A -o wide"))
            }
            Self::Unready(sets) => {
                let describe = |set: &UnreadySet| {
                    format!(
                        "{} asks for {}, has {} and counts {} as ready",
                        set.name, set.wanted, set.current, set.ready
                    )
                };
                let described: Vec<String> = sets.iter().map(describe).collect();
                let short = for_count(sets.len(), "A MachineSet is", "MachineSets are");
                Account::new(
                    Owner::MachineApi,
                    format!("{short} short of ready Machines: {}.", list_some(&described, SETS_SHOWN)),
                )
                .step(format!("oc get {MACHINE_API_MACHINES} -A -o yaml"))
            }
            Self::Replicas { sets, complaint } => {
                let describe =
                    |set: &Shortfall| format!("{} asks for {} and has {}", set.machine_set, set.wanted, set.has);
                let is_cluster_api = sets.iter().all(|set| set.is_cluster_api);
                let controller = if is_cluster_api { Component::ClusterApi } else { Component::MachineSetController };
                let sets: Vec<String> = sets.iter().map(describe).collect();
                let mismatch = for_count(
                    sets.len(),
                    "A MachineSet's replicas do not match its Machines",
                    "MachineSets' replicas do not match their Machines",
                );
                let mut summary = format!("{mismatch}: {}.", list_some(&sets, SETS_SHOWN));
                if let Some(complaint) = complaint {
                    summary += &format!(" A lead: the last complaint is \"{complaint}\".");
                }
                Account::new(Owner::MachineApi, summary).step(teller.read_log(controller))
            }
        }
    }
}
