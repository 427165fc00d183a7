//! What the gather-extra step of OpenShift's CI writes. Its lists of objects are known by content, as loose files.

use super::role::{Layout, Placement, Role};

pub(super) const LAYOUT: Layout = Layout { place, side_folders: &["metrics", "oc_cmds"] };

fn place(parts: &[&str]) -> Option<Placement> {
    match parts {
        [above @ .., "nodes", host, name] if name.starts_with("journal") => {
            Some(Placement::below(above, Role::journal_of(host)))
        }
        [above @ .., "nodes", _host, name] if name.contains("console") || name.contains("serial") => {
            Some(Placement::below(above, Role::Unknown))
        }
        // Profiles and hardware listings, in a must-gather too.
        [.., "nodes", _host, _name] => Some(Placement::Aside),
        [above @ .., "pods", name] if name.contains(".log") && name.matches('_').count() >= 2 => {
            Some(Placement::below(above, container_log(name)?))
        }
        _ => None,
    }
}

/// `<namespace>_<pod>_<container>[_previous].log[.gz]`.
fn container_log(file: &str) -> Option<Role> {
    let (name, _compression) = file.rsplit_once(".log")?;
    let mut fields = name.split('_');
    let namespace = fields.next()?;
    let pod = fields.next()?;
    let container = fields.next()?;
    Some(Role::container(namespace, pod, container, file))
}
