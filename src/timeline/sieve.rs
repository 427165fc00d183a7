//! Ruling out most entries before a regex search decodes any.
//!
//! Files are searched front to back as ripgrep would, with a loosened pattern that
//! finds every line whose message could match. Only those lines are then decoded.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;
use regex::{Regex, bytes};
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Repetition};

use crate::load::Files;
use crate::model::{Entry, EntryKey, FileId};
use crate::parse::line_start;

const WINDOW: u64 = 512 << 10;
/// How far past its window a line is followed. A longer one counts as a hit.
const OVERHANG: u64 = 8 << 10;
/// With more hits than this, the sieve saves too little for its memory.
const MOST_HITS: usize = 1 << 20;

/// Says whether whoever asked has lost interest in the answer.
pub(crate) type Stale<'a> = &'a (dyn Fn() -> bool + Sync);

pub(super) struct Sieve {
    /// The lines that could match, in order.
    hits: Vec<EntryKey>,
    /// A match could span two lines, and no search of single lines would show it.
    may_span_lines: bool,
}

fn matches_newline(hir: &Hir) -> bool {
    match hir.kind() {
        HirKind::Literal(literal) => literal.0.contains(&b'\n'),
        HirKind::Class(Class::Unicode(class)) => {
            class.iter().any(|range| (range.start()..=range.end()).contains(&'\n'))
        }
        HirKind::Class(Class::Bytes(_)) => true,
        other => other.subs().iter().any(matches_newline),
    }
}

/// The pattern without anchors, which mean the message's ends, and unable to cross a line.
fn loosened(hir: &Hir) -> Hir {
    match hir.kind() {
        HirKind::Look(_) => Hir::empty(),
        HirKind::Class(Class::Unicode(class)) => {
            let mut class = class.clone();
            class.difference(&ClassUnicode::new([ClassUnicodeRange::new('\n', '\n')]));
            Hir::class(Class::Unicode(class))
        }
        HirKind::Repetition(repetition) => {
            Hir::repetition(Repetition { sub: Box::new(loosened(&repetition.sub)), ..*repetition })
        }
        HirKind::Capture(capture) => loosened(&capture.sub),
        HirKind::Concat(parts) => Hir::concat(parts.iter().map(loosened).collect()),
        HirKind::Alternation(parts) => Hir::alternation(parts.iter().map(loosened).collect()),
        _ => hir.clone(),
    }
}

impl Sieve {
    /// `None` where nothing can be ruled out.
    pub(super) fn new(files: &Files, patterns: &[Regex], stale: Stale<'_>) -> Option<Self> {
        let parts: Vec<Hir> =
            patterns.iter().map(|pattern| regex_syntax::parse(pattern.as_str()).ok()).collect::<Option<_>>()?;
        let any = Hir::alternation(parts.iter().map(loosened).collect());
        if any.properties().minimum_len().is_none_or(|len| len == 0) {
            return None;
        }
        let pattern = bytes::Regex::new(&any.to_string()).ok()?;

        let windows = files.logs().flat_map(|(file, _)| {
            let len = files.bundle.content(file).map_or(0, |content| content.len());
            (0..len.div_ceil(WINDOW)).map(move |number| (file, number * WINDOW))
        });
        let count = AtomicUsize::new(0);
        let search = |(pattern, buffer): &mut (bytes::Regex, Vec<u8>), (file, start): (FileId, u64)| {
            files.bundle.content(file).ok()?.read_into(start..start + WINDOW + OVERHANG, buffer).ok()?;
            let hits: Vec<EntryKey> = lines_with(pattern, buffer, start == 0)
                .into_iter()
                .map(|at| EntryKey::of_line(file, start + at as u64))
                .collect();
            (count.fetch_add(hits.len(), Relaxed) < MOST_HITS && !stale()).then_some(hits)
        };
        let hits = windows.collect::<Vec<_>>().into_par_iter().map_init(|| (pattern.clone(), Vec::new()), search);
        let mut hits = hits.collect::<Option<Vec<_>>>()?.concat();
        hits.sort_unstable();
        Some(Self { hits, may_span_lines: parts.iter().any(matches_newline) })
    }

    #[inline]
    pub(super) fn rules_out(&self, entry: &Entry) -> bool {
        if !entry.is_verbatim() || (self.may_span_lines && entry.has_several_lines()) {
            return false;
        }
        let end = EntryKey::of_line(entry.file(), entry.offset() + entry.size() as u64);
        self.hits.get(self.hits.partition_point(|&hit| hit < entry.key_without_line())).is_none_or(|&hit| hit >= end)
    }
}

/// Where each line starts that matches, or that runs on past the overhang.
fn lines_with(pattern: &bytes::Regex, bytes: &[u8], from_top: bool) -> Vec<usize> {
    let line_after = |at: usize| memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |found| at + found + 1);
    let mut starts = Vec::new();
    // Any other window begins inside a line, which the window before it has searched.
    let mut at = if from_top { 0 } else { line_after(0) };
    while let Some(hit) = pattern.find_at(bytes, at) {
        starts.push(line_start(bytes, hit.start()));
        at = line_after(hit.start());
    }
    let last_line = line_start(bytes, bytes.len());
    if last_line < bytes.len() && last_line as u64 <= WINDOW {
        starts.push(last_line);
    }
    starts
}
