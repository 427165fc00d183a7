//! Scanning logs in parallel, chunk by chunk. Both steps of the load go through here.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use aho_corasick::AhoCorasick;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Files, Harvest, Log, overlap};
use crate::bundle::{FileId, Limit, Problem};
use crate::parse::lines::{self, Dialect, Found, Scan, Shape, audit};
use crate::parse::{Entry, Fact, FactKind, Form};
use crate::rules::{Reading, Rules, searcher};
use crate::text::clean_bytes;
use crate::vocab::Source;

const CHUNK_BYTES: u64 = 2 << 20;
const CHUNKS_A_ROUND: usize = 64;

/// Decides what becomes of the entries of one chunk.
pub(super) trait Visitor {
    /// Returns the entry if it is to be kept.
    fn visit(&mut self, found: &Found<'_>, entry: Entry) -> Option<Entry>;

    fn into_facts(self) -> Vec<Fact>;
}

#[derive(Default)]
pub(super) struct Scanned {
    pub(super) entries: Vec<Entry>,
    pub(super) facts: Vec<Fact>,
    pub(super) problems: Vec<Problem>,
    pub(super) copies: usize,
    /// One for each entry, in files that may repeat another.
    fingerprints: Vec<u64>,
    lines: u32,
}

impl Scanned {
    /// `absorb` in any order: the longer list stays where it is.
    fn merge(&mut self, mut other: Self) {
        if other.entries.len() > self.entries.len() {
            std::mem::swap(&mut self.entries, &mut other.entries);
        }
        self.absorb(other);
    }

    fn absorb(&mut self, mut other: Self) {
        self.entries.append(&mut other.entries);
        self.facts.append(&mut other.facts);
        self.problems.append(&mut other.problems);
        self.fingerprints.append(&mut other.fingerprints);
    }
}

struct Job<'a, N, V> {
    files: &'a Files,
    needles: N,
    visitor: V,
    suspects: FxHashSet<FileId>,
}

