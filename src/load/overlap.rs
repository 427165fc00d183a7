//! Counting a line once when several files hold it: rotated and insecure logs,
//! two image folders, gather-extra beside a must-gather, a pasted excerpt.

use std::hash::BuildHasher;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::dating::Dating;
use super::files::Files;
use super::plan::Log;
use super::scanned::{Scanned, ScannedChunk, Suspect};
use crate::model::FileId;
use crate::parse::lines::{Dialect, RawEntry};
use crate::time::{Period, Timestamp};
use crate::vocab::Source;

/// This much of a line tells it from the others of its moment.
const FINGERPRINTED_BYTES: usize = 200;
/// A header's time of day lies within this many bytes of its start.
const HEADER_BYTES: usize = 40;
const FINGERPRINTS_A_CLASS: usize = 64 << 10;
/// Each class costs one pass over all fingerprints.
const MOST_CLASSES: usize = 32;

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

/// Groups of files that could repeat each other. Only these pay for fingerprints.
pub(super) fn suspects(dating: &Dating, logs: &[(FileId, &Log)]) -> Vec<Vec<FileId>> {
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
    let groups = streams.values().filter(|stream| stream.len() > 1).map(|stream| overlapping(dating, stream));
    groups.filter(|group| group.len() > 1).collect()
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
    suspects.sort_unstable();
    suspects.dedup();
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
enum Standing {
    Usual,
    Rotated,
    Insecure,
    OutsideNamespaces,
    HostJournal,
    Loose,
}

impl Standing {
    fn of(files: &Files, file: FileId) -> Self {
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

pub(super) struct ScannedFile {
    pub(super) file: FileId,
    pub(super) chunks: Vec<ScannedChunk>,
}

impl ScannedFile {
    fn suspects(&self) -> impl Iterator<Item = Suspect> {
        self.chunks.iter().flat_map(ScannedChunk::suspects)
    }
}

/// The chunks of one group of files, with each entry left only in the file that has the best copy.
pub(super) fn without_copies(files: &Files, mut group: Vec<ScannedFile>) -> Vec<Scanned> {
    let shared = if group.len() > 1 { shared_fingerprints(&group) } else { FxHashSet::default() };
    if shared.is_empty() {
        return group.into_iter().flat_map(|scanned| scanned.chunks).map(|chunk| chunk.found).collect();
    }
    group.sort_by_key(|scanned| (Standing::of(files, scanned.file), scanned.file));
    // A line that step one took from one file only must not come back from another in step two.
    let mut taken: FxHashMap<u64, FileId> = FxHashMap::default();
    for scanned in group.iter().filter(|scanned| files.log(scanned.file).is_some_and(Log::may_copy_any)) {
        let of_step_one = scanned.suspects().filter(|suspect| suspect.is_of_step_one);
        taken.extend(of_step_one.map(|suspect| (suspect.fingerprint, scanned.file)));
    }
    let (mut owners, mut distinct) = (Owners::default(), Vec::new());
    for ScannedFile { file, chunks } in group {
        let mut claims = owners.claims_of(files, file);
        let mut counts = |Suspect { fingerprint, is_of_step_one }| {
            let is_taken = || !is_of_step_one && taken.get(&fingerprint).is_some_and(|&holder| holder != file);
            !shared.contains(&fingerprint) || (claims(fingerprint) && !is_taken())
        };
        distinct.extend(chunks.into_iter().map(|chunk| chunk.without_copies(&mut counts)));
    }
    distinct
}

/// Those that are in more than one file. The journals of several hosts are large, overlap in time and share nothing,
/// so this takes the fingerprints a class at a time, and needs little memory.
fn shared_fingerprints(group: &[ScannedFile]) -> FxHashSet<u64> {
    let count: usize = group.iter().flat_map(|scanned| &scanned.chunks).map(|chunk| chunk.fingerprints.len()).sum();
    let classes = count.div_ceil(FINGERPRINTS_A_CLASS).next_power_of_two().min(MOST_CLASSES) as u64;
    let shared_in_class = |class: u64| {
        let mut holders: FxHashMap<u64, FileId> = FxHashMap::default();
        let mut shared = Vec::new();
        for ScannedFile { file, chunks } in group {
            for &fingerprint in chunks.iter().flat_map(|chunk| &chunk.fingerprints) {
                let is_in_class = (fingerprint >> u32::BITS) & (classes - 1) == class;
                if is_in_class && holders.entry(fingerprint).or_insert(*file) != file {
                    shared.push(fingerprint);
                }
            }
        }
        shared
    };
    (0..classes).into_par_iter().flat_map_iter(shared_in_class).collect()
}

/// Which file holds the copy of each entry that counts. Files must come in order of `Standing`.
#[derive(Default)]
struct Owners(FxHashMap<u64, FileId>);

impl Owners {
    /// Says of each of a file's fingerprints whether this is the copy that counts.
    fn claims_of(&mut self, files: &Files, file: FileId) -> impl FnMut(u64) -> bool {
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
