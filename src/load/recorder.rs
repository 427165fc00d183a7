//! Turning parsed documents into entries, facts and objects. What several files hold is recorded once.

use std::hash::BuildHasher;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::dating::Dating;
use super::documents::{Document, Documents};
use super::files::Files;
use super::objects::{Objects, Revision};
use super::plan::Plan;
use super::revisions;
use super::scanned::Batch;
use super::texts::{ComposedText, Place};
use crate::model::{Entry, Fact, FileId, Form, ObjectId, Statement};
use crate::parse::Composed;
use crate::parse::ci::intervals::Interval;
use crate::parse::objects::event::Event;
use crate::parse::objects::watched::Change;
use crate::parse::objects::{Object, ParsedObject};
use crate::rules::{Rules, Speaker};
use crate::time::Timestamp;
use crate::vocab::{Level, Source};

/// The few that cost any time lie close together.
const MOST_DOCUMENTS_A_THREAD: usize = 64;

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

pub(super) fn record(
    dating: &Dating,
    rules: &Rules,
    mut documents: Documents,
    troubles: Vec<(Place, Composed)>,
) -> Recorded {
    let files = &*dating.files;
    let mut recorder = Recorder { files, dating, rules, out: Recorded::default(), on_line: FxHashMap::default() };
    recorder.out.lifecycle.problems = documents.problems;
    let (mut objects, mut superseded) = (Vec::new(), Vec::new());
    let (mut prints, mut last_seen) = (FxHashSet::default(), FxHashMap::default());
    // An Event is taken from a table only if no other file has it.
    let mut event_files: FxHashMap<u64, FileId> = FxHashMap::default();
    for (place, document) in &documents.list {
        if let Document::Event(event) = document
            && !files.is_superseded(place.file)
        {
            let file = event_files.entry(event.row_print).or_insert(place.file);
            *file = if files.is_table(*file) && !files.is_table(place.file) { place.file } else { *file };
        }
    }
    let read = |(_, document): &mut (Place, Document)| match document {
        Document::Event(event) if event.concerns_lifecycle => apply_rules(files, rules, event),
        _ => Origin::default(),
    };
    let origins: Vec<Origin> = documents.list.par_iter_mut().with_max_len(MOST_DOCUMENTS_A_THREAD).map(read).collect();
    for ((place, document), origin) in documents.list.into_iter().zip(origins) {
        match document {
            Document::Event(event) if files.is_table(place.file) && event_files[&event.row_print] != place.file => {
                recorder.out.lifecycle.copies += 1;
            }
            Document::Object(parsed) => objects.push((place, *parsed)),
            Document::Event(event) if files.is_superseded(place.file) => superseded.push((place, event)),
            Document::Event(event) if recorder.out.event_prints.insert(event.fingerprint) => {
                prints.insert(event.gist);
                last_seen.insert((place.file, event.fingerprint), event.last_seen);
                recorder.event(place, event, origin);
            }
            // A watch gives an Event again each time that it recurs.
            Document::Event(event)
                if last_seen.get(&(place.file, event.fingerprint)).is_some_and(|&seen| event.last_seen > seen) =>
            {
                last_seen.insert((place.file, event.fingerprint), event.last_seen);
                let time = event.last_seen.unwrap_or(event.entry.time);
                recorder.event(
                    place,
                    Event { entry: Composed { time, ..event.entry }, recurred: None, ..event },
                    origin,
                );
            }
            Document::Run(interval) if prints.insert(interval.fingerprint) => recorder.interval(place, interval),
            Document::Cloud(record) if prints.insert(record.fingerprint) => {
                recorder.in_lifecycle(place, record.entry, Origin::default());
            }
            _ => recorder.out.lifecycle.copies += 1,
        }
    }
    for (place, composed) in troubles {
        recorder.in_lifecycle(place, composed, Origin::default());
    }
    let objects = by_identity(files, objects);
    let changes: Vec<_> = objects.par_iter().flat_map_iter(|revisions| revisions::changes(files, revisions)).collect();
    for (place, change) in changes {
        recorder.in_lifecycle(place, change, Origin::default());
    }
    for revisions in objects {
        recorder.object(revisions);
    }
    // The gather's other Events have not been parsed, so a copy of one could not be told.
    for (place, event) in superseded {
        if event.concerns_lifecycle && prints.insert(event.gist) {
            recorder.set_aside(place, event.entry);
        }
    }
    recorder.out
}

/// Adds what the rules make of an Event to its statements.
fn apply_rules(files: &Files, rules: &Rules, event: &mut Event) -> Origin {
    let read = |source, text: &str| rules.read(Speaker::any_of(source), &files.secrets.mask(text));
    // An Event that names no object has the controller's own words, and those name the Machine.
    let as_logged = event.bare_text.as_ref().and_then(|text| read(Source::Controller, text));
    let Some(matched) = as_logged.or_else(|| read(event.entry.source, &event.entry.message)) else {
        return Origin::default();
    };
    let with_id =
        |says: Statement| if event.instance.is_some() { says.instance(event.instance.as_deref()) } else { says };
    event.entry.statements.extend(matched.statement.map(with_id));
    Origin { object: None, is_harmless: matched.harmless }
}

