//! Placing a path: first the rules that hold everywhere, then each layout in turn.

use super::placement::{Layout, Placement, stem};
use super::{gather_extra, installer, loose, must_gather};

/// The first to know a path decides.
const LAYOUTS: &[Layout] = &[must_gather::LAYOUT, gather_extra::LAYOUT, installer::LAYOUT, loose::LAYOUT];

const SECRET_FOLDERS: &[&str] = &["secrets", "configmaps"];
const SECRET_STEMS: &[&str] = &["kubeconfig", "kubeadmin-password", "pull-secret", "install-config"];
const SECRET_ENDINGS: &[&str] = &[".key", ".pem", ".ign", ".tfstate", ".tfvars.json"];
const IRRELEVANT_STARTS: &[&str] = &["prometheus", "must-gather.log"];
const IRRELEVANT_ENDINGS: &[&str] =
    &[".html", ".png", ".jpg", ".svg", ".xml", ".md", ".pdf", ".sh", ".crt", ".DS_Store"];

/// Whether the walk should enter a folder.
pub(crate) fn worth_entering(parts: &[&str]) -> bool {
    if let Some(top) = must_gather::tree_start(parts) {
        return must_gather::worth_entering(&parts[top..]);
    }
    let Some(name) = parts.last() else { return true };
    !is_irrelevant_folder(name) && !SECRET_FOLDERS.contains(name)
}

pub(crate) fn place(parts: &[&str]) -> Placement {
    let Some((name, folders)) = parts.split_last() else { return Placement::Irrelevant };
    // macOS leaves `._name` beside every file that it archives.
    if name.starts_with("._") {
        return Placement::Irrelevant;
    }
    // In this tree the cluster chose the names, and a pod may well be called `metrics` or `secrets`.
    if let Some(top) = must_gather::tree_start(folders) {
        return match must_gather::role_in_tree(&parts[top..]) {
            Some(role) => Placement::Read { role, top },
            None => unread(parts),
        };
    }
    if folders.iter().any(|folder| is_irrelevant_folder(folder)) {
        return unread(parts);
    }
    if is_secret(parts) || folders.iter().any(|folder| SECRET_FOLDERS.contains(folder)) {
        return Placement::Secret;
    }
    if is_irrelevant_file(name) {
        return Placement::Irrelevant;
    }
    LAYOUTS.iter().find_map(|layout| (layout.place)(parts)).unwrap_or(Placement::Irrelevant)
}

/// Where the part that counts starts, in the absolute path of something that the user named.
/// Folders above it count only where they are plainly a bundle's, as when one log is picked out of it.
pub(crate) fn named_start(parts: &[&str]) -> usize {
    if let Some(top) = must_gather::sure_tree_start(parts) {
        return top;
    }
    // Only its folder marks such a file as a Secret.
    let kept = if installer::is_dumped_secret(parts) { 2 } else { 1 };
    parts.len().saturating_sub(kept)
}

/// Why a file is not read. It matters when the user names the file, which overrides only `Irrelevant`.
fn unread(parts: &[&str]) -> Placement {
    if is_secret(parts) { Placement::Secret } else { Placement::Irrelevant }
}

fn is_secret(parts: &[&str]) -> bool {
    let Some((name, folders)) = parts.split_last() else { return false };
    SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || SECRET_STEMS.contains(&stem(name))
        // A list, as in `secrets.yaml`.
        || SECRET_FOLDERS.contains(&stem(name))
        || folders.last().is_some_and(|folder| SECRET_FOLDERS.contains(folder))
        || installer::is_secret(parts)
}

fn is_irrelevant_folder(name: &str) -> bool {
    LAYOUTS.iter().any(|layout| layout.irrelevant_folders.contains(&name))
}

fn is_irrelevant_file(name: &str) -> bool {
    IRRELEVANT_STARTS.iter().any(|start| name.starts_with(start))
        || IRRELEVANT_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bundle::Role;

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
            ("x/namespaces/shop/core/events.yaml", "Events { namespace: \"shop\" } from namespaces"),
            ("x/nodes/n/journal.gz", "Journal { host: Some(\"n\") } from nodes"),
            ("x/nodes/n/heap", "irrelevant"),
            ("log-bundle-1/clusterapi/Secret-guests-demo-master.yaml", "secret"),
            ("x/Secret-rotation.log", "Unknown from Secret-rotation.log"),
            ("x/trail.json", "Unknown from trail.json"),
            ("x/._trail.json", "irrelevant"),
        ] {
            assert_eq!(describe(path), expected, "{path}");
        }
    }
}
