//! Objects of any kind, found by `kubectl`'s names and given whole.

use serde_json::{Map, Value};

use super::opened::Cluster;
use crate::error::Error;
use crate::load::{Catalogue, ListedObject, ObjectQuery, Place};
use crate::model::{Entry, MachineId};
use crate::parse::document::{self, Syntax};
use crate::parse::objects::masking::{self, NEVER_OPENED};
use crate::parse::objects::resource::{ResourceName, plural_of};
use crate::parse::objects::watched::Watched;
use crate::parse::objects::{event, group_of};
use crate::text::{Secrets, clean, count, list_all, lossy, one_line};
use crate::vocab::Source;

/// The objects that a search found, with what the user should know besides.
pub(crate) struct FoundObjects {
    pub(crate) objects: Vec<ListedObject>,
    pub(crate) notes: Vec<String>,
}

/// The object that a row is from, or that its Event is about.
pub(crate) struct ObjectOfRow {
    /// As in `Pod dns/resolver-x7k2p`.
    pub(crate) title: String,
    /// Newest first. Empty if the files do not hold it.
    pub(crate) revisions: Vec<Place>,
}

impl Cluster {
    /// Fails if only Secrets or ConfigMaps are asked for.
    pub(crate) fn find_objects(&self, mut query: ObjectQuery, on: Option<&[MachineId]>) -> Result<FoundObjects, Error> {
        let is_closed = |kind: &ResourceName| kind.has_kind("Secret") || kind.has_kind("ConfigMap");
        if !query.kinds.is_empty() && query.kinds.iter().all(is_closed) {
            return Err(Error::Query(format!("{NEVER_OPENED}, because they may hold credentials")));
        }
        query.hosts = on.map(|machines| machines.iter().flat_map(|&id| self.names_of(id)).collect());
        let files = &self.history.files;
        let mut found = Catalogue::search(files, &query);
        let mut has_expanded = false;
        for kind in &mut query.kinds {
            if !found.objects.iter().any(|object| kind.has_kind(&object.kind))
                && let Some(long) = Catalogue::expand_short_name(files, &kind.word)
            {
                (*kind, has_expanded) = (long, true);
            }
        }
        if has_expanded {
            found = Catalogue::search(files, &query);
        }
        self.check_refusals()?;

        let Catalogue { mut objects, unopened, problems } = found;
        let mut notes =
            Vec::from_iter(files.bundle.problems.iter().chain(&problems).map(|it| format!("warning: {it}")));
        if unopened > 0 || query.kinds.iter().any(is_closed) {
            notes.push(format!("{NEVER_OPENED}, and are left out"));
        }
        let deleted = objects.extract_if(.., |object| object.is_deleted).count();
        notes
            .extend((deleted > 0).then(|| format!("{} that the recording saw go: left out", count(deleted, "object"))));
        // As in `kubectl`, a bare name means the core group's kind, if that has one.
        for wanted in query.kinds.iter().filter(|kind| kind.group.is_none()) {
            if objects.iter().any(|object| wanted.has_kind(&object.kind) && object.api_version == "v1") {
                let namesakes =
                    objects.extract_if(.., |object| wanted.has_kind(&object.kind) && !object.group.is_empty());
                let mut names = Vec::from_iter(namesakes.map(|it| format!("{}.{}", plural_of(&it.kind), it.group)));
                names.dedup();
                notes.extend((!names.is_empty()).then(|| format!("there is also the kind {}", list_all(&names))));
            }
        }
        Ok(FoundObjects { objects, notes })
    }

    fn names_of(&self, id: MachineId) -> impl Iterator<Item = String> {
        let identity = self.subject(id).identity;
        [&identity.name].into_iter().chain(&identity.node).chain(&identity.host_names).chain(&identity.csrs).cloned()
    }

    /// Masked, and without `managedFields`, as `kubectl` prints it.
    pub(crate) fn whole_object(&self, listed: &ListedObject) -> Result<Value, String> {
        let bytes = self.history.files.bytes_at(listed.place).map_err(|error| error.to_string())?;
        let mut own = document::parse_whole(&lossy(&bytes))?;
        if own.get("metadata").is_none() && own.get("object").is_some() {
            own = own["object"].take();
        }
        // The items of a list often state neither.
        let stated = [("apiVersion", &listed.api_version), ("kind", &listed.kind)];
        let stated = stated.into_iter().filter(|(_, text)| !text.is_empty());
        let mut fields = Map::from_iter(stated.map(|(key, text)| (key.to_owned(), text.as_str().into())));
        fields.extend(own.as_object_mut().map(std::mem::take).unwrap_or_default());
        if let Some(Value::Object(metadata)) = fields.get_mut("metadata") {
            metadata.shift_remove("managedFields");
        }
        let mut object = cleaned(Value::Object(fields));
        if self.secrets() == Secrets::Masked {
            masking::mask(&mut object);
        }
        Ok(object)
    }

    /// `None` for a row that is neither an Event nor from an object.
    pub(crate) fn object_of_row(&self, entry: &Entry) -> Option<ObjectOfRow> {
        let (files, place) = (&self.history.files, self.texts().place(entry));
        if !matches!(entry.source(), Source::Event | Source::Object | Source::Csr) {
            return None;
        }
        let bytes = files.bytes_at(place).ok()?;
        let text = lossy(&bytes);
        let value = document::parse(&text, Syntax::of(&bytes)).ok()?;
        let value = Watched::unwrap(&value).map_or(&value, |(_, object)| object);
        let (object, names) = match event::is_event(value) {
            true => (event::about(value), event::about(value)),
            false => (value, value.get("metadata")),
        };
        let (name, namespace) = (names.get("name").owned()?, names.get("namespace").owned());
        // The item of a list may state no kind.
        let kind = object.get("kind").owned().or_else(|| Some(self.history.object_of(entry)?.kind.clone()));
        let query = ObjectQuery {
            kinds: Vec::from_iter(kind.iter().map(|kind| ResourceName { word: kind.to_lowercase(), group: None })),
            name: Some(name.clone()),
            ..ObjectQuery::default()
        };
        // An Event may give a namespace to an object that has none, and no group, or a wrong one.
        let mut found = Catalogue::search(files, &query).objects;
        found.retain(|it| {
            it.namespace.is_empty() || namespace.as_ref().is_none_or(|namespace| *namespace == it.namespace)
        });
        let is_other =
            |it: &ListedObject| (it.place.file != place.file, it.group != group_of(object).unwrap_or_default());
        let found = found.into_iter().min_by_key(is_other);
        let path = namespace.map_or(name.clone(), |namespace| format!("{namespace}/{name}"));
        Some(ObjectOfRow {
            title: one_line(&format!("{} {path}", kind.unwrap_or_default())),
            revisions: found
                .map(|it| [it.place].into_iter().chain(it.earlier.into_iter().rev()).collect())
                .unwrap_or_default(),
        })
    }
}

fn cleaned(value: Value) -> Value {
    match value {
        Value::String(text) => clean(&text).into(),
        Value::Array(items) => items.into_iter().map(cleaned).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(key, value)| (clean(&key).into_owned(), cleaned(value))).collect()
        }
        other => other,
    }
}
