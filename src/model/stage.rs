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
    /// Its heading in tables. A stage without one is too short or too seldom known to be worth a column.
    pub(crate) column: Option<&'static str>,
}

const fn stage(start: M, end: M, column: Option<&'static str>) -> Stage {
    Stage { start, end, column }
}

impl Stage {
    pub(crate) const ALL: [Self; 14] = [
        stage(M::Created, M::InstanceRequested, Some("queue")),
        stage(M::InstanceRequested, M::InstanceCreated, Some("launch")),
        stage(M::InstanceCreated, M::IgnitionRequested, Some("boot")),
        stage(M::IgnitionRequested, M::FirstbootFinished, None),
        stage(M::IgnitionRequested, M::ClientCsrCreated, Some("first-boot")),
        stage(M::ClientCsrCreated, M::ClientCsrApproved, Some("client-csr")),
        stage(M::ClientCsrApproved, M::NodeRegistered, None),
        stage(M::NodeRegistered, M::ServingCsrCreated, None),
        stage(M::ServingCsrCreated, M::ServingCsrApproved, Some("serving-csr")),
        stage(M::NodeRegistered, M::NodeReady, Some("ready")),
        stage(M::DeleteRequested, M::DrainFinished, Some("drain")),
        stage(M::DrainFinished, M::InstanceTerminated, None),
        stage(M::DrainFinished, M::NodeDeleted, None),
        stage(M::DeleteRequested, M::MachineDeleted, Some("delete")),
    ];

    /// `None` for a milestone that nobody waits for.
    pub(crate) fn ending_at(end: M) -> Option<Self> {
        Self::ALL.into_iter().find(|stage| stage.end == end)
    }
}
