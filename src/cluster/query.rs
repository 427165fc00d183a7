//! The one query for entries. Only this file knows that there are two timelines.

use super::opened::Cluster;
use super::pods::{PlacedPod, Pods};
use crate::episodes::Episode;
use crate::error::Error;
use crate::load::{Onlooker, other_pods};
use crate::model::{Entry, FactKind, Form, Link, MachineId};
use crate::patterns::Census;
use crate::rules::Phrase;
use crate::text::one_line;
use crate::timeline::{Filter, Links, Rows, Stale, compile_regex};
use crate::vocab::{Scope, Source, Via};

/// By file.
pub(crate) struct Hosts(Vec<Option<MachineId>>);

impl Hosts {
    pub(crate) fn of<'a>(&self, entry: &Entry, links: impl FnOnce() -> Links<'a>) -> Option<MachineId> {
        // An entry that is composed from a host's file is linked to that host alone.
        let is_writer = |link: &&Link| link.via == Via::Host || entry.form() == Form::Composed;
        let by_line = || links().listed.iter().find(is_writer).map(|link| link.machine);
        self.0[entry.file().index()].or_else(|| (entry.source() == Source::Node).then(by_line)?)
    }
}

impl Cluster {
    /// The entries of `scope` that pass `filter`. For `Scope::All` this waits for step two, unless that has run.
    pub(crate) fn rows(&self, scope: Scope, filter: &Filter, stale: Stale<'_>) -> Rows {
        let Some(hosts) = &filter.on else { return self.rows_wherever_written(scope, filter, stale) };
        // Text is read last, when few rows are left.
        let Filter { machines, since, until, .. } = filter.clone();
        let about = Filter { machines, since, until, ..Filter::default() };
        let there = self.pods().written_on(&self.history, &self.rows_wherever_written(scope, &about, stale), hosts);
        there.filtered(&Filter { machines: None, on: None, ..filter.clone() }, stale)
    }

    /// `rows`, with their count by shape. That may lack its histograms.
    pub(crate) fn counted_rows(&self, scope: Scope, filter: &Filter) -> (Rows, Census) {
        if scope == Scope::All && filter.is_open() && !self.has_read_all() {
            let (rows, census) = Census::while_reading(self.texts(), |onlooker| self.read_rest(filter, Some(onlooker)));
            self.whole.get_or_init(|| rows.clone());
            return (rows, census);
        }
        let rows = self.rows(scope, filter, &|| false);
        let census = Census::of(&rows, &|| false);
        (rows, census)
    }

    /// Those of some entries of the lifecycle that pass `filter`, whichever machines they are about.
    pub(crate) fn rows_among(&self, entries: &[Entry], filter: &Filter) -> Rows {
        let mut rows = self.history.rows().of_lifecycle_entries(entries);
        if let Some(hosts) = &filter.on {
            rows = self.pods().written_on(&self.history, &rows, hosts);
        }
        rows.filtered(&Filter { machines: None, on: None, ..filter.clone() }, &|| false)
    }

    /// Reads every pod's object on first use.
    pub(crate) fn pods(&self) -> &Pods {
        self.pods.get_or_init(|| Pods::of(&self.history, &other_pods(&self.history.files)))
    }

    /// Deleted ones too, by the scheduler's Events and the kubelet's log. This reads those, unless step two has run.
    pub(crate) fn pods_that_ran(&self, machine: MachineId) -> Vec<PlacedPod> {
        let words = Phrase::PodArrives.words().chain(Phrase::PodLeaves.words());
        let filter = Filter {
            machines: Some(vec![machine]),
            sources: Some(vec![Source::Node, Source::Event]),
            include: words.filter_map(|word| compile_regex(&regex::escape(word)).ok()).collect(),
            ..Filter::default()
        };
        self.pods().ever_on(&self.history, machine, &self.rows(Scope::All, &filter, &|| false))
    }

    /// Tells on which machine each entry of `scope` was written.
    pub(crate) fn hosts(&self, scope: Scope) -> Hosts {
        let history = &self.history;
        Hosts(if scope == Scope::All { self.pods().writers(history) } else { Pods::of(history, &[]).writers(history) })
    }

    fn rows_wherever_written(&self, scope: Scope, filter: &Filter, stale: Stale<'_>) -> Rows {
        let history = &self.history;
        match scope {
            Scope::Key => {
                // Evidence about a machine need not name it.
                let of_any_machine = Filter { machines: None, ..filter.clone() };
                let key_entries = self.key_entries(filter.machines.as_deref());
                history.rows().of_lifecycle_entries(&key_entries).filtered(&of_any_machine, stale)
            }
            Scope::Lifecycle => history.rows().filtered(filter, stale),
            // Reading for one query is much faster than reading everything, but serves no other.
            Scope::All if filter.narrows_reading() && !self.has_read_all() => {
                self.read_rest(filter, None).filtered(filter, stale)
            }
            Scope::All => self.whole().filtered(filter, stale),
        }
    }

