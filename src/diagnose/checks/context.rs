//! What the checks share.

use super::coverage::Coverage;
use crate::diagnose::complaints::Complaints;
use crate::episodes::Episodes;
use crate::lifecycle::History;
use crate::vocab::State;

pub(super) struct Context<'a> {
    pub(super) history: &'a History,
    pub(super) episodes: &'a Episodes,
    pub(super) coverage: Coverage,
    /// About the machines that are not Ready.
    pub(super) complaints: Complaints<'a>,
}

impl<'a> Context<'a> {
    pub(super) fn new(history: &'a History, episodes: &'a Episodes) -> Self {
        let troubled = history.subjects().filter(|subject| subject.state() != State::Ready);
        let complaints = Complaints::about(history, troubled.map(|subject| subject.id));
        Self { history, episodes, coverage: Coverage::of(history), complaints }
    }
}
