//! The Insights operator's archive. Most of its objects state no kind, so the path gives it.

use super::role::{Layout, Placement, Role, stem};
use crate::model::{Kind, is_lifecycle_namespace};

pub(super) const LAYOUT: Layout = Layout { place, side_folders: &[SNAPSHOTS] };

/// Where a must-gather keeps the operator's last archives.
pub(super) const SNAPSHOTS: &str = "insights-data";

pub(super) fn place(parts: &[&str]) -> Option<Placement> {
    let name = parts.last()?;
    if name.ends_with(".log") {
        return place_log(parts);
    }
    if !name.ends_with(".json") {
        return None;
    }
    let (above, kind) = match parts {
        [above @ .., "config", "node", _] => (above, Kind::Node),
        [above @ .., "config", "machines", _, _] => (above, Kind::Machine),
        [above @ .., "config", "machineconfigpools", _] => (above, Kind::Pool),
        [above @ .., "config", "clusteroperator", _] => (above, Kind::ClusterOperator),
        [above @ .., "config", "certificatesigningrequests", _] => (above, Kind::Csr),
        [above @ .., "config", "version.json"] => (above, Kind::ClusterVersion),
        [above @ .., "config", "infrastructure.json"] => (above, Kind::Infrastructure),
        [above @ .., "config", "pod", namespace, _] if is_lifecycle_namespace(namespace) => (above, Kind::Pod),
        [above @ .., "conditional", "namespaces", namespace, "pods", _, _] if is_lifecycle_namespace(namespace) => {
            (above, Kind::Pod)
        }
        [above @ .., "machinesets", namespace, _] if namespace.starts_with("openshift-") => (above, Kind::MachineSet),
        [above @ .., "events", _] if name.starts_with("openshift-") => (above, Kind::Event),
        _ => return None,
    };
    Some(Placement::below(above, Role::Insights(kind)))
}

fn place_log(parts: &[&str]) -> Option<Placement> {
    // The must-gather around a snapshot has these logs whole.
    if parts.contains(&SNAPSHOTS) {
        return None;
    }
    match parts {
        [above @ .., "config", "node", "logs", name] => {
            Some(Placement::below(above, Role::journal_of(name.strip_suffix(".log")?)))
        }
        [above @ .., "config", "pod", namespace, "logs", pod, name] => {
            let (container, _run) = name.rsplit_once('_')?;
            Some(Placement::below(above, Role::container(namespace, pod, container, name)))
        }
        [above @ .., "conditional", "namespaces", namespace, "pods", pod, "containers", container, logs, _] => {
            let run = if *logs == "logs-previous" { "previous.log" } else { "current.log" };
            Some(Placement::below(above, Role::container(namespace, pod, container, run)))
        }
        _ => None,
    }
}

/// Only an archive has this file, and nothing else in an archive is worth opening.
pub(super) fn closed_root(parts: &[&str]) -> Option<usize> {
    match parts {
        [above @ .., "config", "id"] | [above @ .., "insights-operator", "gathers.json"] => Some(above.len()),
        _ => None,
    }
}

/// Folders and files of `config/` that no verdict needs, and whose objects state no kind.
const OTHER_KINDS: &str = "apiserver=APIServer authentication=Authentication crd=CustomResourceDefinition \
    featuregate=FeatureGate image=Image ingress=Ingress mutatingwebhookconfigurations=MutatingWebhookConfiguration \
    network=Network oauth=OAuth pdbs=PodDisruptionBudget persistentvolumes=PersistentVolume pod=Pod proxy=Proxy \
    storage=StorageClass validatingwebhookconfigurations=ValidatingWebhookConfiguration";

/// The kind of such a file's object.
pub(crate) fn other_kind_of_path(path: &str) -> Option<&'static str> {
    let parts: Vec<&str> = path.split('/').collect();
    let name = match parts[..] {
        [.., "conditional", "namespaces", _, "pods", _, _] => "pod",
        [.., "config", name] | [.., "config", name, _] | [.., "config", name, _, _] => stem(name),
        _ => return None,
    };
    OTHER_KINDS.split_whitespace().find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
}
