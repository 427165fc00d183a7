//! A Node that is not linked to its Machine, is gone, or is Ready and takes no pods.

use super::account::{Account, Teller};
use crate::model::{Component, Owner};

#[derive(PartialEq)]
pub(crate) enum Node {
    NotLinked {
        ids: ProviderIds,
        addresses: Addresses,
        blocks_serving_csr: bool,
    },
    /// It is Ready, and still has the cloud provider's taint.
    Uninitialised,
    Missing,
    /// It is Ready, and has this condition.
    UnderPressure(String),
}

/// What the Machine and the Node are matched by.
#[derive(PartialEq)]
pub(crate) enum ProviderIds {
    Differ { machine: String, node: String },
    MachineHasNone,
    NodeHasNone,
    Agree,
}

/// What they are matched by when provider ids do not serve.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Addresses {
    MachineHasNone,
    Differ,
    Irrelevant,
}

impl Node {
    pub(super) fn tell(&self, teller: &Teller<'_>) -> Account {
        let duration = teller.duration;
        match self {
            Self::NotLinked { ids, addresses, blocks_serving_csr } => {
                let summary = format!("The Node has existed for {duration}, and the Machine still has no nodeRef.");
                let mut account = Account::new(Owner::MachineApi, summary)
                    .and(ids.sentence())
                    .and_if(
                        *addresses == Addresses::MachineHasNone,
                        "The Machine lists no internal IP address to link it by.",
                    )
                    .and_if(*addresses == Addresses::Differ, "They share no internal IP address to link them by.")
                    .and_if(*blocks_serving_csr, "That is why its serving CSR is pending.");
                for reason in teller.reasons {
                    account = account.and(format!("{}.", reason.clause));
                }
                if *addresses != Addresses::Irrelevant {
                    account = account.step(format!(
                        "See which addresses the provider reports: {} -o yaml",
                        teller.oc_machine("get")
                    ));
                }
                account.step(teller.read_log(Component::NodeLink))
            }
            Self::Uninitialised => {
                let summary = format!(
                    "The Node reports Ready, but in {duration} the cloud controller manager has not initialised it, \
                     so it takes no pods."
                );
                Account::new(Owner::Cloud, summary).step(teller.read_log(Component::CloudController))
            }
            Self::Missing => {
                let summary = "The Machine was linked to a Node, and that Node is not in the bundle: \
                               it was deleted, and the kubelet has not registered again.";
                Account::new(Owner::Node, summary)
                    .step(format!("oc get node {}", teller.node()))
                    .step(teller.oc_machine("describe"))
            }
            Self::UnderPressure(condition) => {
                let summary = format!(
                    "The Node is Ready, but has had {condition} for {duration}, so it evicts pods and takes no new ones."
                );
                Account::new(Owner::Node, summary).step(format!("oc describe node {}", teller.node()))
            }
        }
    }
}

impl ProviderIds {
    fn sentence(&self) -> String {
        match self {
            Self::Differ { machine, node } => format!("Their provider ids differ: {machine} and {node}."),
            Self::MachineHasNone => "The Machine has no provider id.".to_owned(),
            Self::NodeHasNone => "The Node has no provider id.".to_owned(),
            Self::Agree => "Their provider ids agree, so the nodelink controller is not doing its work.".to_owned(),
        }
    }
}
