//! The catalogue of the programs that make and remove machines: where each runs, what it
//! does, whose it is, and how to get its log.

use crate::vocab::{Milestone as M, Source, vocabulary};

const MACHINE_API: &str = "openshift-machine-api";
const APPROVER: &str = "openshift-cluster-machine-approver";
const MACHINE_CONFIG: &str = "openshift-machine-config-operator";
const CLOUD_CONTROLLERS: &str = "openshift-cloud-controller-manager";
const CLUSTER_API: &str = "openshift-cluster-api";

/// The pod that holds the Machine API's controllers, whatever a release calls their containers.
const MACHINE_API_POD: &str = "machine-api-controllers";

vocabulary! {
    /// Spelled as its container is, where it has one name. Rule files use these spellings.
    pub(crate) enum Component {
        MachineController = "machine-controller",
        MachineSetController = "machineset-controller",
        NodeLink = "nodelink-controller",
        HealthCheck = "machine-healthcheck-controller",
        Approver = "machine-approver-controller",
        MachineApiOperator = "machine-api-operator",
        ControlPlaneMachineSet = "control-plane-machine-set-operator",
        BareMetalOperator = "metal3-baremetal-operator",
        Autoscaler = "cluster-autoscaler",
        TerminationHandler = "termination-handler",
        ConfigController = "machine-config-controller",
        ConfigServer = "machine-config-server",
        ConfigDaemon = "machine-config-daemon",
        /// Any container of its namespace: each cloud names its own.
        CloudController = "cloud-controller-manager",
        /// Any container of its namespace: the core controller and each provider's.
        ClusterApi = "cluster-api",
    }
}

/// The team that should look at a finding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Owner {
    MachineApi,
    ClusterApi,
    Cloud,
    MachineConfig,
    Host,
    Node,
    Network,
    Workload,
    Test,
    Administrator,
    Installer,
    ControlPlane,
    Etcd,
    Operators,
}

impl Owner {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::MachineApi => "Machine API",
            Self::ClusterApi => "Cluster API",
            Self::Cloud => "Cloud account or provider",
            Self::MachineConfig => "Machine Config Operator",
            Self::Host => "Host (RHCOS, first boot)",
            Self::Node => "Node (kubelet)",
            Self::Network => "Networking",
            Self::Workload => "Workload owner",
            Self::Test => "Test owner",
            Self::Administrator => "Cluster administrator",
            Self::Installer => "Installer",
            Self::ControlPlane => "Control plane (API server)",
            Self::Etcd => "Control plane (etcd)",
            Self::Operators => "The operators that are named",
        }
    }
}

/// Work that machines wait for, and that stops while its component is down.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Duty {
    Launch,
    Link,
    ApproveClientCsr,
    ApproveServingCsr,
    Remove,
}

impl Duty {
    /// The milestone from which a machine waits for this.
    pub(crate) fn begins_at(self) -> M {
        match self {
            Self::Launch => M::Created,
            Self::Link => M::NodeRegistered,
            Self::ApproveClientCsr => M::ClientCsrCreated,
            Self::ApproveServingCsr => M::ServingCsrCreated,
            Self::Remove => M::DeleteRequested,
        }
    }

    /// The milestone that shows it done.
    pub(crate) fn ends_at(self) -> M {
        match self {
            Self::Launch => M::InstanceCreated,
            // The approver refuses a serving CSR until the link is made.
            Self::Link | Self::ApproveServingCsr => M::ServingCsrApproved,
            Self::ApproveClientCsr => M::ClientCsrApproved,
            Self::Remove => M::MachineDeleted,
        }
    }

    /// The stages that cannot end without it.
    fn stages(self) -> &'static [M] {
        match self {
            Self::Launch => &[M::InstanceRequested, M::InstanceCreated],
            Self::Link | Self::ApproveServingCsr => &[M::ServingCsrApproved],
            Self::ApproveClientCsr => &[M::ClientCsrApproved],
            Self::Remove => &[M::DrainFinished, M::InstanceTerminated, M::NodeDeleted, M::MachineDeleted],
        }
    }
}

