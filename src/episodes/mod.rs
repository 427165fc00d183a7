//! The stretches of a machine's life, such as its joining and its updates, and those of the cluster's.
//!
//! Invariant: a kind of episode is one file here and a row in `RECOGNISERS`. Lanes,
//! JSON and the page know only `Episode`, so they need no change to show a new one.

mod boot;
mod controller_down;
mod decision;
mod drawing;
mod episode;
mod join;
mod not_ready;
mod operator;
mod outage;
mod pool_update;
mod release;
mod removal;
mod update;
mod waterfall;

pub(crate) use boot::BOOT;
pub(crate) use controller_down::CONTROLLER_DOWN;
pub(crate) use decision::Motive;
pub(crate) use drawing::{Drawing, Ending, Look, Phase, Stretch};
pub use episode::EpisodeKind;
pub(crate) use episode::{Episode, Wait, WaitGround};
pub(crate) use join::JOINING;
pub(crate) use not_ready::NOT_READY;
pub(crate) use operator::{OPERATOR_DEGRADED, OperatorTrouble};
pub(crate) use outage::{ApiStage, DIES_WITHIN, OUTAGE};
pub(crate) use release::{INSTALL, LAST_OPERATOR, UPGRADE};
pub(crate) use removal::{INTERRUPTION, REMOVAL};
use rustc_hash::FxHashMap;
pub(crate) use update::{UPDATE, UpdatePart, UpdateStep};
pub(crate) use waterfall::{Outcome, ReleasePart, Waterfall};

use crate::lifecycle::{History, Subject};
use crate::model::{Entry, EntryKey, MachineId};

/// Finds every episode of one kind.
enum Recogniser {
    OfMachine(fn(Subject<'_>) -> Vec<Episode>),
    /// It is also given the cluster's episodes from the rows above it.
    OfCluster(fn(&History, &[Episode]) -> Vec<Episode>),
    /// It is also given those of all machines.
    FromMachines(fn(&History, &[&Episode]) -> Vec<Episode>),
}

/// Where episodes overlap on a lane, a later row is drawn over an earlier one.
const RECOGNISERS: &[Recogniser] = &[
    Recogniser::OfMachine(join::recognise),
    Recogniser::OfMachine(not_ready::recognise),
    Recogniser::OfMachine(update::recognise),
    Recogniser::OfMachine(boot::recognise),
    Recogniser::OfMachine(removal::interruptions),
    Recogniser::OfMachine(removal::recognise),
    Recogniser::OfCluster(controller_down::recognise),
    Recogniser::OfCluster(outage::recognise),
    Recogniser::FromMachines(pool_update::recognise),
    Recogniser::OfCluster(release::recognise),
    Recogniser::OfCluster(operator::recognise),
];

pub(crate) struct Episodes {
    by_machine: Vec<Vec<Episode>>,
    of_cluster: Vec<Episode>,
    pub(crate) waterfall: Option<Waterfall>,
    /// Such as `update: cordon`, for the entries that are a step of a machine's episode.
    labels: FxHashMap<EntryKey, String>,
}

impl Episodes {
    pub(crate) fn recognise(history: &History) -> Self {
        let mut this = Self {
            by_machine: history.subjects().map(|_| Vec::new()).collect(),
            of_cluster: Vec::new(),
            waterfall: None,
            labels: FxHashMap::default(),
        };
        for recogniser in RECOGNISERS {
            match recogniser {
                Recogniser::OfMachine(recognise) => {
                    for subject in history.subjects() {
                        this.by_machine[subject.id.index()].extend(recognise(subject));
                    }
                }
                Recogniser::OfCluster(recognise) => this.of_cluster.extend(recognise(history, &this.of_cluster)),
                Recogniser::FromMachines(recognise) => {
                    let of_machines: Vec<&Episode> = this.by_machine.iter().flatten().collect();
                    this.of_cluster.extend(recognise(history, &of_machines));
                }
            }
        }
        this.waterfall = Waterfall::of(history, &this.of_cluster);
        for episode in this.by_machine.iter().flatten() {
            // A table of boots is not written when they happen.
            for step in episode.steps.iter().filter(|step| step.moment.time() == step.moment.entry.time()) {
                this.labels.insert(step.moment.entry.key(), label(episode.kind, step.name));
            }
        }
        this
    }

    pub(crate) fn label_of(&self, entry: &Entry) -> Option<&str> {
        if entry.is_lifecycle() { self.labels.get(&entry.key()).map(String::as_str) } else { None }
    }

    /// In the order of the table.
    pub(crate) fn of_machine(&self, id: MachineId) -> &[Episode] {
        &self.by_machine[id.index()]
    }

    /// In order of time.
    pub(crate) fn of_machine_kind(
        &self,
        id: MachineId,
        kind: EpisodeKind,
    ) -> impl DoubleEndedIterator<Item = &Episode> {
        self.of_machine(id).iter().filter(move |episode| episode.kind == kind)
    }

    /// In the order of the table.
    pub(crate) fn of_cluster(&self) -> &[Episode] {
        &self.of_cluster
    }

    /// The install, and then each upgrade.
    pub(crate) fn releases(&self) -> impl Iterator<Item = &Episode> {
        self.of_cluster().iter().filter(|episode| [INSTALL, UPGRADE].contains(&episode.kind))
    }

    pub(crate) fn of_cluster_kind(&self, kind: EpisodeKind) -> impl DoubleEndedIterator<Item = &Episode> {
        self.of_cluster.iter().filter(move |episode| episode.kind == kind)
    }
}

fn label(kind: EpisodeKind, step: &str) -> String {
    let (kind, step) = (kind.as_str().replace('-', " "), step.replace('_', " "));
    if kind == step { step } else { format!("{kind}: {step}") }
}
