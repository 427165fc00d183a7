//! What differs between two snapshots: one cluster at two times, or two clusters.
//!
//! Invariant: what one side's files cannot show is not a difference.

mod findings;
mod machines;
mod messages;
mod objects;
mod stages;

use findings::FindingChanges;
pub(crate) use machines::MachineChange;
pub(crate) use objects::{ObjectChange, OperatorChange};
pub(crate) use stages::SlowerStage;

use crate::diagnose::Diagnosis;
use crate::episodes::{Episodes, INSTALL};
use crate::lifecycle::History;
use crate::model::MachineId;
use crate::patterns::{Census, Pattern};
use crate::time::Timestamp;
use crate::timeline::Rows;

#[derive(Clone, Copy)]
pub(crate) struct Side<'a> {
    pub(crate) history: &'a History,
    pub(crate) episodes: &'a Episodes,
    pub(crate) diagnosis: &'a Diagnosis,
    /// Those whose messages are compared.
    pub(crate) rows: &'a Rows,
    pub(crate) census: &'a Census,
}

impl Side<'_> {
    fn install_start(self) -> Option<Timestamp> {
        Some(self.episodes.of_cluster_kind(INSTALL).next()?.start.time())
    }
}

pub(crate) struct Diff {
    pub(crate) is_one_cluster: bool,
    pub(crate) findings: FindingChanges,
    pub(crate) machines: Vec<MachineChange>,
    pub(crate) operators: Vec<OperatorChange>,
    pub(crate) objects: Vec<ObjectChange>,
    pub(crate) stages: Vec<SlowerStage>,
    /// Those of the later side that are new or far more frequent. First come the failures, earliest first, and then the
    /// others, most frequent first.
    pub(crate) patterns: Vec<Pattern>,
    /// For two clusters, the time from which the second one's are counted.
    pub(crate) install_start: Option<Timestamp>,
}

impl Diff {
    /// `whole_logs` gives all that some hosts of `before` logged.
    pub(crate) fn of(before: Side<'_>, after: Side<'_>, whole_logs: &dyn Fn(Vec<MachineId>) -> Rows) -> Self {
        let is_one_cluster = is_one_cluster(before, after);
        Self {
            is_one_cluster,
            findings: FindingChanges::of(before, after, is_one_cluster),
            machines: if is_one_cluster { machines::by_name(before, after) } else { machines::by_pool(before, after) },
            operators: objects::operators(before, after),
            objects: if is_one_cluster { objects::others(before, after) } else { Vec::new() },
            stages: stages::slower(before, after, is_one_cluster),
            patterns: messages::new_or_more_frequent(before, after, whole_logs),
            install_start: after.install_start().filter(|_| !is_one_cluster),
        }
    }
}

/// A cluster that was made from another's image has its id, and bare-metal clusters share their hosts' names.
fn is_one_cluster(before: Side<'_>, after: Side<'_>) -> bool {
    let [id_before, id_after] =
        [before, after].map(|side| side.history.version().and_then(|it| it.cluster_id.as_ref()));
    let has_machines = |side: Side<'_>| side.history.subjects().next().is_some();
    let shares_machines = !has_machines(before)
        || !has_machines(after)
        || before.history.subjects().any(|subject| machines::namesake(subject, after).is_some());
    match id_before.zip(id_after) {
        Some((one, other)) => one == other && (shares_machines || before.install_start() == after.install_start()),
        None => shares_machines,
    }
}
