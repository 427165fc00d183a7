//! What each lane shows, for the explorer and the HTML page alike. A lane is the drawings of some episodes.

use crate::cluster::Cluster;
use crate::episodes::{Drawing, Look};
use crate::model::MachineId;

pub(crate) fn of_machine(cluster: &Cluster, id: MachineId) -> Drawing {
    let mut lane = Drawing::default();
    for episode in cluster.episodes.of_machine(id) {
        lane.add(&episode.drawing);
    }
    lane
}

/// The episodes of one part of the cluster, such as a controller.
pub(crate) struct ClusterLane {
    pub(crate) name: String,
    pub(crate) drawing: Drawing,
}

impl ClusterLane {
    /// A word for what it shows, to stand where a machine's state does.
    pub(crate) fn word(&self) -> &'static str {
        self.drawing.stretches.last().map_or("", |stretch| stretch.phase.name)
    }

    pub(crate) fn shows_trouble(&self) -> bool {
        self.drawing.stretches.last().is_some_and(|stretch| stretch.phase.look == Look::Crossed)
    }
}

/// One for each name that has something to draw.
pub(crate) fn of_cluster(cluster: &Cluster) -> Vec<ClusterLane> {
    let mut lanes: Vec<ClusterLane> = Vec::new();
    for episode in cluster.episodes.of_cluster().iter().filter(|episode| !episode.drawing.is_empty()) {
        let name = episode.name.as_deref().unwrap_or(episode.kind.as_str());
        match lanes.iter_mut().find(|lane| lane.name == name) {
            Some(lane) => lane.drawing.add(&episode.drawing),
            None => lanes.push(ClusterLane { name: name.to_owned(), drawing: episode.drawing.clone() }),
        }
    }
    lanes
}
