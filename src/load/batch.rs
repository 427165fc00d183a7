//! What either step of the load gives to the timeline.

use crate::model::{Entry, Problem};

/// Entries, and what was lost or dropped in reading them.
#[derive(Default)]
pub(crate) struct Batch {
    pub(crate) entries: Vec<Entry>,
    pub(crate) problems: Vec<Problem>,
    /// Entries and objects that were dropped because another file holds them too.
    pub(crate) copies: usize,
}
