//! What a path says about a file. Decides without opening anything, so that
//! most of a must-gather is never read and Secrets never are.
//!
//! Each tool that collects files has a layout. To add one, give it a file here and a row in `LAYOUTS`.
//! A path comes as its parts, with an archive as one more folder.

mod gather_extra;
mod insights;
mod installer;
mod kubernetes;
mod must_gather;
mod role;
mod sosreport;

pub(crate) use insights::other_kind_of_path;
pub(crate) use must_gather::{RECORDING_NOTES, is_document, previous_logs, resource_of_path};
pub(super) use role::Placement;
pub(crate) use role::{Container, HealthFile, Role, Skip};
use role::{Layout, stem};

/// The first to know a path decides.
const LAYOUTS: &[Layout] = &[
    sosreport::LAYOUT,
    insights::LAYOUT,
    must_gather::LAYOUT,
    kubernetes::LAYOUT,
    gather_extra::LAYOUT,
    installer::LAYOUT,
];

const SECRET_FOLDERS: &[&str] = &["secrets", "configmaps", "Secret", "ConfigMap", "image-pull-secrets"];
const SECRET_STEMS: &[&str] = &["kubeconfig", "kubeadmin-password", "pull-secret", "install-config"];
const SECRET_ENDINGS: &[&str] = &[".key", ".pem", ".ign", ".tfstate", ".tfvars.json"];
const HOUSEKEEPING: &[&str] =
    &[".git", "__MACOSX", ".DS_Store", "CloudTrail-Digest", ".machline-state", ".machline-origin.json"];
const SIDE_STARTS: &[&str] = &["prometheus"];
const SIDE_ENDINGS: &[&str] = &[".html", ".png", ".jpg", ".svg", ".xml", ".md", ".pdf", ".sh", ".crt"];

/// Why nothing in a folder is read, if that is so.
pub(crate) fn skip_of_folder(parts: &[&str]) -> Option<Skip> {
    let name = parts.last()?;
    if let Some(top) = must_gather::tree_start(parts) {
        return (!must_gather::worth_entering(&parts[top..])).then(|| unread_in_tree(parts));
    }
    if HOUSEKEEPING.contains(name) {
        return Some(Skip::Housekeeping);
    }
    SECRET_FOLDERS.contains(name).then_some(Skip::Secret)
}

pub(crate) fn place(parts: &[&str]) -> Placement {
    let Some((name, folders)) = parts.split_last() else { return Placement::Aside };
    // macOS leaves `._name` beside every file that it archives.
    if name.starts_with("._") || parts.iter().any(|part| HOUSEKEEPING.contains(part)) {
        return Placement::Skipped(Skip::Housekeeping);
    }
    // In this tree the cluster chose the names, and a pod may well be called `metrics` or `secrets`.
    if let Some(top) = must_gather::tree_start(folders) {
        return match must_gather::role_in_tree(&parts[top..]) {
            Some(role) => Placement::Read { role, top },
            None if must_gather::is_of_tree(&parts[top..]) || is_secret(parts) => {
                Placement::Skipped(unread_in_tree(parts))
            }
            None => Placement::Aside,
        };
    }
    if is_secret(parts) || folders.iter().any(|folder| SECRET_FOLDERS.contains(folder)) {
        return Placement::Skipped(Skip::Secret);
    }
    let placement = LAYOUTS.iter().find_map(|layout| (layout.place)(parts)).unwrap_or_else(|| place_loose(parts));
    let is_loose = matches!(placement, Placement::Read { role: Role::Unknown | Role::GatherTime, .. });
    if is_loose && (is_side_file(name) || folders.iter().any(|folder| is_side_folder(folder))) {
        return Placement::Aside;
    }
    placement
}

/// Where the shown name of a file in a must-gather's tree starts.
pub(crate) fn top_in_tree(parts: &[&str]) -> usize {
    must_gather::tree_start(&parts[..parts.len().saturating_sub(1)]).unwrap_or_default()
}

