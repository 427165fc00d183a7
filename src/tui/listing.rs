//! The rows of the timeline pane: filtered, searched and folded.

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cluster::Cluster;
use crate::model::{Entry, EntryKey};
use crate::time::{Period, Span, Timestamp};
use crate::timeline::{Filter, Likeness, Rows, Stale};
use crate::vocab::Scope;

/// Folding reads every message, so more rows than this are shown unfolded first.
const FOLDED_AT_ONCE: usize = 60_000;
/// Messages are read on all cores, this many rows at a time.
const ROWS_A_ROUND: usize = 256 << 10;
/// A repeat after a longer pause is news again.
const FOLDS_WITHIN: Span = Span::minutes(20);

pub(crate) struct ListingRequest {
    pub(crate) generation: u64,
    pub(crate) scope: Scope,
    pub(crate) filter: Filter,
    pub(crate) search: Option<Regex>,
    pub(crate) fold: bool,
    /// The shapes that the user has unfolded.
    pub(crate) unfolded: Vec<Likeness>,
    /// Entries that must stay in sight.
    pub(crate) pinned: FxHashSet<EntryKey>,
}

/// What one row stands for.
#[derive(Clone, Copy)]
pub(crate) struct Fold {
    pub(crate) count: usize,
    pub(crate) last: Timestamp,
    pub(crate) shape: Likeness,
}

/// Rows fold together only if this is the same for them.
#[derive(PartialEq, Eq, Hash)]
struct FoldKey {
    shape: Likeness,
    /// How many milestones the row's machine had reached by then.
    milestones: u32,
}

#[derive(Clone)]
pub(crate) struct Listing {
    pub(crate) rows: Rows,
    /// How many entries passed the filters, before folding.
    pub(crate) entries: usize,
    /// One a row, unless nothing was folded. An unfolded repeat has a count of 1.
    folds: Vec<Fold>,
    /// The rows that match the search.
    pub(crate) matches: Rows,
    /// A folded listing will replace this one.
    pub(crate) is_being_folded: bool,
}

impl Listing {
    pub(crate) fn empty(cluster: &Cluster) -> Self {
        let rows = cluster.rows_so_far().only([]);
        Self { matches: rows.clone(), rows, entries: 0, folds: Vec::new(), is_being_folded: false }
    }

    /// Until the rest is loaded, `Scope::All` lists the lifecycle. `show` is called once or twice.
    pub(crate) fn make(cluster: &Cluster, request: &ListingRequest, stale: Stale<'_>, show: &mut dyn FnMut(Self)) {
        let is_early = request.scope == Scope::All && !cluster.has_read_all();
        let rows = cluster.rows(if is_early { Scope::Lifecycle } else { request.scope }, &request.filter, stale);
        let matches = match &request.search {
            Some(search) => rows.filtered(&Filter { include: vec![search.clone()], ..Filter::default() }, stale),
            None => rows.only([]),
        };
        let this = Self { entries: rows.len(), rows, folds: Vec::new(), matches, is_being_folded: false };
        // Whoever asks for one pattern wants to see its entries.
        if !request.fold || request.scope == Scope::Key || request.filter.only_pattern.is_some() {
            return show(this);
        }
        if this.entries > FOLDED_AT_ONCE {
            show(Self { is_being_folded: true, ..this.clone() });
        }
        show(this.folded(cluster, request, stale));
    }

    /// Reconcile chatter repeats as a cycle of several lines, so a line folds into
    /// the first of its shape since its machine's last milestone, adjacent or not.
    fn folded(self, cluster: &Cluster, request: &ListingRequest, stale: Stale<'_>) -> Self {
        let history = &cluster.history;
        let key_entries: FxHashSet<EntryKey> = cluster
            .key_entries(request.filter.machines.as_deref().or(request.filter.on.as_deref()))
            .iter()
            .map(Entry::key)
            .collect();
        let mut shapes = Vec::new();
        let mut milestones_reached = vec![0u32; history.roster.machines.len()];
        let mut open_folds: FxHashMap<FoldKey, usize> = FxHashMap::default();
        let mut kept = Vec::new();
        let mut folds: Vec<Fold> = Vec::new();
        for (row, entry) in self.rows.iter().enumerate() {
            if row % ROWS_A_ROUND == 0 {
                shapes = self.rows.likenesses(row..self.len().min(row + ROWS_A_ROUND), stale);
            }
            let links = self.rows.links(row);
            if let Some(milestone) = history.milestone_at(&entry) {
                for link in links {
                    if history.subject(link.machine).entry(milestone) == Some(entry) {
                        milestones_reached[link.machine.index()] += 1;
                    }
                }
            }
            let Some(shape) = shapes.get(row % ROWS_A_ROUND).copied() else { break };
            let milestones = links.first().map_or(0, |link| milestones_reached[link.machine.index()]);
            let key = FoldKey { shape, milestones };
            let keeps_its_row = request.unfolded.contains(&shape)
                || (entry.is_lifecycle() && key_entries.contains(&entry.key()))
                || request.pinned.contains(&entry.key())
                || (!self.matches.is_empty() && self.matches.row_of(&entry).is_some());
            if !keeps_its_row
                && let Some(&index) = open_folds.get(&key)
                && entry.time().since(folds[index].last) <= FOLDS_WITHIN
            {
                folds[index].count += 1;
                folds[index].last = entry.time();
                continue;
            }
            open_folds.insert(key, folds.len());
            folds.push(Fold { count: 1, last: entry.time(), shape });
            kept.push(row);
        }
        Self { rows: self.rows.only(kept), folds, ..self }
    }

    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(crate) fn fold_at(&self, row: usize) -> Option<Fold> {
        self.folds.get(row).copied()
    }

    /// The row's fold, if it stands for more than itself.
    pub(crate) fn repeats_at(&self, row: usize) -> Option<Fold> {
        self.fold_at(row).filter(|fold| fold.count > 1)
    }

    /// From the first row's time to the last's.
    pub(crate) fn period(&self) -> Option<Period> {
        Some(Period { from: self.rows.first()?.time(), until: self.rows.last()?.time() })
    }

    /// The first matching row at or after `row`. Past the last match comes the first.
    pub(crate) fn match_from(&self, row: usize) -> Option<usize> {
        let found = self.matches.get(self.count_matches_before(row)).or(self.matches.first())?;
        self.rows.row_of(&found)
    }

    /// The last matching row before `row`. Before the first match comes the last.
    pub(crate) fn match_before(&self, row: usize) -> Option<usize> {
        let found = match self.count_matches_before(row) {
            0 => self.matches.last()?,
            earlier => self.matches.get(earlier - 1)?,
        };
        self.rows.row_of(&found)
    }

    fn count_matches_before(&self, row: usize) -> usize {
        match self.rows.get(row) {
            Some(here) => self.matches.seek(|entry| *entry < here),
            None => self.matches.len(),
        }
    }
}
