//! Summaries of a view that take too long to make between two keys: patterns, who logged it, and pods.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::window;
use crate::cluster::view::{Census, FileCount, Filter, Pattern, Rows, Stale, TextReader, contrast, learn};
use crate::cluster::{Against, Cluster, PlacedPod};
use crate::model::{Entry, MachineId};
use crate::time::Span;
use crate::vocab::{Level, Scope, vocabulary};

/// A moment is held against this many times its own reach before it.
const MOMENT_BASELINE: i64 = 10;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Topic {
    Patterns,
    /// Against the time before the window, or else against the siblings.
    Difference {
        against_before: bool,
    },
    Moment {
        entry: Entry,
        reach: Span,
    },
    Speakers,
    Pods(MachineId),
}

#[derive(Clone)]
pub(crate) struct StudyRequest {
    pub(crate) generation: u64,
    pub(crate) topic: Topic,
    pub(crate) scope: Scope,
    pub(crate) filter: Filter,
}

pub(crate) enum Study {
    Patterns {
        patterns: Vec<Pattern>,
        entries: usize,
        against: Option<String>,
    },
    Speakers(Vec<SpeakerVolume>),
    Pods(Vec<PodActivity>),
    /// Why there is none.
    Refused(String),
}

vocabulary! {
    pub(crate) enum SpeakerKind {
        Component = "Containers and units",
        Namespace = "Namespaces",
        Pod = "Pods",
        File = "Files",
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Volume {
    pub(crate) entries: usize,
    pub(crate) errors: usize,
}

impl Volume {
    fn add(&mut self, other: Self) {
        self.entries += other.entries;
        self.errors += other.errors;
    }

    fn of(entry: &Entry) -> Self {
        Self { entries: 1, errors: usize::from(entry.level() == Level::Error && !entry.is_harmless()) }
    }
}

pub(crate) struct SpeakerVolume {
    pub(crate) kind: SpeakerKind,
    pub(crate) name: String,
    pub(crate) counts: Volume,
}

pub(crate) struct PodActivity {
    pub(crate) pod: PlacedPod,
    pub(crate) counts: Volume,
}

impl StudyRequest {
    /// `filter` and `scope` are the view's.
    pub(crate) fn new(generation: u64, topic: Topic, scope: Scope, filter: Filter) -> Self {
        // The key events are all different, and have nothing to summarise.
        let scope = if scope == Scope::Key { Scope::All } else { scope };
        match topic {
            Topic::Moment { entry, reach } => {
                let window = window::of_moment(entry.time(), reach);
                let hidden_patterns = filter.hidden_patterns;
                let filter = Filter {
                    since: Some(window.from),
                    until: Some(window.until),
                    hidden_patterns,
                    ..Filter::default()
                };
                Self { generation, topic, scope: Scope::All, filter }
            }
            Topic::Pods(machine) => {
                let filter =
                    Filter { on: Some(vec![machine]), since: filter.since, until: filter.until, ..Filter::default() };
                Self { generation, topic, scope: Scope::All, filter }
            }
            _ => Self { generation, topic, scope, filter },
        }
    }
}

impl Study {
    pub(crate) fn make(cluster: &Cluster, request: &StudyRequest, stale: Stale<'_>) -> Self {
        let StudyRequest { topic, scope, filter, .. } = request;
        if *scope == Scope::All {
            cluster.read_all_for_browsing();
        }
        let rows = cluster.rows(*scope, filter, stale);
        let against = match *topic {
            Topic::Speakers => return Self::Speakers(speakers(cluster, &rows, stale)),
            Topic::Pods(machine) => return Self::Pods(pods(cluster, &rows, machine)),
            Topic::Patterns => {
                return Self::Patterns {
                    patterns: learn(&Census::of(&rows, stale)),
                    entries: rows.len(),
                    against: None,
                };
            }
            Topic::Difference { against_before: true } => Against::Before(None),
            Topic::Difference { against_before: false } => Against::Siblings,
            Topic::Moment { reach, .. } => Against::Before(Some(reach * MOMENT_BASELINE)),
        };
        match cluster.baseline(*scope, filter, &rows, &against, stale) {
            Ok(baseline) => Self::Patterns {
                patterns: contrast(&rows, &baseline, matches!(topic, Topic::Moment { .. }), stale),
                entries: rows.len(),
                against: Some(baseline.name),
            },
            Err(reason) => Self::Refused(reason),
        }
    }
}

fn by_file(cluster: &Cluster, rows: &Rows) -> Vec<Volume> {
    let mut counts = vec![Volume::default(); cluster.files().count()];
    for &FileCount { file, entries, errors, .. } in rows.by_file() {
        counts[file.index()].add(Volume { entries, errors });
    }
    counts
}

fn by_component(cluster: &Cluster, rows: &Rows, stale: Stale<'_>) -> Vec<FxHashMap<String, Volume>> {
    let texts = &cluster.texts();
    let count = |counts: &mut FxHashMap<String, Volume>, entry: &Entry, reader: &mut TextReader<'_>| {
        let own = texts.has_own_component(entry).then(|| reader.component(entry));
        let name = own.as_deref().unwrap_or(texts.component(entry));
        match counts.get_mut(name) {
            Some(counts) => counts.add(Volume::of(entry)),
            None => drop(counts.insert(name.to_owned(), Volume::of(entry))),
        }
    };
    rows.visit(stale, FxHashMap::default, count).collect()
}

/// By kind, and the busiest first.
fn speakers(cluster: &Cluster, rows: &Rows, stale: Stale<'_>) -> Vec<SpeakerVolume> {
    let mut sums: FxHashMap<(SpeakerKind, String), Volume> = FxHashMap::default();
    for (name, counts) in by_component(cluster, rows, stale).into_iter().flatten() {
        sums.entry((SpeakerKind::Component, name)).or_default().add(counts);
    }
    for (file, counts) in cluster.files().zip(by_file(cluster, rows)).filter(|(_, counts)| counts.entries > 0) {
        let names = [
            (SpeakerKind::Namespace, file.namespace),
            (SpeakerKind::Pod, file.pod),
            (SpeakerKind::File, Some(file.name)),
        ];
        for (kind, name) in names.into_iter().filter_map(|(kind, name)| Some((kind, name?))) {
            sums.entry((kind, name.to_owned())).or_default().add(counts);
        }
    }
    let mut speakers: Vec<SpeakerVolume> =
        sums.into_iter().map(|((kind, name), counts)| SpeakerVolume { kind, name, counts }).collect();
    speakers.sort_by_cached_key(|speaker| (speaker.kind, Reverse(speaker.counts.entries), speaker.name.clone()));
    speakers
}

/// Those that restarted come first, and those that are gone last.
fn pods(cluster: &Cluster, rows: &Rows, machine: MachineId) -> Vec<PodActivity> {
    let by_file = by_file(cluster, rows);
    let mut pods = Vec::new();
    for pod in cluster.pods_that_ran(machine) {
        let mut counts = Volume::default();
        pod.logs.iter().for_each(|file| counts.add(by_file[file.index()]));
        pods.push(PodActivity { pod, counts });
    }
    pods.sort_by_key(|activity| (Reverse(activity.pod.restarts()), activity.pod.is_gone()));
    pods
}
