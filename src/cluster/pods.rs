//! What ran on each machine.

use std::collections::BTreeMap;

use crate::lifecycle::History;
use crate::model::{FileId, MachineId};
use crate::parse::objects::{Body, Object, Pod};
use crate::rules::Phrase;
use crate::time::Timestamp;
use crate::timeline::Rows;
use crate::vocab::{Source, Via};

#[derive(Clone)]
pub(crate) struct PlacedPod {
    pub(crate) namespace: String,
    pub(crate) name: String,
    pub(crate) machine: MachineId,
    /// `None` for a pod that is known only by its logs, or that is gone.
    pub(crate) status: Option<Pod>,
    pub(crate) logs: Vec<FileId>,
    /// When it came to the machine, and when it ended or was removed.
    pub(crate) came: Option<Timestamp>,
    pub(crate) went: Option<Timestamp>,
}

impl PlacedPod {
    fn new(namespace: &str, name: &str, machine: MachineId, status: Option<&Pod>) -> Self {
        Self {
            namespace: namespace.to_owned(),
            name: name.to_owned(),
            machine,
            came: status.and_then(|pod| pod.started),
            went: status.and_then(|pod| pod.ended),
            status: status.cloned(),
            logs: Vec::new(),
        }
    }

    /// Only Events and the kubelet remember it.
    pub(crate) fn is_gone(&self) -> bool {
        self.status.is_none() && self.logs.is_empty()
    }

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
    /// `others` are the pods that step one did not read.
    pub(super) fn of(history: &History, others: &[Object]) -> Self {
        let (roster, files) = (&history.roster, &history.files);
        let mut placed: BTreeMap<(&str, &str), PlacedPod> = BTreeMap::new();
        for Object { name, namespace, created, body, .. } in
            history.objects.iter().map(|(_, object)| object).chain(others)
        {
            let Body::Pod(pod) = body else { continue };
            let owner = |node| roster.owner(node, created.unwrap_or(history.now)).or(roster.owner(node, history.now));
            if let Some(machine) = pod.node.as_deref().and_then(owner) {
                placed.insert((namespace, name), PlacedPod::new(namespace, name, machine, Some(pod)));
            }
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
                placed.insert((namespace, name), PlacedPod::new(namespace, name, machine, None));
            }
            placed.get_mut(&(namespace, name)).into_iter().for_each(|pod| pod.logs.push(file));
        }
        Self { placed: placed.into_values().collect() }
    }

    /// Those on `machine`, and those that are gone, of which `mentions` tell. These are in order of time.
    pub(super) fn ever_on(&self, history: &History, machine: MachineId, mentions: &Rows) -> Vec<PlacedPod> {
        let own = self.placed.iter().filter(|pod| pod.machine == machine);
        let mut pods: BTreeMap<_, _> =
            own.map(|pod| ((pod.namespace.clone(), pod.name.clone()), pod.clone())).collect();
        let mut texts = history.texts.reader();
        for entry in mentions.iter() {
            let message = texts.message(&entry);
            let (arrival, departure) = (Phrase::PodArrives.tail_of(&message), Phrase::PodLeaves.tail_of(&message));
            for (namespace, name) in pods_named_in(arrival.or(departure).unwrap_or_default()) {
                let new = || PlacedPod::new(namespace, name, machine, None);
                let pod = pods.entry((namespace.to_owned(), name.to_owned())).or_insert_with(new);
                // A kubelet that starts again is told of all its pods again.
                if arrival.is_some() {
                    pod.came.get_or_insert(entry.time());
                } else if pod.status.is_none() {
                    pod.went = Some(entry.time());
                }
            }
        }
        pods.into_values().collect()
    }

    /// For each file, the machine that wrote all of it, if that is known.
    pub(super) fn writers(&self, history: &History) -> Vec<Option<MachineId>> {
        let mut writers = Vec::from_iter(history.files.bundle.ids().map(|file| history.roster.guessed_writer(file)));
        for pod in &self.placed {
            pod.logs.iter().for_each(|file| writers[file.index()] = Some(pod.machine));
        }
        writers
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

/// As `namespace/name`, or as an old kubelet's `name_namespace(uid)`.
fn pods_named_in(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split([' ', '"', '[', ']', ',', '=']).filter_map(|word| {
        word.split_once('/')
            .or_else(|| word.split_once('(')?.0.split_once('_').map(|(name, namespace)| (namespace, name)))
    })
}
