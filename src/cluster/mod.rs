//! A snapshot of one cluster: every layer below, put together, and never changed after.
//!
//! Invariant: reports, the explorer and programs that embed the library use only what this module exports.

mod baseline;
mod catalogue;
mod keys;
#[cfg(feature = "mcp")]
mod lines;
mod names;
mod objects;
mod opened;
mod pods;
mod public;
mod query;
mod snapshot;
mod sources;
mod summary;

pub(crate) use baseline::Against;
pub(crate) use catalogue::FoundObjects;
pub(crate) use keys::{Renumbering, RowKey};
pub use opened::Cluster;
pub(crate) use opened::Settings;
pub(crate) use pods::PlacedPod;
pub use public::{Attribution, Entry, Episode, EpisodeStep, Machine, Moment, Query};
pub(crate) use query::Hosts;
pub(crate) use snapshot::{FileExcerpt, FileInfo};
pub(crate) use sources::{PassedOver, Sources, Unread};
pub(crate) use summary::Trouble;

/// The types in which a snapshot answers.
pub(crate) mod view {
    pub(crate) use crate::bundle::Input;
    pub(crate) use crate::diagnose::{Checked, Evidence, Finding, Incident, RunOutcome, Standing, Status, Step};
    pub(crate) use crate::diff::{Diff, MachineChange, ObjectChange, OperatorChange, SlowerStage};
    pub(crate) use crate::episodes::{
        BOOT, Drawing, Ending, Episode, INTERRUPTION, JOINING, Look, NOT_READY, OPERATOR_DEGRADED, Outcome, Phase,
        ReleasePart, Stretch, UPDATE, UpdatePart, Waterfall,
    };
    pub(crate) use crate::lifecycle::{Subject, median};
    pub(crate) use crate::load::{ListedObject, Place, Progress, Text, TextReader};
    pub(crate) use crate::parse::document;
    pub(crate) use crate::parse::objects::masking::{NEVER_OPENED, is_never_opened};
    pub(crate) use crate::parse::objects::resource::plural_of;
    pub(crate) use crate::parse::objects::watched::FieldChange;
    pub(crate) use crate::patterns::{Census, Pattern, PatternOrder, contrast, learn};
    pub(crate) use crate::timeline::{
        ByLinkSet, FileCount, Filter, Likeness, Links, Notable, PatternChoice, Row, Rows, Slot, SpeakerGlob, Stale,
        compile_regex,
    };
}
