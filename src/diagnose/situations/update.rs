//! An update of one Node that cannot go on, or that took long.

use super::account::{Account, Teller};
use crate::episodes::{UpdatePart, UpdateStep};
use crate::model::{Component, Owner};
use crate::text::{list_some, shell_quote};
use crate::time::Span;
use crate::vocab::Cause;

const PODS_SHOWN: usize = 3;
const FIND_BUDGET: &str = "Find the budget that allows no disruption, and loosen it or add a replica: oc get pdb -A";

#[derive(PartialEq)]
pub(crate) enum StuckUpdate {
    Degraded {
        reason: Option<String>,
        file: Option<String>,
    },
    /// `is_timed`: the files show when the drain began.
    Draining {
        blockage: Blockage,
        is_timed: bool,
        has_given_up: bool,
    },
    NotBack,
    StandsStill {
        step: UpdateStep,
    },
    WasSlow {
        usual: Span,
        longest: Option<(Span, UpdatePart)>,
        blockage: Blockage,
    },
}

#[derive(PartialEq)]
pub(crate) enum Blockage {
    Budget { pods: Vec<String> },
    Terminating { pods: Vec<String> },
    Quoted(String),
    Unknown,
}

impl StuckUpdate {
    pub(super) fn tell(&self, teller: &Teller<'_>) -> Account {
        let duration = teller.duration;
        match self {
            Self::Degraded { reason, file } => degraded(teller, reason.as_deref(), file.as_deref()),
            Self::Draining { blockage, is_timed, has_given_up } => {
                let opening = match (is_timed, has_given_up) {
                    (true, true) => {
                        format!("The Node is Degraded, because its drain for an update has not ended in {duration}.")
                    }
                    (true, false) => format!("The Node has been draining for its update for {duration}."),
                    (false, _) => {
                        "The Node is Degraded, because it failed to drain for its update within an hour.".to_owned()
                    }
                };
                blockage
                    .tell(teller, opening)
                    .and_if(*blockage == Blockage::Unknown, "No log in these files says which pod holds it up.")
            }
            Self::NotBack => {
                let summary = format!(
                    "The Node went down for its update {duration} ago, and has not come back. Its pool waits for it."
                );
                Account::new(Owner::Host, summary)
                    .step("Look at the host's console: it may be stuck shutting down, or fail to boot the new OS")
                    .step(teller.read_host_log())
            }
            Self::StandsStill { step } => {
                let summary = format!(
                    "The Node's update has got no further than the step {step} in {duration}, and it reports no error."
                );
                Account::new(Owner::MachineConfig, summary).step(read_daemon_log(teller))
            }
            Self::WasSlow { usual, longest, blockage } => {
                let mut opening = format!("The Node's update took {duration}, where a typical sibling needed {usual}.");
                opening.extend(longest.map(|(took, part)| format!(" The {part} took {took} of that.")));
                match blockage {
                    Blockage::Unknown => Account::new(Owner::MachineConfig, opening).step(read_daemon_log(teller)),
                    _ => blockage.tell(teller, opening),
                }
            }
        }
    }
}

impl Blockage {
    fn tell(&self, teller: &Teller<'_>, opening: String) -> Account {
        let list_pods = format!("oc get pods -A -o wide --field-selector spec.nodeName={}", teller.node());
        let account = Account::new(Owner::Workload, opening);
        match self {
            Self::Budget { pods } => {
                let pods = if pods.is_empty() { "a pod".to_owned() } else { list_some(pods, PODS_SHOWN) };
                account.and(format!("A disruption budget refuses the eviction of {pods}.")).step(FIND_BUDGET)
            }
            Self::Terminating { pods } => account
                .and(format!("It waits for the end of {}.", list_some(pods, PODS_SHOWN)))
                .step(format!("Look for a finalizer or a long grace period: {list_pods}")),
            Self::Quoted(error) => account
                .and(format!("The drain fails with \"{error}\"."))
                .step(teller.read_log(Component::ConfigController)),
            Self::Unknown => account
                .step(teller.read_log(Component::ConfigController))
                .step(format!("See which pods are left, and whether a budget guards them: {list_pods}; oc get pdb -A")),
        }
    }
}

fn degraded(teller: &Teller<'_>, reason: Option<&str>, file: Option<&str>) -> Account {
    let node = if teller.subject.is_some() { "The Node" } else { "A Node that these files do not name" };
    let why = reason.map_or(", and its daemon gives no reason".to_owned(), |reason| format!(": \"{reason}\""));
    let summary = format!("{node} is Degraded, so it cannot be updated{why}.");
    let (owner, step) = match teller.cause {
        Some(Cause::Drift) => (
            Owner::Administrator,
            format!(
                "Put {} back as its MachineConfig has it. To overwrite it instead, at the cost of a reboot: \
                 oc debug node/{} -- touch /host/run/machine-config-daemon-force",
                file.map_or("the file".into(), shell_quote),
                teller.node()
            ),
        ),
        Some(Cause::MissingConfig) => (
            Owner::MachineConfig,
            format!("Compare the configs in the Node's annotations with those that exist: oc describe node {}; oc get machineconfigs", teller.node()),
        ),
        Some(Cause::ImagePull) => (Owner::Network, "Check the host's route, DNS, proxy, mirrors and pull secret for that registry".to_owned()),
        Some(Cause::Unreconcilable) => (
            Owner::Administrator,
            "Remove or revert the MachineConfig that makes this change: oc get machineconfigs --sort-by=.metadata.creationTimestamp".to_owned(),
        ),
        Some(Cause::OsUpdate) => (Owner::Host, format!("Read what rpm-ostree did: oc adm node-logs {} -u rpm-ostreed -u ostree-finalize-staged", teller.node())),
        Some(Cause::DisruptionBudget) => (Owner::Workload, FIND_BUDGET.to_owned()),
        _ => return Account::new(Owner::MachineConfig, summary).step(read_daemon_log(teller)),
    };
    Account::new(owner, summary).step(step).step(read_daemon_log(teller))
}

fn read_daemon_log(teller: &Teller<'_>) -> String {
    if teller.history.has_log_of(Component::ConfigDaemon) {
        return format!("Read the daemon's log in these files: {}", teller.timeline("--source node --scope all"));
    }
    teller.read_log(Component::ConfigDaemon)
}
