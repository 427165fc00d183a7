//! What a path says about a file. Decides without opening anything, so that
//! most of a must-gather is never read and Secrets never are.

use crate::model::{Component, is_lifecycle_namespace, source_of_container};
use crate::vocab::Source;

/// What a file is taken to hold.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Role {
    Container(Container),
    /// `host` is absent where several hosts are interleaved.
    Journal {
        host: Option<String>,
    },
    Audit,
    Objects,
    Events {
        namespace: String,
    },
    GatherTime,
    /// Only its content can tell.
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Container {
    pub(crate) source: Source,
    pub(crate) component: Option<Component>,
    pub(crate) pod: String,
    pub(crate) name: String,
}

pub(super) enum Placement {
    /// `top` is the index of the first part that belongs in the file's shown name.
    Read {
        role: Role,
        top: usize,
    },
    Irrelevant,
    Secret,
}

fn container(namespace: &str, pod: &str, name: &str) -> Role {
    Role::Container(Container {
        source: source_of_container(namespace, pod, name),
        component: Component::of_container(namespace, name),
        pod: pod.to_owned(),
        name: name.to_owned(),
    })
}

/// The folders of the objects that are read: each API group with its kinds.
const NAMESPACED_OBJECTS: &[(&str, &[&str])] = &[
    ("machine.openshift.io", &["machines", "machinesets"]),
    ("cluster.x-k8s.io", &["machines", "machinesets"]),
    ("metal3.io", &["baremetalhosts"]),
];
const CLUSTER_OBJECTS: &[(&str, &[&str])] = &[
    ("core", &["nodes"]),
    ("certificates.k8s.io", &["certificatesigningrequests"]),
    ("config.openshift.io", &["clusterversions", "clusteroperators", "infrastructures"]),
];
const IRRELEVANT_FOLDERS: &[&str] = &[
    ".git",
    "__MACOSX",
    "CloudTrail-Digest",
    "etcd_info",
    "ingress_controllers",
    "insights-data",
    "metrics",
    "monitoring",
    "network_logs",
    "oc_cmds",
    "pod_network_connectivity_check",
    "rendered-assets",
    "static-pods",
    "web_hooks",
];
const IRRELEVANT_ENDINGS: &[&str] =
    &[".html", ".png", ".jpg", ".svg", ".xml", ".md", ".pdf", ".sh", ".crt", ".DS_Store"];

/// Whether `table` has the group, and in it the kind if one is given.
fn lists(table: &[(&str, &[&str])], group: &str, kind: Option<&str>) -> bool {
    table.iter().any(|(own, kinds)| *own == group && kind.is_none_or(|kind| kinds.contains(&kind)))
}

fn stem(name: &str) -> &str {
    name.split('.').next().unwrap_or(name)
}

fn is_secret_folder(name: &str) -> bool {
    matches!(name, "secrets" | "configmaps")
}

fn is_secret_file(name: &str) -> bool {
    let key_material = [".key", ".pem", ".ign", ".tfstate", ".tfvars.json"].iter().any(|ending| name.ends_with(ending));
    key_material
        || is_secret_folder(stem(name))
        || name.starts_with(".openshift_install_state")
        || matches!(stem(name), "kubeconfig" | "kubeadmin-password" | "pull-secret" | "install-config")
}

/// The part of `parts` from the folder that starts a must-gather's own tree.
fn gathered<'a, 'p>(parts: &'a [&'p str]) -> Option<&'a [&'p str]> {
    let is_top = |part: &&str| matches!(*part, "namespaces" | "cluster-scoped-resources");
    // `core/namespaces` is a kind of object, not a top.
    let top = (0..parts.len()).rfind(|&i| is_top(&parts[i]) && (i == 0 || parts[i - 1] != "core"))?;
    Some(&parts[top..])
}

/// Whether the walk should enter a folder. `other_pods` is false when only the lifecycle is wanted.
pub(super) fn worth_entering(parts: &[&str], other_pods: bool) -> bool {
    match gathered(parts) {
        Some(
            ["namespaces"]
            | ["namespaces", _]
            | ["namespaces", _, "core" | "events.k8s.io"]
            | ["cluster-scoped-resources"],
        ) => true,
        Some(["namespaces", namespace, "pods", ..]) => other_pods || is_lifecycle_namespace(namespace),
        Some(["namespaces", _, "core" | "events.k8s.io", "events"]) => true,
        Some(["namespaces", _, group, rest @ ..]) => lists(NAMESPACED_OBJECTS, group, rest.first().copied()),
        Some([_, group, rest @ ..]) => lists(CLUSTER_OBJECTS, group, rest.first().copied()),
        _ => !parts.last().is_some_and(|name| IRRELEVANT_FOLDERS.contains(name) || is_secret_folder(name)),
    }
}

pub(super) fn place(parts: &[&str]) -> Placement {
    let Some((name, folders)) = parts.split_last() else { return Placement::Irrelevant };
    // macOS leaves `._name` beside every file that it archives.
    if name.starts_with("._") {
        return Placement::Irrelevant;
    }
    let found = if let Some(tail) = gathered(folders) {
        let top = folders.len() - tail.len();
        in_must_gather(&parts[top..]).map(|role| (role, top))
    } else if folders.iter().any(|folder| IRRELEVANT_FOLDERS.contains(folder)) {
        None
    } else if is_secret_file(name) || folders.iter().any(|folder| is_secret_folder(folder)) {
        return Placement::Secret;
    } else {
        elsewhere(parts).map(|(role, depth)| (role, parts.len() - depth))
    };
    match found {
        Some((role, top)) => Placement::Read { role, top },
        None if is_secret_file(name) || folders.last().is_some_and(|folder| is_secret_folder(folder)) => {
            Placement::Secret
        }
        None => Placement::Irrelevant,
    }
}

