//! Counting a line once when several files hold it: rotated and insecure logs,
//! two image folders, gather-extra beside a must-gather, a pasted excerpt.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Files, Log};
use crate::bundle::FileId;
use crate::parse::lines::{Dialect, Found};
use crate::vocab::Source;

/// The files that could repeat another. Only these pay for fingerprints.
pub(super) fn suspects(files: &Files, logs: &[(FileId, &Log)]) -> FxHashSet<FileId> {
    let is_served = |source| matches!(source, Source::Controller | Source::Mcs);
    let any_loose = logs.iter().any(|(_, log)| log.loose && is_served(log.source));
    let mut streams: FxHashMap<(Source, Option<&str>, &str), Vec<FileId>> = FxHashMap::default();
    let one_host_journals =
        logs.iter().any(|(_, log)| log.dialect == Dialect::Journal && (log.loose || log.host.is_some()));
    for &(file, log) in logs {
        let stream = match log.dialect {
            _ if any_loose && is_served(log.source) => (Source::Controller, None, ""),
            Dialect::Journal if one_host_journals => (log.source, None, ""),
            _ => (log.source, log.pod.as_deref(), writer_of(files, file, log)),
        };
        streams.entry(stream).or_default().push(file);
    }
    let mut suspects = FxHashSet::default();
    for stream in streams.values().filter(|stream| stream.len() > 1) {
        suspects.extend(stream.iter().filter(|&&file| files.span(file).is_none()));
        let mut spans: Vec<_> = stream.iter().filter_map(|&file| Some((files.span(file)?, file))).collect();
        spans.sort_unstable();
        if let [((first, _), one), ((other_first, _), other)] = spans[..]
            && first != other_first
            && are_two_runs(files.name(one), files.name(other))
        {
            continue;
        }
        let mut furthest = None;
        for ((first, last), file) in spans {
            if let Some((_, earlier)) = furthest.filter(|&(end, _)| first <= end) {
                suspects.extend([earlier, file]);
            }
            furthest = furthest.max(Some((last, file)));
        }
    }
    suspects
}

/// The container, or the one unit that a file of `host_service_logs` holds.
fn writer_of<'a>(files: &'a Files, file: FileId, log: &'a Log) -> &'a str {
    if log.dialect == Dialect::Journal {
        files.name(file).rsplit('/').next().unwrap_or_default()
    } else {
        &log.component
    }
}

/// A container's current and previous log repeat each other only when it is down, and then from their first line.
fn are_two_runs(one: &str, other: &str) -> bool {
    let folder_of_pair = |current: &str, previous: &str| {
        current.strip_suffix("current.log").is_some_and(|folder| previous.strip_suffix("previous.log") == Some(folder))
    };
    folder_of_pair(one, other) || folder_of_pair(other, one)
}

/// Lower is the better copy: the one in its usual place, with the collector's timestamps.
pub(super) fn rank(files: &Files, file: FileId) -> (u8, FileId) {
    let name = files.name(file);
    let rank = match files.log(file) {
        Some(log) if log.loose => 5,
        Some(log) if log.host.is_some() => 4,
        _ if !name.contains("namespaces/") => 3,
        _ if name.contains(".insecure.") => 2,
        _ if name.contains("/rotated/") => 1,
        _ => 0,
    };
    (rank, file)
}

/// Which file holds the copy of each entry that counts. Files must come in order of `rank`.
#[derive(Default)]
pub(super) struct Owners(FxHashMap<u64, FileId>);

impl Owners {
    /// Says of each of a file's fingerprints whether this is the copy that counts.
    pub(super) fn claims_of(&mut self, files: &Files, file: FileId) -> impl FnMut(u64) -> bool {
        // Two containers or units can log the same line, but a loose file or a host's journal may be a copy of either.
        let log = files.log(file).filter(|log| !log.loose && log.host.is_none());
        let writer = log.map(|log| FxBuildHasher.hash_one((&log.pod, writer_of(files, file, log))));
        let mut repeats: FxHashMap<u64, u64> = FxHashMap::default();
        move |print| {
            // A line can truly repeat, so the second in one file is a copy only of the second in another.
            let print = print.wrapping_add(*repeats.entry(print).and_modify(|count| *count += 1).or_default());
            let owner = *self.0.entry(print).or_insert(file);
            file == writer.map_or(owner, |writer| *self.0.entry(print ^ writer).or_insert(file))
        }
    }
}

/// The same for two copies of an entry, though a collector may have put a prefix on one.
pub(super) fn fingerprint(found: &Found<'_>, dialect: Dialect) -> u64 {
    fn start_of(text: &[u8]) -> &[u8] {
        const ENOUGH: usize = 200;
        let text = &text[..text.len().min(ENOUGH)];
        text[..memchr::memchr(b'\n', text).unwrap_or(text.len())].trim_ascii_end()
    }
    let body = start_of(&found.raw[found.envelope.body..]);
    let header_has_clock = found.envelope.has_header && body.iter().take(40).any(|&b| b == b':');
    match dialect {
        // One copy may have only whole seconds.
        Dialect::Journal => {
            FxBuildHasher.hash_one((found.time.unix_nanos() / 1_000_000_000, found.host(), start_of(found.text())))
        }
        Dialect::Container | Dialect::Pasted if header_has_clock => FxBuildHasher.hash_one(body),
        _ => FxBuildHasher.hash_one((found.time, body)),
    }
}
