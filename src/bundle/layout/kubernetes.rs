//! What the collectors of plain Kubernetes write: troubleshoot.sh, `kind export logs`, Cluster API's end-to-end tests
//! and the EKS log collector. Their objects and their hosts' logs are known by content, as loose files.

use super::role::{Layout, Placement, Role, stem};

pub(super) const LAYOUT: Layout = Layout { place, side_folders: &[] };

/// The kinds under troubleshoot.sh's `cluster-resources` that bear on machines.
const RESOURCES: &[&str] = &["nodes", "pods", "events", "certificatesigningrequests", "custom-resources"];
/// The length of a container's id.
const ID_LEN: usize = 64;

fn place(parts: &[&str]) -> Option<Placement> {
    let is_log = parts.last()?.contains(".log");
    let container = |above, namespace, pod, file: &str| {
        let name = stem(file).trim_end_matches("-previous");
        Some(Placement::below(above, Role::container(namespace, pod, name, file)))
    };
    match parts {
        [above @ .., "cluster-resources", "pods", "logs", namespace, pod, file] if is_log => {
            container(above, namespace, pod, file)
        }
        [above @ .., "clusters", _, "logs", namespace, _, pod, file]
        | [above @ .., "clusters", _, "logs", namespace, pod, file]
            if is_log =>
        {
            container(above, namespace, pod, file)
        }
        // A kubelet's own folder.
        [above @ .., "pods", pod, name, file] if is_log && pod.matches('_').count() == 2 => {
            let mut fields = pod.split('_');
            Some(Placement::below(above, Role::container(fields.next()?, fields.next()?, name, file)))
        }
        // Links to the same.
        [.., "containers", file] if is_log && file.matches('_').count() == 2 && has_id(file) => Some(Placement::Aside),
        _ => {
            let resource = parts.get(parts.iter().rposition(|part| *part == "cluster-resources")? + 1)?;
            (!RESOURCES.contains(&stem(resource))).then_some(Placement::Aside)
        }
    }
}

fn has_id(file: &str) -> bool {
    file.rsplit(['-', '.']).nth(1).is_some_and(|id| id.len() == ID_LEN)
}

/// How many of `parts` lead to a folder that one of these collectors wrote, if this file shows one.
pub(super) fn dump_root(parts: &[&str]) -> Option<usize> {
    match parts {
        [above @ .., "cluster-resources", "nodes.json"]
        | [above @ .., "system", "instance-id.txt"]
        | [above @ .., "kubernetes-version.txt" | "kind-version.txt"]
        | [above @ .., "clusters", _, "resources", _, _, _]
        | [above @ .., _, "replication-controllers.json" | "replication-controllers.yaml"] => Some(above.len()),
        _ => None,
    }
}
