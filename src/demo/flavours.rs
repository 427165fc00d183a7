//! Clusters whose machines the Machine API does not make: a hosted one, one with Karpenter, and an assisted install.

use serde_json::{Value, json};

use super::world::{Host, Provider, World};

const HOSTED: &str = "clusters-fir";

impl World {
    /// `conditions` have a time, a type, a status, a reason and a message.
    fn put(
        &mut self,
        path: &str,
        version_and_kind: [&str; 2],
        metadata: Value,
        spec: Value,
        mut status: Value,
        conditions: &[(f64, [&str; 4])],
    ) {
        let condition = |&(at, [kind, status, reason, message]): &(f64, [&str; 4])| json!({"lastTransitionTime": self.stamp(at), "type": kind, "status": status, "reason": reason, "message": message});
        status["conditions"] = conditions.iter().map(condition).collect();
        let [version, kind] = version_and_kind;
        let object = json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec, "status": status});
        self.objects.insert(path.to_owned(), object);
    }

    fn ready_node(&mut self, folder: &str, host: &Host, registered: f64) {
        let metadata = json!({"name": host.node, "creationTimestamp": self.stamp(registered)});
        let status = json!({"addresses": [{"type": "InternalIP", "address": host.address}]});
        let ready = (registered + 35.0, ["Ready", "True", "KubeletReady", "kubelet is posting ready status"]);
        let path = format!("{folder}/{}.yaml", host.node);
        self.put(&path, ["v1", "Node"], metadata, json!({"providerID": host.provider_id}), status, &[ready]);
    }

    fn named_host(&mut self, set: &str) -> Host {
        Host { name: format!("{set}-{}", self.suffix()), ..self.host("", Some(set.to_owned())) }
    }

    fn hosted_machine(&mut self, pool: &str, created: f64, registered: Option<f64>) {
        let host = self.named_host(pool);
        let log = format!("namespaces/{HOSTED}/core/pods/logs/cluster-api-7d9c5b6f4-w2x8k-manager.log");
        let line = |world: &mut Self, at: f64, text: &str| {
            let time = world.time(at).layout("%m%d %H:%M:%S%.6f");
            let keys = format!("controllerGroup=\"cluster.x-k8s.io\" Machine=\"{HOSTED}/{}\"", host.name);
            world.append(&log, &format!("I{time}       1 machine_controller.go:310] \"{text}\" {keys}"));
        };
        line(self, created + 31.0, "Infrastructure provider has completed provisioning");
        let mut status =
            json!({"phase": "Provisioned", "addresses": [{"type": "InternalIP", "address": host.address}]});
        let mut conditions = vec![(created + 31.0, ["InfrastructureReady", "True", "Ready", ""])];
        match registered {
            Some(at) => {
                line(self, at + 1.0, "Kubernetes node is now available");
                (status["phase"], status["nodeRef"]) = (json!("Running"), json!({"name": host.node}));
                conditions.push((at + 36.0, ["NodeHealthy", "True", "Healthy", ""]));
                self.ready_node("hostedcluster-fir/cluster-scoped-resources/core/nodes", &host, at);
            }
            None => conditions.push((created + 31.0, ["NodeHealthy", "False", "NodeProvisioning", ""])),
        }
        let metadata = json!({
            "name": host.name,
            "namespace": HOSTED,
            "creationTimestamp": self.stamp(created),
            "annotations": {"hypershift.openshift.io/nodePool": format!("clusters/{pool}")},
            "ownerReferences": [{"kind": "MachineSet", "name": pool}],
        });
        let (path, spec) = (
            format!("namespaces/{HOSTED}/cluster.x-k8s.io/machines/{}.yaml", host.name),
            json!({"clusterName": "fir", "providerID": host.provider_id}),
        );
        self.put(&path, ["cluster.x-k8s.io/v1beta1", "Machine"], metadata, spec, status, &conditions);
    }

    fn node_pool(&mut self, name: &str, created: f64, conditions: &[(f64, [&str; 4])]) {
        let metadata = json!({"name": name, "namespace": "clusters", "creationTimestamp": self.stamp(created)});
        let path = format!("namespaces/clusters/hypershift.openshift.io/nodepools/{name}.yaml");
        self.put(
            &path,
            ["hypershift.openshift.io/v1beta1", "NodePool"],
            metadata,
            json!({"replicas": 2}),
            json!({}),
            conditions,
        );
    }

    fn karpenter_says(&mut self, at: f64, level: &str, message: &str, keys: &str) {
        let line = format!(
            r#"{{"level":"{level}","time":"{}","logger":"controller","message":"{message}",{keys}}}"#,
            self.time(at).layout("%Y-%m-%dT%H:%M:%S%.3fZ")
        );
        self.append("karpenter.log", &line);
    }

    /// Logs a launch, and a join if there is one. Returns the keys with which later lines name it.
    fn launch_claim(&mut self, host: &Host, created: f64, registered: Option<f64>) -> String {
        let mut keys = format!(r#""NodeClaim":{{"name":"{}"}}"#, host.name);
        self.karpenter_says(created, "INFO", "created nodeclaim", &keys);
        keys += &format!(r#","provider-id":"{}""#, host.provider_id);
        self.karpenter_says(created + 3.2, "INFO", "launched nodeclaim", &keys);
        if let Some(at) = registered {
            keys += &format!(r#","Node":{{"name":"{}"}}"#, host.node);
            self.karpenter_says(at, "INFO", "registered nodeclaim", &keys);
            self.karpenter_says(at + 36.0, "INFO", "initialized nodeclaim", &keys);
        }
        keys
    }

    fn node_claim(&mut self, host: &Host, created: f64, status: Value, conditions: &[(f64, [&str; 4])]) {
        let labels = json!({"karpenter.sh/nodepool": host.set});
        let metadata = json!({"name": host.name, "creationTimestamp": self.stamp(created), "labels": labels});
        self.put(
            &format!("nodeclaims/{}.yaml", host.name),
            ["karpenter.sh/v1", "NodeClaim"],
            metadata,
            json!({}),
            status,
            conditions,
        );
    }
}

pub(super) fn hosted() -> World {
    let mut world = World::empty(Provider::Aws, 2700.0);
    let is_well = |at, kind| (at, [kind, "True", "AsExpected", ""]);
    world.node_pool(
        "fir-general",
        0.0,
        &[is_well(25.0, "ValidGeneratedPayload"), is_well(95.0, "ReachedIgnitionEndpoint"), is_well(330.0, "Ready")],
    );
    world.hosted_machine("fir-general", 2.0, Some(262.0));
    world.hosted_machine("fir-general", 2.0, Some(291.0));
    let error = "failed to generate payload: the MachineConfig 50-gpu-drivers has a file without a path";
    let conditions = [
        (914.0, ["ValidGeneratedPayload", "False", "InvalidConfig", error]),
        (901.0, ["ReachedIgnitionEndpoint", "False", "ignitionNotReached", ""]),
        (901.0, ["Ready", "False", "WaitingForAvailableMachines", "0 of 2 replicas are available"]),
    ];
    world.node_pool("fir-gpu", 900.0, &conditions);
    world.hosted_machine("fir-gpu", 902.0, None);
    world.hosted_machine("fir-gpu", 902.0, None);

    let log = format!("namespaces/{HOSTED}/core/pods/logs/ignition-server-5f8b6d7c9-q4m2z-ignition-server.log");
    for at in [95.0, 99.0, 914.0, 990.0, 1590.0, 2190.0, 2640.0] {
        let time = world.time(at).layout("%Y/%m/%d %H:%M:%S");
        if at == 914.0 {
            let line = json!({"level": "error", "ts": world.stamp(at), "msg": "Reconciler error", "error": error});
            world.append(&log, &line.to_string());
            continue;
        }
        world.append(&log, &format!("{time} User Agent: Ignition/2.18.0. Requested: /ignition"));
        if at > 914.0 {
            world.append(&log, &format!("{time} Token not found"));
        }
    }
    world
}

pub(super) fn karpenter() -> World {
    let mut world = World::empty(Provider::Aws, 1900.0);
    world.is_must_gather = false;
    let [kept, spare] = ["general", "general"].map(|pool| world.named_host(pool));
    world.launch_claim(&kept, 0.0, Some(38.0));
    let conditions = [
        (3.0, ["Launched", "True", "Launched", ""]),
        (38.0, ["Registered", "True", "Registered", ""]),
        (74.0, ["Initialized", "True", "Initialized", ""]),
    ];
    world.node_claim(&kept, 0.0, json!({"providerID": kept.provider_id, "nodeName": kept.node}), &conditions);
    world.ready_node("nodes", &kept, 38.0);

    let keys = world.launch_claim(&spare, 120.0, Some(161.0));
    world.karpenter_says(
        700.0,
        "INFO",
        "disrupting node(s)",
        &format!(r#""reason":"underutilized","disrupted-nodes":[{{{keys}}}]"#),
    );
    for (at, message) in [(701.0, "tainted node"), (762.0, "deleted node"), (763.0, "deleted nodeclaim")] {
        world.karpenter_says(at, "INFO", message, &keys);
    }

    let [lost, refused] = ["arm", "gpu"].map(|pool| world.named_host(pool));
    world.launch_claim(&lost, 1080.0, None);
    let conditions = [
        (1083.0, ["Launched", "True", "Launched", ""]),
        (1080.0, ["Registered", "Unknown", "NodeNotFound", "Node not registered with cluster"]),
    ];
    world.node_claim(&lost, 1080.0, json!({"providerID": lost.provider_id}), &conditions);

    let keys = format!(r#""NodeClaim":{{"name":"{}"}}"#, refused.name);
    let error = "creating instance, with fleet error(s), VcpuLimitExceeded: this launch would pass the vCPU limit of 8";
    world.karpenter_says(1700.0, "INFO", "created nodeclaim", &keys);
    for at in [1702.0, 1740.0, 1810.0, 1900.0] {
        world.karpenter_says(
            at,
            "ERROR",
            "Reconciler error",
            &format!(r#"{keys},"error":"launching nodeclaim, {error}""#),
        );
    }
    world.node_claim(&refused, 1700.0, json!({}), &[(1702.0, ["Launched", "Unknown", "LaunchFailed", error])]);
    world
}

pub(super) fn assisted() -> World {
    let mut world = World::empty(Provider::VSphere, 5400.0);
    world.is_must_gather = false;
    let mut events: Vec<(f64, Value)> = Vec::new();
    for (number, name) in (0..).zip(["ash-master-0", "ash-master-1", "ash-master-2"]) {
        let (id, late) = (world.uuid(), f64::from(number) * 14.0);
        let status =
            |from: &str, to: &str, why: &str| format!("Host {name}: updated status from {from} to {to} ({why})");
        let stage = |stage: &str| format!("Host: {name}, reached installation stage {stage}");
        let mut own = vec![
            (0.0, "warning", status("discovering", "insufficient", "No connectivity to the majority of hosts")),
            (130.0, "info", status("insufficient", "known", "Host is ready to be installed")),
            (420.0, "info", stage("Starting installation: master")),
            (450.0, "info", stage("Writing image to disk")),
        ];
        let boot_order = "Expected the host to boot from disk, but it booted the installation image";
        let timeout = "Host failed to install because its installation stage Waiting for control plane took longer than expected 1h0m0s";
        own.extend(match number {
            0 => vec![
                (640.0, "info", stage("Waiting for control plane")),
                (4240.0, "error", status("installing-in-progress", "error", timeout)),
            ],
            1 => vec![
                (610.0, "info", stage("Rebooting")),
                (790.0, "info", stage("Configuring")),
                (1060.0, "info", stage("Joined")),
                (1150.0, "info", stage("Done")),
            ],
            _ => vec![
                (610.0, "info", stage("Rebooting")),
                (820.0, "warning", status("installing-in-progress", "installing-pending-user-action", boot_order)),
            ],
        });
        for (at, severity, message) in own {
            let event =
                json!({"event_time": world.stamp(at + late), "host_id": id, "message": message, "severity": severity});
            events.push((at + late, event));
        }
    }
    events.sort_by(|one, other| one.0.total_cmp(&other.0));
    let events: Value = events.into_iter().map(|(_, event)| event).collect();
    world.append("cluster_events.json", &format!("{events:#}"));
    world
}
