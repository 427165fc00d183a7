//! The rows of the timeline pane: filtered, searched and folded.

use regex::Regex;
use rustc_hash::FxHashSet;

use super::folding::{Fold, Folder, MOST_FOLDED};
use crate::cluster::Cluster;
use crate::cluster::view::{Filter, Likeness, Row, Rows, Stale};
use crate::model::{Entry, EntryKey};
use crate::report::lanes::ClusterLane;
use crate::time::Period;
use crate::vocab::Scope;

/// Folding reads every message, so more rows than this are shown unfolded first.
const FOLDED_AT_ONCE: usize = 60_000;

pub(crate) struct ListingRequest {
    pub(crate) generation: u64,
    pub(crate) scope: Scope,
    pub(crate) filter: Filter,
    pub(crate) part: Option<PartRows>,
    pub(crate) search: Option<Regex>,
    /// Where the cursor will be.
    pub(crate) place: Option<Entry>,
    pub(crate) fold: bool,
    /// The shapes that the user has unfolded.
    pub(crate) unfolded: Vec<Likeness>,
    /// Entries that must stay in sight.
    pub(crate) pinned: FxHashSet<EntryKey>,
}

/// The rows of a controller, an operator or another part of the cluster.
pub(crate) struct PartRows {
    key_entries: Vec<Entry>,
    /// For the other scopes: what names it, or else all that happened meanwhile.
    filter: Filter,
}

impl PartRows {
    pub(crate) fn of(lane: &ClusterLane, cluster: &Cluster) -> Self {
        let evidence = lane.findings(cluster).flat_map(|finding| &finding.evidence).map(|evidence| evidence.entry);
        let mut key_entries: Vec<Entry> = evidence.chain(lane.entries.iter().copied()).collect();
        key_entries.sort_unstable();
        key_entries.dedup();
        let naming = |name: &String| format!(r"(?i)(clusteroperator|pool)[ /]{}[ :]", regex::escape(name));
        let period = lane.drawing.stretches.iter().map(|stretch| stretch.period).reduce(Period::joined);
        let filter = match lane.object.as_ref().and_then(|name| Regex::new(&naming(name)).ok()) {
            Some(regex) => Filter { include: vec![regex], ..Filter::default() },
            None => Filter { since: period.map(|it| it.from), until: period.map(|it| it.until), ..Filter::default() },
        };
        Self { key_entries, filter }
    }
}

/// Why repeats that should be folded are not.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Unfolded {
    /// A folded listing will replace this one.
    ForNow,
    TooMany,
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
    pub(crate) unfolded: Option<Unfolded>,
}

impl Listing {
    pub(crate) fn empty(cluster: &Cluster) -> Self {
        let rows = cluster.rows_so_far().only(Vec::new());
        Self { matches: rows.clone(), rows, entries: 0, folds: Vec::new(), unfolded: None }
    }

    /// Until the rest is loaded, `Scope::All` lists the lifecycle. `show` is called once or twice.
    pub(crate) fn make(cluster: &Cluster, request: &ListingRequest, stale: Stale<'_>, show: &mut dyn FnMut(Self)) {
        let is_early = request.scope == Scope::All && !cluster.has_read_all();
        let of_scope = || cluster.rows(if is_early { Scope::Lifecycle } else { request.scope }, &request.filter, stale);
        let rows = match &request.part {
            Some(part) if request.scope == Scope::Key => cluster.rows_among(&part.key_entries, &request.filter),
            Some(part) => of_scope().filtered(&part.filter, stale),
            None => of_scope(),
        };
        let matches = match &request.search {
            Some(search) => rows.filtered(&Filter { include: vec![search.clone()], ..Filter::default() }, stale),
            None => rows.only(Vec::new()),
        };
        let mut show = |listing: Self| {
            if !stale() {
                listing.rows.prepare(request.place);
                listing.matches.prepare(request.place);
                show(listing);
            }
        };
        let this = Self { entries: rows.len(), rows, folds: Vec::new(), matches, unfolded: None };
        // Whoever asks for one pattern wants to see its entries.
        if !request.fold || request.scope == Scope::Key || request.filter.only_pattern.is_some() {
            return show(this);
        }
        if this.entries > MOST_FOLDED {
            return show(Self { unfolded: Some(Unfolded::TooMany), ..this });
        }
        if this.entries > FOLDED_AT_ONCE {
            show(Self { unfolded: Some(Unfolded::ForNow), ..this.clone() });
        }
        show(this.folded(cluster, request, stale));
    }

    fn folded(self, cluster: &Cluster, request: &ListingRequest, stale: Stale<'_>) -> Self {
        let machines = request.filter.machines.as_deref().or(request.filter.on.as_deref());
        let key_entries: FxHashSet<EntryKey> = cluster.key_entries(machines).iter().map(Entry::key).collect();
        let keeps_its_row = |Row { entry, slot }: &Row, shape: Likeness| {
            request.unfolded.contains(&shape)
                || (entry.is_lifecycle() && key_entries.contains(&entry.key()))
                || request.pinned.contains(&entry.key())
                || self.matches.holds(*slot)
        };
        let mut folder = Folder::new(cluster, &self.rows);
        for batch in self.rows.batches().take_while(|_| !stale()) {
            folder.add(&batch, keeps_its_row);
        }
        let (rows, folds) = folder.finish();
        Self { rows, folds, ..self }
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
