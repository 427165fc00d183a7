//! What each host's own journal or console says is wrong with it, in any wording.
//!
//! Invariant: a failure is something that the log does not show the host getting past.

mod errors;
mod failure;
mod line;
mod units;

use std::collections::BTreeMap;

pub(crate) use failure::{HostFailure, Symptom};
use line::{HostLine, Progress};
use rustc_hash::FxHashMap;
use units::Units;

use crate::identity::{Roster, is_localhost};
use crate::load::{Objects, TextStore};
use crate::model::{Basis, Entry, EntryKey, Fact, FileId, MachineId, Moment};
use crate::parse::lines::Dialect;
use crate::rules::Causes;
use crate::text::{lossy, one_line};
use crate::timeline::Rows;
use crate::vocab::{Level, Source, Via};

const EXCERPT_LINES: u32 = 100;
/// A kubelet can log errors by the million. Only the last ones can still stand.
const MOST_LEVELLED_LINES: usize = 20_000;

/// All that one host wrote about itself.
pub(crate) struct HostLog {
    pub(crate) machine: Option<MachineId>,
    /// That `machine` wrote it is an inference.
    pub(crate) is_guess: bool,
    pub(crate) is_bootstrap_host: bool,
    /// It is so short that someone must have chosen its lines.
    pub(crate) is_excerpt: bool,
    pub(crate) last_line: Entry,
    /// What its last line calls the host.
    pub(crate) name: Option<String>,
    /// What is wrong with it, or with several things the one that the others follow from.
    pub(crate) failure: Option<HostFailure>,
}

impl HostLog {
    pub(crate) fn moment(&self, entry: Entry) -> Moment {
        Moment::new(entry, if self.is_guess { Basis::Guessed } else { Basis::Stated })
    }

    /// The lines that show its failure.
    pub(crate) fn evidence(&self) -> impl Iterator<Item = Moment> {
        self.failure
            .iter()
            .flat_map(|failure| {
                [&failure.why].into_iter().chain(&failure.signs).chain(failure.lead.iter().map(|(entry, _)| entry))
            })
            .map(|&entry| self.moment(entry))
    }

    /// It calls itself `localhost` to the end.
    pub(crate) fn is_nameless(&self) -> bool {
        self.name.as_ref().is_some_and(|name| is_localhost(name.as_bytes()))
    }

