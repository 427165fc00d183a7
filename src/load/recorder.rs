//! Turning parsed documents into entries, facts and objects, one copy of each.

use std::mem::discriminant;

use rustc_hash::{FxHashMap, FxHashSet};

use super::batch::Batch;
use super::content::Place;
use super::dating::Dating;
use super::documents::{Document, Documents};
use super::files::Files;
use super::objects::Objects;
use super::plan::Plan;
use super::snapshots::Known;
use super::texts::ComposedText;
use crate::model::{Entry, Fact, FileId, Form, ObjectId};
use crate::parse::Composed;
use crate::parse::ci::intervals::Interval;
use crate::parse::objects::event::Event;
use crate::parse::objects::{Object, ParsedObject};
use crate::rules::{Rules, Speaker};
use crate::time::Timestamp;
use crate::vocab::{Level, Source};

#[derive(Default)]
pub(super) struct Recorded {
    pub(super) objects: Objects,
    pub(super) lifecycle: Batch,
    pub(super) facts: Vec<Fact>,
    pub(super) texts: Vec<ComposedText>,
    /// Events that had to be parsed, though they are outside the lifecycle.
    pub(super) set_aside: Vec<Entry>,
    /// The fingerprints of all Events that were taken.
    pub(super) event_prints: FxHashSet<u64>,
}

pub(super) fn record(dating: &Dating, rules: &Rules, mut documents: Documents) -> Recorded {
    let files = &*dating.files;
    let snapshots: Vec<_> = documents.list.extract_if(.., |(place, _)| files.is_snapshot(place.file)).collect();
    let mut known = Known::default();
    if !snapshots.is_empty() {
        documents.list.iter().for_each(|(_, document)| drop(known.news_in(document)));
    }
    let newest = newest_copies(files, &documents);
    let mut recorder = Recorder { files, dating, rules, out: Recorded::default(), on_line: FxHashMap::default() };
    recorder.out.lifecycle.problems = documents.problems;
    let mut record_prints = FxHashSet::default();
    for (place, document) in documents.list {
        let is_copy = match &document {
            Document::Object(_) => !newest.contains(&(place.file, place.offset)),
            Document::Event(event) => !recorder.out.event_prints.insert(event.fingerprint),
            Document::Cloud(record) => !record_prints.insert(record.fingerprint),
            Document::Run(interval) => !record_prints.insert(interval.fingerprint),
        };
        match document {
            _ if is_copy => recorder.out.lifecycle.copies += 1,
            Document::Object(parsed) => recorder.object(place, *parsed),
            Document::Event(event) => recorder.event(place, event),
            Document::Run(interval) => recorder.interval(place, interval),
            Document::Cloud(record) => recorder.in_lifecycle(place, record.entry, Origin::default()),
        }
    }
    // They come without statements and outside the lifecycle, so they cannot change what is concluded.
    for (place, document) in snapshots {
        for composed in known.news_in(&document) {
            let entry = recorder.store(place, composed.clone());
            recorder.out.set_aside.push(entry);
        }
    }
    recorder.out
}

/// The file and offset of the best copy of each object.
fn newest_copies(files: &Files, documents: &Documents) -> FxHashSet<(FileId, u64)> {
    // A whole object beats a description, which beats a row. Of two rows, the later one is the newer.
    let merit = |place: &Place, object: &Object| match files.plan(place.file) {
        Plan::Summary => (false, place.lines > 1, object.version, place.line),
        _ => (true, true, object.version, 0),
    };
    let mut namespaces = FxHashMap::default();
    for (_, object) in documents.objects().filter(|(_, object)| !object.namespace.is_empty()) {
        namespaces.insert((object.body.is_cluster_api(), discriminant(&object.body), &object.name), &object.namespace);
    }
    let mut newest: FxHashMap<_, (&Place, &Object)> = FxHashMap::default();
    for (place, object) in documents.objects() {
        let kind = (object.body.is_cluster_api(), discriminant(&object.body), &object.name);
        // A table names no namespace unless it is asked for all of them.
        let namespace =
            if object.namespace.is_empty() { namespaces.get(&kind).copied() } else { Some(&object.namespace) };
        let identity = (kind, namespace);
        let best = newest.entry(identity).or_insert((place, object));
        if merit(place, object) > merit(best.0, best.1) {
            *best = (place, object);
        }
    }
    newest.values().map(|(place, _)| (place.file, place.offset)).collect()
}

