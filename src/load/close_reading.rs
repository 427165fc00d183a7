//! Which lines of a host's log step one keeps, though no rule knows them.
//!
//! Journals are most of a must-gather, so those of Ready Nodes are only searched. A log that the
//! user added, or that a troubled host wrote, is read closely: its failure may have any wording.

use std::collections::BTreeSet;

use aho_corasick::AhoCorasick;

use super::objects::Objects;
use super::plan::Log;
use super::scan::Chunk;
use crate::parse::lines::{Dialect, RawEntry};
use crate::rules::{Phrase, UnitLine, has_error_word, is_systemd};
use crate::text::{lossy, searcher};
use crate::vocab::{Level, Source};

/// A log no longer than this is an excerpt, and someone chose each of its lines.
pub(crate) const EXCERPT_BYTES: u64 = 64 << 10;
/// What a unit's program said last lies within this many bytes before systemd reports its failure.
const LAST_WORDS_BYTES: u64 = 1 << 10;
/// A file's last line may be followed by a line ending of this length.
const LINE_ENDING_BYTES: u64 = 2;

pub(super) struct CloseReading {
    /// The first labels of the Nodes' names.
    ready: BTreeSet<String>,
    not_ready: BTreeSet<String>,
    unit_failures: Option<AhoCorasick>,
}

impl CloseReading {
    pub(super) fn new(objects: &Objects) -> Self {
        let (mut ready, mut not_ready) = (BTreeSet::new(), BTreeSet::new());
        for (_, object, node) in objects.nodes() {
            let hosts = if node.ready == Some(true) { &mut ready } else { &mut not_ready };
            hosts.insert(first_label(&object.name).to_owned());
        }
        let failures = Phrase::UnitFailed.words().chain(Phrase::UnitFailedToStart.words());
        Self { ready, not_ready, unit_failures: searcher(failures) }
    }

    pub(super) fn applies_to(&self, log: &Log) -> bool {
        if log.source != Source::Node || !matches!(log.dialect, Dialect::Journal | Dialect::Console) {
            return log.loose && log.source == Source::Node;
        }
        match &log.host {
            _ if log.loose => true,
            Some(host) => !self.ready.contains(first_label(host)),
            // One unit's lines from several hosts.
            None => !self.not_ready.is_empty(),
        }
    }

    pub(super) fn sieve<'a>(&'a self, log: &'a Log, chunk: Chunk<'_>) -> Sieve<'a> {
        let hits = self.unit_failures.iter().flat_map(|needles| needles.find_iter(chunk.bytes));
        Sieve {
            log,
            only_hosts: (!log.loose && log.host.is_none()).then_some(&self.not_ready),
            file_len: chunk.file_len,
            failures: hits.map(|hit| chunk.offset + hit.start() as u64).collect(),
        }
    }
}

fn first_label(host: &str) -> &str {
    host.split('.').next().unwrap_or(host)
}

/// For one chunk of a log that is read closely.
pub(super) struct Sieve<'a> {
    log: &'a Log,
    only_hosts: Option<&'a BTreeSet<String>>,
    file_len: u64,
    /// Where a unit may have failed, in order.
    failures: Vec<u64>,
}

impl Sieve<'_> {
    pub(super) fn keeps(&self, raw: &RawEntry<'_>) -> bool {
        if self.only_hosts.is_some_and(|hosts| !hosts.contains(first_label(&lossy(raw.host())))) {
            return false;
        }
        let end = raw.offset + raw.raw.len() as u64;
        let is_excerpt = self.log.loose && self.file_len <= EXCERPT_BYTES;
        // The last line shows until when the host was up.
        let is_last = end + LINE_ENDING_BYTES >= self.file_len;
        is_excerpt
            || is_last
            || raw.envelope.level >= Level::Warning
            || has_error_word(raw.text())
            || self.precedes_failure(end)
            || self.marks_a_step(raw)
    }

    fn precedes_failure(&self, end: u64) -> bool {
        let next = self.failures.get(self.failures.partition_point(|&failure| failure < end));
        next.is_some_and(|&failure| failure - end <= LAST_WORDS_BYTES)
    }

    fn marks_a_step(&self, raw: &RawEntry<'_>) -> bool {
        if Phrase::NewBoot.words().any(|word| raw.text().starts_with(word.as_bytes())) {
            return true;
        }
        if self.log.dialect == Dialect::Console {
            let text = lossy(raw.text());
            return UnitLine::parse(&text).is_some()
                || text.split_once("]: ").is_some_and(|(_, rest)| UnitLine::parse(rest).is_some());
        }
        is_systemd(&lossy(&raw.raw[raw.envelope.unit.clone()])) && UnitLine::parse(&lossy(raw.text())).is_some()
    }
}
