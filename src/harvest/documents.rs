//! Reading objects, Events and cloud records, and keeping one copy of each.

use std::collections::hash_map::Entry as Slot;
use std::mem::discriminant;

use aho_corasick::AhoCorasick;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Files, Harvest, Plan};
use crate::bundle::{FileId, Limit, Problem, Role};
use crate::error::Error;
use crate::parse::document::{self, Damage, Item, Syntax};
use crate::parse::objects::event::{self, Event};
use crate::parse::objects::{self, Body, Object};
use crate::parse::sniff::content_start;
use crate::parse::{Entry, Fact, Form, Note, cloud, count_newlines};
use crate::rules::{Rules, searcher};

/// Where an object or record lies in its file.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub(crate) file: FileId,
    pub(crate) offset: u64,
    pub(crate) len: usize,
    /// Its first line, counted from 1.
    pub(crate) line: u32,
    pub(crate) lines: u32,
}

/// An object, and where it came from.
pub(crate) struct Held {
    pub(crate) object: Object,
    pub(crate) place: Place,
}

/// The text of an entry that was composed, not quoted.
pub(crate) struct Stored {
    pub(crate) component: Box<str>,
    pub(crate) message: Box<str>,
    pub(crate) subjects: Option<Box<str>>,
    pub(crate) place: Place,
    /// It stands for one field, not for the whole of `place`.
    pub(crate) is_field: bool,
}

enum Parsed {
    Object(Box<objects::Parsed>),
    Event(Event),
    Cloud(cloud::Record),
}

#[derive(Default)]
struct Read {
    parsed: Vec<(Place, Parsed)>,
    problems: Vec<Problem>,
}

/// A file's bytes below any shell prompt.
pub(super) struct Content<'a> {
    pub(super) file: FileId,
    pub(super) bytes: &'a [u8],
    offset: usize,
    lines_above: u32,
}

impl<'a> Content<'a> {
    pub(super) fn new(file: FileId, whole: &'a [u8]) -> Self {
        let offset = content_start(&whole[..whole.len().min(64 << 10)]);
        Self { file, bytes: &whole[offset..], offset, lines_above: count_newlines(&whole[..offset]) }
    }

    pub(super) fn line(&self, from_zero: u32) -> u32 {
        from_zero.saturating_add(self.lines_above + 1)
    }

    pub(super) fn place(&self, item: &Item) -> Place {
        let lines = count_newlines(&self.bytes[item.range.clone()]) + 1;
        Place {
            file: self.file,
            offset: (self.offset + item.range.start) as u64,
            len: item.range.len(),
            line: self.line(item.line),
            lines,
        }
    }
}

fn parse_item(files: &Files, bytes: &[u8], syntax: Syntax) -> Result<Option<Parsed>, String> {
    if bytes.len() as u64 > files.bundle.limits().get(Limit::Line) {
        return Err(files.bundle.limits().exceeded(Limit::Line));
    }
    let text = crate::text::lossy(bytes);
    let value = document::parse(&text, syntax)?;
    if event::is_event(&value) {
        return event::parse(&value).map(|event| Some(Parsed::Event(event)));
    }
    match cloud::parse(&value) {
        Some(record) => record.map(|record| Some(Parsed::Cloud(record))),
        None => Ok(objects::parse(&value, &text)?.map(|parsed| Parsed::Object(Box::new(parsed)))),
    }
}

fn read_file(files: &Files, file: FileId, event_needles: Option<&AhoCorasick>) -> Read {
    let mut read = Read::default();
    let whole = match files.bundle.window(file, 0..u64::MAX) {
        Ok(whole) => whole,
        Err(error) => return Read { problems: vec![files.problem(file, None, &error.to_string())], ..read },
    };
    let content = Content::new(file, &whole);
    let (bytes, syntax) = (content.bytes, Syntax::of(content.bytes));
    let mut damage;
    if matches!(files.plan(file), Plan::TrailCsv) {
        let records;
        (records, damage) = cloud::read_trail_csv(bytes);
        read.parsed.extend(records.into_iter().map(|(item, record)| (content.place(&item), Parsed::Cloud(record))));
    } else {
        let items;
        (items, damage) = match (files.plan(file), event_needles) {
            (Plan::Events { keep_all: false }, Some(needles)) if syntax == Syntax::Yaml => {
                (document::yaml_items_with(bytes, needles), Vec::new())
            }
            _ => document::split(bytes, syntax),
        };
        let parse = |item: &Item| {
            Some((content.place(item), item.line, parse_item(files, &bytes[item.range.clone()], syntax).transpose()?))
        };
        for batch in items.chunks(4096) {
            for (place, line, outcome) in batch.par_iter().with_min_len(64).filter_map(parse).collect::<Vec<_>>() {
                match outcome {
                    Ok(parsed) => read.parsed.push((place, parsed)),
                    Err(reason) => damage.push(Damage { line, reason }),
                }
            }
        }
    }
    read.problems
        .extend(damage.iter().map(|damage| files.problem(file, Some(content.line(damage.line)), &damage.reason)));
    let input = files.bundle.file(file);
    // A list may be empty, but a file that is named after one object must hold it.
    let must_hold = input.named || (input.role == Role::Objects && memchr::memmem::find(bytes, b"items").is_none());
    if must_hold && read.parsed.is_empty() && read.problems.is_empty() {
        read.problems.push(files.problem(file, None, "it holds no Machine, Node, CSR, Pod, Event or cloud record"));
    }
    read
}

