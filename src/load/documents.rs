//! Parsing the files that hold objects, Events and cloud records.

use std::io;

use aho_corasick::AhoCorasick;
use memchr::memmem;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::files::Files;
use super::plan::{Plan, WHAT_IS_READ};
use super::texts::{Content, Place};
use crate::bundle::{Limit, Role, Setting};
use crate::error::Error;
use crate::model::{FileId, Problem, is_platform_namespace};
use crate::parse::ci::intervals::Interval;
use crate::parse::document::{self, Damage, Item, Syntax, Value};
use crate::parse::objects::event::{self, Event};
use crate::parse::objects::watched::Watched;
use crate::parse::objects::{self, Body, Object, ParsedObject, pod};
use crate::parse::{ci, cloud};
use crate::text::{lossy, searcher};
use crate::time::Timestamp;
use crate::vocab::Source;

/// Items are parsed this many at a time, so that the results of a huge list never exist twice.
const ITEMS_A_ROUND: usize = 4096;
const FEWEST_ITEMS_A_THREAD: usize = 64;
const MOST_FILES_A_THREAD: usize = 8;

pub(super) enum Document {
    Object(Box<ParsedObject>),
    Event(Event),
    Cloud(cloud::Record),
    /// An interval, or a word on how a CI run went.
    Run(Interval),
}

/// In the order of their files. Several may be copies of one.
#[derive(Default)]
pub(super) struct Documents {
    pub(super) list: Vec<(Place, Document)>,
    pub(super) problems: Vec<Problem>,
}

impl Documents {
    fn append(&mut self, other: Self) {
        self.list.extend(other.list);
        self.problems.extend(other.problems);
    }

    pub(super) fn objects(&self) -> impl Iterator<Item = (&Place, &Object)> {
        self.list.iter().filter_map(|(place, document)| match document {
            Document::Object(parsed) => Some((place, &parsed.object)),
            _ => None,
        })
    }

    /// The newest time in each object, Event and cloud record.
    pub(super) fn dates(&self) -> impl Iterator<Item = (FileId, Source, Timestamp)> {
        self.list.iter().filter_map(|(place, document)| {
            let (source, time) = match document {
                Document::Object(parsed) => {
                    (Source::Object, parsed.entries.iter().map(|entry| entry.time).chain(parsed.updated).max()?)
                }
                Document::Event(event) => (Source::Event, event.last_seen.unwrap_or(event.entry.time)),
                Document::Run(interval) => (Source::Test, interval.entries.first()?.time),
                Document::Cloud(record) => (Source::Cloud, record.entry.time),
            };
            (!time.is_nominal()).then_some((place.file, source, time))
        })
    }

    /// When a table was printed, if an object in it is also shown with the time of its creation. Ages round down.
    pub(super) fn time_by_ages(&self) -> Option<(FileId, Timestamp)> {
        let created = || self.objects().filter_map(|(place, object)| Some((place.file, object, object.created?)));
        let ages: FxHashMap<_, _> = created()
            .filter(|(.., time)| time.is_nominal())
            .map(|(_, object, time)| ((&object.kind, &object.name), Timestamp::EPOCH.since(time)))
            .collect();
        let dated = created().filter(|(.., time)| !time.is_nominal());
        dated
            .filter_map(|(file, object, time)| Some((file, time + *ages.get(&(&object.kind, &object.name))?)))
            .max_by_key(|&(_, time)| time)
    }

    /// Whether a damaged file is one that, by its name, held Machines, Nodes or CSRs.
    pub(super) fn may_have_lost_hosts(&self, files: &Files) -> bool {
        const KINDS: [&str; 4] = ["machine", "node", "csr", "certificatesigningrequest"];
        let names_hosts = |part: &str| KINDS.iter().any(|kind| part.starts_with(kind));
        let held_hosts = |file: &str| !file.contains("/pods/") && file.rsplit('/').take(2).any(names_hosts);
        let is_removed_list = |file| {
            matches!(files.plan(file), Plan::Unread(_))
                && files.name(file).ends_with(".json")
                && held_hosts(files.name(file))
        };
        self.problems.iter().any(|problem| held_hosts(&problem.file)) || files.bundle.ids().any(is_removed_list)
    }
}

