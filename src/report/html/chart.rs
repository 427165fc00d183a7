//! The page's chart of lanes. Positions are percentages of its width.
//!
//! The tuple structs are the arrays that the page's script takes apart.

use serde::Serialize;

use super::room::cut;
use crate::cluster::Cluster;
use crate::cluster::view::{Drawing, Ending, Look, Subject};
use crate::report::axis::{Axis, Tick};
use crate::report::lanes;

const TICKS: usize = 8;
/// Ticks and cuts that lie closer than this, in percent, cannot be told apart.
const FINEST_MARK: f64 = 0.5;
const MOST_CLUSTER_LANES: usize = 20;
/// A node that flaps has more stretches than a lane has pixels. It shows the latest.
const MOST_MARKS_A_LANE: usize = 100;
const LONGEST_NAME: usize = 253;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Chart {
    ticks: Vec<TickMark>,
    /// Where time is left out.
    cuts: Vec<f64>,
    cluster_lanes: Vec<ClusterLaneData>,
    /// One for each machine, to be written beside the rest of its data.
    #[serde(skip)]
    pub(super) lanes: Vec<LaneData>,
}

#[derive(Default, Serialize)]
pub(super) struct LaneData {
    segments: Vec<SegmentBar>,
    endings: Vec<EndingMark>,
}

#[derive(Serialize)]
struct ClusterLaneData {
    name: String,
    word: &'static str,
    troubled: bool,
    #[serde(flatten)]
    lane: LaneData,
}

/// Position and label.
#[derive(Serialize)]
struct TickMark(f64, String);

/// Phase, look, start, end and duration.
#[derive(Serialize)]
struct SegmentBar(&'static str, Look, f64, f64, String);

/// Kind and position.
#[derive(Serialize)]
struct EndingMark(Ending, f64);

/// The only place where lanes become page data.
pub(super) fn chart(cluster: &Cluster, subjects: &[Subject<'_>]) -> Chart {
    let drawings: Vec<Drawing> = subjects.iter().map(|subject| lanes::of_machine(cluster, subject.id)).collect();
    let mut cluster_lanes = lanes::of_cluster(cluster);
    cluster_lanes.truncate(MOST_CLUSTER_LANES);
    let axis = Axis::of(drawings.iter().chain(cluster_lanes.iter().map(|lane| &lane.drawing)));
    let mut chart = Chart { cuts: axis.cuts().map(percent).collect(), ..Chart::default() };
    for Tick { position, label } in axis.ticks(TICKS) {
        chart.ticks.push(TickMark(percent(position), label));
    }
    chart.cuts.dedup_by(|next, last| *next - *last < FINEST_MARK);
    chart.ticks.dedup_by(|next, last| next.0 - last.0 < FINEST_MARK);
    for lane in cluster_lanes {
        let (word, troubled) = (lane.word(), lane.shows_trouble());
        chart.cluster_lanes.push(ClusterLaneData {
            lane: place(&lane.drawing, &axis),
            name: cut(&lane.name, LONGEST_NAME).into_owned(),
            word,
            troubled,
        });
    }
    chart.lanes = drawings.iter().map(|drawing| place(drawing, &axis)).collect();
    chart
}

fn place(drawing: &Drawing, axis: &Axis) -> LaneData {
    let at = |time| percent(axis.position(time));
    let mut data = LaneData::default();
    for stretch in latest(&drawing.stretches) {
        let (phase, period) = (stretch.phase, stretch.period);
        data.segments.push(SegmentBar(
            phase.name,
            phase.look,
            at(period.from),
            at(period.until),
            period.length().rounded(),
        ));
    }
    for sign in latest(&drawing.signs) {
        data.endings.push(EndingMark(sign.ending, at(sign.time)));
    }
    data
}

fn latest<T>(marks: &[T]) -> &[T] {
    &marks[marks.len().saturating_sub(MOST_MARKS_A_LANE)..]
}

/// To three decimals, which is finer than any screen.
fn percent(fraction: f64) -> f64 {
    (fraction * 1e5).round() / 1e3
}
