//! What either step of the load gives to the timeline.

use super::block::Block;
use crate::model::{Entry, Problem};

/// Entries, and what was lost or dropped in reading them.
#[derive(Default)]
pub(crate) struct Batch {
    pub(crate) entries: Vec<Entry>,
    /// These stand for more entries. Step one makes none.
    pub(crate) blocks: Vec<Block>,
    pub(crate) problems: Vec<Problem>,
    /// Entries and objects that were dropped because another file holds them too.
    pub(crate) copies: usize,
}