pub(super) fn read_all(files: &Files, lease_losers: &FxHashSet<FileId>) -> Result<Documents, Error> {
    let (needles, unsettled) = (searcher(event::needles()), searcher(pod::UNSETTLED));
    let is_document = |&file: &FileId| match files.plan(file) {
        Plan::Document | Plan::Summary | Plan::Events { .. } | Plan::TrailCsv | Plan::Junit => true,
        Plan::Pods => lease_losers.contains(&file) || namespace_of_pods(files, file).is_some_and(is_platform_namespace),
        _ => false,
    };
    let ids: Vec<FileId> = files.bundle.ids().filter(is_document).collect();
    let read = |&file: &FileId| match files.plan(file) {
        Plan::Pods if !lease_losers.contains(&file) => failing_pods(files, file, unsettled.as_ref()),
        _ => read_file(files, file, needles.as_ref()),
    };
    let by_file: Vec<Documents> = ids.par_iter().with_max_len(MOST_FILES_A_THREAD).map(read).collect();
    let mut all = Documents::default();
    for documents in by_file {
        all.append(documents);
    }
    check_one_cluster(files, &all)?;
    Ok(all)
}

fn namespace_of_pods(files: &Files, file: FileId) -> Option<&str> {
    match &files.bundle.file(file).role {
        Role::PodObject { namespace, .. } | Role::PodList { namespace } => Some(namespace),
        _ => None,
    }
}

/// Parsing every pod would take as long as the rest of a diagnosis, so only those that a search finds are parsed.
fn failing_pods(files: &Files, file: FileId, unsettled: Option<&AhoCorasick>) -> Documents {
    let Ok(whole) = files.bundle.window(file, 0..u64::MAX) else { return read_file(files, file, None) };
    if unsettled.is_some_and(|needles| !needles.is_match(&*whole)) {
        return Documents::default();
    }
    let content = Content::new(files, file, &whole);
    let (syntax, mut documents) = (Syntax::of(content.bytes), Documents::default());
    for item in document::split(content.bytes, syntax).0 {
        let bytes = &content.bytes[item.range.clone()];
        if unsettled.is_none_or(|needles| needles.is_match(bytes)) && memmem::find(bytes, pod::FINISHED).is_none() {
            match parse_item(files, file, bytes, &item, syntax) {
                Ok(Some(Document::Object(pod))) if pod.object.body.is_failing_pod() => {
                    documents.list.push((content.place(&item), Document::Object(pod)));
                }
                Ok(_) => {}
                Err(reason) => documents.problems.push(files.problem(file, Some(content.line(item.line)), &reason)),
            }
        }
    }
    documents
}

/// The pods that step one had no need of. One that cannot be read is left out, and its logs belong to no machine.
pub(crate) fn other_pods(files: &Files) -> Vec<Object> {
    let is_list = |file| matches!(files.bundle.file(file).role, Role::PodList { .. });
    let mut ids: Vec<FileId> = files.bundle.ids().filter(|&file| matches!(files.plan(file), Plan::Pods)).collect();
    let with_own_files: FxHashSet<_> =
        ids.iter().filter(|&&file| !is_list(file)).map(|&file| namespace_of_pods(files, file)).collect();
    ids.retain(|&file| !is_list(file) || !with_own_files.contains(&namespace_of_pods(files, file)));
    let documents = ids.par_iter().flat_map_iter(|&file| read_file(files, file, None).list);
    let object = |(_, document)| if let Document::Object(parsed) = document { Some(parsed.object) } else { None };
    documents.filter_map(object).collect()
}

fn read_file(files: &Files, file: FileId, event_needles: Option<&AhoCorasick>) -> Documents {
    let mut documents = Documents::default();
    let read = if matches!(files.plan(file), Plan::Events { keep_all: false }) {
        each_window(files, file, |content| documents.append(read_content(files, content, event_needles)))
    } else {
        let whole = files.bundle.window(file, 0..u64::MAX);
        whole.map(|whole| documents = read_content(files, &Content::new(files, file, &whole), None))
    };
    if let Err(error) = read {
        documents.problems.push(files.problem(file, None, &error.to_string()));
    }
    documents
}

