//! A host that asks for its config, and does not get it or cannot use it.

use super::account::{Account, Teller};
use crate::model::{Component, Owner};
use crate::text::count;

#[derive(PartialEq)]
pub(crate) enum Ignition {
    Fails { fault: IgnitionFault },
    Recovered { failure: Option<String> },
}

#[derive(PartialEq)]
pub(crate) enum IgnitionFault {
    Unreachable { error: String },
    Distrusts { error: String },
    ServerFails { error: String },
    HostFails { error: String },
    KeepsAsking { requests: usize },
}

impl Ignition {
    pub(super) fn tell(&self, teller: &Teller<'_>) -> Account {
        let duration = teller.duration;
        match self {
            Self::Fails { fault } => {
                fault.tell(duration).step(teller.read_log(Component::ConfigServer)).step(teller.read_host_log())
            }
            Self::Recovered { failure } => {
                let mut summary =
                    format!("The host had to keep asking for its config for {duration} before it got it.");
                if let Some(failure) = failure {
                    summary += &format!(" The failure was: \"{failure}\".");
                }
                let own_step = "Check the API server and etcd at that time: the Machine Config Server reads them for every request";
                teller
                    .with_reasons(Account::new(Owner::MachineConfig, summary))
                    .step(teller.root().map_or(own_step, |root| &root.step))
            }
        }
    }
}

impl IgnitionFault {
    fn tell(&self, duration: &str) -> Account {
        match self {
            Self::Unreachable { error } => Account::new(
                Owner::Network,
                format!("The host has tried for {duration} and cannot reach the Machine Config Server: \"{error}\"."),
            )
            .step("Check that api-int resolves, and that port 22623 is open from the host's subnet"),
            Self::Distrusts { error } => Account::new(
                Owner::MachineConfig,
                format!(
                    "For {duration} the host has reached the Machine Config Server and rejected its certificate: \"{error}\"."
                ),
            )
            .step("Compare the CA in the host's user data with the one that signed the server's certificate, and check the host's clock"),
            Self::ServerFails { error } => Account::new(
                Owner::MachineConfig,
                format!("The Machine Config Server has not been able to answer the host for {duration}: \"{error}\"."),
            ),
            Self::HostFails { error } => Account::new(
                Owner::MachineConfig,
                format!("Ignition has been failing on the host for {duration}: \"{error}\"."),
            ),
            Self::KeepsAsking { requests } => Account::new(
                Owner::Host,
                format!(
                    "The host asked for its config {} and has got no further in {duration}: \
                     it cannot use the answer, or keeps rebooting.",
                    count(*requests, "time")
                ),
            ),
        }
    }
}
