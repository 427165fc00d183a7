//! The pods outside the lifecycle that step one reads all the same.
//!
//! A controller that loses its lease exits, so that is among the last lines of its previous run. Many of those at
//! once show that the API server was down. Only the end of each such log is looked at to find them.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::files::Files;
use super::plan::Log;
use crate::bundle::Role;
use crate::model::FileId;
use crate::rules::Rules;
use crate::vocab::Source;

/// A dying controller may still print a stack trace for each of its goroutines.
const LAST_WORDS_BYTES: u64 = 256 << 10;

/// Their logs, and their Pod objects, which say where they ran.
pub(super) fn find(files: &Files, rules: &Rules) -> FxHashSet<FileId> {
    let Some(needles) = rules.needles(Source::Pod, false, &[]) else { return FxHashSet::default() };
    let ends_badly = |&(file, _): &(FileId, &Log)| {
        let Ok(len) = files.bundle.content(file).map(|content| content.len()) else { return false };
        let tail = files.bundle.window(file, len.saturating_sub(LAST_WORDS_BYTES)..len);
        tail.is_ok_and(|tail| needles.is_match(&*tail))
    };
    let ended: Vec<_> = files.logs().filter(|(_, log)| log.source == Source::Pod && log.has_ended).collect();
    let logs: Vec<_> = ended.into_par_iter().filter(ends_badly).collect();

    let pods: FxHashSet<_> = logs.iter().map(|(_, log)| (log.namespace.as_ref(), log.pod.as_ref())).collect();
    let is_their_object = |&file: &FileId| match &files.bundle.file(file).role {
        Role::PodObject { namespace, pod } => pods.contains(&(Some(namespace), Some(pod))),
        _ => false,
    };
    logs.iter().map(|&(file, _)| file).chain(files.bundle.ids().filter(is_their_object)).collect()
}
