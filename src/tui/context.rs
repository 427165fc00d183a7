//! What panes and pages may read.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::listing::Listing;
use super::marks::Marks;
use super::options::ExplorerOptions;
use super::view::{MachineChoice, TimelineQuery};
use crate::cluster::Cluster;
use crate::lifecycle::Subject;
use crate::model::{Entry, EntryKey, MachineId};
use crate::time::{Period, Timestamp};
use crate::timeline::Links;
use crate::vocab::Milestone;

/// What belongs to no one pane.
pub(crate) struct Workspace {
    pub(crate) cluster: Arc<Cluster>,
    pub(crate) options: ExplorerOptions,
    pub(crate) marks: Marks,
    /// The entries that findings cite.
    pub(crate) evidence: FxHashSet<EntryKey>,
}

impl Workspace {
    pub(crate) fn open(cluster: Arc<Cluster>, options: ExplorerOptions) -> Self {
        let marks = Marks::open(&cluster, options.state_folder.as_deref(), &options.inputs);
        let mut evidence = FxHashSet::default();
        for finding in cluster.findings() {
            for part in &finding.parts {
                evidence.extend(part.evidence.iter().map(Entry::key));
            }
        }
        Self { cluster, options, marks, evidence }
    }
}

/// The workspace, and what the panes let others see of their state.
pub(crate) struct ViewContext<'a> {
    pub(crate) cluster: &'a Cluster,
    pub(crate) options: &'a ExplorerOptions,
    pub(crate) marks: &'a Marks,
    pub(crate) evidence: &'a FxHashSet<EntryKey>,
    pub(crate) choice: &'a MachineChoice,
    /// The machines that match what was typed, in the list's order.
    pub(crate) listed: &'a [MachineId],
    pub(crate) query: &'a TimelineQuery,
    pub(crate) listing: &'a Listing,
    /// The timeline's row under the cursor.
    pub(crate) cursor: usize,
    /// Whether `listing` is about to be replaced.
    pub(crate) is_listing: bool,
}

impl<'a> ViewContext<'a> {
    pub(crate) fn subject(&self, id: MachineId) -> Subject<'a> {
        self.cluster.history.subject(id)
    }

    pub(crate) fn short_name(&self, id: MachineId) -> &'a str {
        self.cluster.names.short(self.subject(id).name())
    }

    pub(crate) fn links(&self, entry: &Entry) -> Links<'a> {
        self.cluster.links(entry)
    }

    pub(crate) fn shown_machines(&self) -> Option<Vec<MachineId>> {
        self.choice.shown(self.listed)
    }

    /// The entry under the timeline's cursor.
    pub(crate) fn current(&self) -> Option<Entry> {
        self.listing.rows.get(self.cursor)
    }

    /// The time that the lanes, the verdicts and the timeline are restricted to.
    pub(crate) fn window(&self) -> Option<Period> {
        self.query.window(self.cluster.period())
    }

    pub(crate) fn is_loading(&self) -> bool {
        !self.cluster.has_read_all()
    }
}

/// A machine's creation, or else the earliest that is known of it.
pub(crate) fn first_seen(subject: Subject<'_>) -> Option<Timestamp> {
    subject.at(Milestone::Created).or_else(|| subject.moments().map(|(_, moment)| moment.time()).min())
}
