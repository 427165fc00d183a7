//! A pool whose rollout cannot go on, and the upgrade and rollouts that are going on.

use std::collections::BTreeMap;

use super::account::{Account, Teller};
use crate::model::Owner;
use crate::text::{count, for_count, list_some, shell_quote};
use crate::time::Span;

const NAMES_SHOWN: usize = 3;

#[derive(PartialEq)]
pub(crate) enum StuckPool {
    CannotRender { pool: String, error: String },
    Paused { pool: String, waiting: usize },
    Degraded { pool: String, degraded: usize, nodes: usize },
    NoCapacity { pool: String, most: usize, waiting: usize, blockers: Vec<Blocker> },
}

/// A Node that counts as unavailable.
#[derive(PartialEq)]
pub(crate) struct Blocker {
    pub(crate) node: String,
    /// A predicate, such as `is cordoned`.
    pub(crate) why: String,
    pub(crate) is_only_cordoned: bool,
}

impl StuckPool {
    pub(super) fn tell(&self, _: &Teller<'_>) -> Account {
        let wait = |nodes| format!("{} {}", count(nodes, "Node"), for_count(nodes, "waits", "wait"));
        match self {
            Self::CannotRender { pool, error } => {
                Account::new(Owner::Administrator, format!("The pool {pool} cannot make its next config: \"{error}\"."))
                    .step("Mend or remove the MachineConfig that was changed last: oc get machineconfigs --sort-by=.metadata.creationTimestamp")
            }
            Self::Degraded { pool, degraded, nodes } => {
                let on = if *degraded > 0 { format!(" on {degraded} of its {}", count(*nodes, "Node")) } else { String::new() };
                Account::new(Owner::MachineConfig, format!("The pool {pool} is degraded{on}, and these files do not say why."))
                    .step(format!("Its conditions give the reason: oc get machineconfigpool {} -o yaml", shell_quote(pool)))
            }
            Self::Paused { pool, waiting } => {
                let resume = format!("oc patch machineconfigpool {} --type merge -p '{{\"spec\":{{\"paused\":false}}}}'", shell_quote(pool));
                Account::new(Owner::Administrator, format!("The pool {pool} is paused, so {} for its new config.", wait(*waiting)))
                    .step(format!("When its Nodes may reboot: {resume}"))
            }
            Self::NoCapacity { pool, most, waiting, blockers } => {
                let reasons: Vec<String> = blockers.iter().map(|blocker| format!("{} {}", blocker.node, blocker.why)).collect();
                let summary = format!(
                    "The pool {pool} updates no Node, though {}: maxUnavailable is {most}, and {}.",
                    wait(*waiting),
                    list_some(&reasons, NAMES_SHOWN)
                );
                let first_step = match blockers.iter().find(|blocker| blocker.is_only_cordoned) {
                    Some(blocker) => format!("If nobody needs it cordoned: oc adm uncordon {}", shell_quote(&blocker.node)),
                    None => "Bring the unavailable Node back, or remove it from the cluster".to_owned(),
                };
                Account::new(Owner::Administrator, summary)
                    .step(first_step)
                    .step(format!("Or let more be unavailable: oc edit machineconfigpool {}", shell_quote(pool)))
            }
        }
    }
}

#[derive(PartialEq)]
pub(crate) struct UnderWay {
    pub(crate) upgrade: Option<Upgrade>,
    pub(crate) pools: Vec<PoolProgress>,
    /// The names of the machines at each step.
    pub(crate) steps: BTreeMap<NodeStep, Vec<String>>,
}

#[derive(PartialEq)]
pub(crate) struct Upgrade {
    pub(crate) version: String,
    pub(crate) lasted: Span,
    /// What the ClusterVersion says of it.
    pub(crate) report: Option<String>,
}

#[derive(PartialEq)]
pub(crate) struct PoolProgress {
    pub(crate) name: String,
    pub(crate) is_paused: bool,
    pub(crate) nodes: usize,
    pub(crate) updated: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum NodeStep {
    Starting,
    Draining,
    Applying,
    Rebooting,
    Finishing,
}

impl UnderWay {
    pub(super) fn tell(&self, _: &Teller<'_>) -> Account {
        let mut sentences = Vec::new();
        for (step, names) in &self.steps {
            let doing = match step {
                NodeStep::Starting => "starting to update",
                NodeStep::Draining => "draining for an update",
                NodeStep::Applying => "applying an update",
                NodeStep::Rebooting => "rebooting for an update",
                NodeStep::Finishing => "back from an update's reboot",
            };
            let are = for_count(names.len(), "is", "are");
            sentences.push(format!("{} {are} {doing}: {}.", count(names.len(), "Node"), list_some(names, NAMES_SHOWN)));
        }
        for PoolProgress { name, is_paused, nodes, updated } in &self.pools {
            sentences.push(match is_paused {
                true => format!(
                    "The pool {name} is paused, so its {} will keep the old release until it is resumed.",
                    count(*nodes, "Node")
                ),
                false => format!("The pool {name} has updated {updated} of {}.", count(*nodes, "Node")),
            });
        }
        if let Some(Upgrade { version, lasted, report }) = &self.upgrade {
            let report = report.as_ref().map(|report| format!(": \"{report}\"")).unwrap_or_default();
            sentences.push(format!("The upgrade to {version} has run for {lasted}{report}."));
        }
        Account::new(Owner::MachineConfig, sentences.join(" "))
            .step("Follow it: oc get clusterversion,machineconfigpools,nodes")
    }
}
