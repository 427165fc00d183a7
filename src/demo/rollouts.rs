//! What happens to a made-up Node after it has joined: updates, reboots and spells.

use serde_json::{Value, json};

use super::world::{Host, Log, World};

pub(super) const OLD_CONFIG: &str = "rendered-worker-3f1c9a7e5b2d4c6e8a0f1b3d5c7e9a2b";
pub(super) const NEW_CONFIG: &str = "rendered-worker-8d2e4f6a0c1b3e5d7f9a2c4e6b8d0f1a";
const PREFIX: &str = "machineconfiguration.openshift.io";

impl World {
    /// An Event about `kind`/`name`.
    pub(crate) fn event(&mut self, at: f64, kind: &str, name: &str, reason: &str, message: &str) -> &mut Value {
        let (own_name, index) = (format!("{name}.{}", self.suffix()), self.events.len());
        self.events.push(json!({
            "apiVersion": "v1", "count": 1, "firstTimestamp": self.stamp(at), "involvedObject": {"kind": kind, "name": name},
            "kind": "Event", "message": message, "metadata": {"name": own_name, "namespace": "default"}, "reason": reason, "type": "Normal",
        }));
        &mut self.events[index]
    }

    pub(crate) fn annotate(&mut self, host: &Host, key: &str, value: &str) {
        self.node(host)["metadata"]["annotations"][format!("{PREFIX}/{key}")] = json!(value);
    }

    /// The Node runs `config`, and nothing more is asked of it.
    pub(crate) fn settle(&mut self, host: &Host, config: &str) {
        let uncordon = format!("uncordon-{config}");
        for (key, value) in [("currentConfig", config), ("desiredConfig", config), ("state", "Done")] {
            self.annotate(host, key, value);
        }
        self.annotate(host, "desiredDrain", &uncordon);
        self.annotate(host, "lastAppliedDrain", &uncordon);
        self.node(host)["spec"]["unschedulable"] = json!(false);
    }

    /// The worker pool begins to roll out a new config to `hosts` at `at`.
    pub(crate) fn roll_out(&mut self, hosts: &[Host], at: f64, updated: usize) -> &mut Value {
        for host in hosts {
            self.settle(host, OLD_CONFIG);
        }
        self.info(
            Log::ConfigController,
            at - 600.0,
            "successfully acquired lease openshift-machine-config-operator/leader",
        );
        self.info(Log::ConfigController, at, &format!("Pool worker: now targeting: {NEW_CONFIG}"));
        let message = format!("All nodes are updating to MachineConfig {NEW_CONFIG}");
        let condition =
            json!({"lastTransitionTime": self.stamp(at), "message": message, "status": "True", "type": "Updating"});
        let pool = self
            .objects
            .entry(format!("cluster-scoped-resources/{PREFIX}/machineconfigpools/worker.yaml"))
            .or_default();
        *pool = json!({
            "apiVersion": format!("{PREFIX}/v1"), "kind": "MachineConfigPool", "metadata": {"name": "worker"},
            "spec": {"configuration": {"name": NEW_CONFIG}},
            "status": {"conditions": [condition], "configuration": {"name": OLD_CONFIG}, "machineCount": hosts.len(), "updatedMachineCount": updated},
        });
        pool
    }

    fn pool_says(&mut self, host: &Host, at: f64, message: &str) {
        self.info(Log::ConfigController, at, &format!("Pool worker[zone=a]: node {}: {message}", host.node));
    }

    fn drainer_says(&mut self, host: &Host, at: f64, message: &str) {
        self.info(Log::ConfigController, at, &format!("node {}: {message}", host.node));
    }

    pub(crate) fn begin_update(&mut self, host: &Host, at: f64) {
        self.pool_says(host, at, &format!("changed annotation {PREFIX}/desiredConfig = {NEW_CONFIG}"));
        self.drainer_says(host, at + 6.2, "cordoning");
        self.drainer_says(host, at + 6.3, "initiating drain");
        self.annotate(host, "desiredConfig", NEW_CONFIG);
        self.annotate(host, "desiredDrain", &format!("drain-{NEW_CONFIG}"));
        self.annotate(host, "state", "Working");
        self.node(host)["status"]["conditions"][0]["lastHeartbeatTime"] = json!(self.stamp(self.gathered - 40.0));
        self.node(host)["spec"]["unschedulable"] = json!(true);
    }