fn read_content(files: &Files, content: &Content<'_>, needles: Option<&AhoCorasick>) -> Documents {
    let file = content.file;
    let (list, damage) = match files.plan(file) {
        Plan::TrailCsv => read_csv(content),
        Plan::Junit => read_junit(content),
        _ => read_items(files, content, needles),
    };
    let mut problems: Vec<Problem> =
        damage.iter().map(|damage| files.problem(file, Some(content.line(damage.line)), &damage.reason)).collect();
    if list.is_empty() && problems.is_empty() && must_hold_something(files, content) {
        let reason = format!("it holds no Machine, Node, CSR, Pod, Event or cloud record; {WHAT_IS_READ}");
        problems.push(files.problem(file, None, &reason));
    }
    Documents { list, problems }
}

/// A list may be empty, but a file that is named after one object must hold it.
fn must_hold_something(files: &Files, content: &Content<'_>) -> bool {
    let input = files.bundle.file(content.file);
    (input.named && input.part.is_none())
        || (input.role == Role::Objects && memchr::memmem::find(content.bytes, b"items").is_none())
}

fn read_csv(content: &Content<'_>) -> (Vec<(Place, Document)>, Vec<Damage>) {
    let (records, damage) = cloud::read_trail_csv(content.bytes);
    (records.into_iter().map(|(item, record)| (content.place(&item), Document::Cloud(record))).collect(), damage)
}

fn read_junit(content: &Content<'_>) -> (Vec<(Place, Document)>, Vec<Damage>) {
    let place = content.place(&Item { range: 0..content.bytes.len(), line: 0, listed_as: None });
    match ci::result::of_junit(&lossy(content.bytes)) {
        Ok(entries) => {
            (entries.into_iter().map(|entry| (place, Document::Run(Interval::of(entry)))).collect(), Vec::new())
        }
        Err(reason) => (Vec::new(), vec![Damage { line: 0, reason }]),
    }
}

/// Given `needles`, only the items of a YAML list in which one occurs are read.
fn read_items(
    files: &Files,
    content: &Content<'_>,
    needles: Option<&AhoCorasick>,
) -> (Vec<(Place, Document)>, Vec<Damage>) {
    let (bytes, syntax) = (content.bytes, Syntax::of(content.bytes));
    let (items, mut damage) = match needles {
        Some(needles) if syntax == Syntax::Yaml => (document::yaml_items_with(bytes, needles), Vec::new()),
        _ => document::split(bytes, syntax),
    };
    let parse = |item: &Item| match parse_item(files, content.file, &bytes[item.range.clone()], item, syntax) {
        Ok(None) => None,
        Ok(Some(document)) => Some(Ok((content.place(item), document))),
        Err(reason) => Some(Err(Damage { line: item.line, reason })),
    };
    let mut list = Vec::new();
    for round in items.chunks(ITEMS_A_ROUND) {
        let results: Vec<_> = round.par_iter().with_min_len(FEWEST_ITEMS_A_THREAD).filter_map(parse).collect();
        for result in results {
            match result {
                Ok(document) => list.push(document),
                Err(damaged) => damage.push(damaged),
            }
        }
    }
    (list, damage)
}

/// With the kind that its list or its path gives it.
pub(super) fn item_value<'a>(
    files: &Files,
    file: FileId,
    text: &'a str,
    item: &'a Item,
    syntax: Syntax,
) -> Result<Value<'a>, String> {
    if text.len() as u64 > files.bundle.limits().get(Limit::Line) {
        return Err(files.bundle.limits().exceeded(Limit::Line));
    }
    let mut value = document::parse(text, syntax)?;
    if let Role::Insights(kind) = files.bundle.file(file).role {
        value = objects::restore(value, kind);
    }
    if let (Some(listed), Value::Map(fields)) = (&item.listed_as, &mut value) {
        // A field that the item has itself comes first, and so counts.
        for (key, text) in [("kind", &listed.kind), ("apiVersion", &listed.api_version)] {
            fields.push((key.into(), Value::Text(text.into())));
        }
    }
    Ok(value)
}

