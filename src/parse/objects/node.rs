//! Nodes.

use super::addresses::addresses;
use super::composer::Composer;
use crate::model::{FactKind, Statement};
use crate::parse::document::Value;

#[derive(Debug)]
pub(crate) struct Node {
    pub(crate) role: Option<String>,
    /// The Machine that its annotation names.
    pub(crate) machine: Option<String>,
    pub(crate) provider_id: Option<String>,
    pub(crate) addresses: Vec<String>,
    /// `None` when the object has no Ready condition.
    pub(crate) ready: Option<bool>,
    /// The kubelet has stopped reporting, so that readiness is unknown.
    pub(crate) is_silent: bool,
    /// The machine-config daemon is updating it, so a reboot is expected.
    pub(crate) updating: bool,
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
    composer.at(metadata.get("deletionTimestamp"), &format!("{subject} marked for deletion"));
    let (mut ready, mut is_silent) = (None, false);
    for condition in object.at("status.conditions").items() {
        let holds = condition.get("status").is_true();
        if condition.get("type").str() != "Ready" {
            // The others name a trouble, and are false on every healthy Node.
            if holds && let Some(entry) = composer.condition(&subject, condition) {
                entry.warn_if(true);
                if let Some(kind) = condition.get("type").text().filter(|kind| kind.ends_with("Pressure")) {
                    entry.says(says(FactKind::PressureCondition).detail(kind));
                }
            }
            continue;
        }
        ready = Some(holds);
        is_silent = condition.get("status").str() == "Unknown";
        if let Some(entry) = composer.condition(&subject, condition) {
            let kind = if holds { FactKind::ReadyCondition } else { FactKind::NotReadyCondition };
            entry.warn_if(!holds).says(says(kind).detail(condition.any(&["message", "reason"]).text()));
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
        provider_id: object.at("spec.providerID").owned(),
        addresses: addresses(object),
        ready,
        is_silent,
        updating: annotation("machineconfiguration.openshift.io/state").str() == "Working",
        uninitialized: object
            .at("spec.taints")
            .items()
            .iter()
            .any(|taint| taint.get("key").str().ends_with("/uninitialized")),
    }
}
