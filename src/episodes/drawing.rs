//! What an episode puts on a lane. The explorer and the page each turn a look into signs and colours.

use crate::time::{Period, Timestamp};
use crate::vocab::vocabulary;

vocabulary! {
    /// As many as can be told apart without colour. Legends list them in this order.
    pub(crate) enum Look {
        Low = "low",
        Faint = "faint",
        Light = "light",
        Dark = "dark",
        Half = "half",
        Solid = "solid",
        Thin = "thin",
        Dashed = "dashed",
        Ruled = "ruled",
        Waved = "waved",
        Dotted = "dotted",
        Hatched = "hatched",
        Crossed = "crossed",
        /// Nothing is happening, and all is well.
        Level = "level",
    }
}

vocabulary! {
    /// How something turned out.
    pub(crate) enum Ending {
        Ready = "ready",
        Stuck = "stuck",
        /// Still on its way at the gather.
        Going = "going",
        Gone = "gone",
    }
}

/// A part of an episode. One that has the name of a stage has its duration too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Phase {
    pub(crate) look: Look,
    pub(crate) name: &'static str,
}

/// Time in which a host is off, in an update or not.
pub(super) const REBOOT: Phase = Phase { name: "reboot", look: Look::Dotted };

#[derive(Clone, Copy)]
pub(crate) struct Stretch {
    pub(crate) phase: Phase,
    pub(crate) period: Period,
}

#[derive(Clone, Copy)]
pub(crate) struct Sign {
    pub(crate) ending: Ending,
    pub(crate) time: Timestamp,
}

/// Empty for an episode that is not worth the room.
#[derive(Clone, Default)]
pub(crate) struct Drawing {
    /// The cluster's lane that it goes on. Without one, that of its episode's name.
    pub(crate) lane: Option<String>,
    pub(crate) stretches: Vec<Stretch>,
    pub(crate) signs: Vec<Sign>,
}

impl Drawing {
    pub(super) fn stretch(&mut self, phase: Phase, from: Timestamp, until: Timestamp) {
        self.stretches.push(Stretch { phase, period: Period { from, until: until.max(from) } });
    }

    pub(super) fn sign(&mut self, ending: Ending, time: Timestamp) {
        self.signs.push(Sign { ending, time });
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.stretches.is_empty() && self.signs.is_empty()
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.stretches.extend(&other.stretches);
        self.signs.extend(&other.signs);
    }
}
