//! Counting a line once when several files hold it: rotated and insecure logs,
//! two image folders, gather-extra beside a must-gather, a pasted excerpt.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::dating::Dating;
use super::files::Files;
use super::plan::Log;
use crate::model::FileId;
use crate::parse::lines::{Dialect, RawEntry};
use crate::time::{Period, Timestamp};
use crate::vocab::Source;

/// This much of a line tells it from the others of its moment.
const FINGERPRINTED_BYTES: usize = 200;
/// A header's time of day lies within this many bytes of its start.
const HEADER_BYTES: usize = 40;

/// Files of one stream may hold the same lines.
#[derive(PartialEq, Eq, Hash)]
enum Stream<'a> {
    /// A loose log could be any controller's.
    AnyController,
    /// One host's journal holds every unit's lines.
    AnyJournal,
    Writer {
        source: Source,
        pod: Option<&'a str>,
        name: &'a str,
    },
}

/// The files that could repeat another. Only these pay for fingerprints.
pub(super) fn suspects(dating: &Dating, logs: &[(FileId, &Log)]) -> FxHashSet<FileId> {
    let is_controller = |log: &Log| matches!(log.source, Source::Controller | Source::Mcs);
    let is_journal = |log: &Log| log.dialect == Dialect::Journal;
    let has_loose_controller = logs.iter().any(|(_, log)| is_controller(log) && log.loose);
    let has_host_journal = logs.iter().any(|(_, log)| is_journal(log) && log.may_copy_any());
    let mut streams: FxHashMap<Stream<'_>, Vec<FileId>> = FxHashMap::default();
    for &(file, log) in logs {
        let stream = if has_loose_controller && is_controller(log) {
            Stream::AnyController
        } else if has_host_journal && is_journal(log) {
            Stream::AnyJournal
        } else {
            Stream::Writer { source: log.source, pod: log.pod.as_deref(), name: writer_of(&dating.files, file, log) }
        };
        streams.entry(stream).or_default().push(file);
    }
    streams.values().filter(|stream| stream.len() > 1).flat_map(|stream| overlapping(dating, stream)).collect()
}

/// The files of one stream whose times overlap another's, or are unknown.
fn overlapping(dating: &Dating, stream: &[FileId]) -> Vec<FileId> {
    let mut suspects = Vec::new();
    let mut timed: Vec<(Period, FileId)> = Vec::new();
    for &file in stream {
        match dating.period(file) {
            Some(period) => timed.push((period, file)),
            None => suspects.push(file),
        }
    }
    timed.sort_unstable();
    if let [(earlier, one), (later, other)] = timed[..]
        && earlier.from != later.from
        && are_two_runs(dating.files.name(one), dating.files.name(other))
    {
        return suspects;
    }
    let mut reaches_furthest: Option<(Timestamp, FileId)> = None;
    for (period, file) in timed {
        if let Some((end, earlier)) = reaches_furthest
            && period.from <= end
        {
            suspects.extend([earlier, file]);
        }
        reaches_furthest = reaches_furthest.max(Some((period.until, file)));
    }
    suspects
}

/// The container, or the one unit that a file of `host_service_logs` holds.
fn writer_of<'a>(files: &'a Files, file: FileId, log: &'a Log) -> &'a str {
    if log.dialect == Dialect::Journal { files.name(file).rsplit('/').next().unwrap_or_default() } else { &log.program }
}

/// A container's current and previous log repeat each other only when it is down, and then from their first line.
fn are_two_runs(one: &str, other: &str) -> bool {
    let is_pair = |current: &str, previous: &str| {
        current.strip_suffix("current.log").is_some_and(|folder| previous.strip_suffix("previous.log") == Some(folder))
    };
    is_pair(one, other) || is_pair(other, one)
}

/// How good a file's copy of a line is, best first: the one in its usual place has the collector's timestamps.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    Usual,
    Rotated,
    Insecure,
    OutsideNamespaces,
    HostJournal,
    Loose,
}

impl Standing {
    pub(super) fn of(files: &Files, file: FileId) -> Self {
        let name = files.name(file);
        match files.log(file) {
            Some(log) if log.loose => Self::Loose,
            Some(log) if log.host.is_some() => Self::HostJournal,
            _ if !name.contains("namespaces/") => Self::OutsideNamespaces,
            _ if name.contains(".insecure.") => Self::Insecure,
            _ if name.contains("/rotated/") => Self::Rotated,
            _ => Self::Usual,
        }
    }
}

/// Which file holds the copy of each entry that counts. Files must come in order of `Standing`.
#[derive(Default)]
pub(super) struct Owners(FxHashMap<u64, FileId>);

impl Owners {
    /// Says of each of a file's fingerprints whether this is the copy that counts.
    pub(super) fn claims_of(&mut self, files: &Files, file: FileId) -> impl FnMut(u64) -> bool {
        let log = files.log(file).filter(|log| !log.may_copy_any());
        let writer = log.map(|log| FxBuildHasher.hash_one((&log.pod, writer_of(files, file, log))));
        let mut repeats: FxHashMap<u64, u64> = FxHashMap::default();
        move |print| {
            // A line can truly repeat, so the second in one file is a copy only of the second in another.
            let earlier = repeats.entry(print).and_modify(|count| *count += 1).or_default();
            let print = print.wrapping_add(*earlier);
            let first_holder = *self.0.entry(print).or_insert(file);
            match writer {
                Some(writer) => *self.0.entry(print ^ writer).or_insert(file) == file,
                None => first_holder == file,
            }
        }
    }
}

/// The same for two copies of an entry, though a collector may have put a prefix on one.
pub(super) fn fingerprint(raw: &RawEntry<'_>, dialect: Dialect) -> u64 {
    let body = start_of(&raw.raw[raw.envelope.body..]);
    let header_has_clock = raw.envelope.has_header && body.iter().take(HEADER_BYTES).any(|&b| b == b':');
    match dialect {
        // One copy may have only whole seconds.
        Dialect::Journal => FxBuildHasher.hash_one((raw.time.unix_seconds(), raw.host(), start_of(raw.text()))),
        Dialect::Container | Dialect::Pasted if header_has_clock => FxBuildHasher.hash_one(body),
        _ => FxBuildHasher.hash_one((raw.time, body)),
    }
}

fn start_of(text: &[u8]) -> &[u8] {
    let text = &text[..text.len().min(FINGERPRINTED_BYTES)];
    text[..memchr::memchr(b'\n', text).unwrap_or(text.len())].trim_ascii_end()
}
