//! The closed sets of words that every layer shares. Their spellings are the
//! public contract: they appear in flags, JSON and rule files.

/// Declares an enum together with its spelling, so that the two cannot drift.
macro_rules! vocabulary {
    ($(#[$meta:meta])* $vis:vis enum $name:ident {
        $($(#[$doc:meta])* $variant:ident = $word:literal,)+
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        $vis enum $name {
            $($(#[$doc])* #[serde(rename = $word)] $variant,)+
        }

        #[allow(dead_code, reason = "not every vocabulary needs every helper")]
        impl $name {
            pub(crate) const ALL: &'static [Self] = &[$(Self::$variant),+];

            /// The spelling used on the command line and in JSON.
            $vis fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }

            pub(crate) fn from_word(word: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|each| each.as_str() == word)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}
pub(crate) use vocabulary;

vocabulary! {
    /// Where an entry comes from.
    pub enum Source {
        /// Machine API, approver, machine-config, cloud, Cluster API and bare metal controllers.
        Controller = "controller",
        /// The Machine Config Server.
        Mcs = "mcs",
        /// Certificate signing requests.
        Csr = "csr",
        /// A cloud provider's audit records.
        Cloud = "cloud",
        /// Times inside Machines, Nodes, Pods and cluster objects.
        Object = "object",
        /// Kubernetes Events.
        Event = "event",
        /// Journals, consoles and the machine-config daemon.
        Node = "node",
        /// The installer's log.
        Installer = "installer",
        /// A CI job's build log.
        Test = "test",
        /// Kubernetes API audit logs.
        Audit = "audit",
        /// Any other pod log.
        Pod = "pod",
    }
}

vocabulary! {
    /// An entry's level, as its line states it.
    pub enum Level {
        /// Debug and trace.
        Debug = "debug",
        /// Information, and lines that state no level.
        Info = "info",
        /// Warnings.
        Warning = "warning",
        /// Errors and fatal errors.
        Error = "error",
    }
}

vocabulary! {
    /// Why an entry belongs to a machine.
    pub enum Via {
        /// It names the Machine.
        Name = "name",
        /// It names the machine's Node.
        Node = "node",
        /// It names the cloud instance.
        Instance = "instance",
        /// It names an address that the machine held at that time.
        Address = "address",
        /// It names one of the machine's CSRs.
        Csr = "csr",
        /// The machine itself wrote it.
        Host = "host",
        /// It shares a request or task id with an entry of the machine.
        Request = "request",
        /// An inference: the machine is one of those that fit the time.
        Timing = "timing",
    }
}

vocabulary! {
    /// How much of the timeline to show.
    pub enum Scope {
        /// Milestones, the evidence of findings, and the cloud's launches and terminations.
        Key = "key",
        /// All that concerns Machines, Nodes, CSRs, boot and their controllers.
        Lifecycle = "lifecycle",
        /// Everything, other pods' logs included.
        All = "all",
    }
}

vocabulary! {
    /// A moment in a machine's life.
    pub enum Milestone {
        /// The Machine object was made.
        Created = "created",
        /// The controller first tried to create the instance.
        InstanceRequested = "instance_requested",
        /// The instance was known to exist.
        InstanceCreated = "instance_created",
        /// The host asked the Machine Config Server for its config.
        IgnitionRequested = "ignition_requested",
        /// The reboot that ends first boot began.
        FirstbootFinished = "firstboot_finished",
        /// The kubelet asked for its client certificate.
        ClientCsrCreated = "client_csr_created",
        /// The client certificate was approved.
        ClientCsrApproved = "client_csr_approved",
        /// The Node object was made.
        NodeRegistered = "node_registered",
        /// The kubelet asked for its serving certificate.
        ServingCsrCreated = "serving_csr_created",
        /// The serving certificate was approved.
        ServingCsrApproved = "serving_csr_approved",
        /// The Node became Ready.
        NodeReady = "node_ready",
        /// The Machine's phase became `Failed`.
        Failed = "failed",
        /// Someone asked for the Machine's deletion.
        DeleteRequested = "delete_requested",
        /// The Node was drained.
        DrainFinished = "drain_finished",
        /// The instance was terminated.
        InstanceTerminated = "instance_terminated",
        /// The Node object was removed.
        NodeDeleted = "node_deleted",
        /// The Machine object was removed.
        MachineDeleted = "machine_deleted",
    }
}

impl Milestone {
    /// Those on the way to a Ready Node.
    pub(crate) fn of_joining() -> &'static [Self] {
        &Self::ALL[..=Self::NodeReady as usize]
    }

    /// The milestone in a reader's words.
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Created => "Machine created",
            Self::InstanceRequested => "Instance requested",
            Self::InstanceCreated => "Instance created",
            Self::IgnitionRequested => "Ignition requested",
            Self::FirstbootFinished => "First boot finished",
            Self::ClientCsrCreated => "Client CSR created",
            Self::ClientCsrApproved => "Client CSR approved",
            Self::NodeRegistered => "Node registered",
            Self::ServingCsrCreated => "Serving CSR created",
            Self::ServingCsrApproved => "Serving CSR approved",
            Self::NodeReady => "Node Ready",
            Self::Failed => "Machine failed",
            Self::DeleteRequested => "Delete requested",
            Self::DrainFinished => "Drain finished",
            Self::InstanceTerminated => "Instance terminated",
            Self::NodeDeleted => "Node deleted",
            Self::MachineDeleted => "Machine deleted",
        }
    }
}

vocabulary! {
    /// What a machine was doing when the bundle was gathered.
    pub enum State {
        /// On its way, with a milestone in the last ten minutes.
        Provisioning = "provisioning",
        /// Its Node is Ready.
        Ready = "ready",
        /// It joined, and its Node is not Ready or is gone.
        NotReady = "not-ready",
        /// Not joined, and no milestone for ten minutes.
        Stalled = "stalled",
        /// The Machine's phase is `Failed`.
        Failed = "failed",
        /// Deletion was requested and has not finished.
        Deleting = "deleting",
        /// The Machine is gone.
        Deleted = "deleted",
        /// The files do not say.
        Unknown = "unknown",
    }
}

vocabulary! {
    /// How much a finding matters.
    pub enum Severity {
        /// Context.
        Info = "info",
        /// Recovered, but cost time or needs a look.
        Warning = "warning",
        /// Still broken when the bundle was gathered.
        Error = "error",
    }
}

vocabulary! {
    /// What a finding is about.
    pub enum FindingKind {
        /// A lifecycle controller was down while machines waited on it.
        ControllerRestarted = "controller-restarted",
        /// The controller could not ask the cloud whether the instance exists.
        CloudUnreachable = "cloud-unreachable",
        /// The cloud refused the instance.
        CreateFailed = "create-failed",
        /// The instance was seen, and then was not.
        InstanceVanished = "instance-vanished",
        /// One Machine got two instances.
        InstanceDuplicated = "instance-duplicated",
        /// The controller asked to wait, looked again at once, and that did harm.
        RequeueIgnored = "requeue-ignored",
        /// The instance never asked for its config.
        IgnitionNotReached = "ignition-not-reached",
        /// The host kept asking for its config, or the server could not answer.
        IgnitionFailed = "ignition-failed",
        /// The host asked for its config, and no CSR followed.
        SilentAfterIgnition = "silent-after-ignition",
        /// A client or serving CSR is still pending.
        CsrNotApproved = "csr-not-approved",
        /// More CSRs were approved than Nodes and renewals explain.
        CsrSurplus = "csr-surplus",
        /// The Node exists, and its Machine has no `nodeRef`.
        NodeNotLinked = "node-not-linked",
        /// The Node is not Ready.
        NodeNotReady = "node-not-ready",
        /// A stage took far longer than its budget or than on siblings.
        SlowStage = "slow-stage",
        /// A health check keeps deleting machines before they can join.
        RemediationLoop = "remediation-loop",
        /// A pod, budget or hook holds up a deletion.
        DrainBlocked = "drain-blocked",
        /// The Node is drained, and the instance will not go.
        TeardownBlocked = "teardown-blocked",
        /// Machines, replicas and Nodes do not add up.
        CountMismatch = "count-mismatch",
        /// A test began or gave up while machines were coming or going.
        TestOverlap = "test-overlap",
        /// A source needed for a verdict is absent or starts too late.
        EvidenceGap = "evidence-gap",
        /// A unit or a program fails on a host, and no other kind fits.
        HostFailed = "host-failed",
        /// A try of the installer ended in an error.
        InstallFailed = "install-failed",
        /// Errors that no other finding accounts for.
        UnexplainedError = "unexplained-error",
        /// Clients on several hosts could not reach the API server or etcd.
        ControlPlaneUnavailable = "control-plane-unavailable",
        /// A MachineConfig rollout cannot go on, on a Node or in a pool.
        UpdateStuck = "update-stuck",
        /// An upgrade or a rollout has not ended.
        UpdateUnderWay = "update-under-way",
        /// A reboot that no update asked for.
        UnexpectedReboot = "unexpected-reboot",
        /// The cloud took a spot instance back.
        InstanceInterrupted = "instance-interrupted",
        /// A ClusterOperator is degraded or unavailable.
        OperatorDegraded = "operator-degraded",
        /// A member of etcd is unhealthy, or an alarm is raised.
        EtcdUnhealthy = "etcd-unhealthy",
        /// Pods of the platform crash, cannot pull their images or cannot be scheduled.
        PodFailing = "pod-failing",
        /// Prometheus's alerts fire.
        AlertFiring = "alert-firing",
    }
}

vocabulary! {
    /// Why a finding happened, where the files settle it.
    pub enum Cause {
        /// The container ran out of memory.
        Oom = "oom",
        /// The controller lost its leader lease.
        LeaseLost = "lease-lost",
        /// The controller exited with an error.
        Crash = "crash",
        /// The cloud did not accept the credentials.
        Credentials = "credentials",
        /// The cloud could not be reached.
        Network = "network",
        /// The credentials lack a permission.
        Permissions = "permissions",
        /// An account limit was reached.
        Quota = "quota",
        /// The cloud has no room.
        Capacity = "capacity",
        /// The Machine's spec is wrong.
        Config = "config",
        /// The cloud's answer was stale: the instance was there later.
        EventualConsistency = "eventual-consistency",
        /// Someone terminated the instance.
        Terminated = "terminated",
        /// The instance died while launching.
        LaunchFailed = "launch-failed",
        /// The instance is not running.
        PoweredOff = "powered-off",
        /// The CSR came more than two hours after its Machine.
        TooLate = "too-late",
        /// The CSR's names are not the Machine's.
        NameMismatch = "name-mismatch",
        /// The Machine has no `nodeRef`.
        NotLinked = "not-linked",
        /// The approver stopped because too many CSRs are pending.
        PendingLimit = "pending-limit",
        /// Someone denied the CSR.
        Denied = "denied",
        /// A PodDisruptionBudget refuses an eviction.
        DisruptionBudget = "disruption-budget",
        /// A lifecycle hook is still in place.
        Hook = "hook",
        /// Volumes are still attached.
        Volumes = "volumes",
        /// The host could not pull an image.
        ImagePull = "image-pull",
        /// The host's first boot failed.
        Firstboot = "firstboot",
        /// The kubelet does not start or cannot reach the API.
        Kubelet = "kubelet",
        /// A certificate has expired, or is not trusted.
        Certificates = "certificates",
        /// The Node is short of memory, disk or process ids.
        Pressure = "pressure",
        /// etcd did not answer, or was being changed.
        Etcd = "etcd",
        /// The API server on the bootstrap host was leaving.
        BootstrapHandover = "bootstrap-handover",
        /// An API server was restarting for a new revision.
        Rollout = "rollout",
        /// A file on the host differs from its MachineConfig.
        Drift = "drift",
        /// A rendered MachineConfig does not exist.
        MissingConfig = "missing-config",
        /// The new operating system could not be applied.
        OsUpdate = "os-update",
        /// The change cannot be made to a running host.
        Unreconcilable = "unreconcilable",
        /// The Node has not come back from its reboot.
        NotBack = "not-back",
        /// Other Nodes use up the number that may be unavailable.
        MaxUnavailable = "max-unavailable",
        /// The MachineConfigs of a pool cannot be merged.
        Render = "render",
        /// The pool is paused.
        Paused = "paused",
    }
}
