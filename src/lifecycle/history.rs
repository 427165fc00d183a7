//! All that step one knows about a cluster, and the order in which it is worked out.

use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::coverage::Coverage;
use super::fact_index::{self, FactIndex, whose};
use super::flavours;
use super::hosts::HostLogs;
use super::joining::{FirstMentions, OpenRequests};
use super::milestones::{self, Milestones};
use super::records::Records;
use super::relations::Relations;
use super::state;
use super::subject::Subject;
use crate::identity::{self, Roster};
use crate::load::{Dating, Files, Health, Loaded, Objects, Pending, TextStore};
use crate::model::{
    Duty, Entry, EntryKey, Fact, FactId, FactKind, FileId, Flavour, Flavours, MachineId, ObjectId, Whose,
};
use crate::parse::objects::{ClusterVersion, CsrKind, Object};
use crate::rules::Causes;
use crate::text::count_newlines;
use crate::time::{Period, Span, Timestamp};
use crate::timeline::{Links, Rows, Timeline};
use crate::vocab::{Milestone, Source, State};

pub(crate) struct History {
    pub(crate) files: Arc<Files>,
    pub(crate) dating: Arc<Dating>,
    pub(crate) texts: Arc<TextStore>,
    pub(crate) pending: Pending,
    pub(crate) objects: Objects,
    pub(crate) health: Health,
    pub(crate) facts: Vec<Fact>,
    pub(crate) roster: Roster,
    /// The lifecycle scope.
    rows: Rows,
    pub(crate) coverage: Coverage,
    pub(crate) host_logs: HostLogs,
    /// For errors that no rule made a fact of.
    pub(crate) causes: Causes,
    /// That by which the cluster is known, if the files show any.
    pub(crate) flavour: Option<Flavour>,
    /// For what is said of no machine in particular.
    pub(crate) flavours: Flavours,
    pub(super) relations: Relations,
    /// The gather, else the cluster's newest entry.
    pub(crate) now: Timestamp,
    /// These three have an item for each machine.
    indexes: Vec<FactIndex>,
    pub(super) milestones: Vec<Milestones>,
    pub(super) states: Vec<State>,
    milestone_by_entry: FxHashMap<EntryKey, Milestone>,
    facts_by_object: FxHashMap<ObjectId, Vec<FactId>>,
    facts_by_kind: FxHashMap<FactKind, Vec<FactId>>,
    /// The machines that wrote a journal or a console among the files.
    pub(super) with_own_log: FxHashSet<MachineId>,
}

impl History {
    pub(crate) fn of(loaded: Loaded) -> Self {
        let (roster, guesses) = identity::resolve(&loaded);
        let Loaded { files, dating, texts, pending, objects, health, objects_lost, lifecycle, facts, causes } = loaded;
        let rows = Rows::all(Timeline::of_lifecycle(lifecycle, &texts, &roster, &guesses));
        let now = dating.gathered.unwrap_or_else(|| newest_time(&files, &dating, &rows));
        let coverage = Coverage::of(&files, &dating, &objects, &health, &roster, objects_lost);

        let attribution: Vec<Whose> =
            facts.iter().map(|fact| whose(fact, &roster, &guesses, rows.timeline())).collect();
        let shown = flavours::of_cluster(&files, &objects, &facts, &rows, &texts);
        let of_cluster = shown.unwrap_or_default();
        let indexes = fact_index::build(&roster, &files, &objects, &facts, &attribution, &guesses.queues, of_cluster);
        let records_of = |(identity, index)| Records { identity, index, facts: &facts, objects: &objects, now };
        let records: Vec<Records<'_>> = roster.machines.iter().zip(&indexes).map(records_of).collect();
        let milestones = milestones::find_all(
            &records,
            &FirstMentions::of(&rows, records.len()),
            OpenRequests::of(&facts, &attribution),
        );
        let host_logs = HostLogs::read(&rows, &texts, &roster, &objects, &facts, &causes);
        let judge = |id: MachineId| {
            state::judge(records[id.index()], &milestones[id.index()], host_logs.of_machine(id), &coverage)
        };
        let states = roster.ids().map(judge).collect();
        let made = records.iter().filter(|records| records.identity.is_machine || records.identity.is_assisted);
        let flavour = flavours::headline(made.map(|records| records.flavours()), &objects).or(shown);

        Self {
            flavour,
            flavours: Flavours { of_machine: flavour.unwrap_or_default(), of_cluster },
            relations: Relations::of(&roster, &objects),
            milestone_by_entry: by_entry(&milestones),
            facts_by_object: index(&facts, |fact| fact.object),
            facts_by_kind: index(&facts, |fact| Some(fact.kind())),
            with_own_log: with_own_log(&files, &roster, now),
            files,
            dating,
            texts,
            pending,
            objects,
            health,
            facts,
            roster,
            rows,
            coverage,
            host_logs,
            causes,
            now,
            indexes,
            milestones,
            states,
        }
    }

