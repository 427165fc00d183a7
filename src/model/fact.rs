//! What an entry says about a machine's life, in words that do not drift between releases.

use super::component::Component;
use super::entry::Entry;
use super::flavour::KnownCondition;
use super::ids::ObjectId;
use crate::time::Timestamp;
use crate::vocab::{Cause, vocabulary};

vocabulary! {
    /// Rule files use these spellings; docs/rules.md says what each means.
    pub(crate) enum FactKind {
        Identity = "identity",
        Reconciling = "reconciling",
        Phase = "phase",
        CreateAttempt = "create-attempt",
        CreateAccepted = "create-accepted",
        CreateWaiting = "create-waiting",
        CreateError = "create-error",
        Requeue = "requeue",
        InstanceExists = "instance-exists",
        InstancePending = "instance-pending",
        InstanceAbsent = "instance-absent",
        InstanceDead = "instance-dead",
        PoweredOff = "powered-off",
        PoweredOn = "powered-on",
        LookupError = "lookup-error",
        AwaitingNode = "awaiting-node",
        NodeSeen = "node-seen",
        NodeLinked = "node-linked",
        NodeReady = "node-ready",
        ScaleUp = "scale-up",
        ScaleDown = "scale-down",
        Unhealthy = "unhealthy",
        Remediated = "remediated",
        DeleteAttempt = "delete-attempt",
        HookBlocks = "hook-blocks",
        DrainError = "drain-error",
        EvictionRefused = "eviction-refused",
        Drained = "drained",
        DeleteError = "delete-error",
        Terminating = "terminating",
        Terminated = "terminated",
        NodeDeleted = "node-deleted",
        MachineDeleted = "machine-deleted",
        IgnitionRequest = "ignition-request",
        IgnitionServeError = "ignition-serve-error",
        IgnitionRejected = "ignition-rejected",
        CsrSeen = "csr-seen",
        CsrIsServing = "csr-is-serving",
        CsrServingNode = "csr-serving-node",
        CsrRefused = "csr-refused",
        CsrApproved = "csr-approved",
        CsrSettled = "csr-settled",
        CsrLimit = "csr-limit",
        LeaseLost = "lease-lost",
        LeaseAcquired = "lease-acquired",
        Crash = "crash",
        HostIgnitionAttempt = "host-ignition-attempt",
        HostIgnitionError = "host-ignition-error",
        HostIgnitionFetched = "host-ignition-fetched",
        HostPull = "host-pull",
        HostFirstboot = "host-firstboot",
        HostReboot = "host-reboot",
        HostKubelet = "host-kubelet",
        HostError = "host-error",
        HostBootstraps = "host-bootstraps",
        Booted = "booted",
        BootTable = "boot-table",
        ManagesNode = "manages-node",
        NoNetwork = "no-network",
        NodeUnready = "node-unready",
        NodeRecovered = "node-recovered",
        NodePressure = "node-pressure",
        DrainBegan = "drain-began",
        DrainFailed = "drain-failed",
        DrainEnded = "drain-ended",
        UpdateTargeted = "update-targeted",
        ConfigCurrent = "config-current",
        UpdateStarted = "update-started",
        Cordoned = "cordoned",
        UpdateDraining = "update-draining",
        UpdateDrainError = "update-drain-error",
        UpdateDrained = "update-drained",
        OsUpdating = "os-updating",
        Rebooting = "rebooting",
        RebootSkipped = "reboot-skipped",
        Uncordoned = "uncordoned",
        UpdateSettled = "update-settled",
        UpdateCompleted = "update-completed",
        UpdateFailed = "update-failed",
        PoolTargeted = "pool-targeted",
        PoolUpdated = "pool-updated",
        ApiError = "api-error",
        BootstrapLeaving = "bootstrap-leaving",
        ServerLeaving = "server-leaving",
        ServerStopped = "server-stopped",
        ServerReady = "server-ready",
        EtcdDisturbed = "etcd-disturbed",
        OperatorChanged = "operator-changed",
        Interrupted = "interrupted",
        AutoscaledUp = "autoscaled-up",
        AutoscaledDown = "autoscaled-down",
        AutoscalerGaveUp = "autoscaler-gave-up",
        Outdated = "outdated",
        Replacing = "replacing",
        Replaced = "replaced",
        Disrupted = "disrupted",
        InstallStatus = "install-status",
        InstallCheckFails = "install-check-fails",
        InstallBlocked = "install-blocked",
        InstallFailed = "install-failed",
        InstallAbandoned = "install-abandoned",
        InstallBegan = "install-began",
        InstallRebooted = "install-rebooted",
        InstallConfiguring = "install-configuring",
        InstallJoined = "install-joined",
        InstallDone = "install-done",
        TestStarted = "test-started",
        TestFailed = "test-failed",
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
