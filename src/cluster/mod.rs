//! One opened cluster: every layer above, put together. This is what reports,
//! the explorer and programs that embed the library all read from.

mod names;
mod public;

use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};

pub(crate) use names::ShortNames;
pub use public::{Attribution, Entry, Machine, Moment, Query};

use crate::bundle::{Bundle, Input, ReadOptions};
use crate::diagnose::{Diagnosis, Finding, diagnose};
use crate::error::Error;
use crate::harvest::{Clock, Harvest, Plan, Progress};
use crate::identity::MachineId;
use crate::lifecycle::{History, Subject};
use crate::parse::{self, FactKind};
use crate::rules::Rules;
use crate::text::{list_some, one_line};
use crate::time::{Span, Timestamp};
use crate::timeline::{Filter, Timeline};
use crate::vocab::{Scope, Severity, State};

/// How to open a cluster.
#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) read: ReadOptions,
    pub(crate) clock: Clock,
    pub(crate) rules: Arc<Rules>,
    pub(crate) progress: Arc<Progress>,
}

impl Settings {
    pub(crate) fn new(rules: Rules) -> Self {
        Self { read: ReadOptions::default(), clock: Clock::default(), rules: Arc::new(rules), progress: Arc::default() }
    }
}

/// A must-gather, or any other set of files about one cluster, read and diagnosed.
pub struct Cluster {
    pub(crate) history: History,
    pub(crate) diagnosis: Diagnosis,
    pub(crate) names: ShortNames,
    /// For each machine, the findings about it, worst first.
    findings_of: Vec<Vec<usize>>,
    whole: OnceLock<Timeline>,
}

/// Some of a timeline's entries, in order.
pub(crate) enum Rows {
    /// No list is needed, which matters with millions.
    First(usize),
    Listed(Vec<u32>),
}

impl Rows {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::First(count) => *count,
            Self::Listed(indexes) => indexes.len(),
        }
    }

    pub(crate) fn get(&self, row: usize) -> Option<usize> {
        match self {
            Self::First(count) => (row < *count).then_some(row),
            Self::Listed(indexes) => indexes.get(row).map(|&index| index as usize),
        }
    }

    pub(crate) fn listed(&self) -> Option<&[u32]> {
        if let Self::Listed(indexes) = self { Some(indexes) } else { None }
    }
}

impl Cluster {
    pub(crate) fn load(input: &Input, settings: &Settings) -> Result<Self, Error> {
        let bundle = Bundle::open(input, settings.read)?;
        let harvest = Harvest::gather(bundle, &settings.rules, &settings.clock, Arc::clone(&settings.progress))?;
        check_something_read(&harvest, input)?;
        let history = History::new(harvest);
        let diagnosis = diagnose(&history);
        let mut findings_of = vec![Vec::new(); history.roster.machines.len()];
        for (index, finding) in diagnosis.findings.iter().enumerate() {
            for id in finding.parts.iter().flat_map(|part| &part.machines) {
                let own = &mut findings_of[id.index()];
                own.extend((own.last() != Some(&index)).then_some(index));
            }
        }
        Ok(Self { names: ShortNames::of(&history.roster), history, diagnosis, findings_of, whole: OnceLock::new() })
    }

    /// Every entry. The first call reads the rest of the bundle.
    pub(crate) fn whole(&self) -> &Timeline {
        self.whole.get_or_init(|| self.history.timeline.with_the_rest(&self.history.files, &self.history.roster, None))
    }

    pub(crate) fn whole_if_loaded(&self) -> Option<&Timeline> {
        self.whole.get()
    }

    pub(crate) fn findings_about(&self, id: MachineId) -> impl Iterator<Item = &Finding> {
        self.findings_of[id.index()].iter().map(|&index| &self.diagnosis.findings[index])
    }

    /// Lower is worse: the kind of trouble, then the time that it cost.
    pub(crate) fn trouble_rank(&self, subject: Subject<'_>) -> (u8, Reverse<Span>) {
        let worst = self.findings_about(subject.id).next().map(|finding| finding.severity);
        let class = match (worst, subject.story.state) {
            (Some(Severity::Error), _) => 0,
            (Some(Severity::Warning), _) => 1,
            (_, State::Ready) if subject.identity.is_control_plane() => 5,
            (_, State::Ready) => 4,
            (_, State::Deleted) => 3,
            _ => 2,
        };
        let troubles = self.findings_about(subject.id).filter(|finding| class < 2 && Some(finding.severity) == worst);
        (
            class,
            Reverse(
                troubles
                    .filter_map(|finding| finding.part_about(subject.id))
                    .fold(Span::ZERO, |sum, part| sum + part.span),
            ),
        )
    }

    /// The machines that any of `typed` names. `None` when nothing was typed.
    pub(crate) fn select(&self, typed: &[String]) -> Result<Option<Vec<MachineId>>, Error> {
        let roster = &self.history.roster;
        let mut ids = Vec::new();
        for text in typed {
            let found = roster.select(text);
            if found.is_empty() {
                let nearest = roster.nearest(text);
                let hint = if nearest.is_empty() {
                    "these files name no machine".to_owned()
                } else {
                    format!("the nearest are {}", nearest.join(", "))
                };
                return Err(Error::Query(one_line(&format!("no machine matches '{text}'; {hint}"))));
            }
            ids.extend(found);
        }
        ids.sort_unstable();
        ids.dedup();
        Ok((!typed.is_empty()).then_some(ids))
    }

