//! The table of stages. A stage is the wait from one milestone to another, and goes by the one that ends it.

use crate::vocab::Milestone as M;

/// The milestones on the way to a Ready Node.
pub(crate) const JOINING_MILESTONES: [M; 11] = [
    M::Created,
    M::InstanceRequested,
    M::InstanceCreated,
    M::IgnitionRequested,
    M::FirstbootFinished,
    M::ClientCsrCreated,
    M::ClientCsrApproved,
    M::NodeRegistered,
    M::ServingCsrCreated,
    M::ServingCsrApproved,
    M::NodeReady,
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stage {
    pub(crate) start: M,
    pub(crate) end: M,
    /// A stage without one is too short or too seldom known to be worth a column.
    pub(crate) heading: Option<Heading>,
}

/// What tables and charts call a stage.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Heading {
    pub(crate) name: &'static str,
    /// What happens in it, for a reader who is new to machines.
    pub(crate) meaning: &'static str,
}

const fn named(start: M, end: M, name: &'static str, meaning: &'static str) -> Stage {
    Stage { start, end, heading: Some(Heading { name, meaning }) }
}

const fn unnamed(start: M, end: M) -> Stage {
    Stage { start, end, heading: None }
}

impl Stage {
    pub(crate) const ALL: [Self; 14] = [
        named(
            M::Created,
            M::InstanceRequested,
            "queue",
            "The new Machine waits for its controller to ask the cloud for an instance.",
        ),
        named(M::InstanceRequested, M::InstanceCreated, "launch", "The cloud creates the instance."),
        named(
            M::InstanceCreated,
            M::IgnitionRequested,
            "boot",
            "The instance starts, until it asks the Machine Config Server for its Ignition config.",
        ),
        unnamed(M::IgnitionRequested, M::FirstbootFinished),
        named(
            M::IgnitionRequested,
            M::ClientCsrCreated,
            "first-boot",
            "The host applies its config, updates its system and reboots, until its kubelet asks for a client certificate.",
        ),
        named(
            M::ClientCsrCreated,
            M::ClientCsrApproved,
            "client-csr",
            "The request for a client certificate waits to be approved.",
        ),
        unnamed(M::ClientCsrApproved, M::NodeRegistered),
        unnamed(M::NodeRegistered, M::ServingCsrCreated),
        named(
            M::ServingCsrCreated,
            M::ServingCsrApproved,
            "serving-csr",
            "The request for a serving certificate waits to be approved. The Node can become Ready meanwhile.",
        ),
        named(M::NodeRegistered, M::NodeReady, "ready", "The registered Node starts its network, until it is Ready."),
        named(M::DeleteRequested, M::DrainFinished, "drain", "Pods are evicted from the Node."),
        unnamed(M::DrainFinished, M::InstanceTerminated),
        unnamed(M::DrainFinished, M::NodeDeleted),
        named(
            M::DeleteRequested,
            M::MachineDeleted,
            "delete",
            "The whole removal, from the request until the Machine is gone.",
        ),
    ];

    /// `None` for a milestone that nobody waits for.
    pub(crate) fn ending_at(end: M) -> Option<Self> {
        Self::ALL.into_iter().find(|stage| stage.end == end)
    }
}
