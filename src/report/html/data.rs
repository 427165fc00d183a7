//! The block of JSON that the page's script reads.
//!
//! Machines, entries and strings are each listed once. Everything else refers to them by their index.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};

use super::chart::{Chart, LaneData, chart};
use super::entries::{ChosenEntry, Strings, choose};
use crate::diagnose::Finding;
use crate::lifecycle::Subject;
use crate::model::{Entry, EntryKey, MachineId};
use crate::report::machines::{StageColumn, stage_cell, stage_columns};
use crate::report::selection::Report;
use crate::report::updates::{self, UpdateRow};
use crate::text::count;
use crate::time::Timestamp;
use crate::timeline::Rows;
use crate::vocab::{Milestone, Severity, State, Via};

const PROBLEMS_SHOWN: usize = 100;
const MOST_CITED_A_MACHINE: usize = 20;
const NANOS_PER_MILLI: i64 = 1_000_000;
/// An entry's flags have its level in the two bits below these.
const KEY_FLAG: u8 = 1 << 2;
const HARMLESS_FLAG: u8 = 1 << 3;
const UNDATED_FLAG: u8 = 1 << 4;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PageData {
    title: String,
    headline: String,
    /// The midnight that entries' times count from, in Unix milliseconds.
    origin: i64,
    /// The titles of each machine's `stages`.
    columns: Vec<&'static str>,
    #[serde(flatten)]
    chart: Chart,
    /// Worst first.
    machines: Vec<MachineData>,
    /// The titles of each update's `cells`.
    update_columns: Vec<&'static str>,
    updates: Vec<UpdateData>,
    findings: Vec<FindingData>,
    /// What to say if there are none.
    no_findings: &'static str,
    checked: Vec<String>,
    problems: Vec<String>,
    left_out: Option<String>,
    /// By the number of a file's name, for those that were downloaded.
    urls: BTreeMap<usize, String>,
    entries: Vec<EntryData>,
    strings: Vec<String>,
}

#[derive(Serialize)]
struct MachineData {
    name: String,
    short: String,
    state: State,
    /// Of its worst finding.
    severity: Option<Severity>,
    identities: Vec<String>,
    #[serde(flatten)]
    lane: LaneData,
    stages: Vec<String>,
    /// The time that it took to become Ready.
    total: Option<String>,
    /// The entries that findings cite about it.
    key: Vec<usize>,
}

#[derive(Serialize)]
struct UpdateData {
    machine: usize,
    cells: Vec<String>,
}

#[derive(Serialize)]
struct FindingData {
    title: String,
    severity: Severity,
    certain: bool,
    summary: String,
    because: Vec<String>,
    owner: String,
    steps: Vec<String>,
    machines: Vec<usize>,
    evidence: Vec<EvidenceData>,
}

#[derive(Serialize)]
struct EvidenceData {
    row: usize,
    /// The line that is meant, which need not be the row's first.
    quote: String,
}

/// `source`, `message`, `label` and `file` are numbers of strings.
struct EntryData {
    /// Milliseconds since the origin.
    time: i64,
    source: usize,
    flags: u8,
    message: usize,
    /// Machines, counted from 1 so that a link by timing can be negative.
    links: Vec<i64>,
    label: usize,
    file: usize,
    line: u32,
    record: u64,
}

/// As an array, since the names of the fields would take more room than their values.
impl Serialize for EntryData {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { time, source, flags, message, links, label, file, line, record } = self;
        (time, source, flags, message, links, label, file, line, record).serialize(serializer)
    }
}

impl PageData {
    pub(super) fn of(report: Report<'_>, rows: &Rows) -> Self {
        let cluster = report.cluster;
        let subjects = report.subjects_worst_first();
        let mut strings = Strings::default();
        let chosen = choose(report, rows, &mut strings);
        let builder = PageBuilder::new(report, rows, &subjects, &chosen);

        let (mut entries, mut urls) = (Vec::new(), BTreeMap::new());
        for each in &chosen {
            let (files, file) = (&cluster.history.files, each.entry.file());
            if let Some(url) = files.url(file) {
                urls.entry(strings.number(files.name(file))).or_insert_with(|| url.to_owned());
            }
            entries.push(builder.entry(each, &mut strings));
        }
        let columns = stage_columns(report);
        let mut chart = chart(cluster, &subjects);
        let mut machines = Vec::new();
        for (&subject, lane) in subjects.iter().zip(chart.lanes.drain(..)) {
            machines.push(builder.machine(subject, lane, &columns));
        }
        let update = |row: &UpdateRow<'_>| {
            Some(UpdateData { machine: builder.index_of_machine(row.subject.id)?, cells: row.cells() })
        };
        Self {
            title: cluster.describe(),
            headline: report.headline(),
            origin: builder.origin.unix_nanos() / NANOS_PER_MILLI,
            columns: columns.iter().map(|column| column.title).collect(),
            chart,
            machines,
            update_columns: UpdateRow::titles(),
            updates: updates::selected(report).iter().filter_map(update).collect(),
            findings: report.findings().into_iter().map(|finding| builder.finding(finding)).collect(),
            no_findings: cluster.checked().in_place_of_findings(),
            checked: cluster.checked().sentences(),
            problems: rows.timeline().problems().iter().take(PROBLEMS_SHOWN).map(ToString::to_string).collect(),
            left_out: builder.left_out_notice(),
            urls,
            entries,
            strings: strings.into_list(),
        }
    }
}

