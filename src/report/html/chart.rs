//! The page's chart of lanes. Positions are percentages of its width.
//!
//! The tuple structs are the arrays that the page's script takes apart.

use serde::Serialize;

use crate::cluster::Cluster;
use crate::lifecycle::Subject;
use crate::report::lanes::{Axis, Lane, Phase};

const TICKS: usize = 8;

#[derive(Default, Serialize)]
pub(super) struct Chart {
    ticks: Vec<Tick>,
    /// Where time is left out.
    cuts: Vec<f64>,
    outages: Vec<OutageBar>,
    /// One for each machine, to be written beside the rest of its data.
    #[serde(skip)]
    pub(super) lanes: Vec<LaneData>,
}

#[derive(Default, Serialize)]
pub(super) struct LaneData {
    segments: Vec<SegmentBar>,
    endings: Vec<EndingMark>,
}

/// Position and label.
#[derive(Serialize)]
struct Tick(f64, String);

/// Component, start and end.
#[derive(Serialize)]
struct OutageBar(String, f64, f64);

/// Phase, start, end and duration.
#[derive(Serialize)]
struct SegmentBar(Phase, f64, f64, String);

/// Kind and position.
#[derive(Serialize)]
struct EndingMark(String, f64);

/// The only place where lanes become page data.
pub(super) fn chart(cluster: &Cluster, subjects: &[Subject<'_>]) -> Chart {
    let lanes: Vec<Lane> = subjects.iter().map(|subject| Lane::of(*subject)).collect();
    let axis = Axis::of(lanes.iter());
    let at = |time| percent(axis.position(time));

    let mut chart = Chart { cuts: axis.cuts().map(percent).collect(), ..Chart::default() };
    for (position, label) in axis.ticks(TICKS) {
        chart.ticks.push(Tick(percent(position), label));
    }
    for outage in &cluster.diagnosis.outages {
        let until = outage.until.unwrap_or(cluster.history.now);
        chart.outages.push(OutageBar(outage.component.to_string(), at(outage.from), at(until)));
    }
    for lane in &lanes {
        let mut data = LaneData::default();
        for &(phase, from, to) in &lane.segments {
            data.segments.push(SegmentBar(phase, at(from), at(to), to.since(from).to_string()));
        }
        for &(ending, time) in &lane.endings {
            data.endings.push(EndingMark(format!("{ending:?}").to_lowercase(), at(time)));
        }
        chart.lanes.push(data);
    }
    chart
}

/// To three decimals, which is finer than any screen.
fn percent(fraction: f64) -> f64 {
    (fraction * 1e5).round() / 1e3
}
