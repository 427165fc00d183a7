//! The block of JSON that the page's script reads.
//!
//! Machines, entries and strings are each listed once. Everything else refers to them by their index.

use std::collections::BTreeMap;

use serde::Serialize;

use super::chart::Chart;
use super::choice;
use super::entries::{Entries, EntryData, NANOS_PER_MILLI};
use super::machines::{MachineData, Machines};
use super::narrowing::Narrowed;
use super::room::{Room, size_of};
use crate::cluster::view::{JOINING, Rows};
use crate::model::{Entry, Heading, MachineId};
use crate::report::machines::stage_columns;
use crate::report::selection::Report;
use crate::report::updates::UpdateRow;
use crate::text::count;

/// For the names of the fields, the origin and the notices.
const ROOM_FOR_THE_FRAME: usize = 2000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PageData {
    /// The midnight that entries' times count from, in Unix milliseconds.
    origin: i64,
    #[serde(flatten)]
    headings: Headings,
    #[serde(flatten)]
    chart: Chart,
    /// Worst first.
    machines: Vec<MachineData>,
    /// For each machine, the entries that are about it though they may not name it.
    cited: Vec<Vec<usize>>,
    machines_left_out: Option<String>,
    entries_left_out: Option<String>,
    urls: BTreeMap<usize, usize>,
    entries: Vec<EntryData>,
    strings: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Headings {
    /// The titles of each machine's `stages`.
    columns: Vec<String>,
    meanings: Vec<Heading>,
    /// The titles of each update's `cells`.
    update_columns: Vec<&'static str>,
}

impl PageData {
    pub(super) fn of(report: Report<'_>, narrowed: &Narrowed<'_>, rows: &Rows, room: Room) -> Self {
        let stages = stage_columns(report);
        let headings = Headings::of(stages.iter().map(|stage| stage.heading.clone()).collect());
        let Machines { chart, list: machines, left_out } = Machines::of(report, &stages);
        let citations: usize = machines.iter().map(MachineData::room_for_citations).sum();
        let spent = ROOM_FOR_THE_FRAME + size_of(&headings) + size_of(&chart) + size_of(&machines) + citations;

        let ids: Vec<MachineId> = machines.iter().map(|machine| machine.id).collect();
        let room = Room::new(room.left().saturating_sub(spent));
        let mut entries = Entries::new(report, rows, &narrowed.key_events, ids.iter().copied(), room);
        choice::fill(&mut entries, report, narrowed, &ids, rows);
        let taken: Vec<Entry> = entries.taken.keys().copied().collect();
        let places = |cited: &[Entry]| cited.iter().filter_map(|entry| taken.binary_search(entry).ok()).collect();
        Self {
            origin: entries.origin.unix_nanos() / NANOS_PER_MILLI,
            headings,
            chart,
            cited: machines.iter().map(|machine| places(&machine.cited)).collect(),
            machines,
            machines_left_out: machines_notice(left_out),
            entries_left_out: entries_notice(&taken, &narrowed.key_events, rows),
            urls: entries.urls,
            entries: entries.taken.into_values().collect(),
            strings: entries.strings.list,
        }
    }
}

impl Headings {
    fn of(mut meanings: Vec<Heading>) -> Self {
        let heading = |name: &str, meaning: &str| Heading { name: name.to_owned(), meaning: meaning.to_owned() };
        meanings.push(heading("to Ready", "The whole way, from the new Machine to a Ready Node."));
        let columns = meanings.iter().map(|column| column.name.clone()).collect();
        meanings.push(heading(
            JOINING.name,
            "In the chart only: time on the way that belongs to no stage, mostly because the files lack a milestone.",
        ));
        Self { columns, meanings, update_columns: UpdateRow::titles() }
    }
}

fn machines_notice(left_out: usize) -> Option<String> {
    let machines = count(left_out, "machine");
    (left_out > 0).then(|| {
        format!(
            "To keep this page small, it leaves out the {machines} in least trouble. `machline machines` lists all."
        )
    })
}

fn entries_notice(taken: &[Entry], key_events: &[Entry], rows: &Rows) -> Option<String> {
    // A key event may be about a machine without being among its rows.
    let beside_rows = key_events.iter().filter(|entry| rows.row_of(entry).is_none()).count();
    let all = rows.len() + beside_rows;
    let left_out = all.checked_sub(taken.len()).filter(|&left_out| left_out > 0)?;
    let key_left_out = key_events.iter().filter(|entry| taken.binary_search(entry).is_err()).count();
    let of_key_events = match key_left_out {
        0 => "All key events are here".to_owned(),
        _ => format!("That includes {}", count(key_left_out, "key event")),
    };
    Some(format!(
        "To keep this page small, {} of {all} were left out, and the machines in trouble came first. \
         {of_key_events}; `machline timeline` lists the rest.",
        count(left_out, "entry"),
    ))
}
