//! All that step one knows about a cluster, and the order in which it is worked out.

use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::attribution::whose;
use super::clues::Clues;
use super::dossier::{self, Dossier};
use super::hosts::HostLogs;
use super::joining::Traces;
use super::milestones::{self, Milestones};
use super::open_requests::OpenRequests;
use super::state::{self, Holdings};
use crate::identity::{self, Identity, Roster};
use crate::load::{Dating, Files, Loaded, Objects, Pending, TextStore};
use crate::model::{Component, Entry, EntryKey, Fact, FactId, FactKind, MachineId, ObjectId, Whose};
use crate::parse::objects::{ClusterVersion, CsrKind};
use crate::rules::Causes;
use crate::time::{Period, Timestamp};
use crate::timeline::{Links, Rows, Timeline};
use crate::vocab::{Milestone, Source, State};

pub(crate) struct History {
    pub(crate) files: Arc<Files>,
    pub(crate) dating: Arc<Dating>,
    pub(crate) texts: Arc<TextStore>,
    pub(crate) pending: Pending,
    pub(crate) objects: Objects,
    pub(crate) facts: Vec<Fact>,
    pub(crate) roster: Roster,
    /// The lifecycle scope.
    rows: Rows,
    pub(crate) holdings: Holdings,
    pub(crate) host_logs: HostLogs,
    /// For errors that no rule made a fact of.
    pub(crate) causes: Causes,
    /// The gather, else the cluster's newest entry.
    pub(crate) now: Timestamp,
    /// `now` is from the `timestamp` file.
    pub(crate) was_gathered: bool,
    /// These three have an item for each machine.
    dossiers: Vec<Dossier>,
    milestones: Vec<Milestones>,
    states: Vec<State>,
    milestone_by_entry: FxHashMap<EntryKey, Milestone>,
    facts_by_object: FxHashMap<ObjectId, Vec<FactId>>,
    facts_by_kind: FxHashMap<FactKind, Vec<FactId>>,
    /// The machines that wrote a journal or a console among the files.
    with_own_log: FxHashSet<MachineId>,
}

/// One machine, with all that is known of it.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub(crate) history: &'a History,
    pub(crate) id: MachineId,
    pub(crate) identity: &'a Identity,
}

impl History {
    pub(crate) fn of(loaded: Loaded) -> Self {
        let (roster, guesses) = identity::resolve(&loaded);
        let Loaded { files, dating, texts, pending, objects, objects_lost, lifecycle, facts, causes } = loaded;
        let rows = Rows::all(Timeline::of_lifecycle(lifecycle, &texts, &roster, &guesses));
        let now = dating.gathered.unwrap_or_else(|| newest_time(&files, &dating, &rows));
        let holdings = Holdings {
            machines: objects.machines().next().is_some(),
            nodes: objects.nodes().next().is_some(),
            csrs: objects.csrs().next().is_some(),
            control_plane: roster.machines.iter().any(Identity::is_control_plane),
            damaged: objects_lost,
            summarised: objects.iter().any(|(id, _)| files.is_summary(objects.place(id).file)),
        };

        let attribution: Vec<Whose> =
            facts.iter().map(|fact| whose(fact, &roster, &guesses, rows.timeline())).collect();
        let dossiers = dossier::compile(&roster, &files, &objects, &facts, &attribution, &guesses.queues);
        let clues_of = |(identity, dossier)| Clues { identity, dossier, facts: &facts, objects: &objects, now };
        let clues: Vec<Clues<'_>> = roster.machines.iter().zip(&dossiers).map(clues_of).collect();
        let milestones =
            milestones::find_all(&clues, &Traces::of(&rows, clues.len()), OpenRequests::of(&facts, &attribution));
        let host_logs = HostLogs::read(&rows, &texts, &roster, &facts, &causes);
        let judge = |id: MachineId| {
            state::judge(clues[id.index()], &milestones[id.index()], host_logs.of_machine(id), holdings)
        };
        let states = roster.ids().map(judge).collect();

        Self {
            was_gathered: dating.gathered.is_some(),
            milestone_by_entry: by_entry(&milestones),
            facts_by_object: index(&facts, |fact| fact.object),
            facts_by_kind: index(&facts, |fact| Some(fact.kind())),
            with_own_log: with_own_log(&files, &roster, now),
            files,
            dating,
            texts,
            pending,
            objects,
            facts,
            roster,
            rows,
            holdings,
            host_logs,
            causes,
            now,
            dossiers,
            milestones,
            states,
        }
    }

    pub(crate) fn subject(&self, id: MachineId) -> Subject<'_> {
        Subject { history: self, id, identity: self.roster.get(id) }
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
            pending.extend(self.facts_from(object).find(|fact| fact.kind() == FactKind::CsrCreated));
        }
        pending
    }

    /// Whether the files hold a line that the component wrote.
    pub(crate) fn has_log_of(&self, component: Component) -> bool {
        self.files.logs().any(|(file, log)| log.component == Some(component) && self.dating.period(file).is_some())
    }

    pub(crate) fn version(&self) -> Option<&ClusterVersion> {
        self.objects.version()
    }
}

impl<'a> Subject<'a> {
    pub(crate) fn state(self) -> State {
        self.history.states[self.id.index()]
    }

    /// The files hold a journal or a console that it wrote.
    pub(crate) fn has_own_log(self) -> bool {
        self.history.with_own_log.contains(&self.id)
    }

    pub(super) fn milestones(self) -> &'a Milestones {
        &self.history.milestones[self.id.index()]
    }

    pub(super) fn clues(self) -> Clues<'a> {
        let History { facts, objects, dossiers, now, .. } = self.history;
        Clues { identity: self.identity, dossier: &dossiers[self.id.index()], facts, objects, now: *now }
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
    let of_tables = files.bundle.ids().any(|file| files.is_summary(file)).then(|| dating.end());
    in_entries.max(in_journals).max(of_tables).or(rows.last().map(|entry| entry.time())).unwrap_or(Timestamp::EPOCH)
}
