//! What an entry says about a machine's life, in words that do not drift between releases.

use super::component::Component;
use super::entry::Entry;
use super::flavour::KnownCondition;
use super::ids::ObjectId;
use crate::time::Timestamp;
use crate::vocab::{Cause, vocabulary};

vocabulary! {
    /// Rule files use these spellings; docs/rules.md lists them.
    pub(crate) enum FactKind {
        /// The names in it belong together, and nothing more.
        Identity = "identity",
        /// A pass over the Machine began.
        Reconciling = "reconciling",
        /// The Machine entered the phase in `{detail}`.
        Phase = "phase",
        CreateAttempt = "create-attempt",
        /// The request for the instance returned without an error.
        CreateAccepted = "create-accepted",
        /// The request for the instance waits for something else.
        CreateWaiting = "create-waiting",
        CreateError = "create-error",
        /// The provider asked to wait for the time in `{detail}`.
        Requeue = "requeue",
        InstanceExists = "instance-exists",
        InstancePending = "instance-pending",
        InstanceAbsent = "instance-absent",
        /// A lookup found the instance terminated, or on its way there.
        InstanceDead = "instance-dead",
        PoweredOff = "powered-off",
        PoweredOn = "powered-on",
        LookupError = "lookup-error",
        AwaitingNode = "awaiting-node",
        NodeSeen = "node-seen",
        NodeLinked = "node-linked",
        NodeReady = "node-ready",
        /// The MachineSet in `{detail}` has too few replicas.
        ScaleUp = "scale-up",
        /// The MachineSet in `{detail}` has too many replicas.
        ScaleDown = "scale-down",
        /// A health check found fault with the machine.
        Unhealthy = "unhealthy",
        /// A health check acted on the machine.
        Remediated = "remediated",
        DeleteAttempt = "delete-attempt",
        /// The `pre-drain` or `pre-terminate` hook in `{detail}` holds the deletion up.
        HookBlocks = "hook-blocks",
        DrainError = "drain-error",
        EvictionRefused = "eviction-refused",
        Drained = "drained",
        DeleteError = "delete-error",
        Terminating = "terminating",
        Terminated = "terminated",
        NodeDeleted = "node-deleted",
        MachineDeleted = "machine-deleted",
        /// The MCS was asked for the config of the pool in `{detail}`.
        IgnitionRequest = "ignition-request",
        IgnitionServeError = "ignition-serve-error",
        /// A host hung up on the MCS, because it does not trust its certificate.
        IgnitionRejected = "ignition-rejected",
        /// The approver looked at a CSR.
        CsrSeen = "csr-seen",
        /// The approver took the CSR for a serving one.
        CsrIsServing = "csr-is-serving",
        /// The approver named the Node of a serving CSR.
        CsrServingNode = "csr-serving-node",
        CsrRefused = "csr-refused",
        /// The CSR was approved just now.
        CsrApproved = "csr-approved",
        /// The CSR had been approved earlier.
        CsrSettled = "csr-settled",
        CsrLimit = "csr-limit",
        LeaseLost = "lease-lost",
        LeaseAcquired = "lease-acquired",
        Crash = "crash",
        HostIgnitionAttempt = "host-ignition-attempt",
        HostIgnitionError = "host-ignition-error",
        HostIgnitionFetched = "host-ignition-fetched",
        /// The host began to pull an image for its first boot.
        HostPull = "host-pull",
        HostFirstboot = "host-firstboot",
        /// The reboot that ends the first boot began.
        HostReboot = "host-reboot",
        HostKubelet = "host-kubelet",
        /// A step of the first boot failed. Give the rule a `cause`.
        HostError = "host-error",
        /// The host is the bootstrap host, which is no machine of the cluster.
        HostBootstraps = "host-bootstraps",
        /// The host has just booted. `{detail}` may be the boot's id.
        Booted = "booted",
        /// `{detail}` is the output of `journalctl --list-boots`.
        BootTable = "boot-table",
        /// This daemon runs on the Node.
        ManagesNode = "manages-node",
        /// The kubelet has no CNI configuration.
        NoNetwork = "no-network",
        NodeUnready = "node-unready",
        /// The Node is Ready again.
        NodeRecovered = "node-recovered",
        NodePressure = "node-pressure",
        DrainBegan = "drain-began",
        DrainFailed = "drain-failed",
        DrainEnded = "drain-ended",
        /// The Node is given the config in `{detail}`.
        UpdateTargeted = "update-targeted",
        /// The Node runs the config in `{detail}`.
        ConfigCurrent = "config-current",
        /// The daemon begins an update. `{detail}` is `OLD to NEW`.
        UpdateStarted = "update-started",
        Cordoned = "cordoned",
        UpdateDraining = "update-draining",
        /// The update's drain failed with `{detail}`.
        UpdateDrainError = "update-drain-error",
        UpdateDrained = "update-drained",
        OsUpdating = "os-updating",
        Rebooting = "rebooting",
        RebootSkipped = "reboot-skipped",
        Uncordoned = "uncordoned",
        /// The daemon has nothing left to do, which it also says when it restarts.
        UpdateSettled = "update-settled",
        /// An update to the config in `{detail}` has ended.
        UpdateCompleted = "update-completed",
        /// The Node is Degraded for the reason in `{detail}`.
        UpdateFailed = "update-failed",
        /// A pool begins to roll out the config in `{detail}`.
        PoolTargeted = "pool-targeted",
        /// All Nodes of a pool have the config in `{detail}`.
        PoolUpdated = "pool-updated",
        /// A call to the API server failed. This is stated beside any other fact of the line.
        ApiError = "api-error",
        /// The bootstrap host's API server was told to stop.
        BootstrapLeaving = "bootstrap-leaving",
        /// A control plane host's API server was told to stop.
        ServerLeaving = "server-leaving",
        /// A control plane host's API server stopped listening.
        ServerStopped = "server-stopped",
        ServerReady = "server-ready",
        /// A member of etcd is unhealthy or being changed.
        EtcdDisturbed = "etcd-disturbed",
        /// A condition of the ClusterOperator in `{detail}` has turned.
        OperatorChanged = "operator-changed",
        /// The cloud takes the spot instance back.
        Interrupted = "interrupted",
        /// The autoscaler grows the MachineSet in `{detail}`.
        AutoscaledUp = "autoscaled-up",
        AutoscaledDown = "autoscaled-down",
        /// The autoscaler removes a machine that has no Node.
        AutoscalerGaveUp = "autoscaler-gave-up",
        /// The ControlPlaneMachineSet wants another spec. `{detail}` is the difference.
        Outdated = "outdated",
        /// The Machine is a control plane machine's replacement.
        Replacing = "replacing",
        /// The ControlPlaneMachineSet removes the Machine.
        Replaced = "replaced",
        /// Karpenter removes the Node. `{detail}` is its reason.
        Disrupted = "disrupted",
        InstallStatus = "install-status",
        InstallCheckFails = "install-check-fails",
        InstallBlocked = "install-blocked",
        InstallFailed = "install-failed",
        /// The host's install was stopped, because the cluster's was.
        InstallAbandoned = "install-abandoned",
        InstallBegan = "install-began",
        InstallRebooted = "install-rebooted",
        InstallConfiguring = "install-configuring",
        InstallJoined = "install-joined",
        InstallDone = "install-done",
        /// The test in `{detail}` began.
        TestStarted = "test-started",
        /// The test in `{detail}` failed.
        TestFailed = "test-failed",
        /// The CI step in `{detail}` failed.
        BuildStepFailed = "build-step-failed",
        // The rest are read off objects and cloud records.
        MachineCreated = "machine-created",
        MachineFailed = "machine-failed",
        DeletionStamped = "deletion-stamped",
        PastDrain = "past-drain",
        ProviderCreated = "provider-created",
        ProviderFailed = "provider-failed",
        BadCondition = "bad-condition",
        WaitingCondition = "waiting-condition",
        NodeCreated = "node-created",
        ReadyCondition = "ready-condition",
        NotReadyCondition = "not-ready-condition",
        NodeUnhealthy = "node-unhealthy",
        PressureCondition = "pressure-condition",
        CordonTaint = "cordon-taint",
        UpdateStatus = "update-status",
        PoolUpdating = "pool-updating",
        PoolDegraded = "pool-degraded",
        RenderFailed = "render-failed",
        VersionStarted = "version-started",
        VersionEnded = "version-ended",
        VersionCompleted = "version-completed",
        VersionProgress = "version-progress",
        VersionFailing = "version-failing",
        OperatorWell = "operator-well",
        OperatorUnwell = "operator-unwell",
        OperatorReason = "operator-reason",
        OperatorWorking = "operator-working",
        OperatorSettled = "operator-settled",
        PodFailing = "pod-failing",
        EtcdUnhealthy = "etcd-unhealthy",
        EtcdAlarm = "etcd-alarm",
        AlertFiring = "alert-firing",
        KernelTrouble = "kernel-trouble",
        ServerKilled = "server-killed",
        CsrCreated = "csr-created",
        CsrApprovedCondition = "csr-approved-condition",
        CsrDeniedCondition = "csr-denied-condition",
        ContainerStarted = "container-started",
        ContainerFailed = "container-failed",
        RunPassed = "run-passed",
        RunFailed = "run-failed",
        StepFailed = "step-failed",
        CloudMachine = "cloud-machine",
        CloudLaunched = "cloud-launched",
        CloudLaunchError = "cloud-launch-error",
        CloudAlive = "cloud-alive",
        CloudStopped = "cloud-stopped",
        CloudDeleting = "cloud-deleting",
        CloudTerminated = "cloud-terminated",
        CloudDeleteError = "cloud-delete-error",
        CloudKeyDenied = "cloud-key-denied",
    }
}

