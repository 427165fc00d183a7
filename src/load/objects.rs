//! The bundle's objects. Each is a list of revisions, of which most bundles give one.

use rustc_hash::FxHashMap;

use super::texts::Place;
use crate::model::{Kind, ObjectId};
use crate::parse::objects::{
    BareMetalHost, Body, ClusterOperator, ClusterVersion, Csr, Infrastructure, Machine, MachineSet, Node, Object, Pod,
    Pool, Related,
};

/// An object as one file has it.
pub(crate) struct Revision {
    pub(crate) object: Object,
    pub(crate) place: Place,
}

/// In the order in which they lie in their files.
#[derive(Default)]
pub(crate) struct Objects {
    latest: Vec<Revision>,
    /// Oldest first.
    earlier: FxHashMap<ObjectId, Vec<Revision>>,
    /// So that looking for a rare kind does not pass thousands of Machines.
    by_kind: FxHashMap<Kind, Vec<ObjectId>>,
}

/// Declares a way to look up one object of a kind, and a way to list them all.
macro_rules! accessors {
    ($one:ident, $all:ident, $kind:ident) => {
        pub(crate) fn $one(&self, id: ObjectId) -> Option<&$kind> {
            match &self.get(id).body {
                Body::$kind(body) => Some(body),
                _ => None,
            }
        }

        pub(crate) fn $all(&self) -> impl Iterator<Item = (ObjectId, &Object, &$kind)> {
            self.of_kind(Kind::$kind).filter_map(|(id, object)| Some((id, object, self.$one(id)?)))
        }
    };
}

impl Objects {
    pub(super) fn next_id(&self) -> ObjectId {
        ObjectId(self.latest.len() as u32)
    }

    pub(super) fn push(&mut self, latest: Revision, earlier: Vec<Revision>) {
        let id = self.next_id();
        self.by_kind.entry(latest.object.body.kind()).or_default().push(id);
        self.latest.push(latest);
        if !earlier.is_empty() {
            self.earlier.insert(id, earlier);
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.latest.is_empty()
    }

    /// Its latest revision, by which it is judged.
    pub(crate) fn get(&self, id: ObjectId) -> &Object {
        &self.latest[id.index()].object
    }

    pub(crate) fn place(&self, id: ObjectId) -> Place {
        self.latest[id.index()].place
    }

    /// The object whose latest revision lies there.
    pub(crate) fn at(&self, place: Place) -> Option<&Object> {
        let key = |place: Place| (place.file, place.offset);
        let at = self.latest.binary_search_by_key(&key(place), |revision| key(revision.place)).ok()?;
        Some(&self.latest[at].object)
    }

    /// Oldest first.
    pub(crate) fn revisions(&self, id: ObjectId) -> impl DoubleEndedIterator<Item = &Revision> {
        self.earlier.get(&id).into_iter().flatten().chain([&self.latest[id.index()]])
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (ObjectId, &Object)> {
        (0..).map(ObjectId).zip(self.latest.iter().map(|revision| &revision.object))
    }

    pub(crate) fn of_kind(&self, kind: Kind) -> impl Iterator<Item = (ObjectId, &Object)> {
        self.by_kind.get(&kind).into_iter().flatten().map(|&id| (id, self.get(id)))
    }

    accessors!(host, hosts, BareMetalHost);
    accessors!(machine, machines, Machine);
    accessors!(machine_set, machine_sets, MachineSet);
    accessors!(node, nodes, Node);
    accessors!(csr, csrs, Csr);
    accessors!(pod, pods, Pod);
    accessors!(operator, operators, ClusterOperator);
    accessors!(pool, pools, Pool);
    accessors!(related, all_related, Related);

    pub(crate) fn infrastructure(&self) -> Option<&Infrastructure> {
        self.of_kind(Kind::Infrastructure).find_map(|(_, object)| match &object.body {
            Body::Infrastructure(infrastructure) => Some(infrastructure),
            _ => None,
        })
    }

    pub(crate) fn version(&self) -> Option<&ClusterVersion> {
        self.of_kind(Kind::ClusterVersion).find_map(|(_, object)| match &object.body {
            Body::ClusterVersion(version) => Some(version),
            _ => None,
        })
    }
}
