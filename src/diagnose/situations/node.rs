//! A Node that is not linked to its Machine, or not Ready.

use super::account::{Account, Teller};
use crate::model::{Component, Owner};

#[derive(PartialEq)]
pub(crate) enum Node {
    NotLinked {
        ids: ProviderIds,
        blocks_serving_csr: bool,
    },
    /// It is Ready, and still has the cloud provider's taint.
    Uninitialised,
    Missing,
    NotReady {
        condition: Option<String>,
        why: Unready,
        is_updating: bool,
    },
}

/// What the Machine and the Node are matched by.
#[derive(PartialEq)]
pub(crate) enum ProviderIds {
    Differ { machine: String, node: String },
    MachineHasNone,
    NodeHasNone,
    Agree,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Unready {
    NoNetworkPlugin,
    Uninitialised,
    KubeletSilent,
    Other,
}

impl Node {
    pub(super) fn tell(&self, teller: &Teller<'_>) -> Account {
        let duration = teller.duration;
        match self {
            Self::NotLinked { ids, blocks_serving_csr } => {
                let summary = format!("The Node has existed for {duration}, and the Machine still has no nodeRef.");
                let mut account = Account::new(Owner::MachineApi, summary)
                    .and(ids.sentence())
                    .and_if(*blocks_serving_csr, "That is why its serving CSR is pending.");
                for reason in teller.reasons {
                    account = account.and(format!("{}.", reason.clause));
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
            Self::NotReady { condition, why, is_updating } => {
                let quoted = condition.as_ref().map(|condition| format!(": \"{condition}\"")).unwrap_or_default();
                let account = Account::new(why.owner(), format!("The Node has not been Ready for {duration}{quoted}."));
                let remark =
                    if *is_updating { Some("It is being updated, which includes a reboot.") } else { why.sentence() };
                let account = match remark {
                    Some(remark) => account.and(remark),
                    None => account,
                };
                account.step(why.step(teller))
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

impl Unready {
    fn owner(self) -> Owner {
        match self {
            Self::NoNetworkPlugin => Owner::Network,
            Self::Uninitialised => Owner::Cloud,
            Self::KubeletSilent | Self::Other => Owner::Node,
        }
    }

    fn sentence(self) -> Option<&'static str> {
        match self {
            Self::NoNetworkPlugin => Some("Its network plugin has not started."),
            Self::Uninitialised => Some("The cloud controller manager has not initialised it."),
            Self::KubeletSilent => Some("The host is down or cut off."),
            Self::Other => None,
        }
    }

    fn step(self, teller: &Teller<'_>) -> String {
        match self {
            Self::NoNetworkPlugin => format!("oc get pods -A -o wide --field-selector spec.nodeName={}", teller.node()),
            Self::Uninitialised => teller.read_log(Component::CloudController),
            Self::KubeletSilent => "Check the instance in the cloud, and collect its serial console".to_owned(),
            Self::Other => teller.read_host_log(),
        }
    }
}
