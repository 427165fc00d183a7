//! The library's public face: plain owned values, and as few of them as will do.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use super::opened::{Cluster, Settings};
use crate::bundle::Input;
use crate::diagnose::{Finding, Status};
use crate::episodes::{self, EpisodeKind};
use crate::error::Error;
use crate::lifecycle::Subject;
use crate::load::Files;
use crate::model::{Platform, Problem};
use crate::rules::Rules;
use crate::text::Secrets;
use crate::time::Timestamp;
use crate::timeline::Filter;
use crate::vocab::{Level, Milestone, Scope, Source, State, Via};

/// A machine: a Machine object, a Node without one, or a Machine that only logs remember.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Machine {
    /// The Machine's name, else the Node's.
    pub name: String,
    /// Such as `master` or `worker`.
    pub role: Option<String>,
    /// The MachineSet that owns it.
    pub machineset: Option<String>,
    /// Its Node's name.
    pub node: Option<String>,
    /// The provider's id for its instance.
    pub instance: Option<String>,
    /// Its IP addresses, without floating and link-local ones.
    pub addresses: Vec<String>,
    /// The names of its CSRs.
    pub csrs: Vec<String>,
    /// Its state at the gather.
    pub state: State,
    /// The milestones that the files show.
    pub milestones: BTreeMap<Milestone, Moment>,
    /// Seconds that each stage took, by the milestone that ends it.
    pub stages: BTreeMap<Milestone, f64>,
    /// What happened to it, in the order in which each began.
    pub episodes: Vec<Episode>,
}

/// When a milestone was reached, and where that is written.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Moment {
    /// When it happened.
    pub time: Timestamp,
    /// The file that says so.
    pub file: String,
    /// The line, counted from 1.
    pub line: u32,
    /// The time is deduced, not stated.
    pub inferred: bool,
}

/// One row of the timeline.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    /// When it happened.
    pub time: Timestamp,
    /// False where the input states no time, and `time` only keeps the order.
    pub dated: bool,
    /// What kind of file it is from.
    pub source: Source,
    /// The container or program that wrote it.
    pub component: String,
    /// The machine on which it was written.
    pub host: Option<String>,
    /// The namespace of the log or the Event that it is from.
    pub namespace: Option<String>,
    /// The pod whose log it is from.
    pub pod: Option<String>,
    /// Its level.
    pub level: Level,
    /// Its text, free of control characters other than newline and tab. Secrets are not masked.
    pub message: String,
    /// The machines that it belongs to.
    pub machines: Vec<Attribution>,
    /// The milestone that it marks, if any.
    pub milestone: Option<Milestone>,
    /// The file that it is from.
    pub file: String,
    /// Its first line, counted from 1.
    pub line: u32,
}

/// A machine that an entry belongs to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Attribution {
    /// The machine's name.
    pub name: String,
    /// Why the entry belongs to it.
    pub via: Via,
}

/// Which entries to list. The default is the lifecycle scope of all machines.
#[derive(Clone, Debug, Default)]
pub struct Query {
    machines: Vec<String>,
    scope: Option<Scope>,
}

impl Query {
    /// Adds a machine by any identity, or by a part of its name.
    #[must_use]
    pub fn machine(mut self, identity: impl Into<String>) -> Self {
        self.machines.push(identity.into());
        self
    }

    /// Sets how much to list.
    #[must_use]
    pub fn scope(self, scope: Scope) -> Self {
        Self { scope: Some(scope), ..self }
    }
}

