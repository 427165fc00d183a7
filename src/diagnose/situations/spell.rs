//! A Node that rebooted by itself, was NotReady for a while, or lost its spot instance.

use super::account::{Account, Teller};
use crate::model::Owner;
use crate::time::Timestamp;
use crate::vocab::Cause;

#[derive(PartialEq)]
pub(crate) enum Spell {
    /// `is_timed`: the files show when it went down.
    Rebooted {
        nodes: usize,
        at: Timestamp,
        is_timed: bool,
    },
    WasNotReady {
        nodes: usize,
        at: Timestamp,
        has_ended: bool,
    },
    Interrupted {
        is_left_broken: bool,
    },
}

impl Spell {
    pub(super) fn tell(&self, teller: &Teller<'_>) -> Account {
        let duration = teller.duration;
        match *self {
            Self::Rebooted { nodes, at, is_timed } => {
                let when = format!("at {}{}", if is_timed { "" } else { "about " }, at.date_and_clock());
                let summary = match (nodes, is_timed) {
                    (1, true) => format!("The host went down {when}, and booted again {duration} later."),
                    (1, false) => format!("The host rebooted {when}."),
                    _ => format!("{nodes} hosts rebooted together {when}, which points at something that they share."),
                };
                Account::new(Owner::Host, summary)
                    .and("No update asked for that.")
                    .step(format!("See how the boot before it ended: oc adm node-logs {} --boot=-1 --tail=200", teller.node()))
                    .step("Look for a power event, a maintenance or a kernel crash in the cloud's or the hypervisor's records")
            }
            Self::WasNotReady { nodes, at, has_ended } => {
                let at = at.date_and_clock();
                let summary = match (nodes, has_ended) {
                    (1, true) => {
                        format!("The Node was not Ready for {duration} from {at}, and no update explains that.")
                    }
                    (_, true) => format!(
                        "{nodes} Nodes were not Ready together, for up to {duration} from {at}, and no update explains that."
                    ),
                    (1, false) => {
                        format!("The Node stopped being Ready at {at}, and these files do not show it recover.")
                    }
                    (_, false) => format!(
                        "{nodes} Nodes stopped being Ready together at {at}, and these files do not show them recover."
                    ),
                };
                let (owner, why) = match teller.cause {
                    Some(Cause::Pressure) => (Owner::Node, "There was a shortage of memory or disk then."),
                    Some(Cause::Network) => (Owner::Network, "The network plugin was not ready."),
                    Some(_) => (Owner::Node, "The container runtime was down or slow."),
                    None => (if nodes > 1 { Owner::Network } else { Owner::Node }, ""),
                };
                let account = teller.with_reasons(Account::new(owner, summary).and_if(!why.is_empty(), why));
                account.step(teller.root().map_or_else(|| teller.read_host_log(), |root| root.step.clone()))
            }
            Self::Interrupted { is_left_broken } => {
                let account = Account::new(Owner::Cloud, "The cloud took its spot instance back.");
                match is_left_broken {
                    true => account.and("The Machine has not been replaced.").step(teller.replace_machine()),
                    false => account.step("This is to be expected of spot instances: spread them over more types and zones, or use ordinary ones"),
                }
            }
        }
    }
}
