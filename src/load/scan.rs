//! Scanning logs in parallel, chunk by chunk. Both steps of the load go through here.

use std::cell::Cell;
use std::io;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::block::Block;
use super::dating::Dating;
use super::files::Files;
use super::overlap::{self, ScannedFile};
use super::plan::Log;
use super::scanned::{Scanned, ScannedChunk};
use crate::bundle::{Extent, Limit};
use crate::model::{Entry, FileId, Form, Problem};
use crate::parse::lines::{self, LogFormat, RawEntry, Scan};
use crate::text::{Needles, count};

const CHUNK_BYTES: u64 = 2 << 20;
/// These share a descriptor.
const CHUNKS_A_THREAD: usize = 4;
/// Fewer entries than this are kept as they are, which spares opening their file again.
const FEWEST_PACKED: usize = 32;
const LARGEST_KEPT_BUFFER: u64 = 2 * CHUNK_BYTES;

thread_local! {
    /// A new one would have to be zeroed before it is read into.
    static BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// What one step of the load wants of the logs.
pub(super) trait Pass: Sync {
    /// Whether a chunk whose entries are all kept is remembered as blocks.
    const PACKS: bool;

    fn parsing(&self, log: &Log, chunk: Chunk<'_>) -> Parsing<'_>;

    /// Made anew for each chunk.
    fn visitor<'a>(&'a self, log: &'a Log, chunk: Chunk<'a>) -> impl Visitor + 'a;

    /// Says on which line a chunk starts, once that is known. Not called for a file whose entries are not `is_final`.
    fn numbered(&self, _file: FileId, _offset: u64, _line: u32) {}
}

#[derive(Clone, Copy)]
pub(super) struct Chunk<'a> {
    pub(super) file: FileId,
    pub(super) format: &'a LogFormat,
    pub(super) bytes: &'a [u8],
    /// Where it lies in its file.
    pub(super) offset: u64,
    pub(super) file_len: u64,
    /// Its entries will not turn out to be copies, and its lines are numbered in a row.
    pub(super) is_final: bool,
    /// It has no byte of a colour code or of binary data.
    pub(super) is_plain: bool,
}

/// How much of a chunk is parsed.
pub(super) enum Parsing<'a> {
    Whole,
    /// The entries in which this search finds something.
    Hits(&'a dyn Needles),
    Nothing {
        lines: u32,
    },
}

/// Decides what becomes of the entries of one chunk.
pub(super) trait Visitor {
    /// Returns the entry if it is to be kept.
    fn visit(&mut self, raw: &RawEntry<'_>, entry: Entry) -> Option<Entry>;

    /// Adds whatever else it has gathered.
    fn finish(self, _found: &mut Scanned)
    where
        Self: Sized,
    {
    }
}

/// In no particular order.
pub(super) fn scan(dating: &Dating, logs: &[(FileId, &Log)], pass: &impl Pass) -> Scanned {
    let files = &*dating.files;
    let readable = logs.par_iter().filter(|(file, log)| files.survey(*file, log).is_ok());
    files.progress.expect(readable.filter_map(|(file, _)| Some(files.bundle.content(*file).ok()?.len())).sum());
    let mut groups = overlap::suspects(dating, logs);
    let suspects: FxHashSet<FileId> = groups.iter().flatten().copied().collect();
    groups.extend(logs.iter().filter(|(file, _)| !suspects.contains(file)).map(|&(file, _)| vec![file]));
    let job = Job { files, dating, pass, suspects };

    // Appended as each group ends, so that only a few groups' fingerprints exist at a time.
    let all = Mutex::new(Scanned::default());
    groups.par_iter().with_max_len(1).for_each(|group| {
        let scanned = group.par_iter().with_max_len(1).map(|&file| ScannedFile { file, chunks: job.file(file) });
        let distinct = overlap::without_copies(files, scanned.collect());
        let mut all = all.lock().unwrap_or_else(PoisonError::into_inner);
        for chunk in distinct {
            all.append(chunk);
        }
    });
    all.into_inner().unwrap_or_else(PoisonError::into_inner)
}

/// The entry that a scan has met. `may_be_coloured` is false if the bytes around it have no escape code.
#[inline(always)]
pub(super) fn entry_of(raw: &RawEntry<'_>, file: FileId, log: &Log, may_be_coloured: bool) -> Entry {
    let entry = Entry::new(raw.time, log.source, raw.envelope.level);
    let mut entry = entry.located(Form::Lines, file, raw.line, raw.offset, raw.raw.len());
    if raw.is_verbatim(log.dialect, may_be_coloured) {
        entry.mark_verbatim();
    }
    if !raw.is_dated {
        entry.mark_undated();
    }
    entry
}

struct Job<'a, P> {
    files: &'a Files,
    dating: &'a Dating,
    pass: &'a P,
    suspects: FxHashSet<FileId>,
}

