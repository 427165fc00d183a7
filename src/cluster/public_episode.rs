//! An episode as the library and JSON give it.

use serde::Serialize;

use crate::episodes::{self, EpisodeKind};
use crate::load::Files;
use crate::time::Timestamp;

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
