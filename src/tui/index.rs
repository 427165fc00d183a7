//! What makes a jump or a change of machine instant among millions of entries. It is built after the load, and is optional.

use std::hash::{Hash, Hasher};

use rayon::prelude::*;
use rustc_hash::FxHasher;

use crate::cluster::Cluster;
use crate::identity::MachineId;
use crate::parse::{Entry, LinkSet};
use crate::vocab::Level;

/// The same for lines that differ only in counters, times and ids.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Shape(u64);

impl Shape {
    pub(super) fn of(entry: &Entry, message: &str) -> Self {
        let mut hasher = FxHasher::default();
        (entry.source(), entry.level(), entry.links()).hash(&mut hasher);
        let words = message.as_bytes().split(|b| !b.is_ascii_alphanumeric());
        words.filter(|word| !word.iter().any(u8::is_ascii_digit)).take(40).for_each(|word| word.hash(&mut hasher));
        Self(hasher.finish())
    }
}

/// Of the whole timeline.
pub(super) struct Index {
    /// The entries that belong to some machine, and their shapes.
    linked: Vec<(u32, LinkSet)>,
    shapes: Vec<Shape>,
    /// Those that could be a milestone or a problem.
    pub(super) notable: Vec<u32>,
}

impl Index {
    pub(super) fn of(cluster: &Cluster) -> Self {
        let entries = &cluster.whole().entries;
        let links = (0..).zip(entries.iter().map(Entry::links));
        let linked: Vec<(u32, LinkSet)> = links.filter(|(_, links)| *links != LinkSet::default()).collect();
        let shapes = linked.par_iter().map_init(
            || cluster.history.files.texts(),
            |texts, &(index, _)| Shape::of(&entries[index as usize], &texts.message(&entries[index as usize])),
        );
        let notable = (0..).zip(entries).filter(|(_, entry)| entry.is_lifecycle() || entry.level() >= Level::Warning);
        Self { shapes: shapes.collect(), linked, notable: notable.map(|(index, _)| index).collect() }
    }

    pub(super) fn entries_of(&self, cluster: &Cluster, machines: &[MachineId]) -> Vec<u32> {
        let wanted = cluster.whole().table.naming(machines);
        self.linked.iter().filter(|(_, links)| wanted[links.0 as usize]).map(|&(index, _)| index).collect()
    }

    pub(super) fn shape(&self, index: u32) -> Option<Shape> {
        self.linked.binary_search_by_key(&index, |&(index, _)| index).ok().map(|at| self.shapes[at])
    }
}
