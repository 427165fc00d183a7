//! What `oc adm must-gather` and `oc adm inspect` write: a tree of the cluster's
//! objects and pod logs, and beside it what the gather's scripts add.

use super::role::{HealthFile, Layout, Placement, Role, stem};
use crate::model::{Flavour, Kind, is_lifecycle_namespace, source_of_container};
use crate::vocab::Source;

pub(super) const LAYOUT: Layout = Layout {
    place: place_beside_tree,
    side_folders: &[
        "etcd_info",
        "ingress_controllers",
        "insights-data",
        "monitoring",
        "network_logs",
        "pod_network_connectivity_check",
        "static-pods",
        "web_hooks",
    ],
};

/// What a recording of a live cluster has besides.
pub(crate) const RECORDING_NOTES: &str = "machline-recording.jsonl";

const NAMESPACES: &str = "namespaces";
const CLUSTER_SCOPED: &str = "cluster-scoped-resources";
const DOCUMENT_ENDINGS: &[&str] = &[".yaml", ".yml", ".json"];

/// Where in the tree a folder or a file lies. The walk and the roles both follow from it, so they cannot disagree.
enum Branch<'a> {
    /// On the way to something that is read.
    Trunk,
    Pods {
        namespace: &'a str,
        below: &'a [&'a str],
    },
    /// `hypershift dump` puts all of a namespace's logs in one folder.
    FlatLogs {
        namespace: &'a str,
    },
    Events {
        namespace: &'a str,
    },
    PodList {
        namespace: &'a str,
    },
    Objects,
    Unread,
}

impl<'a> Branch<'a> {
    /// `parts` start at the top of the tree.
    fn of(parts: &'a [&'a str]) -> Self {
        match parts {
            [NAMESPACES] | [NAMESPACES, _] | [CLUSTER_SCOPED] => Self::Trunk,
            [NAMESPACES, namespace, "pods", below @ ..] => Self::Pods { namespace, below },
            [NAMESPACES, _, "core", "pods"] => Self::Trunk,
            [NAMESPACES, namespace, "core", list] if stem(list) == "pods" => Self::PodList { namespace },
            [NAMESPACES, namespace, "core", "pods", "logs", ..] => Self::FlatLogs { namespace },
            [NAMESPACES, namespace, group, below @ ..] => Self::in_group(namespace, group, below),
            [CLUSTER_SCOPED, group, below @ ..] => Self::in_group("", group, below),
            _ => Self::Unread,
        }
    }

    fn in_group(namespace: &'a str, folder: &str, below: &[&str]) -> Self {
        let group = if folder == "core" { "" } else { folder };
        if Flavour::of_related_group(group).is_some() {
            // A template has no status.
            let is_template = below.first().is_some_and(|kind| stem(kind).ends_with("templates"));
            return if is_template { Self::Unread } else { Self::Objects };
        }
        // Pods are read from their own folders, beside their logs.
        let mut kinds = Flavour::all().flat_map(|flavour| flavour.kinds_in(group)).filter(|&&kind| kind != Kind::Pod);
        let Some(first) = below.first() else { return if kinds.next().is_some() { Self::Trunk } else { Self::Unread } };
        // A kind is a folder of objects, or one list such as `events.yaml`.
        let singular = stem(first).strip_suffix('s').unwrap_or_default();
        match kinds.find(|kind| kind.as_str().eq_ignore_ascii_case(singular)) {
            Some(Kind::Event) => Self::Events { namespace },
            Some(_) => Self::Objects,
            None => Self::Unread,
        }
    }
}

/// The index of the folder that starts the tree, if `folders` lead into one.
pub(super) fn tree_start(folders: &[&str]) -> Option<usize> {
    (0..folders.len()).rfind(|&index| {
        // `core/namespaces` is a kind of object, and `conditional/namespaces` is an Insights archive's.
        let is_kind = index > 0 && ["core", "conditional"].contains(&folders[index - 1]);
        match folders[index..] {
            [NAMESPACES, _, group, ..] => !is_kind && is_api_group(group),
            [NAMESPACES, ..] => !is_kind,
            [CLUSTER_SCOPED, ..] => true,
            _ => false,
        }
    })
}

/// Anyone may call a folder `namespaces`. What lies two levels down shows whether it is the tree.
fn is_api_group(folder: &str) -> bool {
    folder.contains('.') || ["pods", "core", "apps", "batch", "policy", "autoscaling", "extensions"].contains(&folder)
}

/// Whether a file that the tree has no role for is the tree's all the same. `parts` start at its top.
pub(super) fn is_of_tree(parts: &[&str]) -> bool {
    !matches!(parts, [NAMESPACES, _] | [NAMESPACES, _, _])
}

/// `tree_start` for an absolute path, where a folder called `namespaces` may be the user's own.
pub(super) fn sure_tree_start(parts: &[&str]) -> Option<usize> {
    (0..parts.len()).rfind(|&index| match &parts[index..] {
        [NAMESPACES, namespace, ..] => namespace.starts_with("openshift-"),
        [CLUSTER_SCOPED, ..] => true,
        _ => false,
    })
}

