//! Sorting the hosts' lines by who wrote them, and finding each host's ailments.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::ailment::{Ailment, Symptom};
use super::complaints;
use super::line::HostLine;
use super::progress::Progress;
use super::units::Units;
use crate::identity::{Roster, is_localhost};
use crate::load::TextStore;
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
    /// Most telling first.
    pub(crate) ailments: Vec<Ailment>,
}

impl HostLog {
    pub(crate) fn moment(&self, entry: Entry) -> Moment {
        Moment::new(entry, if self.is_guess { Basis::Guessed } else { Basis::Stated })
    }

    /// The lines that show an ailment.
    pub(crate) fn grounds(&self, ailment: &Ailment) -> Vec<Moment> {
        [&ailment.why].into_iter().chain(&ailment.signs).map(|&entry| self.moment(entry)).collect()
    }

    /// It calls itself `localhost` to the end.
    pub(crate) fn is_nameless(&self) -> bool {
        self.name.as_ref().is_some_and(|name| is_localhost(name.as_bytes()))
    }

    pub(crate) fn vital_ailment(&self) -> Option<&Ailment> {
        self.ailments.first().filter(|ailment| ailment.is_vital)
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Writer {
    Machine(MachineId),
    /// A file that is no known machine's may still hold several hosts.
    Stranger {
        file: FileId,
        name: Option<String>,
    },
}

/// In the order of their machines, and then those of no machine.
pub(crate) struct HostLogs(Vec<HostLog>);

impl HostLogs {
    pub(crate) fn read(rows: &Rows, texts: &TextStore, roster: &Roster, facts: &[Fact], causes: &Causes) -> Self {
        let of_hosts = facts.iter().filter(|fact| fact.entry.source() == Source::Node);
        let facts: FxHashMap<EntryKey, &Fact> = of_hosts.map(|fact| (fact.entry.key(), fact)).collect();
        let mut reader = texts.reader();
        let mut logs = Vec::new();
        for (writer, entries) in by_writer(rows, texts, roster) {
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
                ailments: ailments(&lines, causes),
            });
        }
        Self(logs)
    }

    pub(crate) fn of_machine(&self, id: MachineId) -> Option<&HostLog> {
        let at = self.0.partition_point(|log| log.machine.is_some_and(|other| other < id));
        self.0.get(at).filter(|log| log.machine == Some(id))
    }

    pub(crate) fn of_strangers(&self) -> impl Iterator<Item = &HostLog> {
        self.0.iter().filter(|log| log.machine.is_none())
    }
}

fn by_writer(rows: &Rows, texts: &TextStore, roster: &Roster) -> BTreeMap<Writer, Vec<Entry>> {
    let mut reader = texts.reader();
    let mut writers: BTreeMap<Writer, Vec<Entry>> = BTreeMap::new();
    for (row, entry) in rows.iter().enumerate().filter(|(_, entry)| entry.source() == Source::Node) {
        let file = entry.file();
        let sure = rows.links(row).iter().find(|link| link.via == Via::Host).map(|link| link.machine);
        let writer = match sure.or(roster.guessed_writer(file)) {
            Some(id) => Writer::Machine(id),
            None if roster.has_several_hosts(file) => {
                let name = reader.with_mention(&entry, |mention| lossy(mention.host).into_owned());
                Writer::Stranger { file, name: name.split('.').next().map(str::to_owned) }
            }
            None => Writer::Stranger { file, name: None },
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

/// Those that keep the host from working come first, and among them the one that the others follow from.
fn ailments(lines: &[HostLine<'_>], causes: &Causes) -> Vec<Ailment> {
    let (units, progress) = (Units::follow(lines), Progress::of(lines));
    let mut all = units.ailments(&progress, causes);
    all.extend(complaints::standing(lines, &units, &progress, causes));
    all.extend(units.hang(&progress, causes));
    all.extend(complaints::halt(lines, &progress, causes));
    // Whatever stopped the boot is vital, though nobody knew its name.
    let is_stopped = all.iter().any(|ailment| ailment.symptom == Symptom::Halted);
    if is_stopped && let Some(first) = all.first_mut() {
        first.is_vital = true;
    }
    all.sort_by_key(|ailment| !ailment.is_vital);
    let mut told = Vec::new();
    all.retain(|ailment| {
        let is_new = !told.contains(&ailment.why);
        told.push(ailment.why);
        is_new
    });
    all
}
