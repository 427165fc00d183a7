//! A try of the installer ended in an error.

use super::account::{Account, Teller};
use crate::load::{DetailKind, InstallStep};
use crate::model::Owner;
use crate::rules::Phrase;
use crate::text::{count, for_count, list_some, shell_quote};
use crate::vocab::Cause;

const HOSTS_SHOWN: usize = 3;

#[derive(PartialEq)]
pub(crate) enum Install {
    Last { failed: FailedTry, is_one_of_several: bool },
    Earlier { tries: usize, latest: FailedTry, sequel: Sequel },
}

#[derive(PartialEq)]
pub(crate) struct FailedTry {
    pub(crate) step: Option<InstallStep>,
    pub(crate) kind: DetailKind,
    pub(crate) quote: String,
    /// Its closing error, where the quote is only a lead.
    pub(crate) closing: Option<String>,
    pub(crate) hosts: Vec<String>,
}

/// What became of the install after a try had failed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sequel {
    Failed,
    /// The last try failed with the same words, which need not be quoted twice.
    FailedAlike,
    Completed,
    ClusterIsInstalled,
    Passed,
    Open,
}

impl Install {
    pub(super) fn tell(&self, teller: &Teller<'_>) -> Account {
        match self {
            Self::Last { failed, is_one_of_several } => {
                let who = if *is_one_of_several { "The installer's last try" } else { "The installer" };
                let mut account = Account::new(failed.owner(teller.cause), failed.sentences(&format!("{who} failed")));
                account.steps = failed.steps(teller);
                account
            }
            Self::Earlier { tries, latest, sequel } => {
                let earlier = if *sequel == Sequel::ClusterIsInstalled { "try" } else { "earlier try" };
                let opening = match tries {
                    1 => format!("One {earlier} of the installer failed"),
                    _ => format!("{} of the installer failed, the latest", count(*tries, earlier)),
                };
                let summary = match sequel {
                    Sequel::FailedAlike => format!("{opening} with the same error as the last try."),
                    _ => latest.sentences(&opening),
                };
                let account = Account::new(latest.owner(teller.cause), summary);
                let account = match sequel {
                    Sequel::Failed | Sequel::FailedAlike => account,
                    Sequel::Completed => account.and("A later try completed the install."),
                    Sequel::ClusterIsInstalled => {
                        account.and("The ClusterVersion shows that the install did complete.")
                    }
                    Sequel::Passed => account.and("The last run succeeded, but it was not a whole install."),
                    Sequel::Open => account.and("The last try was interrupted, or its log stops before any outcome."),
                };
                account.step("Read the tries in order: machline timeline PATH... --source installer,test --level info")
            }
        }
    }
}

impl FailedTry {
    fn sentences(&self, opening: &str) -> String {
        let when = match self.step {
            None => "",
            Some(InstallStep::Assets) => " before it created anything",
            Some(InstallStep::Infrastructure) => " while creating the infrastructure",
            Some(InstallStep::Api) => " while waiting for the Kubernetes API",
            Some(InstallStep::Bootstrap) => " while waiting for bootstrapping to complete",
            Some(InstallStep::BootstrapRemoval) => " while removing the bootstrap host",
            Some(InstallStep::Cluster) => " while waiting for the cluster's operators",
        };
        let (quote, hosts) = (&self.quote, list_some(&self.hosts, HOSTS_SHOWN));
        let why = match (&self.kind, &self.closing) {
            (DetailKind::NodeNotReady, _) => {
                let (nodes, were) = for_count(self.hosts.len(), ("node", "was"), ("nodes", "were"));
                return format!("{opening}{when}. The {nodes} {hosts} {were} not Ready: \"{quote}\".");
            }
            (DetailKind::Operator(name), _) => format!(". The {name} operator said: \"{quote}\"."),
            (DetailKind::Analysis, _) => format!(". Its analysis of the bootstrap host says: \"{quote}\"."),
            (_, Some(closing)) => format!(": \"{closing}\". A lead: its last complaint was \"{quote}\"."),
            (_, None) => format!(": \"{quote}\"."),
        };
        if self.hosts.is_empty() {
            format!("{opening}{when}{why}")
        } else {
            format!("{opening}{when}{why} It names {hosts}.")
        }
    }

    fn owner(&self, cause: Option<Cause>) -> Owner {
        match (cause, &self.kind) {
            (Some(Cause::Config), _) => Owner::Administrator,
            (Some(_), _) => Owner::Cloud,
            (None, DetailKind::NodeNotReady) if Phrase::NoNetworkPlugin.is_in(&self.quote) => Owner::Network,
            (None, DetailKind::NodeNotReady) => Owner::Node,
            (None, _) => Owner::Installer,
        }
    }

    fn steps(&self, teller: &Teller<'_>) -> Vec<String> {
        let history = teller.history;
        let remedy = match (teller.cause, &self.kind) {
            (Some(Cause::Credentials), _) => {
                Some("Renew the cloud credentials that the installer runs with".to_owned())
            }
            (Some(Cause::Permissions), _) => Some(
                "Grant the refused action to the installer's cloud identity, or find the policy that denies it"
                    .to_owned(),
            ),
            (Some(Cause::Quota), _) => Some("Raise the quota that the message names, or free some of it".to_owned()),
            (Some(Cause::Capacity), _) => {
                Some("Choose another zone or instance type in install-config.yaml".to_owned())
            }
            (Some(_), _) => Some("Correct the value in install-config.yaml that the message names".to_owned()),
            (None, DetailKind::NodeNotReady) if self.owner(None) == Owner::Network => {
                Some("With the install's auth/kubeconfig: oc describe clusteroperator network".to_owned())
            }
            (None, DetailKind::Operator(name)) => {
                Some(format!("With the install's auth/kubeconfig: oc describe clusteroperator {}", shell_quote(name)))
            }
            (None, _) => None,
        };
        let has_bootstrap_log = history.files.logs().any(|(file, _)| history.roster.is_of_bootstrap_host(file));
        let further = match self.step {
            Some(InstallStep::Api | InstallStep::Bootstrap) if has_bootstrap_log => {
                "Read the bootstrap host's journal, which is in these files: machline timeline PATH... --scope all --source node"
            }
            Some(InstallStep::Api | InstallStep::Bootstrap) => {
                "Add the installer's log-bundle-*.tar.gz as another PATH. To make one: openshift-install gather bootstrap --dir DIR"
            }
            Some(InstallStep::Cluster) if history.holdings.nodes => {
                "Once that is put right: openshift-install wait-for install-complete --dir DIR"
            }
            Some(InstallStep::Cluster) => "Add a must-gather as another PATH: oc adm must-gather",
            Some(InstallStep::BootstrapRemoval) => {
                "Try the removal again: openshift-install destroy bootstrap --dir DIR"
            }
            Some(InstallStep::Infrastructure) => {
                "Before another try, remove what this one created: openshift-install destroy cluster --dir DIR"
            }
            Some(InstallStep::Assets) | None => "Put that right, and run the installer again",
        };
        match (remedy, self.step) {
            (Some(remedy), Some(InstallStep::Assets) | None) => vec![remedy],
            (remedy, _) => remedy.into_iter().chain([further.to_owned()]).collect(),
        }
    }
}
