//! The made-up cluster's Kubernetes objects.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::world::{Host, Log, Provider, World};

const MACHINE_API: &str = "namespaces/openshift-machine-api/machine.openshift.io";

fn machine_path(host: &Host) -> String {
    format!("{MACHINE_API}/machines/{}.yaml", host.name)
}

fn node_path(host: &Host) -> String {
    format!("cluster-scoped-resources/core/nodes/{}.yaml", host.node)
}

fn addresses(host: &Host) -> Value {
    json!([{"address": host.address, "type": "InternalIP"}, {"address": host.node, "type": "InternalDNS"}])
}

pub(super) fn cluster(world: &mut World, version: &str) {
    let platform = match world.platform {
        Provider::Aws => "AWS",
        Provider::Azure => "Azure",
        Provider::Gcp => "GCP",
        Provider::VSphere => "VSphere",
        Provider::OpenStack => "OpenStack",
    };
    let id = format!(
        "00000000-0000-4000-8000-{:012}",
        version
            .bytes()
            .chain(platform.bytes())
            .fold(world.gathered as u64, |sum, byte| (sum * 31 + u64::from(byte)) % 1_000_000_007)
    );
    for (path, kind, name, spec, status) in [
        (
            "clusterversions/version",
            "ClusterVersion",
            "version",
            json!({"clusterID": id}),
            json!({"desired": {"version": version}}),
        ),
        (
            "infrastructures/cluster",
            "Infrastructure",
            "cluster",
            json!({}),
            json!({"platformStatus": {"type": platform}}),
        ),
    ] {
        let object = json!({"apiVersion": "config.openshift.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec, "status": status});
        world.objects.insert(format!("cluster-scoped-resources/config.openshift.io/{path}.yaml"), object);
    }
}

/// One MachineSet for each that a Machine names, asking for as many as it has.
pub(super) fn machine_sets(world: &mut World) {
    let mut replicas: BTreeMap<String, usize> = BTreeMap::new();
    for metadata in world
        .objects
        .values()
        .map(|object| &object["metadata"])
        .filter(|metadata| metadata["deletionTimestamp"].is_null())
    {
        if let Some(set) = metadata["labels"]["machine.openshift.io/cluster-api-machineset"].as_str() {
            *replicas.entry(set.to_owned()).or_default() += 1;
        }
    }
    for (name, replicas) in replicas {
        world.scale(&name, replicas, false);
    }
}

impl World {
    pub(crate) fn scale(&mut self, set: &str, replicas: usize, replace: bool) {
        let metadata =
            json!({"creationTimestamp": self.stamp(-240.0), "name": set, "namespace": "openshift-machine-api"});
        let object = json!({"apiVersion": "machine.openshift.io/v1beta1", "kind": "MachineSet", "metadata": metadata, "spec": {"replicas": replicas}});
        let slot = self.objects.entry(format!("{MACHINE_API}/machinesets/{set}.yaml")).or_default();
        if replace || slot.is_null() {
            *slot = object;
        }
    }

    pub(crate) fn machine(&mut self, host: &Host) -> &mut Value {
        self.objects.entry(machine_path(host)).or_default()
    }

    pub(crate) fn node(&mut self, host: &Host) -> &mut Value {
        self.objects.entry(node_path(host)).or_default()
    }

    pub(super) fn remove(&mut self, host: &Host) {
        self.objects.remove(&machine_path(host));
        self.objects.remove(&node_path(host));
    }

    pub(super) fn declare(&mut self, host: &Host, at: f64) {
        let mut labels = json!({"machine.openshift.io/cluster-api-machine-role": if host.set.is_some() { "worker" } else { "master" }});
        if let Some(set) = &host.set {
            labels["machine.openshift.io/cluster-api-machineset"] = json!(set);
        }
        let metadata = json!({"creationTimestamp": self.stamp(at), "labels": labels, "name": host.name, "namespace": "openshift-machine-api"});
        *self.machine(host) = json!({"apiVersion": "machine.openshift.io/v1beta1", "kind": "Machine", "metadata": metadata, "spec": {}, "status": {"phase": "Provisioning"}});
    }

    pub(super) fn provision(&mut self, host: &Host) {
        let state = if self.platform == Provider::VSphere { "poweredOn" } else { "running" };
        let machine = self.machine(host);
        machine["spec"]["providerID"] = json!(host.provider_id);
        machine["status"] = json!({"addresses": addresses(host), "phase": "Provisioned", "providerStatus": {"instanceId": host.instance, "instanceState": state}});
    }

    /// Returns the CSR's name.
    pub(crate) fn csr(&mut self, host: &Host, serving: bool, at: f64, approved: Option<f64>) -> String {
        let name = format!("csr-{}", self.suffix());
        let spec = if serving {
            json!({"request": request(&host.node, &[&host.node]), "signerName": "kubernetes.io/kubelet-serving", "username": format!("system:node:{}", host.node)})
        } else {
            let user = "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper";
            json!({"request": request(&host.node, &[]), "signerName": "kubernetes.io/kube-apiserver-client-kubelet", "username": user})
        };
        let status = approved.map_or(json!({}), |at| json!({"conditions": [{"lastUpdateTime": self.stamp(at), "reason": "NodeCSRApprove", "status": "True", "type": "Approved"}]}));
        let metadata = json!({"creationTimestamp": self.stamp(at), "name": name});
        *self.csr_object(&name) = json!({"apiVersion": "certificates.k8s.io/v1", "kind": "CertificateSigningRequest", "metadata": metadata, "spec": spec, "status": status});
        if at > 0.0 {
            self.info(Log::Approver, at + 0.1, &format!("Reconciling CSR: {name}"));
            approved.into_iter().for_each(|at| self.info(Log::Approver, at + 0.3, &format!("CSR {name} approved")));
        }
        name
    }

    pub(crate) fn csr_object(&mut self, name: &str) -> &mut Value {
        self.objects
            .entry(format!("cluster-scoped-resources/certificates.k8s.io/certificatesigningrequests/{name}.yaml"))
            .or_default()
    }

    pub(crate) fn register(&mut self, host: &Host, at: f64, ready: Option<f64>) {
        let (status, reason, message) = match ready {
            Some(_) => ("True", "KubeletReady", "kubelet is posting ready status"),
            None => ("False", "KubeletNotReady", "container runtime network not ready: No CNI configuration file"),
        };
        let condition = json!({"lastTransitionTime": self.stamp(ready.unwrap_or(at)), "message": message, "reason": reason, "status": status, "type": "Ready"});
        let role = format!("node-role.kubernetes.io/{}", if host.set.is_some() { "worker" } else { "master" });
        let metadata = json!({"creationTimestamp": self.stamp(at), "labels": {role: ""}, "name": host.node});
        *self.node(host) = json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": {"providerID": host.provider_id}, "status": {"addresses": addresses(host), "conditions": [condition]}});
        if let Some(at) = ready {
            self.events.push(json!({
                "apiVersion": "v1", "count": 1, "firstTimestamp": self.stamp(at), "involvedObject": {"kind": "Node", "name": host.node}, "kind": "Event",
                "message": format!("Node {} status is now: NodeReady", host.node), "metadata": {"name": format!("{}.ready", host.node), "namespace": "default"},
                "reason": "NodeReady", "source": {"component": "kubelet"}, "type": "Normal",
            }));
        }
    }

    /// The container of `log` ended at `at`, and is waiting to restart unless it is `back`.
    pub(crate) fn kill(&mut self, log: Log, at: f64, reason: &str, restarts: u32, back: Option<f64>) {
        let [namespace, pod, container, _] = log.origin();
        let ended = json!({"exitCode": if reason == "OOMKilled" { 137 } else { 255 }, "finishedAt": self.stamp(at), "reason": reason, "startedAt": self.stamp(-35.0)});
        let state = back.map_or(
            json!({"waiting": {"reason": "CrashLoopBackOff"}}),
            |at| json!({"running": {"startedAt": self.stamp(at)}}),
        );
        let status = json!({"containerStatuses": [{"lastState": {"terminated": ended}, "name": container, "restartCount": restarts, "state": state}]});
        let object = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"creationTimestamp": self.stamp(-45.0), "name": pod, "namespace": namespace}, "status": status});
        self.objects.insert(format!("namespaces/{namespace}/pods/{pod}/{pod}.yaml"), object);
    }
}

