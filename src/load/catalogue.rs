//! Finding objects of any kind. Nothing is kept between searches: a file's path mostly spares opening it.

use std::collections::BTreeMap;

use memchr::memmem;
use rayon::prelude::*;
use wildmatch::WildMatch;

use super::documents::{each_window, item_value};
use super::files::Files;
use super::plan::Plan;
use super::texts::{Content, Place};
use crate::bundle::{Role, other_kind_of_path, resource_of_path};
use crate::model::{FileId, Problem};
use crate::parse::document::{self, Item, Syntax, Value};
use crate::parse::objects::group_of;
use crate::parse::objects::masking::is_never_opened;
use crate::parse::objects::resource::{ResourceName, status_in_words};
use crate::parse::objects::watched::{Change, Watched};
use crate::text::{lossy, one_line};
use crate::time::Timestamp;

/// The fields by which an object is a machine's, or is on one.
const HOST_FIELDS: [&str; 7] = [
    "spec.nodeName",
    "metadata.name",
    "involvedObject.name",
    "regarding.name",
    "source.host",
    "reportingInstance",
    "spec.consumerRef.name",
];

/// The default asks for every object.
#[derive(Clone, Default)]
pub(crate) struct ObjectQuery {
    pub(crate) kinds: Vec<ResourceName>,
    /// A glob.
    pub(crate) name: Option<String>,
    pub(crate) namespace: Option<String>,
    /// All the names that some machines go by.
    pub(crate) hosts: Option<Vec<String>>,
}

/// An object as its latest revision has it. Its texts are masked.
pub(crate) struct ListedObject {
    pub(crate) api_version: String,
    pub(crate) group: String,
    pub(crate) kind: String,
    pub(crate) namespace: String,
    pub(crate) name: String,
    pub(crate) created: Option<Timestamp>,
    pub(crate) status: String,
    pub(crate) node: Option<String>,
    /// A watch saw it go.
    pub(crate) is_deleted: bool,
    version: u64,
    pub(crate) place: Place,
    /// Oldest first.
    pub(crate) earlier: Vec<Place>,
}

#[derive(Default)]
pub(crate) struct Catalogue {
    /// By kind, namespace and name.
    pub(crate) objects: Vec<ListedObject>,
    /// How many Secrets and ConfigMaps lay among other objects, and were passed over.
    pub(crate) unopened: usize,
    pub(crate) problems: Vec<Problem>,
}

impl Catalogue {
    pub(crate) fn search(files: &Files, query: &ObjectQuery) -> Self {
        let glob = query.name.as_deref().map(WildMatch::new);
        let may_hold_them = |&file: &FileId| {
            let plural = resource_of_path(&files.bundle.file(file).path);
            let is_of_kind = |plural| query.kinds.is_empty() || query.kinds.iter().any(|kind| kind.has_plural(plural));
            holds_objects(files, file) && plural.is_none_or(is_of_kind)
        };
        let ids = Vec::from_iter(files.bundle.ids().filter(may_hold_them));
        let search = Search { files, query, glob: glob.as_ref() };
        let (mut all, mut revisions) = (Self::default(), Vec::new());
        for found in ids.par_iter().with_max_len(1).map(|&file| search.file(file)).collect::<Vec<_>>() {
            revisions.extend(found.objects);
            all.unopened += found.unopened;
            all.problems.extend(found.problems);
        }
        // A watch records a deletion with the last version, so of equals the later line counts.
        revisions.sort_by_key(|it| (!files.is_superseded(it.place.file), it.version, it.is_deleted));
        let mut objects: BTreeMap<_, ListedObject> = BTreeMap::new();
        for mut newer in revisions {
            let is_hosted = files.is_of_hosted_cluster(newer.place.file);
            let key = (newer.kind.clone(), newer.group.clone(), newer.namespace.clone(), newer.name.clone(), is_hosted);
            if let Some(older) = objects.remove(&key) {
                newer.earlier = older.earlier;
                newer.earlier.extend((older.version != newer.version).then_some(older.place));
            }
            objects.insert(key, newer);
        }
        all.objects = objects.into_values().collect();
        all
    }

    /// The kind to which one of the bundle's CustomResourceDefinitions gives this short name.
    pub(crate) fn expand_short_name(files: &Files, short: &str) -> Option<ResourceName> {
        let query = ObjectQuery { kinds: vec![ResourceName::parse("crd")], ..ObjectQuery::default() };
        Self::search(files, &query).objects.iter().find_map(|definition| {
            let bytes = files.bytes_at(definition.place).ok()?;
            let text = lossy(&bytes);
            let value = document::parse(&text, Syntax::of(&bytes)).ok()?;
            let has_it = value.at("spec.names.shortNames").items().iter().any(|name| name.str() == short);
            has_it.then(|| ResourceName::parse(&definition.name))
        })
    }
}

/// A table of `oc get` holds only some of an object's fields.
pub(crate) fn holds_objects(files: &Files, file: FileId) -> bool {
    matches!(files.plan(file), Plan::Document | Plan::Events { .. } | Plan::Pods)
        || files.bundle.file(file).role == Role::OtherObjects
}

