//! Choosing entries. The cheap tests come first; text is decoded only for a regex.

use rayon::prelude::*;
use regex::Regex;

use super::Timeline;
use super::sieve::Sieve;
use crate::harvest::Files;
use crate::identity::MachineId;
use crate::parse::Entry;
use crate::time::Timestamp;
use crate::vocab::{Level, Source};

const BATCH: usize = 16 << 10;
/// Fewer entries than this are decoded faster than every file is searched.
const WORTH_SIEVING: usize = 100_000;

#[derive(Clone, Debug, Default)]
pub(crate) struct Filter {
    /// `None` keeps entries of any machine or of none.
    pub(crate) machines: Option<Vec<MachineId>>,
    /// Empty keeps every source.
    pub(crate) sources: Vec<Source>,
    pub(crate) level: Option<Level>,
    /// A message must match one of these, if there are any.
    pub(crate) include: Vec<Regex>,
    pub(crate) exclude: Vec<Regex>,
    pub(crate) since: Option<Timestamp>,
    pub(crate) until: Option<Timestamp>,
}

/// The error is one line, fit for a status bar.
pub(crate) fn compile_regex(pattern: &str) -> Result<Regex, String> {
    Regex::new(pattern).map_err(|error| {
        let text = error.to_string();
        let cause = text.lines().last().unwrap_or_default().trim_start_matches("error: ");
        crate::text::one_line(&format!("'{pattern}' is not a valid regex: {cause}"))
    })
}

impl Filter {
    fn reads_text(&self) -> bool {
        !self.include.is_empty() || !self.exclude.is_empty()
    }

    /// The indexes of the entries that pass, among `among` or else among all.
    /// Gives up, with a partial answer, once `stale` says so.
    pub(crate) fn apply(
        &self,
        timeline: &Timeline,
        files: &Files,
        among: Option<&[u32]>,
        stale: &(dyn Fn() -> bool + Sync),
    ) -> Vec<u32> {
        let entries = &timeline.entries;
        let wanted = self.machines.as_ref().map(|machines| timeline.table.naming(machines));
        let sources = if self.sources.is_empty() {
            u32::MAX
        } else {
            self.sources.iter().fold(0, |mask, &source| mask | 1 << source as u32)
        };
        let (level, since, until) = (
            self.level.unwrap_or(Level::Debug),
            self.since.unwrap_or(Timestamp::MIN),
            self.until.unwrap_or(Timestamp::MAX),
        );
        let passes = |entry: &Entry| {
            wanted.as_ref().is_none_or(|wanted| wanted[entry.links().0 as usize])
                && sources & 1 << entry.source() as u32 != 0
                && entry.level() >= level
                && (since..=until).contains(&entry.time())
        };
        let count = among.map_or(entries.len(), <[u32]>::len);
        let index_at = |position: usize| among.map_or(position as u32, |among| among[position]);
        let batches = |keeps: &(dyn Fn(&Entry) -> bool + Sync)| {
            let batch = |batch: usize| {
                (batch * BATCH..count.min((batch + 1) * BATCH))
                    .map(index_at)
                    .filter(|&index| passes(&entries[index as usize]) && keeps(&entries[index as usize]))
                    .collect::<Vec<u32>>()
            };
            (0..count.div_ceil(BATCH)).into_par_iter().map(batch).collect::<Vec<_>>().concat()
        };
        if !self.reads_text() {
            return batches(&|_| true);
        }
        let is_many =
            (0..count).filter(|&position| passes(&entries[index_at(position) as usize])).nth(WORTH_SIEVING).is_some();
        let sieve =
            |patterns: &[Regex]| (is_many && !patterns.is_empty()).then(|| Sieve::new(files, patterns, stale))?;
        let included = sieve(&self.include);
        let candidates = batches(&|entry| !included.as_ref().is_some_and(|sieve| sieve.rules_out(entry)));
        let excluded = self.include.is_empty().then(|| sieve(&self.exclude)).flatten();
        self.by_text(entries, files, &candidates, excluded.as_ref(), stale)
    }

    /// The `candidates` whose messages pass. What `excluded` rules out passes unread.
    fn by_text(
        &self,
        entries: &[Entry],
        files: &Files,
        candidates: &[u32],
        excluded: Option<&Sieve>,
        stale: &(dyn Fn() -> bool + Sync),
    ) -> Vec<u32> {
        // A clone of a regex has its own scratch space, which threads would otherwise fight over.
        let tools = || (files.texts(), self.include.clone(), self.exclude.clone());
        let batches = candidates.par_chunks(BATCH).map_init(tools, |(texts, include, exclude), batch| {
            let mut passes = |entry: &Entry| {
                let message = texts.message(entry);
                let found = |regex: &Regex| regex.is_match(&message);
                (include.is_empty() || include.iter().any(found)) && !exclude.iter().any(found)
            };
            let mut kept = if stale() { Vec::new() } else { batch.to_vec() };
            kept.retain(|&index| {
                let entry = &entries[index as usize];
                excluded.is_some_and(|sieve| sieve.rules_out(entry)) || passes(entry)
            });
            kept
        });
        batches.collect::<Vec<_>>().concat()
    }

    /// Whether every entry passes.
    pub(crate) fn is_open(&self) -> bool {
        let Self { machines, sources, level, since, until, .. } = self;
        machines.is_none()
            && sources.is_empty()
            && level.is_none()
            && since.is_none()
            && until.is_none()
            && !self.reads_text()
    }
}