    pub(crate) fn subject(&self, id: MachineId) -> Subject<'_> {
        let (identity, index) = (self.roster.get(id), &self.indexes[id.index()]);
        Subject {
            history: self,
            id,
            records: Records { identity, index, facts: &self.facts, objects: &self.objects, now: self.now },
        }
    }

    pub(crate) fn subjects(&self) -> impl Iterator<Item = Subject<'_>> + Clone {
        (0..self.states.len() as u32).map(|id| self.subject(MachineId(id)))
    }

    /// The entries of the lifecycle scope.
    pub(crate) fn rows(&self) -> &Rows {
        &self.rows
    }

    /// The machines of an entry of the lifecycle.
    pub(crate) fn links(&self, entry: &Entry) -> Links<'_> {
        self.rows.timeline().links(entry)
    }

    /// Whoever they are about.
    pub(crate) fn facts_of(&self, kind: FactKind) -> impl DoubleEndedIterator<Item = &Fact> {
        self.facts_by_kind.get(&kind).into_iter().flatten().map(|id| &self.facts[id.index()])
    }

    pub(crate) fn facts_within(&self, kind: FactKind, period: Period) -> impl DoubleEndedIterator<Item = &Fact> {
        let all = self.facts_by_kind.get(&kind).map_or(&[][..], Vec::as_slice);
        let begun = &all[all.partition_point(|id| self.facts[id.index()].time() < period.from)..];
        let within = &begun[..begun.partition_point(|id| self.facts[id.index()].time() <= period.until)];
        within.iter().map(|id| &self.facts[id.index()])
    }

    #[inline]
    pub(crate) fn milestone_at(&self, entry: &Entry) -> Option<Milestone> {
        if entry.is_lifecycle() { self.milestone_by_entry.get(&entry.key()).copied() } else { None }
    }

    /// The facts that were read off one object.
    pub(crate) fn facts_from(&self, object: ObjectId) -> impl DoubleEndedIterator<Item = &Fact> {
        self.facts_by_object.get(&object).into_iter().flatten().map(|id| &self.facts[id.index()])
    }

    /// The creation of each pending client CSR that does not say which Node it is for, oldest first.
    pub(crate) fn nameless_csrs(&self) -> Vec<&Fact> {
        let mut pending = Vec::new();
        for csr in self.roster.csrs.iter().filter(|csr| csr.machine.is_none() && csr.kind == Some(CsrKind::Client)) {
            let Some(object) = csr.object.filter(|_| csr.approved.is_none()) else { continue };
            let of_kind = |kind| self.facts_from(object).find(|fact| fact.kind() == kind);
            pending.extend(of_kind(FactKind::CsrCreated).filter(|_| of_kind(FactKind::CsrDeniedCondition).is_none()));
        }
        pending
    }

    /// The assisted installer's word that the whole cluster is installed.
    pub(crate) fn install_completion(&self) -> Option<&Fact> {
        self.facts_of(FactKind::InstallDone).rfind(|fact| fact.says.node.is_none())
    }

    /// The first entry that is from what `oc get` or `oc describe` prints, and so is not exact.
    pub(crate) fn first_row_from_table(&self) -> Option<Entry> {
        self.files.bundle.ids().find(|&file| self.files.is_table(file))?;
        self.rows.iter().find(|entry| self.files.is_table(entry.file()))
    }

    /// Someone cut these few lines out of a log, because they took them to show the trouble.
    pub(crate) fn is_hand_picked(&self, file: FileId) -> bool {
        const MOST_LINES: usize = 30;
        let lines = || self.files.bundle.window(file, 0..u64::MAX).map_or(0, |bytes| count_newlines(&bytes) as usize);
        self.files.log(file).is_none_or(|log| log.loose) && self.files.is_excerpt(file) && lines() <= MOST_LINES
    }

    /// The cluster is still being installed, and not for so long that anything is overdue.
    pub(crate) fn is_being_installed(&self) -> bool {
        const USUAL_INSTALL: Span = Span::minutes(30);
        let mut starts = self.facts_of(FactKind::VersionStarted);
        starts.next().is_some_and(|start| self.now.since(start.time()) < USUAL_INSTALL)
            && self.facts_of(FactKind::VersionCompleted).next().is_none()
    }

    /// From when on an update or a reboot would have left a trace in the controller's log or in Events.
    pub(crate) fn updates_are_shown_since(&self) -> Option<Timestamp> {
        /// Events are kept for this long after their last occurrence.
        const EVENTS_LAST: Span = Span::hours(3);
        let has_events = self.facts.iter().any(|fact| fact.entry.source() == Source::Event && fact.says.node.is_some());
        self.coverage.log_starts(Duty::RollOut).chain(has_events.then(|| self.now - EVENTS_LAST)).min()
    }

    /// What the ClusterVersion says of the release that it is applying.
    pub(crate) fn version_report(&self) -> Option<&Fact> {
        self.facts_of(FactKind::VersionFailing).next().or(self.facts_of(FactKind::VersionProgress).next())
    }

    /// The object that an entry was read off.
    pub(crate) fn object_of(&self, entry: &Entry) -> Option<&Object> {
        self.objects.at(self.texts.place(entry))
    }

    /// A log that the user gave, and of which nothing tells the writer.
    pub(crate) fn log_of_unknown_host(&self) -> Option<&str> {
        let mut logs = self.files.logs().filter(|(_, log)| log.loose && log.source == Source::Node);
        logs.find(|&(file, _)| self.roster.is_of_unknown_host(file)).map(|(file, _)| self.files.name(file))
    }

    /// The entry at which an object was made.
    pub(crate) fn creation_of(&self, id: ObjectId) -> Option<Entry> {
        let (place, created) = (self.objects.place(id), self.objects.get(id).created?);
        let lines = place.line..place.line.saturating_add(place.lines);
        let rows = (self.rows.seek(|entry| entry.time() < created)..).map_while(|row| self.rows.get(row));
        rows.take_while(|entry| entry.time() == created)
            .find(|entry| entry.file() == place.file && lines.contains(&entry.line()))
    }

    pub(crate) fn version(&self) -> Option<&ClusterVersion> {
        self.objects.version()
    }
}

