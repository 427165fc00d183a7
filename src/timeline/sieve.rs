//! Ruling out most entries before a regex search decodes any.
//!
//! Files are searched front to back as ripgrep would, with a loosened pattern that
//! finds every line whose message could match. Only those lines are then decoded.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;
use regex::{Regex, bytes};
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Repetition};
use rustc_hash::FxHashSet;

use crate::bundle::FileId;
use crate::harvest::Files;
use crate::parse::{Entry, EntryKey, line_start};

const WINDOW: u64 = 512 << 10;
/// How far past its window a line is followed. A longer one counts as a hit.
const OVERHANG: u64 = 8 << 10;
/// With more hits than this, the sieve saves too little for its memory.
const MOST_HITS: usize = 1 << 20;

pub(super) struct Sieve(FxHashSet<EntryKey>);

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
    pub(super) fn new(files: &Files, patterns: &[Regex], stale: &(dyn Fn() -> bool + Sync)) -> Option<Self> {
        let parts = patterns.iter().map(|pattern| Some(loosened(&regex_syntax::parse(pattern.as_str()).ok()?)));
        let any = Hir::alternation(parts.collect::<Option<_>>()?);
        any.properties().minimum_len().filter(|&len| len > 0)?;
        let pattern = bytes::Regex::new(&any.to_string()).ok()?;

        let windows = files.logs().flat_map(|(file, _)| {
            let len = files.bundle.content(file).map_or(0, |content| content.len());
            (0..len.div_ceil(WINDOW)).map(move |number| (file, number * WINDOW))
        });
        let count = AtomicUsize::new(0);
        let search = |(pattern, buffer): &mut (bytes::Regex, Vec<u8>), (file, start): (FileId, u64)| {
            files.bundle.content(file).ok()?.read_into(start..start + WINDOW + OVERHANG, buffer).ok()?;
            let hits: Vec<EntryKey> =
                lines_with(pattern, buffer, start == 0).map(|at| EntryKey::of_line(file, start + at as u64)).collect();
            (count.fetch_add(hits.len(), Relaxed) < MOST_HITS && !stale()).then_some(hits)
        };
        let hits = windows.collect::<Vec<_>>().into_par_iter().map_init(|| (pattern.clone(), Vec::new()), search);
        Some(Self(hits.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect()))
    }

    #[inline]
    pub(super) fn rules_out(&self, entry: &Entry) -> bool {
        entry.is_verbatim() && !self.0.contains(&entry.key_without_line())
    }
}

/// Where each line starts that matches, or that runs on past the overhang.
fn lines_with<'a>(pattern: &'a bytes::Regex, bytes: &'a [u8], from_top: bool) -> impl Iterator<Item = usize> + 'a {
    let line_after = move |at: usize| memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |found| at + found + 1);
    let mut at = if from_top { 0 } else { line_after(0) };
    let matching = std::iter::from_fn(move || {
        let hit = pattern.find_at(bytes, at)?.start();
        at = line_after(hit);
        Some(line_start(bytes, hit))
    });
    matching.chain([line_start(bytes, bytes.len())])
}
