//! Step two: other pods' logs, whole journals, and the remaining Events.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::dating::Dating;
use super::documents;
use super::narrowing::{Narrowing, WordSieve};
use super::plan::{Log, Plan};
use super::reader::Mention;
use super::scan::{self, Chunk, Parsing, Pass, Visitor};
use super::scanned::{Batch, Scanned};
use super::texts::{Content, TextStore};
use crate::model::{Entry, EntryKey, FileId, Form, Problem};
use crate::parse::document::{self, Item, Syntax};
use crate::parse::lines::{self, Dialect, RawEntry};
use crate::parse::objects::event::{self, EventRow};
use crate::text::{Needles, lossy};
use crate::vocab::Source;

const FEWEST_EVENTS_A_THREAD: usize = 256;

/// What step one left unread, and what it took that step two must not take again.
pub(crate) struct Pending {
    dating: Arc<Dating>,
    texts: Arc<TextStore>,
    /// Events that step one had to parse, though they are outside the lifecycle.
    set_aside: Vec<Entry>,
    taken_events: FxHashSet<u64>,
    /// Of the logs that step one only searched.
    taken_lines: FxHashSet<EntryKey>,
}

/// An Event's entry with its fingerprint, or why it could not be read.
type EventResult = Result<(u64, Entry), Box<Problem>>;

impl Pending {
    pub(super) fn new(
        dating: &Arc<Dating>,
        texts: &Arc<TextStore>,
        lifecycle: &[Entry],
        set_aside: Vec<Entry>,
        taken_events: FxHashSet<u64>,
    ) -> Self {
        let searched =
            lifecycle.iter().filter(|entry| matches!(entry.source(), Source::Node | Source::Audit | Source::Pod));
        let taken_lines = searched.map(Entry::key_without_line).collect();
        Self { dating: Arc::clone(dating), texts: Arc::clone(texts), set_aside, taken_events, taken_lines }
    }

    pub(super) fn has_set_aside(&self) -> bool {
        !self.set_aside.is_empty()
    }