/// The revisions of each object, oldest first. Objects are in the order in which their latest lie in the files.
fn by_identity(files: &Files, mut all: Vec<(Place, ParsedObject)>) -> Vec<Vec<(Place, ParsedObject)>> {
    // A table names no namespace unless it is asked for all of them.
    let kind_and_name = |object: &Object| (object.flavour, object.kind.clone(), object.name.clone());
    let named = all.iter().map(|(_, parsed)| &parsed.object).filter(|object| !object.namespace.is_empty());
    let namespaces: FxHashMap<_, String> =
        named.map(|object| (kind_and_name(object), object.namespace.clone())).collect();
    // A whole object counts as later than a description, and that as later than a row. Of equals, the first counts.
    all.reverse();
    all.sort_by_key(|(place, parsed)| match files.is_table(place.file) {
        true => (true, false, place.lines > 1, parsed.object.version, None, place.line),
        false => {
            let changed = parsed.entries.iter().map(|entry| entry.time).max();
            // An object that a list no longer has is recorded as deleted with its last version.
            let line = if parsed.watched.is_some() { place.line } else { 0 };
            (!files.is_superseded(place.file), true, true, parsed.object.version, changed, line)
        }
    });
    all.sort_by_cached_key(|(place, _)| files.is_of_hosted_cluster(place.file));
    let mut objects: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (place, parsed) in all {
        let key = kind_and_name(&parsed.object);
        let namespace = Some(&parsed.object.namespace).filter(|own| !own.is_empty()).or(namespaces.get(&key)).cloned();
        objects.entry((key, namespace)).or_default().push((place, parsed));
    }
    let mut objects: Vec<_> = objects.into_values().collect();
    objects.sort_by_key(|revisions| revisions.last().map(|(place, _)| (place.file, place.offset)));
    objects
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
    /// Only the latest revision gives facts. The others add the entries that it no longer has, which are outside the
    /// lifecycle unless a watch gave them.
    fn object(&mut self, revisions: Vec<(Place, ParsedObject)>) {
        let (id, mut known) = (self.out.objects.next_id(), FxHashSet::default());
        let (mut latest, mut earlier) = (None::<Revision>, Vec::<Revision>::new());
        let last = revisions.last().map(|(_, parsed)| parsed);
        let is_deleted = last.and_then(|last| last.watched.as_ref()).is_some_and(|it| it.change == Change::Deleted);
        let is_judged = !is_deleted || last.is_some_and(revisions::outlives_deletion);
        let first_ready = revisions::first_ready(&revisions);
        for (place, ParsedObject { mut object, mut entries, flaws, watched, .. }) in revisions.into_iter().rev() {
            object.is_deleted = is_deleted;
            object.created = object.created.map(|time| self.time_of(place, time));
            object.is_from_table = self.files.is_table(place.file);
            let is_latest = is_judged && latest.is_none() && !self.files.is_superseded(place.file);
            let newer = earlier.last().or(latest.as_ref());
            if newer.is_some_and(|newer| newer.object.version == object.version || object.is_from_table) {
                self.out.lifecycle.copies += 1;
                continue;
            }
            entries.retain(|entry| known.insert(FxBuildHasher.hash_one((entry.time, &entry.message))) || is_latest);
            if !is_latest {
                for composed in entries {
                    let past = Origin { object: None, is_harmless: true };
                    match watched {
                        Some(_) => self.in_lifecycle(place, revisions::as_past(composed, first_ready), past),
                        None => self.set_aside(place, composed),
                    }
                }
                earlier.push(Revision { object, place });
                continue;
            }
            let flaws = flaws.iter().map(|flaw| self.files.problem(place.file, Some(place.line), flaw));
            self.out.lifecycle.problems.extend(flaws);
            for mut composed in entries {
                let is_harmless = composed.level >= Level::Warning && self.rules.calls_harmless(&composed.message);
                composed.statements.retain(|statement| !(is_harmless && statement.kind.is_error()));
                self.in_lifecycle(place, composed, Origin { object: Some(id), is_harmless });
            }
            latest = Some(Revision { object, place });
        }
        if let Some(latest) = latest {
            earlier.reverse();
            self.out.objects.push(latest, earlier);
        }
    }

    fn set_aside(&mut self, place: Place, composed: Composed) {
        let entry = self.store(place, composed);
        self.out.set_aside.push(entry);
    }

    fn event(&mut self, place: Place, event: Event, origin: Origin) {
        let composed = event.entry;
        if !event.concerns_lifecycle {
            return self.set_aside(place, composed);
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
                self.set_aside(place, composed);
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
            namespace: composed.namespace,
            place,
            is_field: composed.line.is_some(),
        });
        entry
    }
}
