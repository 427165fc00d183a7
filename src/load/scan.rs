//! Scanning logs in parallel, chunk by chunk. Both steps of the load go through here.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use aho_corasick::AhoCorasick;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::dating::Dating;
use super::files::Files;
use super::overlap;
use super::plan::Log;
use crate::bundle::Limit;
use crate::model::{Entry, Fact, FileId, Form, Problem};
use crate::parse::lines::{self, LogFormat, RawEntry, Scan};
use crate::text::ESCAPE;

const CHUNK_BYTES: u64 = 2 << 20;
/// Chunks are joined a round at a time, so that one huge log's entries are not held twice.
const CHUNKS_A_ROUND: usize = 64;

/// What one step of the load wants of the logs.
pub(super) trait Pass: Sync {
    /// Narrows a log to the entries in which this search finds something. `None` parses all of it.
    fn needles(&self, file: FileId, log: &Log) -> Option<&AhoCorasick>;

    /// Made anew for each chunk.
    fn visitor<'a>(&'a self, log: &'a Log, chunk: Chunk<'a>) -> impl Visitor + 'a;
}

#[derive(Clone, Copy)]
pub(super) struct Chunk<'a> {
    pub(super) bytes: &'a [u8],
    /// Where it lies in its file.
    pub(super) offset: u64,
    pub(super) file_len: u64,
}

/// Decides what becomes of the entries of one chunk.
pub(super) trait Visitor {
    /// Returns the entry if it is to be kept.
    fn visit(&mut self, raw: &RawEntry<'_>, entry: Entry) -> Option<Entry>;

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
    /// Adds another file's results, in no particular order: the longer list stays where it is.
    fn add_file(&mut self, mut other: Self) {
        if other.entries.len() > self.entries.len() {
            std::mem::swap(&mut self.entries, &mut other.entries);
        }
        self.append(other);
    }

    /// Adds the next chunk of a file. It counted its lines from zero, since it could not know how many precede it.
    fn add_chunk(&mut self, mut chunk: Self) {
        let above = self.lines;
        for entry in &mut chunk.entries {
            entry.add_lines(above);
        }
        for fact in &mut chunk.facts {
            fact.entry.add_lines(above);
        }
        for problem in &mut chunk.problems {
            problem.line = problem.line.map(|line| line.saturating_add(above));
        }
        self.lines = above.saturating_add(chunk.lines);
        self.append(chunk);
    }

    fn renumber(&mut self, line_in_whole: impl Fn(u32) -> u32) {
        for entry in self.entries.iter_mut().chain(self.facts.iter_mut().map(|fact| &mut fact.entry)) {
            entry.set_line(line_in_whole(entry.line()));
        }
        for problem in &mut self.problems {
            problem.line = problem.line.map(&line_in_whole);
        }
    }

    fn append(&mut self, mut other: Self) {
        self.entries.append(&mut other.entries);
        self.facts.append(&mut other.facts);
        self.problems.append(&mut other.problems);
        self.fingerprints.append(&mut other.fingerprints);
        self.copies += other.copies;
    }

    /// Drops a file's entries that are copies, with their facts.
    fn without_copies(mut self, mut counts: impl FnMut(&Entry, u64) -> bool) -> Self {
        let mut fingerprints = std::mem::take(&mut self.fingerprints).into_iter();
        let before = self.entries.len();
        self.entries.retain(|entry| fingerprints.next().is_none_or(|print| counts(entry, print)));
        let kept = &self.entries;
        self.facts.retain(|fact| kept.binary_search_by_key(&fact.entry.offset(), Entry::offset).is_ok());
        self.copies += before - kept.len();
        self
    }
}

pub(super) fn scan(dating: &Dating, logs: &[(FileId, &Log)], pass: &impl Pass) -> Scanned {
    let files = &*dating.files;
    let readable = logs.par_iter().filter(|(file, log)| files.survey(*file, log).is_ok());
    files.progress.expect(readable.filter_map(|(file, _)| Some(files.bundle.content(*file).ok()?.len())).sum());
    let job = Job { files, dating, pass, suspects: overlap::suspects(dating, logs) };

    // Appended as each file ends, so that no second copy of all entries ever exists.
    let all = Mutex::new(Scanned::default());
    let scan_or_hold_back = |&(file, log): &(FileId, &Log)| {
        let scanned = job.file(file, log);
        if job.suspects.contains(&file) {
            return Some((file, scanned));
        }
        all.lock().unwrap_or_else(PoisonError::into_inner).add_file(scanned);
        None
    };
    let mut held_back: Vec<(FileId, Scanned)> = logs.par_iter().with_max_len(1).filter_map(scan_or_hold_back).collect();
    let mut all = all.into_inner().unwrap_or_else(PoisonError::into_inner);

    held_back.sort_by_key(|(file, _)| (overlap::Standing::of(files, *file), *file));
    // A line that step one took from one file only must not come back from another in step two.
    let mut taken: FxHashMap<u64, FileId> = FxHashMap::default();
    for (file, scanned) in held_back.iter().filter(|(file, _)| files.log(*file).is_some_and(Log::may_copy_any)) {
        let of_step_one = scanned.entries.iter().zip(&scanned.fingerprints).filter(|(entry, _)| entry.is_lifecycle());
        taken.extend(of_step_one.map(|(_, &print)| (print, *file)));
    }
    let mut owners = overlap::Owners::default();
    for (file, scanned) in held_back {
        let mut claims = owners.claims_of(files, file);
        let counts = |entry: &Entry, print| {
            let is_taken = !entry.is_lifecycle() && taken.get(&print).is_some_and(|&holder| holder != file);
            claims(print) && !is_taken
        };
        all.add_file(scanned.without_copies(counts));
    }
    all
}

struct Job<'a, P> {
    files: &'a Files,
    dating: &'a Dating,
    pass: &'a P,
    suspects: FxHashSet<FileId>,
}