/// `Ok(None)` for an item that says nothing about machines.
fn parse_item(
    files: &Files,
    file: FileId,
    bytes: &[u8],
    item: &Item,
    syntax: Syntax,
) -> Result<Option<Document>, String> {
    let text = lossy(bytes);
    let value = item_value(files, file, &text, item, syntax)?;
    if let Some((watched, object)) = Watched::unwrap(&value) {
        if event::is_event(object) {
            return Ok(Some(Document::Event(event::parse(object)?)));
        }
        let with_change = |parsed| Document::Object(Box::new(ParsedObject { watched: Some(watched), ..parsed }));
        return Ok(objects::parse(object, &text)?.map(with_change));
    }
    if ci::intervals::is_interval(&value) {
        return Ok(ci::intervals::parse(&value)?.map(Document::Run));
    }
    if let Some(entry) = ci::result::of_json(&files.bundle.file(file).path, &value) {
        return Ok(Some(Document::Run(Interval::of(entry))));
    }
    if event::is_event(&value) {
        return Ok(Some(Document::Event(event::parse(&value)?)));
    }
    if let Some(event) = objects::assisted::event(&value) {
        return Ok(Some(Document::Event(event?)));
    }
    if let Some(record) = cloud::parse(&value) {
        return Ok(Some(Document::Cloud(record?)));
    }
    let was_collected = files.bundle.file(file).setting != Setting::Loose;
    if value.get("kind").is_null() && value.at("metadata.uid").text().is_some() && !was_collected {
        return Err("an object states no kind; give the whole list that it is from".to_owned());
    }
    Ok(objects::parse(&value, &text)?.map(|parsed| Document::Object(Box::new(parsed))))
}

fn check_one_cluster(files: &Files, documents: &Documents) -> Result<(), Error> {
    let versions: Vec<_> = documents
        .objects()
        .filter_map(|(place, object)| match &object.body {
            Body::ClusterVersion(version) => Some((version.cluster_id.as_ref()?, place.file)),
            _ => None,
        })
        .collect();
    let has_hosted = versions.iter().any(|&(_, file)| files.is_of_hosted_cluster(file));
    let own = versions.into_iter().filter(|&(_, file)| files.is_of_hosted_cluster(file) == has_hosted);
    let mut ids = own.map(|(id, file)| (id, files.name(file)));
    let Some((id, file)) = ids.next() else { return Ok(()) };
    let Some((other_id, other_file)) = ids.find(|(other, _)| *other != id) else { return Ok(()) };
    Err(Error::SeveralClusters(format!(
        "these paths hold different clusters ({id} in {file}, {other_id} in {other_file}); \
         open one at a time, or give each as a PATH of its own to `machline triage`"
    )))
}

const WINDOW_BYTES: u64 = 1 << 20;
/// Ends the line before each item of a list that `oc` wrote.
const ITEM_START: &[u8] = b"\n- ";

/// Each window holds whole items. A list that is laid out any other way than `oc`'s comes in one.
pub(super) fn each_window(files: &Files, file: FileId, mut visit: impl FnMut(&Content<'_>)) -> io::Result<()> {
    let extent = files.bundle.content(file)?.held_open()?;
    let (len, mut bytes) = (extent.len(), Vec::new());
    let (mut start, mut size, mut lines_above) = (0, WINDOW_BYTES, 0);
    while !files.progress.is_cancelled() {
        extent.read_into(start..start.saturating_add(size), &mut bytes)?;
        let is_last = start + bytes.len() as u64 >= len;
        let can_be_cut = start > 0 || document::is_laid_out_by_oc(&bytes);
        let end = match memmem::rfind(&bytes, ITEM_START) {
            _ if is_last => bytes.len(),
            Some(cut) if can_be_cut => cut + 1,
            _ => {
                size = if can_be_cut { size * 2 } else { len };
                continue;
            }
        };
        let content = match start {
            0 => Content::new(files, file, &bytes[..end]),
            _ => Content::further_down(files, file, &bytes[..end], start, lines_above),
        };
        visit(&content);
        if is_last {
            break;
        }
        (start, size, lines_above) = (start + end as u64, WINDOW_BYTES, content.lines_through());
    }
    Ok(())
}