impl Cluster {
    /// Reads directories, archives and single files that all describe one cluster.
    ///
    /// # Errors
    ///
    /// Fails if a path cannot be opened, if nothing in them can be read, if they
    /// are past a limit, or if they describe several clusters. A damaged file is
    /// no error: see [`Cluster::problems`].
    ///
    /// ```
    /// let error = machline::Cluster::open(["no/such/folder"]).err().unwrap();
    /// assert!(matches!(error, machline::Error::Open { .. }));
    /// ```
    pub fn open(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self, Error> {
        let paths = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
        Self::load(&Input::Paths(paths), &Settings { secrets: Secrets::Shown, ..Settings::new(Rules::load(&[])?) })
    }

    /// The platform in lower case, such as `aws` or `none`.
    pub fn platform(&self) -> Option<&str> {
        self.history.roster.platform.as_ref().map(Platform::as_str)
    }

    /// The OpenShift release.
    pub fn version(&self) -> Option<&str> {
        self.history.version()?.version.as_deref()
    }

    /// The moment that states and severities refer to: the gather, else the newest entry.
    pub fn gathered_at(&self) -> Timestamp {
        self.history.now
    }

    /// Every machine, in order of name.
    pub fn machines(&self) -> Vec<Machine> {
        self.history.subjects().map(|subject| Machine::of(self, subject)).collect()
    }

    /// What happened to the cluster as a whole, in the order in which each began.
    pub fn episodes(&self) -> Vec<Episode> {
        publish(self.all_episodes().of_cluster(), &self.history.files)
    }

    /// How the cluster stands at the gather.
    pub fn status(&self) -> Status {
        self.diagnosis().status
    }

    /// The status and its reason, in a sentence.
    pub fn headline(&self) -> &str {
        &self.diagnosis().headline
    }

    /// The findings, worst first.
    pub fn findings(&self) -> &[Finding] {
        &self.diagnosis().findings
    }

    /// What could not be read, among the files read so far.
    pub fn problems(&self) -> &[Problem] {
        self.rows_so_far().timeline().problems()
    }

    /// The entries that `query` asks for, in order. Their text is read as the iterator advances.
    ///
    /// # Errors
    ///
    /// Fails if the query names a machine that is not there.
    pub fn timeline(&self, query: &Query) -> Result<impl Iterator<Item = Entry> + use<'_>, Error> {
        let (history, scope) = (&self.history, query.scope.unwrap_or(Scope::Lifecycle));
        let filter = Filter { machines: self.select(&query.machines)?, ..Filter::default() };
        if scope == Scope::All {
            // A program often asks again for the next machine, so the rest is read once and kept.
            self.read_all();
        }
        let rows = self.rows(scope, &filter, &|| false);
        let (mut reader, hosts) = (history.texts.reader(), self.hosts(scope));
        Ok(rows.batches().flatten().map(move |row| {
            let entry = &row.entry;
            let text = reader.get(entry);
            let machines = rows
                .links_of(entry)
                .all()
                .into_iter()
                .map(|link| Attribution { name: history.roster.get(link.machine).name.clone(), via: link.via });
            Entry {
                time: entry.time(),
                dated: entry.is_dated(),
                source: entry.source(),
                component: text.component.into_owned(),
                host: hosts.of(entry, || rows.links_of(entry)).map(|id| history.roster.get(id).name.clone()),
                namespace: history.texts.namespace(entry).map(str::to_owned),
                pod: history.files.pod(entry.file()).map(str::to_owned),
                level: entry.level(),
                message: text.message.into_owned(),
                machines: machines.collect(),
                milestone: history.milestone_at(entry),
                file: history.files.name(entry.file()).to_owned(),
                line: entry.line(),
            }
        }))
    }
}

impl Machine {
    pub(crate) fn of(cluster: &Cluster, subject: Subject<'_>) -> Self {
        let identity = subject.identity;
        let moments = subject.moments().map(|(milestone, moment)| {
            let file = subject.history.files.name(moment.entry.file()).to_owned();
            (milestone, Moment { time: moment.time(), file, line: moment.entry.line(), inferred: moment.is_inferred() })
        });
        Self {
            name: identity.name.clone(),
            role: identity.role.clone(),
            machineset: identity.set.clone(),
            node: identity.node.clone(),
            instance: identity.instances.first().cloned(),
            addresses: identity.addresses.clone(),
            csrs: identity.csrs.clone(),
            state: subject.state(),
            milestones: moments.collect(),
            episodes: publish(cluster.all_episodes().of_machine(subject.id), &cluster.history.files),
            stages: Milestone::ALL
                .iter()
                .filter_map(|&stage| Some((stage, subject.stage(stage)?.as_secs_f64())))
                .collect(),
        }
    }
}

/// A stretch of time in which one thing was happening to a machine, or to the cluster.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Episode {
    /// What it is about.
    pub kind: EpisodeKind,
    /// Which part of the cluster it happened to, such as a controller or a pool. For a machine: an update's
    /// config, or a boot's id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// When it began.
    pub from: Timestamp,
    /// When it ended. `None` if it lasted at the gather.
    pub until: Option<Timestamp>,
    /// Its start is deduced, not stated.
    pub inferred: bool,
    /// The file that shows its start.
    pub file: String,
    /// The line, counted from 1.
    pub line: u32,
    /// The steps that the files show, in order of time.
    pub steps: Vec<EpisodeStep>,
    /// Why a machine was made or removed, where the files say so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// One step of an episode.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct EpisodeStep {
    /// Its name. Each kind of episode has its own.
    pub step: String,
    /// When it happened.
    pub time: Timestamp,
    /// The file that says so.
    pub file: String,
    /// The line, counted from 1.
    pub line: u32,
}

/// In the order in which they began.
pub(super) fn publish(episodes: &[episodes::Episode], files: &Files) -> Vec<Episode> {
    let mut public = Vec::new();
    for episode in episodes {
        let mut steps = Vec::new();
        for step in &episode.steps {
            let entry = step.moment.entry;
            let file = files.name(entry.file()).to_owned();
            steps.push(EpisodeStep { step: step.name.to_owned(), time: step.moment.time(), file, line: entry.line() });
        }
        public.push(Episode {
            kind: episode.kind,
            name: episode.name.clone(),
            from: episode.start.time(),
            until: episode.until,
            inferred: episode.start.is_inferred(),
            file: files.name(episode.start.entry.file()).to_owned(),
            line: episode.start.entry.line(),
            steps,
            reason: episode.motive.as_ref().map(ToString::to_string),
        });
    }
    public.sort_by_key(|episode| episode.from);
    public
}