    /// The remaining entries, unordered. `linker` makes a function that links an entry or drops it.
    pub(crate) fn read<'a, L>(&self, narrowing: &Narrowing, linker: impl Fn() -> L + Sync) -> Batch
    where
        L: FnMut(Entry, Mention<'_>) -> Option<Entry> + 'a,
    {
        let files = &self.dating.files;
        files.progress.restart();
        let logs: Vec<_> = files.logs().filter(|(_, log)| log.source == Source::Pod || log.is_searched()).collect();
        let pass = LinkPass { narrowing, linker: &linker, taken: &self.taken_lines };
        let Scanned { entries, blocks, problems, copies, .. } = scan::scan(&self.dating, &logs, &pass);
        let mut rest = Batch { entries, blocks, problems, copies };
        rest.entries.retain(|entry| !entry.is_lifecycle());
        rest.blocks.retain(|block| !block.present.is_empty());
        for &(file, _) in &logs {
            if let Some(damage) = files.bundle.damage(file) {
                rest.problems.push(files.problem(file, None, damage));
            }
        }

        let was_searched = |&file: &FileId| matches!(files.plan(file), Plan::Events { keep_all: false });
        let lists: Vec<FileId> = files.bundle.ids().filter(was_searched).collect();
        let events: Vec<Vec<EventResult>> =
            lists.par_iter().with_max_len(1).map(|&file| self.other_events(file, narrowing, &linker)).collect();
        let mut seen = FxHashSet::default();
        for result in events.into_iter().flatten() {
            match result {
                Ok((fingerprint, entry)) if seen.insert(fingerprint) => rest.entries.push(entry),
                Ok(_) => {}
                Err(problem) => rest.problems.push(*problem),
            }
        }

        let (mut link, mut reader) = (linker(), self.texts.reader());
        for entry in &self.set_aside {
            rest.entries.extend(reader.with_mention(entry, |mention| link(*entry, mention)));
        }
        rest
    }

    fn other_events<L>(&self, file: FileId, narrowing: &Narrowing, linker: &(impl Fn() -> L + Sync)) -> Vec<EventResult>
    where
        L: FnMut(Entry, Mention<'_>) -> Option<Entry>,
    {
        let days = narrowing.days_in_events(self.dating.shift(file));
        let needles = narrowing.needles_in_events().or(days.as_ref().map(|days| days as &dyn Needles));
        let mut events = Vec::new();
        // Step one has reported a file that cannot be read, and has taken all of a JSON one.
        let _ = documents::each_window(&self.dating.files, file, |content| {
            let items = match needles {
                _ if Syntax::of(content.bytes) == Syntax::Json => return,
                Some(needles) => document::yaml_items_with(content.bytes, needles),
                None => document::split(content.bytes, Syntax::Yaml).0,
            };
            events.extend(self.read_events(content, &items, narrowing.words.as_ref(), linker));
        });
        events
    }

    fn read_events<L>(
        &self,
        content: &Content<'_>,
        items: &[Item],
        words: Option<&WordSieve>,
        linker: &(impl Fn() -> L + Sync),
    ) -> Vec<EventResult>
    where
        L: FnMut(Entry, Mention<'_>) -> Option<Entry>,
    {
        let (files, file) = (&self.dating.files, content.file);
        let shift = self.dating.shift(file);
        let read = |link: &mut L, item: &Item| {
            let event = match parse_event(&content.bytes[item.range.clone()]) {
                Ok(Some(event)) if !self.taken_events.contains(&event.fingerprint) => event,
                Ok(_) => return None,
                Err(reason) => return Some(Err(Box::new(files.problem(file, Some(content.line(item.line)), &reason)))),
            };
            if words.is_some_and(|words| !words.matches(&event.entry.message)) {
                return None;
            }
            let place = content.place(item);
            let entry = Entry::new(event.entry.time + shift, Source::Event, event.entry.level);
            let entry = entry.located(Form::EventItem, file, place.line, place.offset, place.len);
            let linked = link(entry, Mention::in_text(&event.entry.message))?;
            Some(Ok((event.fingerprint, linked)))
        };
        items.par_iter().with_min_len(FEWEST_EVENTS_A_THREAD).map_init(linker, read).flatten_iter().collect()
    }
}

/// `Ok(None)` for an item that is no Event.
fn parse_event(item: &[u8]) -> Result<Option<EventRow>, String> {
    let text = lossy(item);
    let value = document::parse(&text, Syntax::Yaml)?;
    if event::is_event(&value) { event::row(&value).map(Some) } else { Ok(None) }
}

struct LinkPass<'a, L> {
    narrowing: &'a Narrowing,
    linker: &'a (dyn Fn() -> L + Sync),
    taken: &'a FxHashSet<EntryKey>,
}

impl<L: FnMut(Entry, Mention<'_>) -> Option<Entry>> Pass for LinkPass<'_, L> {
    const PACKS: bool = true;

    fn parsing(&self, log: &Log, chunk: Chunk<'_>) -> Parsing<'_> {
        self.narrowing.parsing(log, chunk)
    }

    fn visitor<'a>(&'a self, log: &'a Log, _chunk: Chunk<'a>) -> impl Visitor + 'a {
        LinkVisitor {
            link: (self.linker)(),
            words: self.narrowing.words.as_ref(),
            dialect: log.dialect,
            taken: log.is_searched().then_some(self.taken),
        }
    }
}

struct LinkVisitor<'a, L> {
    link: L,
    words: Option<&'a WordSieve>,
    dialect: Dialect,
    /// `None` for a log of which step one took nothing.
    taken: Option<&'a FxHashSet<EntryKey>>,
}

impl<L: FnMut(Entry, Mention<'_>) -> Option<Entry>> Visitor for LinkVisitor<'_, L> {
    #[inline]
    fn visit(&mut self, raw: &RawEntry<'_>, mut entry: Entry) -> Option<Entry> {
        if self.taken.is_some_and(|taken| taken.contains(&entry.key_without_line())) {
            // Kept for now, so that its copies in other files are still recognised.
            entry.mark_lifecycle();
            return Some(entry);
        }
        if self.words.is_some_and(|words| !words.matches(&lines::decode(raw.raw, self.dialect).message)) {
            return None;
        }
        (self.link)(entry, Mention { text: raw.text(), host: raw.host(), process: &[] })
    }
}