impl<P: Pass> Job<'_, P> {
    fn failed(&self, file: FileId, reason: &str) -> Scanned {
        Scanned { problems: vec![self.files.problem(file, None, reason)], ..Scanned::default() }
    }

    fn file(&self, file: FileId, log: &Log) -> Scanned {
        let files = self.files;
        let survey = match files.survey(file, log) {
            Ok(Some(survey)) => survey,
            Ok(None) => return Scanned::default(),
            Err(reason) => return self.failed(file, reason),
        };
        let dated = self.dating.log(file, log, survey);
        let split = |content| lines::split(content, survey.start, CHUNK_BYTES, &dated.format);
        let chunks = match files.bundle.content(file).and_then(split) {
            Ok(chunks) => chunks,
            Err(error) => return self.failed(file, &error.to_string()),
        };
        let mut whole = Scanned { lines: survey.lines_above + 1, ..Scanned::default() };
        for round in chunks.ranges.chunks(CHUNKS_A_ROUND) {
            let scan_chunk = |range: &Range<u64>| self.chunk(file, log, &dated.format, range.clone());
            let scanned: Vec<Scanned> = round.par_iter().with_max_len(1).map(scan_chunk).collect();
            for chunk in scanned {
                whole.add_chunk(chunk);
            }
        }
        if let Some(part) = &files.bundle.file(file).part {
            whole.renumber(|line| part.line_in_whole(line));
        }
        for caveat in &dated.caveats {
            whole.problems.push(files.problem(file, None, caveat));
        }
        if chunks.gave_up {
            let reason = format!("not read from here on: {}", files.bundle.limits().exceeded(Limit::Line));
            whole.problems.push(files.problem(file, Some(whole.lines), &reason));
        }
        whole
    }

    fn chunk(&self, file: FileId, log: &Log, format: &LogFormat, range: Range<u64>) -> Scanned {
        let (files, mut out) = (self.files, Scanned::default());
        if files.progress.is_cancelled() {
            return out;
        }
        let bytes = match files.bundle.window(file, range.clone()) {
            Ok(bytes) => bytes,
            Err(error) => return self.failed(file, &error.to_string()),
        };
        let file_len = files.bundle.content(file).map_or(0, |content| content.len());
        let mut visitor = self.pass.visitor(log, Chunk { bytes: &bytes, offset: range.start, file_len });
        let is_suspect = self.suspects.contains(&file);
        let needles = self.pass.needles(file, log);
        // A search touches few lines, so it is cheaper to look at each of those.
        let may_be_coloured = needles.is_some() || memchr::memchr(ESCAPE, &bytes).is_some();
        let emit = |raw: RawEntry<'_>| {
            let entry = Entry::new(raw.time, log.source, raw.envelope.level);
            let mut entry = entry.located(Form::Lines, file, raw.line, raw.offset, raw.raw.len());
            if raw.is_verbatim(log.dialect, may_be_coloured) {
                entry.mark_verbatim(raw.is_one_line);
            }
            if !raw.is_dated {
                entry.mark_undated();
            }
            let Some(entry) = visitor.visit(&raw, entry) else { return };
            out.entries.push(entry);
            if is_suspect {
                out.fingerprints.push(overlap::fingerprint(&raw, log.dialect));
            }
        };
        let mut scan = Scan::new(format, &bytes, range.start);
        match needles {
            Some(needles) => scan.hits(needles, emit),
            None => scan.all(emit),
        }
        for &line in &scan.too_long {
            out.problems.push(files.problem(file, Some(line), &files.bundle.limits().exceeded(Limit::Line)));
        }
        out.lines = scan.lines();
        out.facts = visitor.into_facts();
        files.progress.advance(bytes.len() as u64);
        out
    }
}
