//! How long the parts of an update took.

use super::episode::Episode;
use super::update::UpdateStep as S;
use crate::time::{Span, Timestamp};
use crate::vocab::vocabulary;

vocabulary! {
    /// Spelled as tables head them.
    pub(crate) enum UpdatePart {
        Drain = "drain",
        OsUpdate = "os-update",
        Reboot = "reboot",
        Whole = "total",
    }
}

impl Episode {
    pub(crate) fn update_step(&self, step: S) -> Option<Timestamp> {
        self.step(step.as_str()).map(|moment| moment.time())
    }

    /// The furthest that an update has got.
    pub(crate) fn furthest_step(&self) -> Option<S> {
        self.steps.iter().filter_map(|step| S::from_word(step.name)).max()
    }

    /// `None` unless the files show both ends of that part of an update.
    pub(crate) fn took(&self, part: UpdatePart) -> Option<Span> {
        let first_of = |steps: &[S]| steps.iter().find_map(|&step| self.update_step(step));
        let (from, until) = match part {
            UpdatePart::Drain => (first_of(&[S::Cordon, S::Drain])?, first_of(&[S::Drained, S::OsUpdate])?),
            UpdatePart::OsUpdate => (first_of(&[S::Drained, S::OsUpdate])?, first_of(&[S::Reboot, S::NoReboot])?),
            UpdatePart::Reboot => (first_of(&[S::Reboot, S::Down])?, first_of(&[S::Ready, S::Uncordon, S::Done])?),
            UpdatePart::Whole => {
                (first_of(&[S::Target, S::Start, S::Cordon, S::Drain])?, first_of(&[S::Done, S::Uncordon])?)
            }
        };
        Some(until.since(from).max(Span::ZERO))
    }
}
