//! Each machine's milestones, state and stage durations.
//!
//! Invariant: a state is as of the gather. Later records add milestones, and never change it.

mod csrs;
mod facts;
mod milestones;
mod stages;
mod state;
mod subject;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub(crate) use csrs::CsrStory;
pub(crate) use stages::{median, stage_start};
pub(crate) use state::STALLS_AFTER;
pub(crate) use subject::Subject;

use crate::identity::Roster;
use crate::load::{Dating, Files, Loaded, Pending, PlacedObject, TextStore};
use crate::model::{Entry, EntryKey, Fact, FactKind, MachineId};
use crate::parse::objects::Body;
use crate::time::Timestamp;
use crate::timeline::{Rows, Timeline};
use crate::vocab::{Milestone, Source, State};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment {
    pub(crate) entry: Entry,
    pub(crate) inferred: bool,
}

impl Moment {
    pub(crate) fn time(&self) -> Timestamp {
        self.entry.time()
    }
}

pub(crate) struct Story {
    pub(crate) state: State,
    milestones: [Option<Moment>; Milestone::ALL.len()],
    pub(crate) csrs: Vec<CsrStory>,
    /// Indexes into the facts, in order: those that are surely about it, and those that may be.
    facts: Vec<usize>,
    possible_facts: Vec<usize>,
    /// When it was made, if an earlier Machine had its name.
    reborn: Option<Timestamp>,
}

/// Which kinds of object the bundle has. Without any of a kind, a missing one means nothing.
#[derive(Clone, Copy, Default)]
pub(crate) struct Holdings {
    pub(crate) machines: bool,
    pub(crate) nodes: bool,
    pub(crate) csrs: bool,
    /// Some objects were lost to damage.
    pub(crate) damaged: bool,
}

/// All that step one knows about a cluster.
pub(crate) struct History {
    pub(crate) files: Arc<Files>,
    pub(crate) dating: Arc<Dating>,
    pub(crate) texts: Arc<TextStore>,
    pub(crate) pending: Pending,
    pub(crate) objects: Vec<PlacedObject>,
    pub(crate) facts: Vec<Fact>,
    pub(crate) roster: Roster,
    pub(crate) timeline: Arc<Timeline>,
    pub(crate) holdings: Holdings,
    /// The gather, else the cluster's newest entry.
    pub(crate) now: Timestamp,
    /// `now` is from the `timestamp` file.
    pub(crate) was_gathered: bool,
    stories: Vec<Story>,
    milestone_entries: FxHashMap<EntryKey, (bool, Milestone)>,
}

impl History {
    pub(crate) fn of(mut loaded: Loaded) -> Self {
        let roster = Roster::resolve(&mut loaded);
        let timeline = Arc::new(Timeline::of_lifecycle(
            std::mem::take(&mut loaded.lifecycle),
            &loaded.texts,
            &roster,
            &crate::identity::Guesses(&roster),
        ));
        let has = |test: fn(&Body) -> bool| loaded.objects.iter().any(|held| test(&held.object.body));
        let holdings = Holdings {
            machines: has(|body| matches!(body, Body::Machine(_))),
            nodes: has(|body| matches!(body, Body::Node(_))),
            csrs: has(|body| matches!(body, Body::Csr(_))),
            damaged: loaded.objects_lost,
        };
        let now =
            loaded.dating.gathered.unwrap_or_else(|| newest(&loaded.files, &loaded.dating, &Rows::all(&timeline)));
        let gathered = loaded.dating.gathered;
        let Loaded { files, dating, texts, pending, objects, mut facts, .. } = loaded;
        let mut this = Self {
            stories: facts::sort(&roster, &timeline, &mut facts),
            files,
            dating,
            texts,
            pending,
            objects,
            facts,
            roster,
            timeline,
            holdings,
            now,
            was_gathered: gathered.is_some(),
            milestone_entries: FxHashMap::default(),
        };
        csrs::tell(&mut this);
        milestones::find(&mut this);
        for id in this.roster.ids() {
            this.stories[id.index()].state = state::judge(this.subject(id));
        }
        for story in &this.stories {
            for (&milestone, moment) in Milestone::ALL.iter().zip(&story.milestones) {
                let Some(Moment { entry, inferred }) = *moment else { continue };
                // Where one line marks two milestones, the one that it states wins.
                let slot = this.milestone_entries.entry(entry.key()).or_insert((inferred, milestone));
                *slot = (*slot).min((inferred, milestone));
            }
        }
        this
    }

    pub(crate) fn subject(&self, id: MachineId) -> Subject<'_> {
        Subject { history: self, id, identity: self.roster.get(id), story: &self.stories[id.index()] }
    }

    pub(crate) fn rows(&self) -> Rows {
        Rows::all(&self.timeline)
    }

    pub(crate) fn subjects(&self) -> impl Iterator<Item = Subject<'_>> {
        self.roster.ids().map(|id| self.subject(id))
    }

    pub(crate) fn facts_of(&self, kind: FactKind) -> impl DoubleEndedIterator<Item = &Fact> {
        self.facts.iter().filter(move |fact| fact.kind() == kind)
    }

    #[inline]
    pub(crate) fn milestone_at(&self, entry: &Entry) -> Option<Milestone> {
        entry.is_lifecycle().then(|| self.milestone_entries.get(&entry.key()))?.map(|&(_, milestone)| milestone)
    }

    pub(crate) fn version(&self) -> Option<&crate::parse::objects::ClusterVersion> {
        self.objects
            .iter()
            .find_map(|held| if let Body::ClusterVersion(version) = &held.object.body { Some(version) } else { None })
    }
}

/// A trail, a teardown or a build log can run on long after the cluster was looked at, so those count only alone.
fn newest(files: &Files, dating: &Dating, timeline: &Rows) -> Timestamp {
    let is_inside = |source| !matches!(source, Source::Cloud | Source::Installer | Source::Test);
    let in_entries = timeline.iter().rfind(|entry| is_inside(entry.source())).map(|e| e.time());
    let journal_ends = files
        .logs()
        .filter(|(_, log)| log.source == Source::Node)
        .filter_map(|(file, _)| Some(dating.period(file)?.until));
    in_entries.max(journal_ends.max()).or(timeline.last().map(|e| e.time())).unwrap_or(Timestamp::EPOCH)
}
