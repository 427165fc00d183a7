//! What the checks share.

use super::coverage::Coverage;
use crate::episodes::Episodes;
use crate::lifecycle::History;

pub(super) struct Context<'a> {
    pub(super) history: &'a History,
    pub(super) episodes: &'a Episodes,
    pub(super) coverage: Coverage,
}

impl<'a> Context<'a> {
    pub(super) fn new(history: &'a History, episodes: &'a Episodes) -> Self {
        Self { history, episodes, coverage: Coverage::of(history) }
    }
}
