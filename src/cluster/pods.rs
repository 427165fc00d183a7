//! What ran on each machine.

use std::collections::BTreeMap;

use crate::lifecycle::History;
use crate::load::other_pods;
use crate::model::{FileId, MachineId};
use crate::parse::objects::{Body, Object, Pod};
use crate::timeline::Rows;
use crate::vocab::{Source, Via};

#[derive(Clone)]
pub(crate) struct PlacedPod {
    pub(crate) namespace: String,
    pub(crate) name: String,
    pub(crate) machine: MachineId,
    /// `None` for a pod that is known only by its logs.
    pub(crate) status: Option<Pod>,
    pub(crate) logs: Vec<FileId>,
}

impl PlacedPod {
    pub(crate) fn restarts(&self) -> usize {
        self.status
            .iter()
            .flat_map(|pod| &pod.containers)
            .fold(0, |sum, container| container.restarts.saturating_add(sum))
    }
}

pub(crate) struct Pods {
    /// By namespace and name. Those that ran on no known machine are left out.
    pub(crate) placed: Vec<PlacedPod>,
}

impl Pods {
    pub(super) fn of(history: &History) -> Self {
        let (roster, files) = (&history.roster, &history.files);
        let others = other_pods(files);
        let mut placed: BTreeMap<(&str, &str), PlacedPod> = BTreeMap::new();
        for Object { name, namespace, created, body, .. } in
            history.objects.iter().map(|(_, object)| object).chain(&others)
        {
            let Body::Pod(pod) = body else { continue };
            let Some(machine) = pod.node.as_ref().and_then(|node| roster.owner(node, created.unwrap_or(history.now)))
            else {
                continue;
            };
            let own = PlacedPod {
                namespace: namespace.clone(),
                name: name.clone(),
                machine,
                status: Some(pod.clone()),
                logs: Vec::new(),
            };
            placed.insert((namespace, name), own);
        }
        for (file, log) in files.logs() {
            let (namespace, Some(name)) = (log.namespace.as_deref().unwrap_or_default(), log.pod.as_deref()) else {
                continue;
            };
            // A static pod's name ends with its Node's.
            let mut ends = [0].into_iter().chain(name.match_indices('-').map(|(at, _)| at + 1)).map(|at| &name[at..]);
            if !placed.contains_key(&(namespace, name))
                && let Some(machine) = ends.find_map(|end| roster.owner(end, history.now))
            {
                let own = PlacedPod {
                    namespace: namespace.to_owned(),
                    name: name.to_owned(),
                    machine,
                    status: None,
                    logs: Vec::new(),
                };
                placed.insert((namespace, name), own);
            }
            placed.get_mut(&(namespace, name)).into_iter().for_each(|pod| pod.logs.push(file));
        }
        Self { placed: placed.into_values().collect() }
    }

    /// For each file, whether it is the log of a pod on one of `machines`.
    pub(super) fn logs_on(&self, history: &History, machines: &[MachineId]) -> Vec<bool> {
        let mut is_there = vec![false; history.files.bundle.ids().count()];
        for file in self.placed.iter().filter(|pod| machines.contains(&pod.machine)).flat_map(|pod| &pod.logs) {
            is_there[file.index()] = true;
        }
        is_there
    }

    /// The rows that the hosts or their pods wrote.
    pub(super) fn written_on(&self, history: &History, rows: &Rows, machines: &[MachineId]) -> Rows {
        let by_pod = self.logs_on(history, machines);
        let by_host = rows.map_links(|links| {
            links.listed.iter().any(|link| link.via == Via::Host && machines.contains(&link.machine))
        });
        let is_guessed = |file: FileId| history.roster.guessed_writer(file).is_some_and(|id| machines.contains(&id));
        rows.keeping(|entry| {
            by_pod[entry.file.index()]
                || (entry.source == Source::Node && (*by_host.get(entry.links) || is_guessed(entry.file)))
        })
    }
}
