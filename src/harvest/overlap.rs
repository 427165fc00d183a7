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
            // Each of `host_service_logs` holds one unit, so only its own copies repeat it.
            Dialect::Journal if !one_host_journals => {
                (log.source, None, files.name(file).rsplit('/').next().unwrap_or_default())
            }
            _ => (log.source, log.pod.as_deref(), &*log.component),
        };
        streams.entry(stream).or_default().push(file);
    }
    let mut suspects = FxHashSet::default();
    for stream in streams.values().filter(|stream| stream.len() > 1) {
        let mut spans: Vec<_> = stream.iter().filter_map(|&file| Some((files.span(file)?, file))).collect();
        spans.sort_unstable();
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

/// Lower is the better copy: the one in its usual place, with the collector's timestamps.
pub(super) fn rank(files: &Files, file: FileId) -> (u8, FileId) {
    let name = files.name(file);
    let rank = match files.log(file) {
        Some(log) if log.loose => 4,
        _ if !name.contains("namespaces/") => 3,
        _ if name.contains(".insecure.") => 2,
        _ if name.contains("/rotated/") => 1,
        _ => 0,
    };
    (rank, file)
}

/// The same for two copies of an entry, though a collector may have put a prefix on one.
pub(super) fn fingerprint(found: &Found<'_>, dialect: Dialect) -> u64 {
    const ENOUGH: usize = 200;
    let start_of = |text| {
        let line: &[u8] = <[u8]>::split(text, |&b| b == b'\n').next().unwrap_or_default();
        line[..line.len().min(ENOUGH)].trim_ascii_end()
    };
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