    pub(crate) fn vital_failure(&self) -> Option<&HostFailure> {
        self.failure.as_ref().filter(|failure| failure.is_vital)
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Writer {
    Machine(MachineId),
    /// A file that is no known machine's may still hold several hosts.
    Unknown {
        file: FileId,
        name: Option<String>,
    },
}

/// In the order of their machines, and then those of no machine.
pub(crate) struct HostLogs(Vec<HostLog>);

impl HostLogs {
    pub(crate) fn read(
        rows: &Rows,
        texts: &TextStore,
        roster: &Roster,
        objects: &Objects,
        facts: &[Fact],
        causes: &Causes,
    ) -> Self {
        let of_hosts = facts.iter().filter(|fact| fact.entry.source() == Source::Node);
        let facts: FxHashMap<EntryKey, &Fact> = of_hosts.map(|fact| (fact.entry.key(), fact)).collect();
        let mut reader = texts.reader();
        let mut logs = Vec::new();
        for (writer, entries) in by_writer(rows, texts, roster) {
            // A collected log is read closely only where it can show a failure that matters: not for a Node that is
            // Ready, and not for a host that is no longer among the Nodes.
            let is_collected = entries.iter().all(|entry| texts.files.log(entry.file()).is_some_and(|log| !log.loose));
            let is_settled = match writer {
                Writer::Machine(id) => roster
                    .get(id)
                    .node_object
                    .and_then(|node| objects.node(node))
                    .is_some_and(|node| node.ready == Some(true)),
                Writer::Unknown { .. } => objects.nodes().next().is_some(),
            };
            if is_collected && is_settled {
                continue;
            }
            let mut lines = Vec::new();
            for entry in without_old_errors(entries) {
                let is_console = texts.files.log(entry.file()).is_some_and(|log| log.dialect == Dialect::Console);
                lines.push(HostLine::read(entry, facts.get(&entry.key()).copied(), is_console, &mut reader));
            }
            let Some(last_line) = lines.last().map(|line| line.entry) else { continue };
            let name = reader.with_mention(&last_line, |mention| one_line(&lossy(mention.host)));
            logs.push(HostLog {
                machine: if let Writer::Machine(id) = writer { Some(id) } else { None },
                is_guess: lines.iter().any(|line| roster.guessed_writer(line.entry.file()).is_some()),
                is_bootstrap_host: roster.is_of_bootstrap_host(last_line.file()),
                is_excerpt: last_line.line() <= EXCERPT_LINES,
                last_line,
                name: Some(name).filter(|name| !name.is_empty()),
                failure: first_failure(&lines, causes),
            });
        }
        Self(logs)
    }

    pub(crate) fn of_machine(&self, id: MachineId) -> Option<&HostLog> {
        let at = self.0.partition_point(|log| log.machine.is_some_and(|other| other < id));
        self.0.get(at).filter(|log| log.machine == Some(id))
    }

    pub(crate) fn of_unknown_hosts(&self) -> impl Iterator<Item = &HostLog> {
        self.0.iter().filter(|log| log.machine.is_none())
    }
}

fn by_writer(rows: &Rows, texts: &TextStore, roster: &Roster) -> BTreeMap<Writer, Vec<Entry>> {
    let mut reader = texts.reader();
    let mut writers: BTreeMap<Writer, Vec<Entry>> = BTreeMap::new();
    let is_of_host_log = |entry: &Entry| entry.source() == Source::Node && texts.files.log(entry.file()).is_some();
    for (row, entry) in rows.iter().enumerate().filter(|(_, entry)| is_of_host_log(entry)) {
        let file = entry.file();
        let sure = rows.links(row).iter().find(|link| link.via == Via::Host).map(|link| link.machine);
        let writer = match sure.or(roster.guessed_writer(file)) {
            Some(id) => Writer::Machine(id),
            None if roster.has_several_hosts(file) => {
                let name = reader.with_mention(&entry, |mention| lossy(mention.host).into_owned());
                Writer::Unknown { file, name: name.split('.').next().map(str::to_owned) }
            }
            None => Writer::Unknown { file, name: None },
        };
        writers.entry(writer).or_default().push(entry);
    }
    writers
}

fn without_old_errors(mut entries: Vec<Entry>) -> Vec<Entry> {
    let levelled = entries.iter().filter(|entry| entry.level() >= Level::Warning).count();
    let mut surplus = levelled.saturating_sub(MOST_LEVELLED_LINES);
    entries.retain(|entry| {
        let is_surplus = surplus > 0 && entry.level() >= Level::Warning;
        surplus -= usize::from(is_surplus);
        !is_surplus
    });
    entries
}

/// One that keeps the host from working comes first, and among those the one that the others follow from.
fn first_failure(lines: &[HostLine<'_>], causes: &Causes) -> Option<HostFailure> {
    let (units, progress) = (Units::follow(lines), Progress::of(lines));
    let mut all = Vec::from_iter(errors::failed_script(lines, &progress, causes));
    all.extend(units.failures(&progress, causes));
    all.extend(errors::crash_loop(lines, causes));
    all.extend(errors::lasting(lines, &units, &progress, causes));
    all.extend(units.hang(&progress, causes));
    all.extend(errors::halt(lines, &progress, causes));
    // Whatever stopped the boot is vital, though nobody knew its name.
    let is_stopped = all.iter().any(|failure| failure.symptom == Symptom::Halted);
    let first = all.into_iter().min_by_key(|failure| !failure.is_vital && !is_stopped)?;
    Some(HostFailure { is_vital: first.is_vital || is_stopped, ..first })
}