fn in_must_gather(parts: &[&str]) -> Option<Role> {
    let is_document = parts.last().is_some_and(|name| [".yaml", ".yml", ".json"].iter().any(|e| name.contains(e)));
    match parts {
        ["namespaces", namespace, "pods", pod, name, .., file] if file.contains(".log") && !is_document => {
            Some(container(namespace, pod, name))
        }
        _ if !is_document => None,
        ["namespaces", namespace, "pods", _, _] => is_lifecycle_namespace(namespace).then_some(Role::Objects),
        ["namespaces", namespace, "core" | "events.k8s.io", kind, ..] => {
            (stem(kind) == "events").then(|| Role::Events { namespace: (*namespace).to_owned() })
        }
        ["namespaces", _, group, kind, ..] => {
            lists(NAMESPACED_OBJECTS, group, Some(stem(kind))).then_some(Role::Objects)
        }
        ["cluster-scoped-resources", group, kind, ..] => {
            lists(CLUSTER_OBJECTS, group, Some(stem(kind))).then_some(Role::Objects)
        }
        _ => None,
    }
}

/// The role, and how many parts from the end make up the shown name.
fn elsewhere(parts: &[&str]) -> Option<(Role, usize)> {
    let journal_of = |host: &str| Role::Journal { host: Some(host.to_owned()) };
    let depth_from = |top: &str| parts.iter().rposition(|part| *part == top).map(|i| parts.len() - i);
    Some(match parts {
        [.., name] if IRRELEVANT_ENDINGS.iter().any(|ending| name.ends_with(ending)) => return None,
        [.., name] if name.starts_with("prometheus") || name.starts_with("must-gather.log") => return None,
        [.., "timestamp"] => (Role::GatherTime, 1),
        [.., "host_service_logs", _, _] => (Role::Journal { host: None }, 3),
        [.., "audit_logs", _, name] if name.contains("audit") => (Role::Audit, 3),
        [.., "audit_logs", _] | [.., "audit_logs", _, _] => return None,
        [.., "nodes", host, name] if name.contains("_logs_kubelet") || name.starts_with("journal") => {
            (journal_of(host), 3)
        }
        [.., "nodes", _, name] if name.contains("console") || name.contains("serial") => (Role::Unknown, 3),
        [.., "nodes", _, _] => return None,
        [.., "bootstrap", "journals", _] => (journal_of("bootstrap"), 3),
        [.., "control-plane", host, "journals", _] => (journal_of(host), 4),
        [.., "bootstrap", "containers", name] => (bootstrap_container("bootstrap", name)?, 3),
        [.., "control-plane", host, "containers", name] => (bootstrap_container(host, name)?, 4),
        [.., "resources", name] if name.contains(".json") => (Role::Unknown, 2),
        [.., "pods", name] if name.contains(".log") && name.matches('_').count() >= 2 => (flat_container(name)?, 2),
        _ => (Role::Unknown, depth_from("AWSLogs").unwrap_or(1)),
    })
}

/// `<container>-<id>.log`.
fn bootstrap_container(host: &str, file: &str) -> Option<Role> {
    let name = file.strip_suffix(".log")?;
    Some(container("", host, name.rsplit_once('-').map_or(name, |(name, _id)| name)))
}

/// `<namespace>_<pod>_<container>[_previous].log[.gz]`.
fn flat_container(file: &str) -> Option<Role> {
    let mut fields = file.get(..file.rfind(".log")?)?.split('_');
    Some(container(fields.next()?, fields.next()?, fields.next()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn describe(path: &str) -> String {
        let parts: Vec<&str> = path.split('/').collect();
        match place(&parts) {
            Placement::Read { role: Role::Container(c), top } => format!("{} {} from {}", c.source, c.name, parts[top]),
            Placement::Read { role, top } => format!("{role:?} from {}", parts[top]),
            Placement::Irrelevant => "irrelevant".into(),
            Placement::Secret => "secret".into(),
        }
    }

    #[test]
    fn paths_give_roles() {
        for (path, expected) in [
            (
                "a/b/namespaces/openshift-machine-api/pods/machine-api-controllers-1/controller-manager/controller-manager/logs/rotated/0.log.20310304-100000.gz",
                "controller controller-manager from namespaces",
            ),
            (
                "namespaces/openshift-machine-api/pods/machine-api-controllers-1/kube-rbac-proxy/kube-rbac-proxy/logs/current.log",
                "pod kube-rbac-proxy from namespaces",
            ),
            (
                "namespaces/shop/pods/p/machine-controller/machine-controller/logs/current.log",
                "pod machine-controller from namespaces",
            ),
            (
                "x/pods/openshift-machine-config-operator_mcs-1_machine-config-server_previous.log.gz",
                "mcs machine-config-server from pods",
            ),
            (
                "log-bundle-1/bootstrap/containers/machine-config-server-0abc.log",
                "mcs machine-config-server from bootstrap",
            ),
            ("x/cluster-scoped-resources/core/nodes/n.example.yaml", "Objects from cluster-scoped-resources"),
            ("x/cluster-scoped-resources/core/namespaces/default.yaml", "irrelevant"),
            ("x/cluster-scoped-resources/config.openshift.io/nodes/cluster.yaml", "irrelevant"),
            ("x/namespaces/default/core/secrets.yaml", "secret"),
            ("x/namespaces/default/core/configmaps/a.yaml", "secret"),
            ("x/configmaps.json", "secret"),
            ("x/trail.json", "Unknown from trail.json"),
            ("x/._trail.json", "irrelevant"),
        ] {
            assert_eq!(describe(path), expected, "{path}");
        }
    }
}