fn index<K: Eq + Hash>(facts: &[Fact], key_of: impl Fn(&Fact) -> Option<K>) -> FxHashMap<K, Vec<FactId>> {
    let mut index: FxHashMap<K, Vec<FactId>> = FxHashMap::default();
    for (id, fact) in (0..).map(FactId).zip(facts) {
        if let Some(key) = key_of(fact) {
            index.entry(key).or_default().push(id);
        }
    }
    index
}

fn with_own_log(files: &Files, roster: &Roster, now: Timestamp) -> FxHashSet<MachineId> {
    let logs = files.logs().filter(|(_, log)| log.source == Source::Node && log.pod.is_none());
    logs.filter_map(|(file, _)| roster.writer(file, b"", now).or(roster.guessed_writer(file))).collect()
}

/// Where one line marks two milestones, the one that it states wins.
fn by_entry(milestones: &[Milestones]) -> FxHashMap<EntryKey, Milestone> {
    let mut marks: Vec<_> = milestones.iter().flat_map(Milestones::all).collect();
    marks.retain(|(_, moment)| moment.time() == moment.entry.time());
    marks.sort_by_key(|(milestone, moment)| (moment.is_inferred(), *milestone));
    let mut by_entry = FxHashMap::default();
    for (milestone, moment) in marks {
        by_entry.entry(moment.entry.key()).or_insert(milestone);
    }
    by_entry
}

/// A trail, a teardown or a build log can run on long after the cluster was looked at, so those count only alone.
fn newest_time(files: &Files, dating: &Dating, rows: &Rows) -> Timestamp {
    let is_from_inside = |entry: &Entry| !matches!(entry.source(), Source::Cloud | Source::Installer | Source::Test);
    let in_entries = rows.iter().rfind(is_from_inside).map(|entry| entry.time());
    let journals = files.logs().filter(|(_, log)| log.source == Source::Node);
    let in_journals = journals.filter_map(|(file, _)| Some(dating.period(file)?.until)).max();
    // A table's ages are counted back from its own moment, at which nothing need have happened.
    let of_tables = files.bundle.ids().any(|file| files.is_table(file)).then(|| dating.end());
    in_entries
        .max(in_journals)
        .max(of_tables)
        .max(dating.last_report)
        .or(rows.last().map(|entry| entry.time()))
        .unwrap_or(Timestamp::EPOCH)
}
