//! The rows among which a jump looks for its target.

use super::group::{Group, Pick};
use super::storage::Timeline;
use crate::model::Mask;
use crate::vocab::Level;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Notable {
    Lifecycle,
    /// Those of the lifecycle, and those with a warning or an error.
    LifecycleOrWarning,
}

impl Notable {
    /// The part of `pick` that is notable. Nothing is parsed to find it.
    pub(super) fn within(self, timeline: &Timeline, pick: Pick) -> Pick {
        if timeline.is_of_lifecycle(pick.group) {
            return pick;
        }
        if self == Self::Lifecycle {
            return Pick { entries: Mask::NONE, ..pick };
        }
        let entries = match timeline.group(pick.group) {
            Group::Held(entries) => pick.entries.keeping(|index| entries[index].level() >= Level::Warning),
            Group::Block(block) => pick.entries & block.at_least(Level::Warning),
        };
        Pick { entries, ..pick }
    }

    pub(super) fn is_among(self, timeline: &Timeline, picks: &[Pick]) -> bool {
        picks.iter().any(|&pick| !self.within(timeline, pick).entries.is_empty())
    }
}