/// `folders` start at the top of the tree.
pub(super) fn worth_entering(folders: &[&str]) -> bool {
    !matches!(Branch::of(folders), Branch::Unread)
}

/// `parts` start at the top of the tree. `None` for a file that is not read.
pub(super) fn role_in_tree(parts: &[&str]) -> Option<Role> {
    let name = parts.last()?;
    let is_document = is_document(name);
    let is_log = !is_document && name.contains(".log");
    match Branch::of(parts) {
        Branch::Pods { namespace, below: [pod, container, .., _file] } if is_log => {
            Some(Role::container(namespace, pod, container, name))
        }
        Branch::Pods { namespace, below: [_pod, _file] } if is_document && is_lifecycle_namespace(namespace) => {
            Some(Role::Objects)
        }
        Branch::Pods { namespace, below: [pod, _file] } if is_document => {
            Some(Role::PodObject { namespace: namespace.to_owned(), pod: (*pod).to_owned() })
        }
        Branch::FlatLogs { namespace } if is_log => {
            let (pod, container) = pod_and_container(stem(name).trim_end_matches("-previous"))?;
            Some(Role::container(namespace, pod, container, name))
        }
        Branch::Events { namespace } if is_document => Some(Role::Events { namespace: namespace.to_owned() }),
        Branch::PodList { namespace } if is_document => Some(Role::PodList { namespace: namespace.to_owned() }),
        Branch::Objects if is_document => Some(Role::Objects),
        _ => None,
    }
}

/// For the folder of a container outside the lifecycle, the two logs below it that step one may need.
pub(crate) fn previous_logs(parts: &[&str]) -> Option<[String; 2]> {
    let [NAMESPACES, namespace, "pods", pod, container] = parts[tree_start(parts)?..] else { return None };
    let logs = || ["previous.log", "previous.insecure.log"].map(|name| format!("{container}/logs/{name}"));
    (source_of_container(namespace, pod, container) == Source::Pod).then(logs)
}

pub(crate) fn is_document(name: &str) -> bool {
    // Not `ends_with`: the file may have been compressed or rotated.
    DOCUMENT_ENDINGS.iter().any(|ending| name.contains(ending))
}

/// The plural by which the API knows the objects in a file of the tree.
pub(crate) fn resource_of_path(path: &str) -> Option<&str> {
    let parts: Vec<&str> = path.split('/').collect();
    match parts[tree_start(parts.split_last()?.1)?..] {
        [NAMESPACES, _, "pods", ..] => Some("pods"),
        [NAMESPACES, _, _group, resource, ..] | [CLUSTER_SCOPED, _group, resource, ..] => Some(stem(resource)),
        _ => None,
    }
}

/// Splits `POD-CONTAINER`. A pod's name ends with five generated letters, or with a number.
fn pod_and_container(name: &str) -> Option<(&str, &str)> {
    let is_generated = |word: &str| word.len() == 5 && !word.contains(['a', 'e', 'i', 'o', 'u', 'y']);
    let ends_pod = |word: &str| is_generated(word) || word.parse::<u8>().is_ok();
    let mut splits = name.rmatch_indices('-').map(|(at, _)| (&name[..at], &name[at + 1..]));
    splits.find(|(pod, _)| pod.rsplit('-').next().is_some_and(ends_pod)).or(name.rsplit_once('-'))
}

fn place_beside_tree(parts: &[&str]) -> Option<Placement> {
    match parts {
        [above @ .., "timestamp"] => Some(Placement::below(above, Role::GatherTime)),
        [above @ .., "host_service_logs", _role, _unit] => Some(Placement::below(above, Role::Journal { host: None })),
        [above @ .., "audit_logs", _server, name] if name.contains("audit") => {
            Some(Placement::below(above, Role::Audit))
        }
        [.., "audit_logs", _] | [.., "audit_logs", _, _] => Some(Placement::Aside),
        [above @ .., "nodes", host, name] if name.contains("_logs_kubelet") => {
            Some(Placement::below(above, Role::journal_of(host)))
        }
        _ => place_health_file(parts),
    }
}

fn place_health_file(parts: &[&str]) -> Option<Placement> {
    let (above, file) = match parts {
        [above @ .., "etcd_info", "endpoint_health.json"] => (above, HealthFile::EtcdEndpoints),
        [above @ .., RECORDING_NOTES] => (above, HealthFile::Recording),
        [above @ .., "etcd_info", "alarm_list.json"] => (above, HealthFile::EtcdAlarms),
        [above @ .., "etcd_info", "member_list.json"] => (above, HealthFile::EtcdMembers),
        [above @ .., "monitoring", "alerts.json"] | [above @ .., "monitoring", "prometheus", "rules.json"] => {
            (above, HealthFile::Alerts)
        }
        [above @ .., "nodes", host, "dmesg"] => (above, HealthFile::Kernel((*host).to_owned())),
        [above @ .., "static-pods", "kube-apiserver", name] => {
            (above, HealthFile::Terminations(name.split_once("-termination")?.0.to_owned()))
        }
        _ => return None,
    };
    Some(Placement::below(above, Role::Health(file)))
}
