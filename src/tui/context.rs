//! What panes and pages may read.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::listing::Listing;
use super::marks::Marks;
use super::view::{MachineChoice, TimelineQuery};
use crate::cluster::Cluster;
use crate::cluster::view::{Links, Subject};
use crate::follow::Feed;
use crate::model::{Entry, EntryKey, MachineId};
use crate::report::Style;
use crate::report::lanes::ClusterLane;
use crate::time::{Period, Timestamp};
use crate::vocab::{Milestone, Scope};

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
        Self { evidence: evidence_in(&cluster), cluster, options, marks }
    }

    /// Returns the snapshot that it replaces.
    pub(crate) fn adopt(&mut self, newer: Arc<Cluster>) -> Arc<Cluster> {
        self.evidence = evidence_in(&newer);
        std::mem::replace(&mut self.cluster, newer)
    }
}

fn evidence_in(cluster: &Cluster) -> FxHashSet<EntryKey> {
    let parts = cluster.findings().iter().flat_map(|finding| &finding.parts);
    parts.flat_map(|part| &part.evidence).map(Entry::key).collect()
}

/// The workspace, and what the panes let others see of their state.
pub(crate) struct ViewContext<'a> {
    pub(crate) cluster: &'a Cluster,
    pub(crate) options: &'a ExplorerOptions,
    pub(crate) marks: &'a Marks,
    pub(crate) evidence: &'a FxHashSet<EntryKey>,
    pub(crate) choice: &'a MachineChoice,
    /// The part of the cluster whose rows are shown.
    pub(crate) lane: Option<&'a ClusterLane>,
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
        self.cluster.subject(id)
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

#[derive(Clone)]
pub(crate) struct ExplorerOptions {
    pub(crate) scope: Scope,
    pub(crate) style: Style,
    pub(crate) ascii: bool,
    /// The words of a command line that opens the same files.
    pub(crate) command: Vec<String>,
    pub(crate) inputs: Vec<PathBuf>,
    /// Where marks are kept.
    pub(crate) state_folder: Option<PathBuf>,
}

/// How an input that grows stands.
pub(crate) struct Following {
    pub(crate) feed: Feed,
    pub(crate) is_frozen: bool,
}

pub(crate) struct Notice {
    pub(crate) text: String,
    pub(crate) is_failure: bool,
}

impl Notice {
    pub(crate) fn info(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_failure: false }
    }

    pub(crate) fn failure(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_failure: true }
    }
}