    /// From the end of the drain at `at` until the kubelet is missed.
    pub(crate) fn reboot_for_update(&mut self, host: &Host, at: f64) {
        self.drainer_says(host, at, "operation successful; applying completion annotation");
        self.annotate(host, "lastAppliedDrain", &format!("drain-{NEW_CONFIG}"));
        self.event(at + 4.0, "Node", &host.node, "OSUpdateStarted", "Upgrading OS");
        self.event(at + 75.0, "Node", &host.node, "Reboot", &format!("Node will reboot into config {NEW_CONFIG}"));
        self.fall_silent(host, at + 118.0);
    }

    pub(crate) fn fall_silent(&mut self, host: &Host, at: f64) {
        self.event(at, "Node", &host.node, "NodeNotReady", &format!("Node {} status is now: NodeNotReady", host.node));
        self.set_readiness(host, at, "Unknown", "Kubelet stopped posting node status.");
    }

    pub(crate) fn recover(&mut self, host: &Host, at: f64, has_rebooted: bool) {
        if has_rebooted {
            let message = format!("Node {} has been rebooted, boot id: {}", host.node, self.uuid());
            self.event(at - 9.0, "Node", &host.node, "Rebooted", &message);
        }
        self.event(at, "Node", &host.node, "NodeReady", &format!("Node {} status is now: NodeReady", host.node));
        self.set_readiness(host, at, "True", "kubelet is posting ready status");
    }

    fn set_readiness(&mut self, host: &Host, at: f64, status: &str, message: &str) {
        let condition =
            json!({"lastTransitionTime": self.stamp(at), "message": message, "status": status, "type": "Ready"});
        self.node(host)["status"]["conditions"] = json!([condition]);
    }

    /// A whole update, whose drain takes `drain` seconds. It ends four minutes after that.
    pub(crate) fn update(&mut self, host: &Host, at: f64, drain: f64) {
        let drained = at + drain;
        self.begin_update(host, at);
        self.reboot_for_update(host, drained);
        self.recover(host, drained + 215.0, true);
        self.drainer_says(host, drained + 232.0, "uncordoning");
        self.drainer_says(host, drained + 232.1, "operation successful; applying completion annotation");
        self.pool_says(host, drained + 240.0, &format!("Completed update to {NEW_CONFIG}"));
        self.settle(host, NEW_CONFIG);
    }

    /// A disruption budget refuses to let `pod`, in the namespace `shop`, go.
    pub(crate) fn refuse_evictions(&mut self, host: &Host, from: f64, until: f64, pod: &str) {
        let evicting = format!("error when evicting pods/\"{pod}\" -n \"shop\"");
        let mut at = from;
        while at < until {
            let refusal = format!(
                "{evicting} (will retry after 5s): Cannot evict pod as it would violate the pod's disruption budget."
            );
            self.log(Log::ConfigController, at, 'E', &refusal);
            let failure = format!("{evicting}: global timeout reached: 1m30s");
            self.drainer_says(
                host,
                at + 90.0,
                &format!("Drain failed. Waiting 1 minute then retrying. Error message from drain: {failure}"),
            );
            at += 150.0;
        }
    }

    /// The ClusterVersion's history: the install, and an upgrade to `version` from `at` on.
    pub(super) fn upgrade(&mut self, version: &str, at: f64) {
        let (began, installed, upgraded) = (self.stamp(-420.0), self.stamp(900.0), self.stamp(at));
        let Some(object) = self.objects.values_mut().find(|object| object["kind"] == "ClusterVersion") else { return };
        let old = std::mem::replace(&mut object["status"]["desired"]["version"], json!(version));
        object["status"]["history"] = json!([
            {"startedTime": upgraded, "state": "Partial", "version": version},
            {"completionTime": installed, "startedTime": began, "state": "Completed", "version": old},
        ]);
    }
}
