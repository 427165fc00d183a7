//! The table of recognisers, and running them.

use super::episode::{Episode, EpisodeKind};
use super::{controller_down, join, removal};
use crate::lifecycle::{History, Subject};
use crate::model::MachineId;

/// Finds every episode of one kind.
enum Recogniser {
    OfMachine(fn(Subject<'_>) -> Vec<Episode>),
    OfCluster(fn(&History) -> Vec<Episode>),
}

/// Where episodes overlap on a lane, a later row is drawn over an earlier one.
const RECOGNISERS: &[Recogniser] = &[
    Recogniser::OfMachine(join::recognise),
    Recogniser::OfMachine(removal::recognise),
    Recogniser::OfCluster(controller_down::recognise),
];

pub(crate) struct Episodes {
    by_machine: Vec<Vec<Episode>>,
    of_cluster: Vec<Episode>,
}

impl Episodes {
    pub(crate) fn recognise(history: &History) -> Self {
        let mut this = Self { by_machine: history.subjects().map(|_| Vec::new()).collect(), of_cluster: Vec::new() };
        for recogniser in RECOGNISERS {
            match recogniser {
                Recogniser::OfMachine(recognise) => {
                    for subject in history.subjects() {
                        this.by_machine[subject.id.index()].extend(recognise(subject));
                    }
                }
                Recogniser::OfCluster(recognise) => this.of_cluster.extend(recognise(history)),
            }
        }
        this
    }

    /// In the order of the table.
    pub(crate) fn of_machine(&self, id: MachineId) -> &[Episode] {
        &self.by_machine[id.index()]
    }

    /// In the order of the table.
    pub(crate) fn of_cluster(&self) -> &[Episode] {
        &self.of_cluster
    }

    pub(crate) fn of_cluster_kind(&self, kind: EpisodeKind) -> impl DoubleEndedIterator<Item = &Episode> {
        self.of_cluster.iter().filter(move |episode| episode.kind == kind)
    }
}
