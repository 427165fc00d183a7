//! Nodes.

use super::object::{Composer, addresses, provider_id};
use super::rollout::{self, NodeConfig};
use crate::model::{FactKind, Shown, Statement};
use crate::parse::document::Value;

const POSITIVE_ENDS: [&str; 3] = ["Ready", "Healthy", "Voter"];

#[derive(Debug)]
pub(crate) struct Node {
    pub(crate) role: Option<String>,
    /// The Machine that its annotation names.
    pub(crate) machine: Option<String>,
    pub(crate) provider_id: Shown<String>,
    pub(crate) addresses: Shown<Vec<String>>,
    /// `None` when the object has no Ready condition.
    pub(crate) ready: Option<bool>,
    /// The kubelet has stopped reporting, so that readiness is unknown.
    pub(crate) is_silent: bool,
    /// `None` if no machine-config daemon has annotated it.
    pub(crate) config: Option<NodeConfig>,
    pub(crate) is_cordoned: bool,
    /// It has a condition, other than Ready, for which a rollout counts it as unavailable.
    pub(crate) unavailable_for: Option<String>,
    /// The cloud controller manager has not initialised it.
    pub(crate) uninitialized: bool,
}

pub(super) fn parse(name: &str, object: &Value<'_>, composer: &mut Composer<'_>) -> Node {
    let metadata = object.get("metadata");
    let subject = format!("Node {name}");
    let says = |kind| Statement::new(kind).node(name);
    if let Some(entry) = composer.at(metadata.get("creationTimestamp"), &format!("{subject} registered")) {
        entry.says(says(FactKind::NodeCreated));
    }
    composer.deletion(&subject, object, Some(says(FactKind::DeletionStamped)));
    let (mut ready, mut is_silent, mut unavailable_for) = (None, false, None);
    let mut last_seen = metadata.get("creationTimestamp");
    for condition in object.at("status.conditions").items() {
        let holds = condition.get("status").is_true();
        if condition.get("type").str() != "Ready" {
            // The others name a trouble, and are false on every healthy Node. Some add-ons word theirs the other way.
            let is_positive = POSITIVE_ENDS.iter().any(|end| condition.get("type").str().ends_with(end));
            if holds != is_positive
                && let Some(entry) = composer.condition(&subject, condition)
            {
                entry.warn_if(true);
                if let Some(kind) = condition.get("type").text().filter(|kind| kind.ends_with("Pressure")) {
                    entry.says(says(FactKind::PressureCondition).detail(kind));
                }
                match condition.get("type").str() {
                    "DiskPressure" | "NetworkUnavailable" => unavailable_for = condition.get("type").owned(),
                    "Terminating" => entry.statements.push(says(FactKind::Interrupted)),
                    _ => {}
                }
            }
            continue;
        }
        ready = Some(holds);
        for time in [condition.get("lastHeartbeatTime"), condition.get("lastTransitionTime")] {
            if time.time() > last_seen.time() {
                last_seen = time;
            }
        }
        is_silent = condition.get("status").str() == "Unknown";
        if let Some(entry) = composer.condition(&subject, condition) {
            let kind = if holds { FactKind::ReadyCondition } else { FactKind::NotReadyCondition };
            entry.warn_if(!holds).says(says(kind).detail(condition.any(&["message", "reason"]).text()));
        }
    }
    let taints = object.get("describedTaints").items();
    let taints = if taints.is_empty() { object.at("spec.taints").items() } else { taints };
    for taint in taints.iter().filter(|taint| taint.get("key").str().ends_with("/unschedulable")) {
        if let Some(entry) = composer.at(taint.get("timeAdded"), &format!("{subject} cordoned")) {
            entry.says(says(FactKind::CordonTaint));
        }
    }
    let annotation = |key| metadata.get("annotations").get(key);
    let roles: Vec<&str> = metadata
        .get("labels")
        .fields()
        .iter()
        .filter_map(|(key, _)| key.strip_prefix("node-role.kubernetes.io/"))
        .collect();
    let is_master = roles.iter().any(|role| matches!(*role, "master" | "control-plane"));
    let machine =
        annotation("machine.openshift.io/machine").owned().or_else(|| annotation("cluster.x-k8s.io/machine").owned());
    Node {
        role: if is_master { Some("master".to_owned()) } else { roles.first().map(|role| crate::text::one_line(role)) },
        machine: machine.and_then(|path| path.rsplit('/').next().map(str::to_owned)),
        provider_id: provider_id(object),
        addresses: addresses(object),
        ready,
        is_silent,
        config: rollout::node_config(name, object, last_seen, composer),
        is_cordoned: object.at("spec.unschedulable").is_true(),
        unavailable_for,
        uninitialized: taints.iter().any(|taint| taint.get("key").str().ends_with("/uninitialized")),
    }
}