    /// The key scope: milestones, evidence, and the cloud's own record of each launch and end.
    pub(crate) fn key_entries(&self, machines: Option<&[MachineId]>) -> Vec<parse::Entry> {
        let mut entries = Vec::new();
        for id in machines.map_or_else(|| self.history.roster.ids().collect(), <[MachineId]>::to_vec) {
            let subject = self.history.subject(id);
            entries.extend(subject.moments().map(|(_, moment)| moment.entry));
            entries.extend(
                [&[FactKind::CloudLaunched], &[FactKind::CloudTerminated]]
                    .map(|kind| subject.first(kind))
                    .into_iter()
                    .flatten()
                    .map(|fact| fact.entry),
            );
        }
        let mut wanted = vec![machines.is_none(); self.findings_of.len()];
        machines.into_iter().flatten().for_each(|id| wanted[id.index()] = true);
        for part in self.diagnosis.findings.iter().flat_map(|finding| &finding.parts) {
            if machines.is_none() || part.machines.iter().any(|id| wanted[id.index()]) {
                // The milestones that a shared finding cites are each one machine's.
                let is_anothers = |entry: &parse::Entry| {
                    let links = self.history.timeline.links(entry);
                    part.machines.len() > 1
                        && self.history.milestone_at(entry).is_some()
                        && !links.is_empty()
                        && !links.iter().any(|link| wanted[link.machine.index()])
                };
                entries.extend(part.evidence.iter().filter(|entry| !is_anothers(entry)));
            }
        }
        entries.sort_unstable();
        entries.dedup();
        entries
    }

    /// `timeline` must be the whole one for `Scope::All`, and the lifecycle one otherwise.
    pub(crate) fn rows(
        &self,
        timeline: &Timeline,
        scope: Scope,
        filter: &Filter,
        stale: &(dyn Fn() -> bool + Sync),
    ) -> Rows {
        let files = &self.history.files;
        if scope == Scope::Key {
            let key = self.key_entries(filter.machines.as_deref());
            let key: Vec<u32> = key
                .iter()
                .filter_map(|entry| timeline.entries.binary_search(entry).ok())
                .map(|index| index as u32)
                .collect();
            // Evidence about a machine need not name it.
            Rows::Listed(Filter { machines: None, ..filter.clone() }.apply(timeline, files, Some(&key), stale))
        } else if filter.is_open() {
            Rows::First(timeline.entries.len())
        } else {
            Rows::Listed(filter.apply(timeline, files, None, stale))
        }
    }

    /// From the first entry to the last, or to the gather.
    pub(crate) fn span(&self) -> (Timestamp, Timestamp) {
        let (entries, now) = (&self.history.timeline.entries, self.history.now);
        (entries.first().map_or(now, |entry| entry.time()), entries.last().map_or(now, |entry| entry.time().max(now)))
    }

    /// `AWS 4.18.2`, with whatever of that is known.
    pub(crate) fn describe(&self) -> String {
        let platform = self.platform().map(|platform| match platform {
            "aws" | "gcp" => platform.to_ascii_uppercase(),
            "azure" => "Azure".to_owned(),
            "vsphere" => "vSphere".to_owned(),
            "openstack" => "OpenStack".to_owned(),
            "baremetal" => "Bare metal".to_owned(),
            other => format!("Platform {other}"),
        });
        let words: Vec<&str> = [platform.as_deref(), self.version()].into_iter().flatten().collect();
        if words.is_empty() { "Unknown platform".to_owned() } else { words.join(" ") }
    }

    /// `gathered 2031-03-04 10:00:00`, or where the files end.
    pub(crate) fn describe_time(&self) -> String {
        format!(
            "{} {} UTC",
            if self.history.was_gathered { "gathered" } else { "as of" },
            self.history.now.date_and_clock()
        )
    }

    /// `4 ready, 1 stalled`.
    pub(crate) fn state_counts(&self) -> Vec<(State, usize)> {
        let count = |&state: &State| (state, self.history.subjects().filter(|s| s.story.state == state).count());
        let mut counts: Vec<_> = State::ALL.iter().map(count).filter(|(_, count)| *count > 0).collect();
        counts.sort_by_key(|(state, _)| *state != State::Ready);
        counts
    }
}

fn check_something_read(harvest: &Harvest, input: &Input) -> Result<(), Error> {
    let files = &harvest.files;
    let has_more = |file| match files.plan(file) {
        Plan::Log(_) => files.span(file).is_some(),
        plan => matches!(plan, Plan::Events { .. }),
    };
    if !harvest.entries.is_empty()
        || !harvest.objects.is_empty()
        || files.has_set_aside()
        || files.bundle.passed_over_pods
        || files.bundle.ids().any(has_more)
    {
        return Ok(());
    }
    let paths: Vec<String> = match input {
        Input::Paths(paths) => paths.iter().map(|path| one_line(&path.to_string_lossy())).collect(),
        Input::Memory(_) => Vec::new(),
    };
    let reasons: String = harvest.problems.iter().take(5).map(|problem| format!("\n  {problem}")).collect();
    Err(Error::NothingRead(format!(
        "nothing to read in {}; expected a must-gather (a folder or archive with namespaces/), CI artifacts, a log with timestamps, Kubernetes objects or cloud audit records{reasons}",
        list_some(&paths, 3),
    )))
}