/// Files in no known layout: cloud records, saved objects, pasted logs. Their content decides.
fn place_loose(parts: &[&str]) -> Placement {
    // CloudTrail's tree keeps its folders in the shown name: they give the account, the region and the day.
    let trail = parts.iter().rposition(|part| *part == "AWSLogs");
    Placement::Read { role: Role::Unknown, top: trail.unwrap_or(parts.len().saturating_sub(1)) }
}

/// For a path that a line of text cites, as grep's do.
pub(crate) fn role_of_path(path: &str) -> Role {
    match place(&path.split('/').collect::<Vec<_>>()) {
        Placement::Read { role, .. } => role,
        Placement::Aside | Placement::Skipped(_) => Role::Unknown,
    }
}

pub(crate) fn is_secret_path(path: &str) -> bool {
    matches!(place(&path.split('/').collect::<Vec<_>>()), Placement::Skipped(Skip::Secret))
}

/// How many of `parts` lead to a layout in which only the files with a role are read, if this file shows one.
pub(crate) fn closed_root(parts: &[&str]) -> Option<usize> {
    sosreport::closed_root(parts).or_else(|| insights::closed_root(parts))
}

/// How many of `parts` lead to a dump of a whole cluster or host, in which most files are not about machines.
pub(crate) fn dump_root(parts: &[&str]) -> Option<usize> {
    kubernetes::dump_root(parts)
}

/// Whether a file is what `oc adm must-gather` or its script printed.
pub(crate) fn is_gather_log(name: &str) -> bool {
    name.starts_with("must-gather.log") || name == "gather.logs"
}

/// Whether the folder that holds this one is a sosreport.
pub(crate) fn marks_sosreport(path: &std::path::Path) -> bool {
    sosreport::FOLDERS.iter().any(|folder| path.ends_with(folder))
}

/// Whether a file is one of the Insights archives that a must-gather carries.
pub(crate) fn holds_snapshots(parts: &[&str]) -> bool {
    parts.contains(&insights::SNAPSHOTS) && parts.last().is_some_and(|name| name.ends_with(".tar.gz"))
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

fn unread_in_tree(parts: &[&str]) -> Skip {
    if is_secret(parts) { Skip::Secret } else { Skip::OtherKind }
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

fn is_side_folder(name: &str) -> bool {
    LAYOUTS.iter().any(|layout| layout.side_folders.contains(&name))
}

fn is_side_file(name: &str) -> bool {
    let is_side = SIDE_STARTS.iter().any(|start| name.starts_with(start))
        || SIDE_ENDINGS.iter().any(|ending| name.ends_with(ending));
    is_side && name != "junit_operator.xml"
}

#[cfg(test)]
mod tests {
    use super::*;

    fn describe(path: &str) -> String {
        let parts: Vec<&str> = path.split('/').collect();
        match place(&parts) {
            Placement::Read { role: Role::Container(c), top } => format!("{} {} from {}", c.source, c.name, parts[top]),
            Placement::Read { role, top } => format!("{role:?} from {}", parts[top]),
            Placement::Aside => "aside".into(),
            Placement::Skipped(Skip::Secret) => "secret".into(),
            Placement::Skipped(_) => "irrelevant".into(),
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
            ("x/nodes/n/heap", "aside"),
            ("x/monitoring/trail.json", "aside"),
            ("x/namespaces/mine/logs/a.log", "Unknown from a.log"),
            ("a.tar.gz/config/node/n.json", "Insights(Node) from config"),
            ("sosreport-web-1-2031-03-04-abc/etc/fstab", "irrelevant"),
            (
                "sosreport-web-1-01234567-2031-03-04-abc/sos_commands/logs/journalctl_--no-pager",
                "Journal { host: Some(\"web-1\") } from sos_commands",
            ),
            ("log-bundle-1/clusterapi/Secret-guests-demo-master.yaml", "secret"),
            ("x/Secret-rotation.log", "Unknown from Secret-rotation.log"),
            ("x/trail.json", "Unknown from trail.json"),
            ("x/._trail.json", "irrelevant"),
        ] {
            assert_eq!(describe(path), expected, "{path}");
        }
    }
}
