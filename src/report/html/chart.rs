//! The page's lanes. Its script fits the axis to the machines that a search finds, so these hold times.
//!
//! The tuple structs are the arrays that the script takes apart.

use serde::Serialize;

use super::entries::NANOS_PER_MILLI;
use super::room::cut;
use crate::cluster::Cluster;
use crate::cluster::view::{Drawing, Ending, Look, Subject};
use crate::report::lanes;
use crate::time::Timestamp;

const MOST_CLUSTER_LANES: usize = 20;
/// A node that flaps has more stretches than a lane has pixels. It shows the latest.
const MOST_MARKS_A_LANE: usize = 100;
const LONGEST_NAME: usize = 253;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Chart {
    gather: i64,
    is_dated: bool,
    cluster_lanes: Vec<ClusterLaneData>,
    /// One for each machine, to be written beside the rest of its data.
    #[serde(skip)]
    pub(super) lanes: Vec<LaneData>,
}

#[derive(Serialize)]
pub(super) struct LaneData {
    segments: Vec<SegmentBar>,
    endings: Vec<EndingMark>,
}

#[derive(Serialize)]
struct ClusterLaneData {
    name: String,
    word: &'static str,
    troubled: bool,
    /// The id of the first finding about it.
    finding: Option<String>,
    #[serde(flatten)]
    lane: LaneData,
}

/// Phase, look, start, end and duration.
#[derive(Serialize)]
struct SegmentBar(&'static str, Look, i64, i64, String);

/// Kind and time.
#[derive(Serialize)]
struct EndingMark(Ending, i64);

/// The only place where lanes become page data.
pub(super) fn chart(cluster: &Cluster, subjects: &[Subject<'_>]) -> Chart {
    // As the entries' times are counted.
    let at = |time: Timestamp| time.since(cluster.gathered_at().midnight()).as_nanos().div_euclid(NANOS_PER_MILLI);
    let data = |drawing: &Drawing| LaneData {
        segments: Vec::from_iter(latest(&drawing.stretches).iter().map(|stretch| {
            let (phase, period) = (stretch.phase, stretch.period);
            SegmentBar(phase.name, phase.look, at(period.from), at(period.until), period.length().rounded())
        })),
        endings: latest(&drawing.signs).iter().map(|sign| EndingMark(sign.ending, at(sign.time))).collect(),
    };
    let parts = lanes::of_cluster(cluster).into_iter().filter(|lane| !lane.is_of_release).take(MOST_CLUSTER_LANES);
    Chart {
        gather: at(cluster.gathered_at()),
        is_dated: cluster.is_dated(),
        cluster_lanes: Vec::from_iter(parts.map(|lane| ClusterLaneData {
            lane: data(&lane.drawing),
            name: cut(&lane.name, LONGEST_NAME).into_owned(),
            word: lane.word,
            troubled: lane.is_troubled,
            finding: lane.findings(cluster).next().map(|finding| finding.id.clone()),
        })),
        lanes: subjects.iter().map(|subject| data(&lanes::of_machine(cluster, subject.id))).collect(),
    }
}

fn latest<T>(marks: &[T]) -> &[T] {
    &marks[marks.len().saturating_sub(MOST_MARKS_A_LANE)..]
}
