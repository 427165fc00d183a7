//! Which of a run's files are worth downloading.

use super::storage::Object;
use crate::bundle::{Role, is_secret_path, role_of_path};
use crate::model::is_lifecycle_namespace;

/// The lists of gather-extra that a diagnosis reads.
const LISTS: [&str; 13] = [
    "machines",
    "machinesets",
    "nodes",
    "csr",
    "events",
    "pods",
    "machineconfigpools",
    "machineconfignodes",
    "clusterversion",
    "clusteroperators",
    "infrastructures",
    "baremetalhosts",
    "machines.cluster.x-k8s.io",
];
/// A list this short is empty, or is the notice that it was removed.
const EMPTY_LIST_BYTES: u64 = 200;
/// Past these sizes a file adds too little to a first look.
const LARGEST_STEP_LOG: u64 = 4 << 20;
const LARGEST_INTERVALS: u64 = 8 << 20;
const LONGEST_NAME: usize = 255;

#[derive(Clone, Copy)]
pub(crate) enum Want<'a> {
    /// What a diagnosis starts from.
    First,
    /// Those of the hosts that this accepts.
    Journals(&'a dyn Fn(&str) -> bool),
    EveryLog,
}

/// Whether a name can be a path below a folder, on any system.
pub(super) fn is_safe(name: &str) -> bool {
    let is_plain = |part: &str| {
        !matches!(part, "" | "." | "..")
            && part.len() <= LONGEST_NAME
            && !part.contains(|c: char| c.is_control() || c == '\\')
    };
    name.split('/').all(is_plain)
        && !name.starts_with(".machline")
        && !name.split('/').next().is_some_and(|top| top.contains(':'))
}

fn file_name(object: &Object) -> &str {
    object.name.rsplit('/').next().unwrap_or_default()
}

fn is_list(object: &Object) -> bool {
    let stem = file_name(object).trim_end_matches(".gz").strip_suffix(".json");
    // Other steps save objects too, as they were before the tests.
    let is_of_gather = !object.name.contains("/junit/") && !object.name.contains("/oc_cmds/");
    is_of_gather && stem.is_some_and(|stem| LISTS.contains(&stem))
}

pub(super) fn is_archive(object: &Object, start: &str) -> bool {
    file_name(object).starts_with(start) && [".tar", ".tgz"].iter().any(|ending| file_name(object).contains(ending))
}

/// Whether it says something of the cluster or the job, as against the bookkeeping that every run has.
pub(super) fn has_content(object: &Object) -> bool {
    !matches!(file_name(object), "started.json" | "finished.json")
}

pub(super) fn choose<'o>(objects: &'o [Object], want: Want<'_>) -> Vec<&'o Object> {
    let has_lists = objects
        .iter()
        .any(|object| is_list(object) && file_name(object).starts_with("nodes") && object.size > EMPTY_LIST_BYTES);
    let is_wanted = |object: &&Object| {
        let role = role_of_path(&object.name);
        match (want, &role) {
            _ if is_secret_path(&object.name) => false,
            (Want::Journals(is_of_interest), Role::Journal { host: Some(host) }) => is_of_interest(host),
            (Want::Journals(_), _) => false,
            (Want::First, _) => is_needed_first(object, &role, has_lists),
            (Want::EveryLog, _) => is_needed_first(object, &role, has_lists) || is_log(object, &role),
        }
    };
    objects.iter().filter(is_wanted).collect()
}

fn is_needed_first(object: &Object, role: &Role, has_lists: bool) -> bool {
    let name = file_name(object);
    match role {
        // How a container's last run ended shows whether the API server was down.
        Role::Container(log) => !role.is_only_for_browsing() || is_lifecycle_namespace(&log.namespace),
        Role::Journal { host } => host.is_none(),
        Role::Audit => false,
        Role::Unknown if name == "build-log.txt" => object.name == name || object.size <= LARGEST_STEP_LOG,
        Role::Unknown if is_intervals(name) => name.starts_with("e2e-timelines_") || object.size <= LARGEST_INTERVALS,
        Role::Unknown => {
            let is_console =
                object.name.contains("-console/") && name != "finished.json" && !name.starts_with("sidecar");
            is_list(object)
                || is_console
                || (object.name.contains("/nodes/") && (name.contains("console") || name.contains("serial")))
                || matches!(name, "finished.json" | "started.json" | "junit_operator.xml")
                || (name.starts_with(".openshift_install") && name.contains(".log"))
                || is_archive(object, "log-bundle")
                || (is_archive(object, "must-gather") && !has_lists)
        }
        _ => true,
    }
}

fn is_intervals(name: &str) -> bool {
    name.contains(".json")
        && ["e2e-timelines_spyglass", "e2e-intervals_spyglass", "e2e-events_"]
            .iter()
            .any(|start| name.starts_with(start))
}

fn is_log(object: &Object, role: &Role) -> bool {
    let name = file_name(object);
    *role != Role::Unknown
        || name == "build-log.txt"
        || name.trim_end_matches(".gz").ends_with(".log")
        || is_intervals(name)
}
