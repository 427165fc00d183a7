//! Components: the programs that make, update and remove machines. Each flavour's table lists its own.

use std::fmt;

use serde::{Deserialize, Deserializer};

use super::flavour::{Flavour, Glob};
use crate::vocab::{Milestone as M, Source, vocabulary};

vocabulary! {
    /// What a component does. Code knows components only by this.
    pub(crate) enum Duty {
        Launch = "launch",
        Link = "link",
        ApproveClientCsr = "approve-client-csr",
        ApproveServingCsr = "approve-serving-csr",
        Remove = "remove",
        Scale = "scale",
        ServeConfig = "serve-config",
        ConfigureHost = "configure-host",
        RollOut = "roll-out",
        UpdateNode = "update-node",
        InitialiseNode = "initialise-node",
        WatchSpot = "watch-spot",
        Install = "install",
        Gather = "gather",
    }
}

impl Duty {
    /// The milestones between which a machine waits for it. `None` if no milestone depends on it alone.
    pub(crate) fn awaited_between(self) -> Option<(M, M)> {
        match self {
            Self::Launch => Some((M::Created, M::InstanceCreated)),
            // The approver refuses a serving CSR until the link is made.
            Self::Link => Some((M::NodeRegistered, M::ServingCsrApproved)),
            Self::ApproveClientCsr => Some((M::ClientCsrCreated, M::ClientCsrApproved)),
            Self::ApproveServingCsr => Some((M::ServingCsrCreated, M::ServingCsrApproved)),
            Self::Remove => Some((M::DeleteRequested, M::MachineDeleted)),
            _ => None,
        }
    }

    /// The one that ends a stage.
    pub(crate) fn ending(stage: M) -> Option<Self> {
        match stage {
            M::InstanceRequested | M::InstanceCreated => Some(Self::Launch),
            M::IgnitionRequested => Some(Self::ServeConfig),
            M::ClientCsrApproved => Some(Self::ApproveClientCsr),
            M::ServingCsrApproved => Some(Self::ApproveServingCsr),
            M::DrainFinished | M::InstanceTerminated | M::NodeDeleted | M::MachineDeleted => Some(Self::Remove),
            _ => None,
        }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ComponentRow {
    /// That of its container, where it has only one. Rule files use it.
    name: String,
    namespaces: Vec<Glob>,
    /// Any other container of a pod whose name begins so is a controller too.
    pod: Option<String>,
    /// The names of its pods where it has no namespace of its own. It stands for every container of theirs.
    pods: Vec<Glob>,
    /// It stands for every container of its namespaces.
    is_several_programs: bool,
    source: Option<Source>,
    duties: Vec<Duty>,
    log_command: String,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Component {
    pub(crate) flavour: Flavour,
    row: &'static ComponentRow,
}

impl Component {
    pub(super) fn new(flavour: Flavour, row: &'static ComponentRow) -> Self {
        Self { flavour, row }
    }

    pub(crate) fn all() -> impl Iterator<Item = Self> + Clone {
        Flavour::all().flat_map(Flavour::components)
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::all().find(|component| component.name() == name)
    }

    /// `namespace` is empty for a container on the bootstrap host, which has none.
    pub(crate) fn of_container(namespace: &str, pod: &str, container: &str) -> Option<Self> {
        let of_namespace =
            Self::all().find(|component| component.row.is_several_programs && component.runs_in(namespace));
        let by_name = || Self::named(container).filter(|component| !component.row.is_several_programs);
        let by_pod = || Self::all().find(|component| component.row.pods.iter().any(|own| own.matches(pod)));
        let component = match of_namespace {
            Some(component) => Some(component),
            None if is_lifecycle_namespace(namespace) => by_name(),
            None if namespace.is_empty() => by_name().or_else(by_pod),
            None => by_pod(),
        };
        component.filter(|_| !is_sidecar(container))
    }

    fn runs_in(self, namespace: &str) -> bool {
        self.row.namespaces.iter().any(|own| own.matches(namespace))
    }

    pub(crate) fn name(self) -> &'static str {
        &self.row.name
    }

    /// What its log's entries count as.
    pub(crate) fn source(self) -> Source {
        self.row.source.unwrap_or(Source::Controller)
    }

    pub(crate) fn does(self, duty: Duty) -> bool {
        self.row.duties.contains(&duty)
    }

    /// The duties that stop when one process dies, and that machines then wait for.
    pub(crate) fn awaited_duties(self) -> impl Iterator<Item = Duty> {
        let duties = if self.row.is_several_programs { &[][..] } else { &self.row.duties };
        duties.iter().copied().filter(|duty| duty.awaited_between().is_some())
    }

    /// Whether `stage` cannot end while this is down.
    pub(crate) fn ends(self, stage: M) -> bool {
        let ends_it = |duty: Duty| {
            Duty::ending(stage) == Some(duty) || duty.awaited_between().is_some_and(|(_, end)| end == stage)
        };
        self.awaited_duties().any(ends_it)
    }

    /// Whether an error in its log can keep a machine from being made or removed.
    pub(crate) fn makes_machines(self) -> bool {
        self.row.duties.iter().any(|&duty| duty == Duty::Scale || duty.awaited_between().is_some())
    }

    pub(super) fn log_command(self) -> &'static str {
        &self.row.log_command
    }
}

impl PartialEq for Component {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.row, other.row)
    }
}

impl fmt::Display for Component {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl<'de> Deserialize<'de> for Component {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Self::named(&name).ok_or_else(|| {
            let known: Vec<&str> = Self::all().map(Self::name).collect();
            serde::de::Error::custom(format!("unknown component `{name}`, expected one of {}", known.join(", ")))
        })
    }
}

fn is_sidecar(container: &str) -> bool {
    container.contains("proxy")
}

/// Whether some component runs there.
pub(crate) fn is_lifecycle_namespace(namespace: &str) -> bool {
    Component::all().any(|component| component.runs_in(namespace))
}

/// What a container's entries count as.
pub(crate) fn source_of_container(namespace: &str, pod: &str, container: &str) -> Source {
    let shares_pod = |component: Component| {
        component.row.pod.as_ref().is_some_and(|own| pod.starts_with(own))
            && (namespace.is_empty() || component.runs_in(namespace))
    };
    match Component::of_container(namespace, pod, container) {
        Some(component) => component.source(),
        None if !is_sidecar(container) && Component::all().any(shares_pod) => Source::Controller,
        None => Source::Pod,
    }
}

/// Whether its pods are the cluster's own, and not a user's or a collector's.
pub(crate) fn is_platform_namespace(namespace: &str) -> bool {
    const NOT_OF_THE_PLATFORM: [&str; 3] = ["openshift-must-gather", "openshift-debug", "openshift-operators"];
    namespace == "kube-system"
        || (namespace.starts_with("openshift-")
            && !NOT_OF_THE_PLATFORM.iter().any(|other| namespace.starts_with(other)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_component_is_found_where_it_runs_and_nowhere_else() {
        for component in Component::all() {
            let Some(Glob { written: namespace, .. }) = component.row.namespaces.first() else { continue };
            assert_eq!(Component::of_container(namespace, "", component.name()), Some(component));
            assert_eq!(Component::of_container("shop", "web-0", component.name()), None);
        }
        assert_eq!(Component::of_container("capz-system", "", "kube-rbac-proxy"), None);
    }
}