impl<P: Pass> Job<'_, P> {
    fn problem(&self, file: FileId, line: Option<u32>, reason: &str) -> ScannedChunk {
        let found = Scanned { problems: vec![self.files.problem(file, line, reason)], ..Scanned::default() };
        ScannedChunk { found, ..ScannedChunk::default() }
    }

    fn is_final(&self, file: FileId) -> bool {
        !self.suspects.contains(&file) && self.files.bundle.file(file).part.is_none()
    }

    fn file(&self, file: FileId) -> Vec<ScannedChunk> {
        let files = self.files;
        let Some(log) = files.log(file) else { return Vec::new() };
        let survey = match files.survey(file, log) {
            Ok(Some(survey)) => survey,
            Ok(None) => return Vec::new(),
            Err(reason) => return vec![self.problem(file, None, reason)],
        };
        let dated = self.dating.log(file, log, survey);
        let split = |content| Ok((content, lines::split(content, survey.start, CHUNK_BYTES, &dated.format)?));
        let (content, chunks) = match files.bundle.content(file).and_then(split) {
            Ok(split) => split,
            Err(error) => return vec![self.problem(file, None, &error.to_string())],
        };
        let scan_some = |ranges: &[Range<u64>]| {
            let scanned = self.chunks(file, log, &dated.format, content, ranges);
            scanned
                .unwrap_or_else(|error| ranges.iter().map(|_| self.problem(file, None, &error.to_string())).collect())
        };
        let shares = chunks.ranges.par_chunks(CHUNKS_A_THREAD).with_max_len(1);
        let mut scanned: Vec<ScannedChunk> = shares.flat_map_iter(scan_some).collect();
        let mut next_line = survey.lines_above + 1;
        for (chunk, range) in scanned.iter_mut().zip(&chunks.ranges) {
            if self.is_final(file) {
                self.pass.numbered(file, range.start, next_line);
            }
            chunk.found.add_lines(next_line);
            next_line = next_line.saturating_add(chunk.lines);
            if let Some(part) = &files.bundle.file(file).part {
                chunk.found.renumber(|line| part.line_in_whole(line));
            }
        }
        for caveat in &dated.caveats {
            let found = Scanned { problems: vec![Problem::assumption(files.name(file), caveat)], ..Scanned::default() };
            scanned.push(ScannedChunk { found, ..ScannedChunk::default() });
        }
        if chunks.gave_up {
            let reason = format!("not read from here on: {}", files.bundle.limits().exceeded(Limit::Line));
            scanned.push(self.problem(file, Some(next_line), &reason));
        }
        scanned
    }

    fn chunks(
        &self,
        file: FileId,
        log: &Log,
        format: &LogFormat,
        content: &Extent,
        ranges: &[Range<u64>],
    ) -> io::Result<Vec<ScannedChunk>> {
        let progress = &self.files.progress;
        let (content, mut bytes, mut scanned) = (content.held_open()?, BUFFER.take(), Vec::new());
        for range in ranges.iter().take_while(|_| !progress.is_cancelled()) {
            content.read_into(range.clone(), &mut bytes)?;
            let chunk = Chunk {
                file,
                format,
                bytes: &bytes,
                offset: range.start,
                file_len: content.len(),
                is_final: self.is_final(file),
                is_plain: lines::is_plain(&bytes),
            };
            scanned.push(match self.pass.parsing(log, chunk) {
                Parsing::Whole => self.parse(log, chunk, None),
                Parsing::Hits(needles) => self.parse(log, chunk, Some(needles)),
                Parsing::Nothing { lines } => ScannedChunk { lines, ..ScannedChunk::default() },
            });
            progress.advance(bytes.len() as u64);
        }
        if bytes.capacity() as u64 <= LARGEST_KEPT_BUFFER {
            BUFFER.set(bytes);
        }
        Ok(scanned)
    }

    fn parse(&self, log: &Log, chunk: Chunk<'_>, needles: Option<&dyn Needles>) -> ScannedChunk {
        let (files, file) = (self.files, chunk.file);
        let (mut found, mut fingerprints) = (Scanned::default(), Vec::new());
        let mut visitor = self.pass.visitor(log, chunk);
        let is_suspect = self.suspects.contains(&file);
        let mut has_gaps = needles.is_some();
        let emit = |raw: RawEntry<'_>| {
            let Some(entry) = visitor.visit(&raw, entry_of(&raw, file, log, !chunk.is_plain)) else {
                has_gaps = true;
                return;
            };
            found.entries.push(entry);
            if is_suspect {
                fingerprints.push(overlap::fingerprint(&raw, log.dialect));
            }
        };
        let mut scan = Scan::new(chunk.format, chunk.bytes, chunk.offset);
        match needles {
            Some(needles) => scan.hits(needles, emit),
            None => scan.all(emit),
        }
        for &line in &scan.too_long {
            found.problems.push(files.problem(file, Some(line), &files.bundle.limits().exceeded(Limit::Line)));
        }
        for stretch in if chunk.is_plain { Vec::new() } else { lines::binary_stretches(chunk.bytes) } {
            let lines = count(stretch.len(), "line");
            let reason = format!("{lines} from here cannot be read: it is binary data or UTF-16 within the text");
            found.problems.push(files.problem(file, Some(stretch.start), &reason));
        }
        visitor.finish(&mut found);

        let is_part = files.bundle.file(file).part.is_some();
        if P::PACKS && !has_gaps && !is_part && found.entries.len() >= FEWEST_PACKED {
            found.blocks = Block::pack(&std::mem::take(&mut found.entries), chunk.file_len);
        }
        found.entries.shrink_to_fit();
        fingerprints.shrink_to_fit();
        ScannedChunk { found, fingerprints, lines: scan.lines() }
    }
}