const SEQUENCE: u8 = 0x30;
const SET: u8 = 0x31;
const OID: u8 = 0x06;
const BIT_STRING: u8 = 0x03;

fn der(tag: u8, parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    let length = match body.len() {
        short @ ..128 => vec![short as u8],
        byte @ 128..256 => vec![0x81, byte as u8],
        long => vec![0x82, (long >> 8) as u8, long as u8],
    };
    [&[tag], &length[..], &body].concat()
}

/// The value of a CSR's `spec.request`.
pub(super) fn request(node: &str, dns_names: &[&str]) -> String {
    let attribute = |oid: &[u8], value: &[u8]| der(SEQUENCE, &[&der(OID, &[oid]), value]);
    let common_name = attribute(&[0x55, 4, 3], &der(0x0c, &[b"system:node:", node.as_bytes()]));
    let ed25519 = attribute(&[0x2b, 0x65, 0x70], &[]);
    let names: Vec<u8> = dns_names.iter().flat_map(|name| der(0x82, &[name.as_bytes()])).collect();
    let alt_names = attribute(&[0x55, 0x1d, 0x11], &der(0x04, &[&der(SEQUENCE, &[&names])]));
    let extensions =
        attribute(&[0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 1, 9, 14], &der(SET, &[&der(SEQUENCE, &[&alt_names])]));
    let info = der(
        SEQUENCE,
        &[
            &der(0x02, &[&[0]]),
            &der(SEQUENCE, &[&der(SET, &[&common_name])]),
            &der(SEQUENCE, &[&ed25519, &der(BIT_STRING, &[&[0; 33]])]),
            &der(0xa0, &[if dns_names.is_empty() { &[] } else { &extensions }]),
        ],
    );
    let body = STANDARD.encode(der(SEQUENCE, &[&info, &ed25519, &der(BIT_STRING, &[&[0; 65]])]));
    let lines: Vec<_> = body.as_bytes().chunks(64).map(String::from_utf8_lossy).collect();
    STANDARD.encode(format!(
        "-----BEGIN CERTIFICATE REQUEST-----\n{}\n-----END CERTIFICATE REQUEST-----\n",
        lines.join("\n")
    ))
}
