//! The rows of the timeline pane: filtered, searched and folded.

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cluster::Cluster;
use crate::model::{Entry, EntryKey};
use crate::time::{Span, Timestamp};
use crate::timeline::{Filter, Likeness, Rows, Stale};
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
    pub(super) unfolded: Vec<Likeness>,
    pub(super) pinned: FxHashSet<EntryKey>,
}

/// What one row stands for.
#[derive(Clone, Copy)]
pub(super) struct Fold {
    pub(super) count: usize,
    pub(super) last: Timestamp,
    pub(super) shape: Likeness,
}

pub(super) struct Listing {
    pub(super) rows: Rows,
    /// How many entries passed the filters, before folding.
    pub(super) entries: usize,
    /// One a row, unless nothing was folded. An unfolded repeat has a count of 1.
    folds: Vec<Fold>,
    /// The rows that match the search.
    pub(super) matches: Rows,
}

impl Listing {
    pub(super) fn empty(cluster: &Cluster) -> Self {
        let rows = cluster.rows_so_far().only([]);
        Self { matches: rows.clone(), rows, entries: 0, folds: Vec::new() }
    }

    /// Until the rest is loaded, `Scope::All` lists the lifecycle.
    pub(super) fn make(cluster: &Cluster, request: &Request, stale: Stale<'_>) -> Self {
        let is_early = request.scope == Scope::All && !cluster.has_read_all();
        let rows = cluster.rows(if is_early { Scope::Lifecycle } else { request.scope }, &request.filter, stale);
        let matches = match &request.search {
            Some(search) => rows.filtered(&Filter { include: vec![search.clone()], ..Filter::default() }, stale),
            None => rows.only([]),
        };
        let this = Self { entries: rows.len(), rows, folds: Vec::new(), matches };
        if request.fold && request.scope != Scope::Key && this.entries <= MOST_FOLDED {
            return this.folded(cluster, request, stale);
        }
        this
    }

    /// Reconcile chatter repeats as a cycle of several lines, so a line folds into
    /// the first of its shape since its machine's last milestone, adjacent or not.
    fn folded(self, cluster: &Cluster, request: &Request, stale: Stale<'_>) -> Self {
        let history = &cluster.history;
        let key: FxHashSet<EntryKey> =
            cluster.key_entries(request.filter.machines.as_deref()).iter().map(Entry::key).collect();
        let mut reader = history.texts.reader();
        let mut epochs = vec![0u32; history.roster.machines.len()];
        let mut heads: FxHashMap<(Likeness, u32), usize> = FxHashMap::default();
        let (mut kept, mut folds) = (Vec::new(), Vec::<Fold>::new());
        for (row, entry) in self.rows.iter().enumerate().take_while(|_| !stale()) {
            let links = self.rows.links(row);
            if let Some(milestone) = history.milestone_at(&entry) {
                let reached = links.iter().filter(|link| history.subject(link.machine).entry(milestone) == Some(entry));
                reached.for_each(|link| epochs[link.machine.index()] += 1);
            }
            let Some(shape) = self.rows.likeness(row, &mut reader) else { break };
            let epoch = links.first().map_or(0, |link| epochs[link.machine.index()]);
            let stays = request.unfolded.contains(&shape)
                || key.contains(&entry.key())
                || request.pinned.contains(&entry.key())
                || (!self.matches.is_empty() && self.matches.row_of(&entry).is_some());
            let head = heads.get(&(shape, epoch)).and_then(|&head| folds.get_mut(head));
            match head.filter(|fold| !stays && entry.time().since(fold.last) <= FOLDS_WITHIN) {
                Some(fold) => (fold.count, fold.last) = (fold.count + 1, entry.time()),
                None => {
                    heads.insert((shape, epoch), folds.len());
                    folds.push(Fold { count: 1, last: entry.time(), shape });
                    kept.push(row);
                }
            }
        }
        Self { rows: self.rows.only(kept), folds, ..self }
    }

    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn fold_at(&self, row: usize) -> Option<Fold> {
        self.folds.get(row).copied()
    }
}
