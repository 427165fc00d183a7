//! What each lane shows, for the explorer and the HTML page alike. A lane is the drawings of some episodes.

use crate::cluster::Cluster;
use crate::cluster::view::{Drawing, Ending, Look};
use crate::model::MachineId;
use crate::vocab::Severity;

pub(crate) fn of_machine(cluster: &Cluster, id: MachineId) -> Drawing {
    let mut lane = Drawing::default();
    for episode in cluster.all_episodes().of_machine(id) {
        lane.add(&episode.drawing);
    }
    // Only the diagnosis can tell an update that is slow from one that will never end.
    let is_broken = cluster.findings_about(id).next().is_some_and(|finding| finding.severity == Severity::Error);
    for sign in lane.signs.iter_mut().filter(|sign| is_broken && sign.ending == Ending::Going) {
        sign.ending = Ending::Stuck;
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
        match self.drawing.signs.last().map(|sign| sign.ending) {
            Some(Ending::Going) => "going on",
            Some(_) => "done",
            None => self.drawing.stretches.last().map_or("", |stretch| stretch.phase.name),
        }
    }

    pub(crate) fn shows_trouble(&self) -> bool {
        self.drawing.stretches.last().is_some_and(|stretch| stretch.phase.look == Look::Crossed)
    }
}

/// One for each name that has something to draw. Trouble comes first, and a cause above its effects.
pub(crate) fn of_cluster(cluster: &Cluster) -> Vec<ClusterLane> {
    let mut lanes: Vec<ClusterLane> = Vec::new();
    for episode in cluster.all_episodes().of_cluster().iter().filter(|episode| !episode.drawing.is_empty()) {
        let name = episode.drawing.lane.as_deref().or(episode.name.as_deref()).unwrap_or(episode.kind.as_str());
        match lanes.iter_mut().find(|lane| lane.name == name) {
            Some(lane) => lane.drawing.add(&episode.drawing),
            None => lanes.push(ClusterLane { name: name.to_owned(), drawing: episode.drawing.clone() }),
        }
    }
    let (mut troubled, calm): (Vec<_>, Vec<_>) = lanes.into_iter().partition(ClusterLane::shows_trouble);
    troubled.reverse();
    troubled.into_iter().chain(calm).collect()
}