impl FactKind {
    /// Whether a rule may state it. The others are read off objects and cloud records.
    pub(crate) fn is_for_rules(self) -> bool {
        self < Self::MachineCreated
    }

    /// Whether it tells of a Node that has joined, and so shows that there is such a Node.
    pub(crate) fn is_of_joined_node(self) -> bool {
        (Self::ManagesNode..=Self::UpdateFailed).contains(&self)
    }

    /// Whether the assisted installer says it. Without a Node's name, it is about the whole cluster.
    pub(crate) fn is_of_install(self) -> bool {
        (Self::InstallStatus..=Self::InstallDone).contains(&self)
    }

    /// Whether it tells of a failure that a controller may get over.
    pub(crate) fn is_error(self) -> bool {
        matches!(self, Self::CreateError | Self::LookupError | Self::DeleteError | Self::ProviderFailed)
    }
}

pub(crate) type Field = Option<Box<str>>;

/// A kind of fact and the names that it is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Statement {
    pub(crate) kind: FactKind,
    pub(crate) cause: Option<Cause>,
    /// For an object's condition that its flavour lists.
    pub(crate) condition: Option<KnownCondition>,
    pub(crate) machine: Field,
    pub(crate) node: Field,
    pub(crate) instance: Field,
    pub(crate) address: Field,
    pub(crate) csr: Field,
    pub(crate) request: Field,
    /// Depends on the kind: an error, a phase, a pool, a caller, a test's name.
    pub(crate) detail: Field,
}

