//! The log bundle of `openshift-install gather bootstrap`, and the folder that the installer ran in.

use super::role::{Layout, Placement, Role};

pub(super) const LAYOUT: Layout = Layout { place, side_folders: &["rendered-assets"] };

const BOOTSTRAP: &str = "bootstrap";
const CONTROL_PLANE: &str = "control-plane";

fn place(parts: &[&str]) -> Option<Placement> {
    match parts {
        [above @ .., BOOTSTRAP, "journals", _unit] => Some(Placement::below(above, Role::journal_of(BOOTSTRAP))),
        [above @ .., CONTROL_PLANE, host, "journals", _unit] => Some(Placement::below(above, Role::journal_of(host))),
        [above @ .., BOOTSTRAP, "containers", name] => Some(container_log(above, BOOTSTRAP, name)),
        [above @ .., CONTROL_PLANE, host, "containers", name] => Some(container_log(above, host, name)),
        [above @ .., "resources", name] if name.contains(".json") => Some(Placement::below(above, Role::Unknown)),
        _ => None,
    }
}

/// `<container>-<id>.log`. The file names no pod, so the host stands in for one.
fn container_log(above: &[&str], host: &str, file: &str) -> Placement {
    let Some(name) = file.strip_suffix(".log") else { return Placement::Aside };
    let container = match name.rsplit_once('-') {
        Some((container, _id)) => container,
        None => name,
    };
    Placement::below(above, Role::container("", host, container, file))
}

pub(super) fn is_secret(parts: &[&str]) -> bool {
    let is_state = parts.last().is_some_and(|name| name.starts_with(".openshift_install_state"));
    is_state || is_dumped_secret(parts)
}

/// The installer dumps its Cluster API objects as `<Kind>-<namespace>-<name>.yaml`. The Secrets hold Ignition data.
pub(super) fn is_dumped_secret(parts: &[&str]) -> bool {
    match parts {
        [.., "clusterapi" | ".clusterapi_output", name] => name.starts_with("Secret-") && name.contains(".yaml"),
        _ => false,
    }
}