#[derive(Clone, Copy, Default)]
struct Origin {
    /// `None` for an Event or a cloud record.
    object: Option<ObjectId>,
    is_harmless: bool,
}

struct Recorder<'a> {
    files: &'a Files,
    rules: &'a Rules,
    dating: &'a Dating,
    out: Recorded,
    /// How many entries each line has given so far.
    on_line: FxHashMap<(FileId, u32), u32>,
}

impl Recorder<'_> {
    fn object(&mut self, place: Place, parsed: ParsedObject) {
        for flaw in &parsed.flaws {
            self.out.lifecycle.problems.push(self.files.problem(place.file, Some(place.line), flaw));
        }
        let id = self.out.objects.next_id();
        for mut composed in parsed.entries {
            let is_harmless = composed.level >= Level::Warning && self.rules.calls_harmless(&composed.message);
            if is_harmless {
                composed.statements.retain(|statement| !statement.kind.is_error());
            }
            self.in_lifecycle(place, composed, Origin { object: Some(id), is_harmless });
        }
        let object = Object { created: parsed.object.created.map(|time| self.time_of(place, time)), ..parsed.object };
        self.out.objects.push(object, place);
    }

    fn event(&mut self, place: Place, event: Event) {
        let mut composed = event.entry;
        if !event.concerns_lifecycle {
            let entry = self.store(place, composed);
            self.out.set_aside.push(entry);
            return;
        }
        let mut origin = Origin::default();
        // An Event that names no object has the controller's own words, and those name the Machine.
        let read = |source, text: &str| self.rules.read(Speaker::any_of(source), &self.files.secrets.mask(text));
        let as_logged = event.bare_text.and_then(|text| read(Source::Controller, &text));
        if let Some(matched) = as_logged.or_else(|| read(composed.source, &composed.message)) {
            composed.statements.extend(matched.statement);
            origin.is_harmless = matched.harmless;
        }
        let again = event.recurred.map(|time| Composed { time, ..composed.clone() });
        self.in_lifecycle(place, composed, origin);
        if let Some(again) = again {
            self.in_lifecycle(place, again, origin);
        }
    }

    fn interval(&mut self, place: Place, interval: Interval) {
        for composed in interval.entries {
            if interval.concerns_lifecycle {
                self.in_lifecycle(place, composed, Origin::default());
            } else {
                let entry = self.store(place, composed);
                self.out.set_aside.push(entry);
            }
        }
    }

    fn in_lifecycle(&mut self, place: Place, mut composed: Composed, origin: Origin) {
        let (statements, component) = (std::mem::take(&mut composed.statements), composed.about);
        let mut entry = self.store(place, composed);
        entry.mark_lifecycle();
        let Origin { object, is_harmless } = origin;
        if is_harmless {
            entry.mark_harmless();
        }
        self.out.lifecycle.entries.push(entry);
        for mut statement in statements {
            statement.detail = statement.detail.map(|detail| self.files.secrets.mask(&*detail).into());
            self.out.facts.push(Fact { entry, says: self.rules.with_cause(statement), host: None, component, object });
        }
    }

    fn time_of(&self, place: Place, stated: Timestamp) -> Timestamp {
        if stated.is_nominal() && matches!(self.files.plan(place.file), Plan::Summary | Plan::Junit) {
            return self.dating.end() + stated.since(Timestamp::EPOCH);
        }
        stated + self.dating.shift(place.file)
    }

    /// Keeps the text, and returns the entry that points to it.
    fn store(&mut self, place: Place, composed: Composed) -> Entry {
        let line = place.line.saturating_add(composed.line.unwrap_or(0));
        let mut entry = Entry::new(self.time_of(place, composed.time), composed.source, composed.level);
        let earlier_on_line = self.on_line.entry((place.file, line)).or_default();
        if composed.time.is_nominal() {
            entry.mark_undated();
        }
        let entry = entry.located(Form::Composed, place.file, line, u64::from(*earlier_on_line), self.out.texts.len());
        *earlier_on_line += 1;
        self.out.texts.push(ComposedText {
            component: composed.component,
            message: composed.message,
            subjects: composed.subjects,
            place,
            is_field: composed.line.is_some(),
        });
        entry
    }
}
