//! The bundle's objects, one copy of each.

use rustc_hash::FxHashMap;

use super::content::Place;
use crate::model::{Kind, ObjectId};
use crate::parse::objects::{Body, ClusterVersion, Csr, Infrastructure, Machine, MachineSet, Node, Object, Pod, Pool};

/// In the order in which they lie in their files.
#[derive(Default)]
pub(crate) struct Objects {
    all: Vec<(Object, Place)>,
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
        ObjectId(self.all.len() as u32)
    }

    pub(super) fn push(&mut self, object: Object, place: Place) {
        let id = self.next_id();
        self.by_kind.entry(object.body.kind()).or_default().push(id);
        self.all.push((object, place));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub(crate) fn get(&self, id: ObjectId) -> &Object {
        &self.all[id.index()].0
    }

    pub(crate) fn place(&self, id: ObjectId) -> Place {
        self.all[id.index()].1
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (ObjectId, &Object)> {
        (0..).map(ObjectId).zip(self.all.iter().map(|(object, _)| object))
    }

    fn of_kind(&self, kind: Kind) -> impl Iterator<Item = (ObjectId, &Object)> {
        self.by_kind.get(&kind).into_iter().flatten().map(|&id| (id, self.get(id)))
    }

    accessors!(machine, machines, Machine);
    accessors!(machine_set, machine_sets, MachineSet);
    accessors!(node, nodes, Node);
    accessors!(csr, csrs, Csr);
    accessors!(pod, pods, Pod);
    accessors!(pool, pools, Pool);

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