/// Knows where each machine and each entry is on the page.
struct PageBuilder<'a> {
    report: Report<'a>,
    rows: &'a Rows,
    origin: Timestamp,
    machine_indexes: FxHashMap<MachineId, usize>,
    entry_indexes: FxHashMap<EntryKey, usize>,
}

impl<'a> PageBuilder<'a> {
    fn new(report: Report<'a>, rows: &'a Rows, subjects: &[Subject<'_>], chosen: &[ChosenEntry]) -> Self {
        Self {
            report,
            rows,
            origin: chosen.first().map_or(report.cluster.history.now, |first| first.entry.time()).midnight(),
            machine_indexes: subjects.iter().enumerate().map(|(index, subject)| (subject.id, index)).collect(),
            entry_indexes: chosen.iter().enumerate().map(|(index, each)| (each.entry.key(), index)).collect(),
        }
    }

    fn index_of_entry(&self, entry: &Entry) -> Option<usize> {
        self.entry_indexes.get(&entry.key()).copied()
    }

    fn index_of_machine(&self, id: MachineId) -> Option<usize> {
        self.machine_indexes.get(&id).copied()
    }

    fn entry(&self, chosen: &ChosenEntry, strings: &mut Strings) -> EntryData {
        let history = &self.report.cluster.history;
        let entry = &chosen.entry;
        let mut flags = entry.level() as u8;
        if chosen.is_key {
            flags |= KEY_FLAG;
        }
        if entry.is_harmless() {
            flags |= HARMLESS_FLAG;
        }
        if !entry.is_dated() {
            flags |= UNDATED_FLAG;
        }
        let mut links = Vec::new();
        for link in self.rows.timeline().links(entry).favouring(self.report.machines).iter() {
            let Some(index) = self.index_of_machine(link.machine) else { continue };
            let number = index as i64 + 1;
            links.push(if link.via == Via::Timing { -number } else { number });
        }
        EntryData {
            time: entry.time().since(self.origin).as_nanos() / NANOS_PER_MILLI,
            source: strings.number(entry.source().as_str()),
            file: strings.number(history.files.name(entry.file())),
            label: strings.number(self.report.cluster.label_of(entry).unwrap_or_default()),
            flags,
            message: chosen.message,
            links,
            line: entry.line(),
            record: history.files.record(entry),
        }
    }

    fn machine(&self, subject: Subject<'_>, lane: LaneData, columns: &[StageColumn]) -> MachineData {
        let cluster = self.report.cluster;
        let identity = subject.identity;
        let mut key = Vec::new();
        for finding in cluster.findings_about(subject.id) {
            if let Some(part) = finding.part_about(subject.id) {
                // A part about thousands of machines cites a line for each, and each has its own by its link.
                let cited = part.evidence.iter().take(MOST_CITED_A_MACHINE);
                key.extend(cited.filter_map(|entry| self.index_of_entry(entry)));
            }
        }
        // It may be one of a crowd that its request does not list.
        key.extend(subject.entry(Milestone::IgnitionRequested).and_then(|entry| self.index_of_entry(&entry)));
        MachineData {
            name: identity.name.clone(),
            short: cluster.names.short(&identity.name).to_owned(),
            state: subject.state(),
            severity: cluster.findings_about(subject.id).next().map(|finding| finding.severity),
            identities: [identity.node.as_slice(), &identity.instances, &identity.addresses, &identity.csrs].concat(),
            lane,
            stages: columns.iter().map(|column| stage_cell(subject, column.end)).collect(),
            total: subject.time_to_ready().map(|took| took.rounded()),
            key,
        }
    }

    fn finding(&self, finding: Finding) -> FindingData {
        let mut machines = Vec::new();
        for part in &finding.parts {
            machines.extend(part.machines.iter().filter_map(|&id| self.index_of_machine(id)));
        }
        let mut evidence = Vec::new();
        for each in &finding.evidence {
            let quote = each.message.lines().next().unwrap_or_default().to_owned();
            evidence.extend(self.index_of_entry(&each.entry).map(|row| EvidenceData { row, quote }));
        }
        FindingData {
            title: finding.title(),
            because: self.report.cluster.causes_in_words(&finding),
            severity: finding.severity,
            certain: finding.certain,
            summary: finding.summary,
            owner: finding.owner,
            steps: finding.next_steps,
            machines,
            evidence,
        }
    }

    fn left_out_notice(&self) -> Option<String> {
        let left_out = self.rows.iter().filter(|entry| self.index_of_entry(entry).is_none()).count();
        if left_out == 0 {
            return None;
        }
        Some(format!(
            "To keep this page small, {} of {} were left out. \
             All key events are here; `machline timeline` lists the rest.",
            count(left_out, "entry"),
            self.rows.len()
        ))
    }
}
