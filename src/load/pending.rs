//! Step two: other pods' logs, whole journals, and the remaining Events.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::dating::Dating;
use super::documents;
use super::narrowing::{Narrowing, WordSieve};
use super::onlooker::{Look, Onlooker, Sighting, Skeleton};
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

const EVENTS_A_THREAD: usize = 256;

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

/// Links an entry to its machines, or drops it.
pub(crate) trait Link: FnMut(Entry, Mention<'_>) -> Option<Entry> {}

impl<L: FnMut(Entry, Mention<'_>) -> Option<Entry>> Link for L {}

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

    /// The remaining entries, unordered.
    pub(crate) fn read<L: Link>(
        &self,
        narrowing: &Narrowing,
        linker: impl Fn() -> L + Sync,
        onlooker: Option<&Onlooker<'_>>,
    ) -> Batch {
        let files = &self.dating.files;
        files.progress.restart();
        let logs: Vec<_> = files.logs().filter(|(_, log)| log.source == Source::Pod || log.is_searched()).collect();
        let pass = LinkPass { narrowing, linker: &linker, onlooker, taken: &self.taken_lines };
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
            lists.par_iter().with_max_len(1).map(|&file| self.other_events(file, &pass)).collect();
        let count = events.iter().map(Vec::len).sum();
        let mut seen = FxHashSet::with_capacity_and_hasher(count, FxBuildHasher);
        rest.entries.reserve_exact(count + self.set_aside.len());
        for result in events.into_iter().flatten() {
            match result {
                Ok((fingerprint, entry)) if seen.insert(fingerprint) => rest.entries.push(entry),
                Ok(_) => {}
                Err(problem) => rest.problems.push(*problem),
            }
        }

        let (mut link, mut look, mut reader) = (linker(), pass.look(), self.texts.reader());
        for entry in &self.set_aside {
            if narrowing.words.as_ref().is_some_and(|words| !reader.matches(entry, words)) {
                continue;
            }
            let Some(entry) = reader.with_mention(entry, |mention| link(*entry, mention)) else { continue };
            if let Some(look) = &mut look {
                look(&Sighting { entry, skeleton: None, bytes: &[] });
            }
            rest.entries.push(entry);
        }
        rest
    }

    fn other_events(&self, file: FileId, pass: &LinkPass<'_, '_, impl Link>) -> Vec<EventResult> {
        let days = pass.narrowing.days_in_events(self.dating.shift(file));
        let needles = pass.narrowing.needles_in_events().or(days.as_ref().map(|days| days as &dyn Needles));
        let mut events = Vec::new();
        // Step one has reported a file that cannot be read, and has taken all of a JSON one.
        let _ = documents::each_window(&self.dating.files, file, |content| {
            let items = match needles {
                _ if Syntax::of(content.bytes) == Syntax::Json => return,
                Some(needles) => document::yaml_items_with(content.bytes, needles),
                None => document::split(content.bytes, Syntax::Yaml).0,
            };
            let read_some = |items| self.read_events(content, items, pass);
            events.par_extend(items.par_chunks(EVENTS_A_THREAD).flat_map_iter(read_some));
        });
        events.shrink_to_fit();
        events
    }

    fn read_events(
        &self,
        content: &Content<'_>,
        items: &[Item],
        pass: &LinkPass<'_, '_, impl Link>,
    ) -> Vec<EventResult> {
        let (files, file) = (&self.dating.files, content.file);
        let (shift, mut link, mut look) = (self.dating.shift(file), (pass.linker)(), pass.look());
        let read = |item: &Item| {
            let bytes = &content.bytes[item.range.clone()];
            let EventRow { entry: event, fingerprint } = match parse_event(bytes) {
                Ok(Some(event)) if !self.taken_events.contains(&event.fingerprint) => event,
                Ok(_) => return None,
                Err(reason) => return Some(Err(Box::new(files.problem(file, Some(content.line(item.line)), &reason)))),
            };
            if pass.narrowing.words.as_ref().is_some_and(|words| !words.matches(&event.message)) {
                return None;
            }
            let place = content.place(item);
            let entry = Entry::new(event.time + shift, Source::Event, event.level);
            let entry = entry.located(Form::EventItem, file, place.line, place.offset, place.len);
            let entry = link(entry, Mention::in_text(&event.message))?;
            if let Some(look) = &mut look {
                let skeleton = Skeleton::of(event.message.as_bytes(), event.component.as_bytes());
                look(&Sighting { entry, skeleton: Some(skeleton), bytes });
            }
            Some(Ok((fingerprint, entry)))
        };
        items.iter().filter_map(read).collect()
    }
}

/// `Ok(None)` for an item that is no Event.
fn parse_event(item: &[u8]) -> Result<Option<EventRow>, String> {
    let text = lossy(item);
    let value = document::parse(&text, Syntax::Yaml)?;
    if event::is_event(&value) { event::row(&value).map(Some) } else { Ok(None) }
}

struct LinkPass<'a, 'o, L> {
    narrowing: &'a Narrowing,
    linker: &'a (dyn Fn() -> L + Sync),
    onlooker: Option<&'a Onlooker<'o>>,
    taken: &'a FxHashSet<EntryKey>,
}

impl<'o, L> LinkPass<'_, 'o, L> {
    fn look(&self) -> Option<Look<'o>> {
        self.onlooker.map(|onlooker| (onlooker.look)())
    }
}

impl<L: Link> Pass for LinkPass<'_, '_, L> {
    const PACKS: bool = true;

    fn parsing(&self, log: &Log, chunk: Chunk<'_>) -> Parsing<'_> {
        self.narrowing.parsing(log, chunk)
    }

    fn visitor<'a>(&'a self, log: &'a Log, chunk: Chunk<'a>) -> impl Visitor + 'a {
        LinkVisitor {
            link: (self.linker)(),
            look: if chunk.is_final { self.look() } else { None },
            words: self.narrowing.words.as_ref(),
            log,
            taken: log.is_searched().then_some(self.taken),
        }
    }

    fn numbered(&self, file: FileId, offset: u64, line: u32) {
        if let Some(onlooker) = self.onlooker {
            onlooker.first_lines().insert((file, offset), line);
        }
    }
}

struct LinkVisitor<'a, L> {
    link: L,
    look: Option<Look<'a>>,
    words: Option<&'a WordSieve>,
    log: &'a Log,
    /// `None` for a log of which step one took nothing.
    taken: Option<&'a FxHashSet<EntryKey>>,
}

impl<L: Link> Visitor for LinkVisitor<'_, L> {
    #[inline(always)]
    fn visit(&mut self, raw: &RawEntry<'_>, mut entry: Entry) -> Option<Entry> {
        if self.taken.is_some_and(|taken| taken.contains(&entry.key_without_line())) {
            // Kept for now, so that its copies in other files are still recognised.
            entry.mark_lifecycle();
            return Some(entry);
        }
        let Log { dialect, program, .. } = self.log;
        if self.words.is_some_and(|words| !words.matches(&lines::decode(raw.raw, *dialect).message)) {
            return None;
        }
        let entry = (self.link)(entry, Mention { text: raw.text(), host: raw.host(), process: &[] })?;
        if let Some(look) = &mut self.look {
            let skeleton =
                || Skeleton::of_lines(raw.raw, &raw.envelope, entry.is_verbatim() && !raw.is_one_line, program);
            look(&Sighting { entry, skeleton: (*dialect != Dialect::Audit).then(skeleton), bytes: raw.raw });
        }
        Some(entry)
    }
}