/// `needles` narrows a log to the entries in which a search finds something.
pub(super) fn scan<'a, V: Visitor>(
    files: &'a Files,
    logs: &[(FileId, &'a Log)],
    needles: impl Fn(FileId, &Log) -> Option<&'a AhoCorasick> + Sync,
    visitor: impl Fn(FileId, &'a Log) -> V + Sync,
) -> Scanned {
    let sizes = logs.par_iter().filter(|(file, log)| files.survey(*file, log).is_ok());
    let size: u64 = sizes.filter_map(|(file, _)| Some(files.bundle.content(*file).ok()?.len())).sum();
    files.progress.total.fetch_add(size, Relaxed);
    let job = Job { files, needles, visitor, suspects: overlap::suspects(files, logs) };

    // Appended as each file ends, so that no second copy of all entries ever exists.
    let all = Mutex::new(Scanned::default());
    let mut held_back: Vec<(FileId, Scanned)> = logs
        .par_iter()
        .with_max_len(1)
        .filter_map(|&(file, log)| {
            let scanned = job.file(file, log);
            if job.suspects.contains(&file) {
                return Some((file, scanned));
            }
            all.lock().unwrap_or_else(PoisonError::into_inner).merge(scanned);
            None
        })
        .collect();
    let mut all = all.into_inner().unwrap_or_else(PoisonError::into_inner);

    held_back.sort_by_key(|(file, _)| overlap::rank(files, *file));
    let mut owners = overlap::Owners::default();
    for (file, mut scanned) in held_back {
        let (mut prints, before) = (std::mem::take(&mut scanned.fingerprints).into_iter(), scanned.entries.len());
        let mut is_first = owners.claims_of(files, file);
        scanned.entries.retain(|_| prints.next().is_none_or(&mut is_first));
        let kept = &scanned.entries;
        scanned.facts.retain(|fact| kept.binary_search_by_key(&fact.entry.offset(), Entry::offset).is_ok());
        all.copies += before - kept.len();
        all.merge(scanned);
    }
    all
}

impl<'a, N, F, V> Job<'a, N, F>
where
    N: Fn(FileId, &Log) -> Option<&'a AhoCorasick> + Sync,
    F: Fn(FileId, &'a Log) -> V + Sync,
    V: Visitor,
{
    fn file(&self, file: FileId, log: &'a Log) -> Scanned {
        let files = self.files;
        let failed = |reason: &str| Scanned { problems: vec![files.problem(file, None, reason)], ..Scanned::default() };
        let survey = match files.survey(file, log) {
            Ok(Some(survey)) => survey,
            Ok(None) => return Scanned::default(),
            Err(reason) => return failed(reason),
        };
        let prepared = files.prepare(file, log, survey);
        let chunks = match files
            .bundle
            .content(file)
            .and_then(|content| lines::split(content, survey.start.0, CHUNK_BYTES, &prepared.shape))
        {
            Ok(chunks) => chunks,
            Err(error) => return failed(&error.to_string()),
        };
        // A round at a time, so that one huge log's entries are not held twice.
        let parts = chunks.ranges.chunks(CHUNKS_A_ROUND).flat_map(|round| {
            let parts =
                round.par_iter().with_max_len(1).map(|range| self.chunk(file, log, &prepared.shape, range.clone()));
            parts.collect::<Vec<Scanned>>()
        });
        let mut whole = Scanned { lines: survey.start.1 + 1, ..Scanned::default() };
        for mut part in parts {
            let above = whole.lines;
            part.entries
                .iter_mut()
                .chain(part.facts.iter_mut().map(|fact| &mut fact.entry))
                .for_each(|entry| entry.add_lines(above));
            part.problems
                .iter_mut()
                .filter_map(|problem| problem.line.as_mut())
                .for_each(|line| *line = line.saturating_add(above));
            whole.lines = above.saturating_add(part.lines);
            whole.absorb(part);
        }
        whole.problems.extend(prepared.caveat.iter().map(|caveat| files.problem(file, None, caveat)));
        if chunks.gave_up {
            let reason = format!("not read from here on: {}", files.bundle.limits().exceeded(Limit::Line));
            whole.problems.push(files.problem(file, Some(whole.lines), &reason));
        }
        whole
    }

    fn chunk(&self, file: FileId, log: &'a Log, shape: &Shape, range: Range<u64>) -> Scanned {
        let (files, mut out) = (self.files, Scanned::default());
        if files.progress.cancelled.load(Relaxed) {
            return out;
        }
        let bytes = match files.bundle.window(file, range.clone()) {
            Ok(bytes) => bytes,
            Err(error) => {
                out.problems.push(files.problem(file, None, &error.to_string()));
                return out;
            }
        };
        let (mut visitor, is_suspect) = ((self.visitor)(file, log), self.suspects.contains(&file));
        let needles = (self.needles)(file, log);
        // A search touches few lines, so it is cheaper to look at each of those.
        let coloured = needles.is_some() || memchr::memchr(0x1b, &bytes).is_some();
        let emit = |found: Found<'_>| {
            let entry = Entry::new(found.time, log.source, found.envelope.level);
            let mut entry = entry.located(Form::Lines, file, found.line, found.offset, found.raw.len());
            if found.is_verbatim(log.dialect, coloured) {
                entry.mark_verbatim(found.is_one_line);
            }
            if let Some(entry) = visitor.visit(&found, entry) {
                out.entries.push(entry);
                out.fingerprints.extend(is_suspect.then(|| overlap::fingerprint(&found, log.dialect)));
            }
        };
        let mut scan = Scan::new(shape, &bytes, range.start);
        match needles {
            Some(needles) => scan.hits(needles, emit),
            None => scan.all(emit),
        }
        let too_long = |&line| files.problem(file, Some(line), &files.bundle.limits().exceeded(Limit::Line));
        out.problems.extend(scan.too_long.iter().map(too_long));
        (out.lines, out.facts) = (scan.lines(), visitor.into_facts());
        files.progress.done.fetch_add(bytes.len() as u64, Relaxed);
        out
    }
}

/// Step one's visitor: applies the rules.
struct Reader<'a> {
    rules: &'a Rules,
    log: &'a Log,
    facts: Vec<Fact>,
    /// Controllers say the same things on every pass.
    readings: FxHashMap<Box<str>, Option<Reading>>,
    /// Facts that say nothing new when repeated. Most of nodelink's lines are such.
    stated: FxHashSet<crate::parse::Statement>,
}

impl Visitor for Reader<'_> {
    fn visit(&mut self, found: &Found<'_>, mut entry: Entry) -> Option<Entry> {
        entry.mark_lifecycle();
        if self.log.dialect == Dialect::Audit {
            let first_line = found.raw.split(|&b| b == b'\n').next()?;
            return audit::Call::parse(first_line)?.concerns_lifecycle().then_some(entry);
        }
        let message = lines::decode(found.raw, self.log.dialect).message;
        let reading = match self.readings.get(&*message) {
            Some(known) => known.clone(),
            None => self
                .readings
                .entry(message.as_ref().into())
                .or_insert(self.rules.read(self.log.source, &message))
                .clone(),
        };
        if reading.is_none() && self.log.is_searched() {
            return None;
        }
        if reading.as_ref().is_some_and(|reading| reading.harmless) {
            entry.mark_harmless();
        }
        // A panic has no header, so it hides at the end of whatever was logged last.
        let panic = message.find("\npanic: ").and_then(|at| self.rules.read(self.log.source, &message[at + 1..]));
        for says in [reading, panic].into_iter().flatten().filter_map(|reading| reading.statement) {
            let repeats =
                matches!(says.kind, FactKind::Identity | FactKind::NodeSeen) && !self.stated.insert(says.clone());
            if !repeats {
                let host = (!found.host().is_empty()).then(|| clean_bytes(found.host()).into());
                self.facts.push(Fact { entry, says, host });
            }
        }
        Some(entry)
    }

    fn into_facts(self) -> Vec<Fact> {
        self.facts
    }
}

pub(super) fn read_lifecycle(harvest: &mut Harvest, rules: &Rules) {
    let files = &harvest.files;
    let logs: Vec<_> = files.logs().filter(|(_, log)| log.source != Source::Pod).collect();
    let (host_needles, audit_needles) = (rules.host_needles(), searcher(audit::NEEDLES));
    let needles = |_, log: &Log| match log.source {
        Source::Node => host_needles.as_ref(),
        Source::Audit => audit_needles.as_ref(),
        _ => None,
    };
    let mut scanned = scan(files, &logs, needles, |_, log| Reader {
        rules,
        log,
        facts: Vec::new(),
        readings: FxHashMap::default(),
        stated: FxHashSet::default(),
    });
    harvest.entries.append(&mut scanned.entries);
    harvest.facts.append(&mut scanned.facts);
    harvest.problems.append(&mut scanned.problems);
    harvest.copies += scanned.copies;
}
