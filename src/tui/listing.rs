//! The rows of the timeline pane: filtered, searched and folded.

use std::sync::Arc;

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::index::{Index, Shape};
use crate::cluster::{Cluster, Rows};
use crate::parse::{Entry, EntryKey};
use crate::time::{Span, Timestamp};
use crate::timeline::{Filter, Timeline};
use crate::vocab::Scope;

/// Folding reads every message, so past this many rows it would be felt.
const MOST_FOLDED: usize = 60_000;
/// A repeat after a longer pause is news again.
const FOLDS_WITHIN: Span = Span::minutes(20);

pub(super) struct Request {
    pub(super) generation: u64,
    pub(super) scope: Scope,
    pub(super) filter: Filter,
    pub(super) search: Option<Regex>,
    pub(super) fold: bool,
    /// The shapes that the user has unfolded, and entries that must stay in sight.
    pub(super) unfolded: Vec<Shape>,
    pub(super) pinned: FxHashSet<EntryKey>,
    pub(super) index: Option<Arc<Index>>,
}

/// What one row stands for.
#[derive(Clone, Copy)]
pub(super) struct Fold {
    pub(super) count: usize,
    pub(super) last: Timestamp,
    pub(super) shape: Shape,
}

pub(super) struct Listing {
    /// The rows index the whole timeline, not the lifecycle one.
    pub(super) is_whole: bool,
    pub(super) rows: Rows,
    /// How many entries passed the filters, before folding.
    pub(super) entries: usize,
    /// By entry index. An unfolded repeat has a count of 1.
    pub(super) folds: FxHashMap<u32, Fold>,
    /// The indexes of the entries that match the search.
    pub(super) matches: Vec<u32>,
}

impl Listing {
    pub(super) fn empty() -> Self {
        Self { is_whole: false, rows: Rows::First(0), entries: 0, folds: FxHashMap::default(), matches: Vec::new() }
    }

    /// Until the rest is loaded, `Scope::All` lists the lifecycle.
    pub(super) fn make(cluster: &Cluster, request: &Request, stale: &(dyn Fn() -> bool + Sync)) -> Self {
        let mut this =
            Self { is_whole: request.scope == Scope::All && cluster.whole_if_loaded().is_some(), ..Self::empty() };
        let timeline = this.timeline(cluster);
        this.rows = match (this.index(request), &request.filter.machines) {
            (Some(index), Some(machines)) => {
                let own = index.entries_of(cluster, machines);
                let rest = Filter { machines: None, ..request.filter.clone() };
                Rows::Listed(if rest.is_open() {
                    own
                } else {
                    rest.apply(timeline, &cluster.history.files, Some(&own), stale)
                })
            }
            _ => cluster.rows(timeline, request.scope, &request.filter, stale),
        };
        this.entries = this.rows.len();
        if let Some(search) = &request.search {
            let finder = Filter { include: vec![search.clone()], ..Filter::default() };
            this.matches = finder.apply(timeline, &cluster.history.files, this.rows.listed(), stale);
        }
        if request.fold && request.scope != Scope::Key && this.entries <= MOST_FOLDED {
            this.fold(cluster, request, stale);
        }
        this
    }

    fn index<'a>(&self, request: &'a Request) -> Option<&'a Index> {
        request.index.as_deref().filter(|_| self.is_whole)
    }

    /// Reconcile chatter repeats as a cycle of several lines, so a line folds into
    /// the first of its shape since its machine's last milestone, adjacent or not.
    fn fold(&mut self, cluster: &Cluster, request: &Request, stale: &dyn Fn() -> bool) {
        let (timeline, history) = (self.timeline(cluster), &cluster.history);
        let key: FxHashSet<EntryKey> =
            cluster.key_entries(request.filter.machines.as_deref()).iter().map(Entry::key).collect();
        let mut texts = history.files.texts();
        let mut epochs = vec![0u32; history.roster.machines.len()];
        let mut heads: FxHashMap<(Shape, u32), u32> = FxHashMap::default();
        let mut kept = Vec::new();
        for index in (0..self.rows.len()).map_while(|row| self.rows.get(row)).take_while(|_| !stale()) {
            let (entry, index) = (&timeline.entries[index], index as u32);
            let links = timeline.links(entry);
            if let Some(milestone) = history.milestone_at(entry) {
                let reached =
                    links.iter().filter(|link| history.subject(link.machine).entry(milestone) == Some(*entry));
                reached.for_each(|link| epochs[link.machine.index()] += 1);
            }
            let known = self.index(request).and_then(|known| known.shape(index));
            let shape = known.unwrap_or_else(|| Shape::of(entry, &texts.message(entry)));
            let epoch = links.first().map_or(0, |link| epochs[link.machine.index()]);
            let unfolded = request.unfolded.contains(&shape);
            let stays = unfolded
                || key.contains(&entry.key())
                || request.pinned.contains(&entry.key())
                || self.matches.binary_search(&index).is_ok();
            let head = heads.get(&(shape, epoch)).and_then(|head| self.folds.get_mut(head));
            match head.filter(|fold| !stays && entry.time().since(fold.last) <= FOLDS_WITHIN) {
                Some(fold) => (fold.count, fold.last) = (fold.count + 1, entry.time()),
                None => {
                    heads.insert((shape, epoch), index);
                    self.folds.insert(index, Fold { count: 1, last: entry.time(), shape });
                    kept.push(index);
                }
            }
        }
        self.rows = Rows::Listed(kept);
    }

    pub(super) fn timeline<'a>(&self, cluster: &'a Cluster) -> &'a Timeline {
        cluster.whole_if_loaded().filter(|_| self.is_whole).unwrap_or(&cluster.history.timeline)
    }

    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn entry(&self, cluster: &Cluster, row: usize) -> Option<Entry> {
        self.timeline(cluster).entries.get(self.rows.get(row)?).copied()
    }

    pub(super) fn fold_at(&self, row: usize) -> Option<Fold> {
        self.folds.get(&(self.rows.get(row)? as u32)).copied()
    }

    /// The first row whose entry index is at least `index`.
    pub(super) fn row_of(&self, index: usize) -> usize {
        self.rows.listed().map_or(index, |rows| rows.partition_point(|&row| (row as usize) < index))
    }

    /// How many rows come before the first entry that fails `is_before`.
    pub(super) fn rows_before(&self, cluster: &Cluster, is_before: impl Fn(&Entry) -> bool) -> usize {
        self.row_of(self.timeline(cluster).entries.partition_point(is_before)).min(self.len())
    }
}
