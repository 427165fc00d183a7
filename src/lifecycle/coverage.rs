//! What the files can show, so that "did not happen" is told from "not in these files".
//!
//! Only this file asks where objects and logs came from. A check may call something missing only if it is
//! `Shown::Absent`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::records::Records;
use crate::identity::Roster;
use crate::load::{Dating, Files, Health, Objects, Plan};
use crate::model::{Component, Duty, FileId, Kind, ObjectId, Shown, is_lifecycle_namespace, is_platform_namespace};
use crate::time::Timestamp;
use crate::vocab::Source;

/// How many of a kind's objects the files hold.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Listed {
    None,
    /// People filter tables, and damage loses objects.
    Some,
    All,
}

impl Listed {
    pub(crate) fn any(self) -> bool {
        self != Self::None
    }

    /// What it means that an object of the kind is, or is not, in the files.
    pub(crate) fn shows<T>(self, object: Option<T>) -> Shown<T> {
        Shown::of(object, self == Self::All)
    }
}

pub(crate) struct Coverage {
    pub(crate) machines: Listed,
    pub(crate) nodes: Listed,
    pub(crate) csrs: Listed,
    /// The namespace and the name of each managed cluster of which the files hold a Node.
    clusters_with_nodes: FxHashSet<(String, String)>,
    /// Some objects were lost to damage.
    pub(crate) has_damage: bool,
    /// The files state when they were taken. Otherwise `now` is only their newest time, and a wait may be longer than it seems.
    pub(crate) states_now: bool,
    /// A kubelet that waits files a new CSR every 15 minutes, so a list of CSRs or an approver's log would show one.
    pub(crate) would_show_csr: bool,
    pub(crate) has_bootstrap_log: bool,
    /// Pods of the platform other than the lifecycle's own.
    pub(crate) has_platform_pods: bool,
    /// Some collectors leave the certificate out of a CSR.
    pub(crate) shows_certificates: bool,
    /// How many pods serve configs, whether or not they left a log.
    pub(crate) config_servers: usize,
    /// For each pod of each component, when its log starts.
    log_starts: Vec<(Component, Timestamp)>,
    /// The logs that a collector saved from a pod. Any other may be an excerpt.
    whole_logs: FxHashSet<FileId>,
}

impl Coverage {
    pub(super) fn of(
        files: &Files,
        dating: &Dating,
        objects: &Objects,
        health: &Health,
        roster: &Roster,
        has_damage: bool,
    ) -> Self {
        let listed = |kind| {
            let mut own = objects.of_kind(kind).peekable();
            if own.peek().is_none() {
                Listed::None
            } else if has_damage || own.any(|(_, object)| object.is_from_table) {
                Listed::Some
            } else {
                Listed::All
            }
        };
        let mut by_pod: FxHashMap<_, (Component, Timestamp)> = FxHashMap::default();
        for (file, log) in files.logs().filter(|(_, log)| log.source != Source::Pod) {
            if let (Some(component), Some(period)) = (log.component, dating.period(file)) {
                let (_, start) =
                    by_pod.entry((component.name(), log.pod.as_deref())).or_insert((component, period.from));
                *start = period.from.min(*start);
            }
        }
        let (nodes, csrs) = (listed(Kind::Node), listed(Kind::Csr));
        // A must-gather has no file for a kind of which there is no object.
        let has_empty_list = nodes.any() && files.bundle.has_must_gather && !health.lacks_csrs;
        let has_approver_log = by_pod.values().any(|(component, _)| component.does(Duty::ApproveClientCsr));
        let has_nameless =
            csrs == Listed::Some && roster.csrs.iter().any(|csr| csr.machine.is_none() && csr.approved.is_none());
        let servers = || Component::all().filter(|component| component.does(Duty::ServeConfig));
        let joined = roster.machines.iter().filter(|machine| machine.node_object.is_some());
        let clusters = joined.filter_map(|machine| managed_cluster(objects, machine.machine_object?));
        Self {
            clusters_with_nodes: clusters.collect(),
            machines: listed(Kind::Machine),
            csrs,
            would_show_csr: !has_damage && !has_nameless && (csrs.any() || has_approver_log || has_empty_list),
            config_servers: objects
                .pods()
                .filter(|(_, pod, _)| servers().any(|server| pod.name.starts_with(server.name())))
                .count(),
            nodes,
            has_damage,
            states_now: dating.gathered.is_some(),
            has_platform_pods: files.bundle.ids().any(|file| matches!(files.plan(file), Plan::Pods))
                || objects.pods().any(|(_, pod, _)| {
                    is_platform_namespace(&pod.namespace) && !is_lifecycle_namespace(&pod.namespace)
                }),
            has_bootstrap_log: files.logs().any(|(file, _)| roster.is_of_bootstrap_host(file)),
            shows_certificates: objects.csrs().any(|(_, _, csr)| csr.is_issued),
            log_starts: by_pod.into_values().collect(),
            whole_logs: files.logs().filter(|(_, log)| log.pod.is_some()).map(|(file, _)| file).collect(),
        }
    }

    /// How many Nodes of this machine's own cluster the files hold. A management cluster's are not those.
    pub(super) fn nodes_of(&self, records: Records<'_>) -> Listed {
        let cluster = records.identity.machine_object.and_then(|id| managed_cluster(records.objects, id));
        if cluster.is_none_or(|cluster| self.clusters_with_nodes.contains(&cluster)) {
            self.nodes
        } else {
            Listed::None
        }
    }

    /// Whether a fault in this log has lasted no longer than the log shows.
    pub(crate) fn is_whole_log(&self, file: FileId) -> bool {
        self.whole_logs.contains(&file)
    }

    /// When the log of each pod starts that has this duty.
    pub(crate) fn log_starts(&self, duty: Duty) -> impl Iterator<Item = Timestamp> + Clone {
        self.log_starts.iter().filter(move |(component, _)| component.does(duty)).map(|&(_, start)| start)
    }

    pub(crate) fn has_log_for(&self, duty: Duty) -> bool {
        self.log_starts(duty).next().is_some()
    }

    pub(crate) fn log_start(&self, component: Component) -> Option<Timestamp> {
        self.log_starts.iter().filter(|&&(logged, _)| logged == component).map(|&(_, start)| start).min()
    }
}

/// `None` for a Machine of the cluster that holds it.
fn managed_cluster(objects: &Objects, machine: ObjectId) -> Option<(String, String)> {
    let object = objects.get(machine);
    let name = objects.machine(machine)?.cluster.clone()?;
    (object.flavour.namespace() != Some(&object.namespace)).then(|| (object.namespace.clone(), name))
}
