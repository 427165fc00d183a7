//! The controller could not ask the cloud about its instances.

use super::account::{Account, Teller};
use crate::model::Owner;
use crate::time::Timestamp;
use crate::vocab::Cause;

#[derive(PartialEq)]
pub(crate) struct CloudUnreachable {
    pub(crate) error: String,
    pub(crate) from: Timestamp,
    pub(crate) until: Option<Timestamp>,
    pub(crate) held_up_machines: bool,
}

impl CloudUnreachable {
    pub(super) fn tell(&self, teller: &Teller<'_>) -> Account {
        let Self { error, from, until, held_up_machines } = self;
        let when = match until {
            None => format!("has not been able to ask the cloud about instances since {}", from.clock()),
            Some(until) => {
                format!("could not ask the cloud about instances from {} to {}", from.clock(), until.clock())
            }
        };
        unreachable(teller, format!("The machine controller {when} ({}): \"{error}\".", teller.duration))
            .and_if(*held_up_machines, "New machines had to wait for it.")
    }
}

fn unreachable(teller: &Teller<'_>, summary: String) -> Account {
    match teller.cause {
        Some(Cause::Credentials) => Account::new(Owner::Cloud, summary)
            .step("Check the Machine API's cloud credentials: oc get clusteroperator cloud-credential"),
        Some(_) => Account::new(Owner::Network, summary).step(
            "Check DNS, proxy and egress from the control plane to the cloud's API: oc get clusteroperator dns network",
        ),
        None => Account::new(Owner::MachineApi, summary).step(teller.read_log(teller.controller())),
    }
}