    /// Every entry that has been read so far. This never waits.
    pub(crate) fn rows_so_far(&self) -> &Rows {
        self.whole.get().unwrap_or(self.history.rows())
    }

    /// Runs step two, unless it has run.
    pub(crate) fn read_all(&self) {
        self.whole();
    }

    pub(crate) fn has_read_all(&self) -> bool {
        self.whole.get().is_some()
    }

    /// `read_all`, and whatever else would hold up the drawing of a screen. Nobody sees the rows before that is done.
    pub(crate) fn read_all_for_browsing(&self) {
        self.whole.get_or_init(|| {
            let rows = self.read_rest(&Filter::default(), None);
            rayon::join(|| rows.prepare(None), || rows.by_file());
            rows
        });
    }

    /// The machines that an entry belongs to.
    pub(crate) fn links(&self, entry: &Entry) -> Links<'_> {
        self.rows_so_far().timeline().links(entry)
    }

    fn whole(&self) -> &Rows {
        self.whole.get_or_init(|| self.read_rest(&Filter::default(), None))
    }

    fn read_rest(&self, filter: &Filter, onlooker: Option<&Onlooker<'_>>) -> Rows {
        let history = &self.history;
        Rows::all(history.rows().timeline().with_the_rest(&history.pending, &history.roster, filter, onlooker))
    }

    /// The machines that any of `typed` names. `None` when nothing was typed.
    pub(crate) fn select(&self, typed: &[String]) -> Result<Option<Vec<MachineId>>, Error> {
        if typed.is_empty() {
            return Ok(None);
        }
        let roster = &self.history.roster;
        let mut ids = Vec::new();
        for text in typed {
            let found = roster.select(text);
            if found.is_empty() {
                let hint = match &roster.nearest(text)[..] {
                    [] => "these files name no machine".to_owned(),
                    nearest => format!("the nearest are {}", nearest.join(", ")),
                };
                return Err(Error::Query(one_line(&format!("no machine matches '{text}'; {hint}"))));
            }
            ids.extend(found);
        }
        ids.sort_unstable();
        ids.dedup();
        Ok(Some(ids))
    }

    /// The milestone or the step of an episode that an entry marks, in a reader's words.
    pub(crate) fn label_of(&self, entry: &Entry) -> Option<&str> {
        self.history
            .milestone_at(entry)
            .map(|milestone| self.flavours().label(milestone))
            .or_else(|| self.all_episodes().label_of(entry))
    }

    /// The key scope, in order: milestones, the steps of episodes, evidence, and the cloud's own record of each launch and end.
    pub(crate) fn key_entries(&self, machines: Option<&[MachineId]>) -> Vec<Entry> {
        let history = &self.history;
        let mut is_wanted = vec![machines.is_none(); history.roster.machines.len()];
        for id in machines.unwrap_or_default() {
            is_wanted[id.index()] = true;
        }
        let mut entries = Vec::new();
        for subject in history.subjects().filter(|subject| is_wanted[subject.id.index()]) {
            entries.extend(subject.moments().map(|(_, moment)| moment.entry));
            entries.extend(self.all_episodes().of_machine(subject.id).iter().flat_map(key_steps));
            for kind in [&[FactKind::CloudLaunched], &[FactKind::CloudTerminated]] {
                entries.extend(subject.first(kind).map(|fact| fact.entry));
            }
        }
        if machines.is_none() {
            let drawn = self.all_episodes().of_cluster().iter().filter(|episode| !episode.drawing.is_empty());
            entries.extend(drawn.flat_map(key_steps));
        }
        // The milestones that a shared finding cites are each one machine's.
        let is_anothers_milestone = |entry: &Entry| {
            let links = history.links(entry).favouring(machines);
            history.milestone_at(entry).is_some()
                && !links.is_empty()
                && !links.iter().any(|link| is_wanted[link.machine.index()])
        };
        for part in self.diagnosis().findings.iter().flat_map(|finding| &finding.parts) {
            if machines.is_none() || part.machines.iter().any(|id| is_wanted[id.index()]) {
                let is_shared = part.machines.len() > 1;
                entries.extend(part.evidence.iter().filter(|entry| !(is_shared && is_anothers_milestone(entry))));
            }
        }
        entries.sort_unstable();
        entries.dedup();
        entries
    }
}

fn key_steps(episode: &Episode) -> impl Iterator<Item = Entry> {
    episode.steps.iter().map(|step| step.moment.entry)
}
