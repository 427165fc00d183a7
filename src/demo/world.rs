//! A made-up cluster that can be written out as a must-gather. Times are seconds from its start.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::time::{Span, Timestamp};

pub(super) const CLUSTER: &str = "demo-k4x9q";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Provider {
    Aws,
    Azure,
    Gcp,
    VSphere,
    OpenStack,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Log {
    Machine,
    MachineSet,
    Nodelink,
    #[cfg(test)]
    HealthCheck,
    Approver,
    Server,
    ConfigController,
}

impl Log {
    /// Its namespace, pod and container, and the source file in its headers.
    pub(super) fn origin(self) -> [&'static str; 4] {
        let machine_api =
            |container, file| ["openshift-machine-api", "machine-api-controllers-6d5f8-tq2vw", container, file];
        match self {
            Self::Machine => machine_api("machine-controller", "controller.go"),
            Self::MachineSet => machine_api("machineset-controller", "controller.go"),
            Self::Nodelink => machine_api("nodelink-controller", "nodelink_controller.go"),
            #[cfg(test)]
            Self::HealthCheck => machine_api("machine-healthcheck-controller", "machinehealthcheck_controller.go"),
            Self::Approver => [
                "openshift-cluster-machine-approver",
                "machine-approver-58c7b-h6mzp",
                "machine-approver-controller",
                "controller.go",
            ],
            Self::ConfigController => [
                "openshift-machine-config-operator",
                "machine-config-controller-7c9d4-b2xkq",
                "machine-config-controller",
                "node_controller.go",
            ],
            Self::Server => {
                ["openshift-machine-config-operator", "machine-config-server-r8w4n", "machine-config-server", "api.go"]
            }
        }
    }
}

/// One machine's names, and the key to its objects.
#[derive(Clone)]
pub(crate) struct Host {
    pub(crate) name: String,
    pub(crate) set: Option<String>,
    pub(crate) node: String,
    pub(crate) address: String,
    pub(crate) instance: String,
    pub(crate) provider_id: String,
}

pub(crate) struct World {
    pub(super) platform: Provider,
    pub(super) gathered: f64,
    /// Otherwise its files are loose ones.
    pub(super) is_must_gather: bool,
    pub(super) logs: BTreeMap<Log, Vec<(f64, char, String)>>,
    /// By the path of their file.
    pub(super) objects: BTreeMap<String, Value>,
    pub(super) events: Vec<Value>,
    pub(super) trail: Vec<Value>,
    pub(super) other_files: BTreeMap<String, String>,
    pub(super) masters: Vec<Host>,
    serial: u64,
    hosts: u32,
}

impl World {
    /// Not even a control plane.
    pub(super) fn empty(platform: Provider, gathered: f64) -> Self {
        let (logs, objects, other_files) = Default::default();
        Self {
            platform,
            gathered,
            is_must_gather: true,
            logs,
            objects,
            events: Vec::new(),
            trail: Vec::new(),
            other_files,
            masters: Vec::new(),
            serial: 0,
            hosts: 0,
        }
    }

    pub(crate) fn time(&self, seconds: f64) -> Timestamp {
        Timestamp::from_date(2025, 3, 4).unwrap_or(Timestamp::EPOCH) + Span::hours(10) + Span::from_secs_f64(seconds)
    }

    /// In whole seconds, as objects have it.
    pub(crate) fn stamp(&self, seconds: f64) -> String {
        self.time(seconds).layout("%Y-%m-%dT%H:%M:%SZ")
    }

    /// Random-looking, and the same on every run.
    pub(super) fn token(&mut self, len: usize, alphabet: &str) -> String {
        let next = |_| {
            self.serial = self.serial.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            char::from(alphabet.as_bytes()[(self.serial >> 33) as usize % alphabet.len()])
        };
        (0..len).map(next).collect()
    }

    pub(super) fn suffix(&mut self) -> String {
        self.token(5, "bcdfghjklmnpqrstvwxz2456789")
    }

    pub(super) fn uuid(&mut self) -> String {
        [8, 4, 4, 4, 12].map(|len| self.token(len, "0123456789abcdef")).join("-")
    }

    pub(super) fn host(&mut self, name: &str, set: Option<String>) -> Host {
        self.hosts += 1;
        let name = format!("{CLUSTER}-{name}");
        let address = match self.hosts + 10 {
            few @ ..250 => format!("192.0.2.{few}"),
            // The range that is set aside for benchmarks.
            many => format!("198.18.{}.{}", many / 250, many % 250 + 1),
        };
        let instance = match self.platform {
            Provider::Aws => format!("i-0{}", self.token(16, "0123456789abcdef")),
            Provider::Azure | Provider::Gcp => name.clone(),
            Provider::VSphere | Provider::OpenStack => self.uuid(),
        };
        let scheme = match self.platform {
            Provider::Aws => "aws:///us-east-1a",
            Provider::Azure => {
                "azure:///subscriptions/demo/resourceGroups/demo/providers/Microsoft.Compute/virtualMachines"
            }
            Provider::Gcp => "gce://demo/us-central1-a",
            Provider::VSphere => "vsphere:/",
            Provider::OpenStack => "openstack://",
        };
        let node = if self.platform == Provider::Aws {
            format!("ip-{}.ec2.internal", address.replace('.', "-"))
        } else {
            name.clone()
        };
        Host { name, set, node, address, provider_id: format!("{scheme}/{instance}"), instance }
    }

    /// `level` is klog's letter.
    pub(crate) fn log(&mut self, log: Log, at: f64, level: char, message: &str) {
        if at <= self.gathered {
            self.logs.entry(log).or_default().push((at, level, message.to_owned()));
        }
    }

    pub(crate) fn info(&mut self, log: Log, at: f64, message: &str) {
        self.log(log, at, 'I', message);
    }

    /// Appends a line to a file beside the must-gather's own.
    pub(crate) fn append(&mut self, file: &str, line: &str) {
        self.other_files.entry(file.to_owned()).or_default().extend([line, "\n"]);
    }

    pub(super) fn journal(&mut self, host: &Host, at: f64, message: &str) {
        let short = host.node.split('.').next().unwrap_or_default();
        let line = format!("{} {short} kubenswrapper[2114]: {message}", self.time(at).layout("%b %d %H:%M:%S%.6f"));
        self.append("host_service_logs/masters/kubelet_service.log", &line);
    }
}