macro_rules! setters {
    ($($field:ident)+) => {
        $(pub(crate) fn $field<'a>(mut self, text: impl Into<Option<&'a str>>) -> Self {
            self.$field = text.into().filter(|text| !text.is_empty()).map(|text| crate::text::clean(text).into());
            self
        })+
    };
}

impl Statement {
    pub(crate) fn new(kind: FactKind) -> Self {
        let [machine, node, instance, address, csr, request, detail] = Default::default();
        Self { kind, cause: None, condition: None, machine, node, instance, address, csr, request, detail }
    }

    setters!(machine node instance address csr request detail);
}

/// A statement, and where it was made. Once read it never changes: whose it is stands beside it, in `Whose`.
#[derive(Clone, Debug)]
pub(crate) struct Fact {
    pub(crate) entry: Entry,
    pub(crate) says: Statement,
    /// The host field of the journal line that says it.
    pub(crate) host: Field,
    /// The component that logged it, or whose container it is about.
    pub(crate) component: Option<Component>,
    /// The object that it was read off.
    pub(crate) object: Option<ObjectId>,
}

impl Fact {
    pub(crate) fn kind(&self) -> FactKind {
        self.says.kind
    }

    pub(crate) fn time(&self) -> Timestamp {
        self.entry.time()
    }

    pub(crate) fn detail(&self) -> &str {
        self.says.detail.as_deref().unwrap_or_default()
    }
}