/// The lines and the text of each object or record that reaches into `lines`. A damaged one reaches to the next.
#[cfg(feature = "mcp")]
pub(crate) fn items_within(
    files: &Files,
    file: FileId,
    lines: std::ops::Range<u32>,
) -> std::io::Result<Vec<(std::ops::Range<u32>, Vec<u8>)>> {
    let mut found = Vec::new();
    if !holds_objects(files, file) {
        return Ok(found);
    }
    each_window(files, file, |content| {
        let (items, damage) = document::split(content.bytes, Syntax::of(content.bytes));
        for item in &items {
            let place = content.place(item);
            let own = place.line..content.line(item.line.saturating_add(place.lines - 1)).saturating_add(1);
            if own.start < lines.end && lines.start < own.end {
                found.push((own, content.bytes[item.range.clone()].to_vec()));
            }
        }
        for damage in damage {
            let next = items.iter().find(|item| item.line > damage.line);
            found.push((
                content.line(damage.line)..next.map_or(u32::MAX, |item| content.line(item.line)),
                b"{".to_vec(),
            ));
        }
    })?;
    Ok(found)
}

struct Search<'a> {
    files: &'a Files,
    query: &'a ObjectQuery,
    glob: Option<&'a WildMatch>,
}

impl Search<'_> {
    fn file(&self, file: FileId) -> Catalogue {
        let mut found = Catalogue::default();
        if let Err(error) = each_window(self.files, file, |content| self.content(content, &mut found)) {
            found.problems.push(self.files.problem(file, None, &error.to_string()));
        }
        found.problems.extend(self.files.bundle.damage(file).map(|damage| self.files.problem(file, None, damage)));
        found
    }

    fn content(&self, content: &Content<'_>, found: &mut Catalogue) {
        let literal = self.query.name.as_deref().and_then(|glob| glob.split(['*', '?']).max_by_key(|part| part.len()));
        let may_match = |bytes: &[u8]| literal.is_none_or(|literal| memmem::find(bytes, literal.as_bytes()).is_some());
        let is_in_tree = resource_of_path(&self.files.bundle.file(content.file).path).is_some();
        // Beside a must-gather's tree lie metrics and the like.
        if !may_match(content.bytes) || (!is_in_tree && memmem::find(content.bytes, b"metadata").is_none()) {
            return;
        }
        let syntax = Syntax::of(content.bytes);
        let (items, damage) = document::split(content.bytes, syntax);
        let problem = |line, reason: &str| self.files.problem(content.file, Some(content.line(line)), reason);
        found.problems.extend(damage.iter().map(|damage| problem(damage.line, &damage.reason)));
        for item in items.iter().filter(|item| may_match(&content.bytes[item.range.clone()])) {
            let text = lossy(&content.bytes[item.range.clone()]);
            match item_value(self.files, content.file, &text, item, syntax) {
                Ok(value) => self.item(content, item, &value, found),
                Err(reason) => found.problems.push(problem(item.line, &reason)),
            }
        }
    }

    fn item(&self, content: &Content<'_>, item: &Item, value: &Value<'_>, found: &mut Catalogue) {
        let (watched, object) =
            Watched::unwrap(value).map_or((None, value), |(watched, object)| (Some(watched), object));
        let text = |path: &str| one_line(&self.files.secrets.mask(object.at(path).str()));
        let (kind, name, namespace) = (text("kind"), text("metadata.name"), text("metadata.namespace"));
        let path = &self.files.bundle.file(content.file).path;
        let kind = if kind.is_empty() { other_kind_of_path(path).unwrap_or_default().to_owned() } else { kind };
        let group = one_line(group_of(object).unwrap_or_default());
        let plural = resource_of_path(path);
        let is_its_kind = |wanted: &ResourceName| {
            (wanted.has_kind(&kind) || plural == Some(&wanted.word)) && wanted.has_group(&group)
        };
        let is_on =
            |hosts: &Vec<String>| HOST_FIELDS.iter().any(|path| hosts.iter().any(|host| host == object.at(path).str()));
        let is_wanted = !kind.is_empty()
            && !name.is_empty()
            && (self.query.kinds.is_empty() || self.query.kinds.iter().any(is_its_kind))
            && self.glob.is_none_or(|glob| glob.matches(&name))
            && self.query.namespace.as_ref().is_none_or(|wanted| *wanted == namespace)
            && self.query.hosts.as_ref().is_none_or(is_on);
        if !is_wanted || is_never_opened(&kind) {
            found.unopened += usize::from(is_wanted);
            return;
        }
        found.objects.push(ListedObject {
            api_version: text("apiVersion"),
            created: object.at("metadata.creationTimestamp").time(),
            status: one_line(&self.files.secrets.mask(status_in_words(object))),
            node: object.any(&["spec.nodeName", "status.nodeRef.name"]).owned(),
            is_deleted: watched.is_some_and(|watched| watched.change == Change::Deleted),
            version: object.at("metadata.resourceVersion").str().parse().unwrap_or(0),
            place: content.place(item),
            earlier: Vec::new(),
            group,
            kind,
            namespace,
            name,
        });
    }
}