/// How `oc logs` finds a component's pods.
#[derive(Clone, Copy)]
enum Pods {
    Deployment(&'static str),
    /// One pod a Node, all with this label.
    Labelled(&'static str),
    /// Their names differ between clouds and releases.
    Various,
}

/// One row of the catalogue.
struct Profile {
    namespace: &'static str,
    pods: Pods,
    owner: Owner,
    duties: &'static [Duty],
}

impl Component {
    fn profile(self) -> Profile {
        use Duty::{ApproveClientCsr, ApproveServingCsr, Launch, Link, Remove};
        use Owner::{Cloud, MachineApi, MachineConfig};
        use Pods::{Deployment, Labelled, Various};
        let row = |namespace, pods, owner, duties| Profile { namespace, pods, owner, duties };
        let controllers = Deployment(MACHINE_API_POD);
        match self {
            Self::MachineController => row(MACHINE_API, controllers, MachineApi, &[Launch, Remove]),
            Self::MachineSetController | Self::HealthCheck => row(MACHINE_API, controllers, MachineApi, &[]),
            Self::NodeLink => row(MACHINE_API, controllers, MachineApi, &[Link]),
            Self::Approver => {
                row(APPROVER, Deployment("machine-approver"), MachineApi, &[ApproveClientCsr, ApproveServingCsr])
            }
            Self::MachineApiOperator | Self::ControlPlaneMachineSet => {
                row(MACHINE_API, Deployment(self.as_str()), MachineApi, &[])
            }
            Self::Autoscaler => row(MACHINE_API, Deployment("cluster-autoscaler-default"), MachineApi, &[]),
            Self::BareMetalOperator | Self::TerminationHandler => row(MACHINE_API, Various, MachineApi, &[]),
            Self::ConfigController => row(MACHINE_CONFIG, Deployment(self.as_str()), MachineConfig, &[]),
            Self::ConfigServer => row(MACHINE_CONFIG, Labelled("k8s-app=machine-config-server"), MachineConfig, &[]),
            Self::ConfigDaemon => row(MACHINE_CONFIG, Labelled("k8s-app=machine-config-daemon"), MachineConfig, &[]),
            Self::CloudController => row(CLOUD_CONTROLLERS, Various, Cloud, &[]),
            Self::ClusterApi => row(CLUSTER_API, Various, MachineApi, &[]),
        }
    }

    /// `namespace` is empty for a container on the bootstrap host, which has none.
    pub(crate) fn of_container(namespace: &str, container: &str) -> Option<Self> {
        match namespace {
            CLOUD_CONTROLLERS if !is_sidecar(container) => Some(Self::CloudController),
            _ if is_cluster_api_namespace(namespace) && !is_sidecar(container) => Some(Self::ClusterApi),
            _ if namespace.is_empty() || is_lifecycle_namespace(namespace) => {
                Self::from_word(container).filter(|own| !matches!(own, Self::CloudController | Self::ClusterApi))
            }
            _ => None,
        }
    }

    /// What its log's entries count as.
    pub(crate) fn source(self) -> Source {
        match self {
            Self::ConfigServer => Source::Mcs,
            Self::ConfigDaemon => Source::Node,
            _ => Source::Controller,
        }
    }

    pub(crate) fn owner(self) -> Owner {
        self.profile().owner
    }

    pub(crate) fn duties(self) -> &'static [Duty] {
        self.profile().duties
    }

    /// Whether the wait for `stage` cannot end while this is down.
    pub(crate) fn ends(self, stage: M) -> bool {
        self.duties().iter().any(|duty| duty.stages().contains(&stage))
    }

    /// The command that prints its log or, where its pods have no fixed name, saves all of theirs.
    pub(crate) fn log_command(self) -> String {
        let Profile { namespace, pods, .. } = self.profile();
        match pods {
            Pods::Deployment(name) => format!("oc -n {namespace} logs deploy/{name} -c {self}"),
            Pods::Labelled(label) => format!("oc -n {namespace} logs -l {label} --tail=-1"),
            Pods::Various => format!("oc adm inspect ns/{namespace}"),
        }
    }

    pub(crate) fn namespace(self) -> &'static str {
        self.profile().namespace
    }
}

fn is_sidecar(container: &str) -> bool {
    container.contains("proxy")
}

/// Whether some component runs there.
pub(crate) fn is_lifecycle_namespace(namespace: &str) -> bool {
    [MACHINE_API, APPROVER, MACHINE_CONFIG, CLOUD_CONTROLLERS].contains(&namespace)
        || is_cluster_api_namespace(namespace)
}

/// Installed from upstream, each provider has a namespace such as `capi-system` or `capz-system`.
fn is_cluster_api_namespace(namespace: &str) -> bool {
    const LONGEST_PROVIDER: usize = "capibm".len();
    let provider = namespace.strip_suffix("-system").unwrap_or_default();
    namespace == CLUSTER_API || (provider.starts_with("cap") && provider.len() <= LONGEST_PROVIDER)
}

/// What a container's entries count as.
pub(crate) fn source_of_container(namespace: &str, pod: &str, container: &str) -> Source {
    let is_ours = namespace.is_empty() || is_lifecycle_namespace(namespace);
    match Component::of_container(namespace, container) {
        Some(component) => component.source(),
        None if is_ours && pod.starts_with(MACHINE_API_POD) && !is_sidecar(container) => Source::Controller,
        None => Source::Pod,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_component_is_found_where_it_runs_and_nowhere_else() {
        for &component in Component::ALL {
            assert_eq!(Component::of_container(component.namespace(), component.as_str()), Some(component));
            assert_eq!(Component::of_container("shop", component.as_str()), None);
        }
        assert_eq!(Component::of_container(CLUSTER_API, "kube-rbac-proxy"), None);
    }
}
