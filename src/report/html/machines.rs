//! The machines on the page, worst first, for as long as there is room.

use serde::Serialize;

use super::chart::{Chart, LaneData, chart};
use super::room::{Room, cut, size_of};
use crate::cluster::view::Subject;
use crate::model::{Entry, MachineId};
use crate::report::machines::{StageColumn, stage_cell, to_ready_cell};
use crate::report::selection::Report;
use crate::report::story;
use crate::report::updates::{self, UpdateRow};
use crate::vocab::{Milestone, Severity, State};

const ROOM_FOR_MACHINES: usize = 700_000;
/// More than fit.
const MOST_MACHINES: usize = 2000;
const LONGEST_NAME: usize = 253;
const MOST_IDENTITIES: usize = 200;
const MOST_UPDATES: usize = 20;
const MOST_CITED: usize = 20;
/// The number of an entry in a list.
const BYTES_A_CITATION: usize = 6;

pub(super) struct Machines {
    pub(super) chart: Chart,
    pub(super) list: Vec<MachineData>,
    pub(super) left_out: usize,
}

#[derive(Serialize)]
pub(super) struct MachineData {
    #[serde(skip)]
    pub(super) id: MachineId,
    name: String,
    short: String,
    state: State,
    /// Of its worst finding that lasts.
    severity: Option<Severity>,
    identities: Vec<String>,
    /// Its state, and its reboots, updates and spells, in words.
    story: String,
    #[serde(flatten)]
    lane: LaneData,
    /// A cell for each stage, and last the time that it took to become Ready.
    stages: Vec<String>,
    updates: Vec<UpdateData>,
    /// The entries that are about it though they may not name it.
    #[serde(skip)]
    pub(super) cited: Vec<Entry>,
}

#[derive(Serialize)]
struct UpdateData {
    /// Its place among the updates of all machines, in order of time.
    order: usize,
    stuck: bool,
    cells: Vec<String>,
}

impl Machines {
    pub(super) fn of(report: Report<'_>, columns: &[StageColumn]) -> Self {
        let subjects = report.subjects_worst_first();
        let candidates = &subjects[..subjects.len().min(MOST_MACHINES)];
        let mut chart = chart(report.cluster, candidates);
        let updates = updates::selected(report);
        let (mut room, mut list) = (Room::new(ROOM_FOR_MACHINES), Vec::new());
        for (&subject, lane) in candidates.iter().zip(chart.lanes.drain(..)) {
            let machine = MachineData::of(report, subject, lane, columns, &updates);
            if !room.spend(size_of(&machine) + machine.room_for_citations()) {
                break;
            }
            list.push(machine);
        }
        Self { left_out: subjects.len() - list.len(), chart, list }
    }
}

impl MachineData {
    fn of(
        report: Report<'_>,
        subject: Subject<'_>,
        lane: LaneData,
        columns: &[StageColumn],
        updates: &[UpdateRow<'_>],
    ) -> Self {
        let cluster = report.cluster;
        let name = |name: &str| cut(name, LONGEST_NAME).into_owned();
        let mut stages: Vec<String> = columns.iter().map(|column| stage_cell(subject, column.end)).collect();
        stages.push(to_ready_cell(subject));
        let own_updates = updates.iter().enumerate().filter(|(_, row)| row.subject.id == subject.id);
        let update = |(order, row): (usize, &UpdateRow<'_>)| UpdateData {
            order,
            stuck: row.is_stuck,
            cells: row.cells().iter().map(|cell| name(cell)).collect(),
        };
        Self {
            id: subject.id,
            name: name(subject.name()),
            short: name(cluster.names.short(subject.name())),
            state: subject.state(),
            severity: cluster
                .findings_about(subject.id)
                .find(|finding| finding.until.is_none())
                .map(|finding| finding.severity),
            identities: subject.identity.identities().take(MOST_IDENTITIES).map(|each| name(each)).collect(),
            story: story::told(cluster, subject, None),
            lane,
            stages,
            updates: own_updates.rev().take(MOST_UPDATES).map(update).collect(),
            cited: cited(report, subject),
        }
    }

    pub(super) fn room_for_citations(&self) -> usize {
        "[],".len() + self.cited.len() * BYTES_A_CITATION
    }
}

fn cited(report: Report<'_>, subject: Subject<'_>) -> Vec<Entry> {
    // It may be one of many that its request does not list.
    let mut cited = Vec::from_iter(subject.entry(Milestone::IgnitionRequested));
    for part in report.cluster.findings_about(subject.id).filter_map(|finding| finding.part_about(subject.id)) {
        // A part about many machines cites a line for each, and each has its own by its link.
        let is_own = |entry: &&Entry| {
            let links = report.cluster.links(entry);
            part.machines.len() == 1 || links.listed.is_empty() || links.has(subject.id)
        };
        cited.extend(part.evidence.iter().take(MOST_CITED).filter(is_own));
    }
    cited
}
