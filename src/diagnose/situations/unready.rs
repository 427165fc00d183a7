//! A Node that is not Ready.

use super::account::{Account, Teller};
use super::host::Fault;
use crate::model::{Component, Owner};
use crate::vocab::Cause;

#[derive(PartialEq)]
pub(crate) struct NotReady {
    pub(crate) condition: Option<String>,
    pub(crate) why: Unready,
    pub(crate) fault: Option<Fault>,
    pub(crate) is_updating: bool,
    /// A table does not say since when.
    pub(crate) is_timed: bool,
}

#[derive(PartialEq)]
pub(crate) enum Unready {
    NoNetworkPlugin,
    Uninitialised,
    /// With the name of the condition.
    Pressure(String),
    Renamed {
        name: String,
    },
    ProbablyRenamed {
        name: String,
    },
    AsksForCertificate,
    /// Some host does, and nothing says which.
    MayAskForCertificate,
    HostIsUp,
    PoweredOff,
    NothingSince,
    Other,
}

impl NotReady {
    pub(super) fn tell(&self, teller: &Teller<'_>) -> Account {
        let quoted = self.condition.as_ref().map(|condition| format!(": \"{condition}\"")).unwrap_or_default();
        let summary = match self.is_timed {
            true => format!("The Node has not been Ready for {}{quoted}.", teller.duration),
            false => format!("The Node is not Ready{quoted}."),
        };
        let mut account = Account::new(self.owner(teller.cause), summary);
        if self.is_updating {
            account = account.and("It is being updated, which includes a reboot.");
        } else if let Some(sentence) = self.why.sentence() {
            account = account.and(sentence);
        }
        if let Some(step) = self.why.step(teller) {
            account = account.step(step);
        }
        match &self.fault {
            Some(fault) if account.steps.is_empty() => fault.add_steps(account.and(fault.sentence()), teller),
            Some(fault) => account.and(fault.sentence()).step(teller.read_host_log()),
            None if matches!(
                self.why,
                Unready::Uninitialised
                    | Unready::PoweredOff
                    | Unready::AsksForCertificate
                    | Unready::MayAskForCertificate
            ) =>
            {
                account
            }
            None => account.step(teller.read_host_log()),
        }
    }

    fn owner(&self, cause: Option<Cause>) -> Owner {
        match (&self.why, cause) {
            (Unready::Uninitialised | Unready::PoweredOff, _) => Owner::Cloud,
            (Unready::AsksForCertificate | Unready::MayAskForCertificate, _) => Owner::Administrator,
            (_, Some(Cause::Network | Cause::NameMismatch)) => Owner::Network,
            _ => Owner::Node,
        }
    }
}

impl Unready {
    fn sentence(&self) -> Option<String> {
        Some(match self {
            Self::NoNetworkPlugin => "Its network plugin has not started.".to_owned(),
            Self::Uninitialised => "The cloud controller manager has not initialised it.".to_owned(),
            Self::Pressure(condition) => format!("It also has {condition}."),
            Self::Renamed { name } => format!("The host is up, but has lost its name and now calls itself {name}."),
            Self::ProbablyRenamed { name } => {
                format!(
                    "Some host has asked for a certificate as {name} since, so this one is probably up and has lost its name."
                )
            }
            Self::AsksForCertificate => "The host is up, and its client CSR is pending: \
                                         the kubelet's certificate has probably expired."
                .to_owned(),
            Self::MayAskForCertificate => {
                "Client CSRs are pending, so its kubelet's certificate has probably expired.".to_owned()
            }
            Self::HostIsUp => "The host is up: it has been heard from since.".to_owned(),
            Self::PoweredOff => "Its instance is powered off.".to_owned(),
            Self::NothingSince => {
                "Nothing in these files has come from it since, so the host is down or cut off.".to_owned()
            }
            Self::Other => return None,
        })
    }

    fn step(&self, teller: &Teller<'_>) -> Option<String> {
        let node = teller.node();
        Some(match self {
            Self::NoNetworkPlugin => {
                format!("Look at the network's pods on it: oc get pods -A -o wide --field-selector spec.nodeName={node}")
            }
            Self::Uninitialised => teller.read_log(Component::CloudController),
            Self::Pressure(_) => format!("oc describe node {node}"),
            Self::Renamed { .. } | Self::ProbablyRenamed { .. } => {
                "Give the host its name back, by DHCP, reverse DNS or hostnamectl, and approve no CSR for the wrong name".to_owned()
            }
            Self::AsksForCertificate | Self::MayAskForCertificate => {
                "Approve its pending client CSR, and then the serving CSR that follows: oc get csr".to_owned()
            }
            Self::PoweredOff => "Find out from the hypervisor's or cloud's events who stopped it, then power it on".to_owned(),
            Self::NothingSince => "Check that the host is running and can reach the API server".to_owned(),
            Self::HostIsUp | Self::Other => return None,
        })
    }
}
