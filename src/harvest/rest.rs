//! Step two: other pods' logs, whole journals, and the remaining Events.

use std::sync::atomic::Ordering::Relaxed;

use aho_corasick::AhoCorasick;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::documents::Content;
use super::logs::{self, Visitor};
use super::{Files, Plan};
use crate::bundle::{FileId, Problem};
use crate::parse::document::{self, Item, Syntax};
use crate::parse::lines::Found;
use crate::parse::objects::event;
use crate::parse::{Entry, EntryKey, Fact, Form};
use crate::vocab::Source;

/// What an entry offers for linking it to machines.
pub(crate) struct Mention<'a> {
    pub(crate) text: &'a [u8],
    /// The host field of a journal line.
    pub(crate) host: &'a [u8],
}

/// The entries that step one left, unordered.
pub(crate) struct Rest {
    pub(crate) entries: Vec<Entry>,
    pub(crate) problems: Vec<Problem>,
    pub(crate) copies: usize,
}

struct Linking<'a, L> {
    link: L,
    /// Journal entries that step one has already.
    taken: Option<&'a FxHashSet<EntryKey>>,
}

impl<L: FnMut(Entry, Mention<'_>) -> Option<Entry>> Visitor for Linking<'_, L> {
    #[inline]
    fn visit(&mut self, found: &Found<'_>, mut entry: Entry) -> Option<Entry> {
        if self.taken.is_some_and(|taken| taken.contains(&entry.key_without_line())) {
            // Kept for now, so that its copies in other files are still recognised.
            entry.mark_lifecycle();
            return Some(entry);
        }
        (self.link)(entry, Mention { text: found.text(), host: found.host() })
    }

    fn into_facts(self) -> Vec<Fact> {
        Vec::new()
    }
}

impl Files {
    /// `linker` makes a function that links an entry or drops it. Where `needles`
    /// gives a searcher, only the entries in which it finds something are parsed.
    pub(crate) fn scan_rest<'a, L>(
        &'a self,
        lifecycle: &[Entry],
        needles: impl Fn(FileId) -> Option<&'a AhoCorasick> + Sync,
        linker: impl Fn() -> L + Sync,
    ) -> Rest
    where
        L: FnMut(Entry, Mention<'_>) -> Option<Entry>,
    {
        self.progress.done.store(0, Relaxed);
        self.progress.total.store(0, Relaxed);
        let searched = lifecycle.iter().filter(|entry| matches!(entry.source(), Source::Node | Source::Audit));
        let taken: FxHashSet<EntryKey> = searched.map(Entry::key_without_line).collect();
        let logs: Vec<_> = self.logs().filter(|(_, log)| log.source == Source::Pod || log.is_searched()).collect();
        let mut scanned = logs::scan(
            self,
            &logs,
            |file, _| needles(file),
            |_, log| Linking { link: linker(), taken: log.is_searched().then_some(&taken) },
        );
        scanned.entries.retain(|entry| !entry.is_lifecycle());
        let mut rest = Rest { entries: scanned.entries, problems: scanned.problems, copies: scanned.copies };
        rest.problems
            .extend(logs.iter().filter_map(|&(file, _)| Some(self.problem(file, None, self.bundle.damage(file)?))));

        let lists: Vec<FileId> =
            self.bundle.ids().filter(|&file| matches!(self.plan(file), Plan::Events { keep_all: false })).collect();
        let events: Vec<_> =
            lists.par_iter().with_max_len(1).map(|&file| self.other_events(file, needles(file), &linker)).collect();
        let mut seen = FxHashSet::default();
        for outcome in events.into_iter().flatten() {
            match outcome {
                Ok((fingerprint, entry)) => rest.entries.extend(seen.insert(fingerprint).then_some(entry)),
                Err(problem) => rest.problems.push(*problem),
            }
        }
        let mut link = linker();
        let mention = |entry: &Entry| Mention { text: self.stored[entry.size()].message.as_bytes(), host: &[] };
        rest.entries.extend(self.set_aside.iter().filter_map(|entry| link(*entry, mention(entry))));
        rest
    }

    fn other_events<L>(
        &self,
        file: FileId,
        needles: Option<&AhoCorasick>,
        linker: &(impl Fn() -> L + Sync),
    ) -> Vec<Result<(u64, Entry), Box<Problem>>>
    where
        L: FnMut(Entry, Mention<'_>) -> Option<Entry>,
    {
        // Step one has reported a file that cannot be read, and has taken all of a JSON one.
        let Ok(whole) = self.bundle.window(file, 0..u64::MAX) else { return Vec::new() };
        let content = Content::new(file, &whole);
        if Syntax::of(content.bytes) == Syntax::Json || self.progress.cancelled.load(Relaxed) {
            return Vec::new();
        }
        let items = match needles {
            Some(needles) => document::yaml_items_with(content.bytes, needles),
            None => document::split(content.bytes, Syntax::Yaml).0,
        };
        let shift = self.shift(file);
        let read = |link: &mut L, item: &Item| {
            let text = crate::text::lossy(&content.bytes[item.range.clone()]);
            let parsed = document::parse(&text, Syntax::Yaml)
                .and_then(|value| event::is_event(&value).then(|| event::parse(&value)).transpose());
            let event = match parsed {
                Ok(event) => event.filter(|event| !self.events_taken.contains(&event.fingerprint))?,
                Err(reason) => return Some(Err(Box::new(self.problem(file, Some(content.line(item.line)), &reason)))),
            };
            let place = content.place(item);
            let entry = Entry::new(event.note.time + shift, Source::Event, event.note.level);
            let entry = entry.located(Form::EventItem, file, place.line, place.offset, place.len);
            Some(Ok((event.fingerprint, link(entry, Mention { text: event.note.message.as_bytes(), host: &[] })?)))
        };
        items.par_iter().with_min_len(256).map_init(linker, read).flatten_iter().collect()
    }
}