pub(super) fn read_all(harvest: &mut Harvest, rules: &Rules) -> Result<(), Error> {
    let files = &harvest.files;
    let needles = searcher(event::NEEDLES);
    let is_document =
        |&file: &FileId| matches!(files.plan(file), Plan::Document | Plan::Events { .. } | Plan::TrailCsv);
    let documents: Vec<FileId> = files.bundle.ids().filter(is_document).collect();
    let mut reads: Vec<Read> =
        documents.par_iter().with_max_len(8).map(|&file| read_file(files, file, needles.as_ref())).collect();
    one_cluster(files, &reads)?;

    let holds_hosts = |name: &str| {
        ["machine", "node", "csr", "certificatesigningrequest"]
            .iter()
            .any(|word| name.rsplit('/').take(2).any(|part| part.starts_with(word)))
    };
    for problem in reads.iter_mut().flat_map(|read| read.problems.drain(..)) {
        harvest.objects_lost |= holds_hosts(&problem.file) && !problem.file.contains("/pods/");
        harvest.problems.push(problem);
    }
    let newest = newest_copies(&reads);
    let mut recorder = Recorder { harvest, rules, records_on_line: FxHashMap::default() };
    let mut records_taken = FxHashSet::default();
    for (place, parsed) in reads.into_iter().flat_map(|read| read.parsed) {
        match parsed {
            Parsed::Object(parsed) if newest.contains(&(place.file, place.offset)) => recorder.object(place, *parsed),
            Parsed::Event(event) if recorder.harvest.files.events_taken.insert(event.fingerprint) => {
                recorder.event(place, event)
            }
            Parsed::Cloud(record) if records_taken.insert(record.fingerprint) => {
                recorder.note(place, record.note, |entry| entry.mark_lifecycle())
            }
            _ => recorder.harvest.copies += 1,
        }
    }
    Ok(())
}

fn objects(reads: &[Read]) -> impl Iterator<Item = (&Place, &Object)> {
    reads.iter().flat_map(|read| &read.parsed).filter_map(|(place, parsed)| match parsed {
        Parsed::Object(parsed) => Some((place, &parsed.object)),
        _ => None,
    })
}

fn one_cluster(files: &Files, reads: &[Read]) -> Result<(), Error> {
    let mut ids = objects(reads).filter_map(|(place, object)| match &object.body {
        Body::ClusterVersion(version) => Some((version.cluster_id.as_ref()?, files.name(place.file))),
        _ => None,
    });
    let Some((id, file)) = ids.next() else { return Ok(()) };
    match ids.find(|(other, _)| *other != id) {
        Some((other_id, other_file)) => Err(Error::SeveralClusters(format!(
            "these paths hold different clusters ({id} in {file}, {other_id} in {other_file}); open one at a time, or give each as a PATH of its own to `machline triage`"
        ))),
        None => Ok(()),
    }
}

/// Where the copy of each object with the highest resourceVersion lies.
fn newest_copies(reads: &[Read]) -> FxHashSet<(FileId, u64)> {
    let mut best = FxHashMap::default();
    for (place, object) in objects(reads) {
        match best.entry((discriminant(&object.body), &object.namespace, &object.name)) {
            Slot::Vacant(slot) => drop(slot.insert((object.version, place))),
            Slot::Occupied(mut slot) if object.version > slot.get().0 => drop(slot.insert((object.version, place))),
            Slot::Occupied(_) => {}
        }
    }
    best.values().map(|(_, place)| (place.file, place.offset)).collect()
}

/// Turns notes into entries and facts.
struct Recorder<'a> {
    harvest: &'a mut Harvest,
    rules: &'a Rules,
    records_on_line: FxHashMap<(FileId, u32), u32>,
}

impl Recorder<'_> {
    fn object(&mut self, place: Place, parsed: objects::Parsed) {
        let flaws = parsed.flaws.iter().map(|flaw| self.harvest.files.problem(place.file, Some(place.line), flaw));
        self.harvest.problems.extend(flaws);
        for note in parsed.notes {
            self.note(place, note, Entry::mark_lifecycle);
        }
        let mut object = parsed.object;
        object.created = object.created.map(|time| time + self.harvest.files.shift(place.file));
        self.harvest.objects.push(Held { object, place });
    }

    fn event(&mut self, place: Place, event: Event) {
        let mut note = event.note;
        let reading = event.concerns_lifecycle.then(|| self.rules.read(note.source, &note.message)).flatten();
        let harmless = reading.as_ref().is_some_and(|reading| reading.harmless);
        note.statements.extend(reading.and_then(|reading| reading.statement));
        self.note(place, note, |entry| {
            if harmless {
                entry.mark_harmless();
            }
            if event.concerns_lifecycle {
                entry.mark_lifecycle();
            }
        });
    }

    fn note(&mut self, place: Place, note: Note, mark: impl FnOnce(&mut Entry)) {
        let files = &mut self.harvest.files;
        let line = place.line.saturating_add(note.line.unwrap_or(0));
        let record = self.records_on_line.entry((place.file, line)).or_default();
        let entry = Entry::new(note.time + files.shift(place.file), note.source, note.level);
        let mut entry = entry.located(Form::Stored, place.file, line, u64::from(*record), files.stored.len());
        *record += 1;
        mark(&mut entry);
        files.stored.push(Stored {
            component: note.component,
            message: note.message,
            subjects: note.subjects,
            place,
            is_field: note.line.is_some(),
        });
        if entry.is_lifecycle() { &mut self.harvest.entries } else { &mut files.set_aside }.push(entry);
        for mut says in note.statements {
            self.rules.explain(&mut says);
            self.harvest.facts.push(Fact { entry, says, host: None });
        }
    }
}
