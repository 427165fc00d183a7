//! What the timeline's second column measures from.

use crate::model::Entry;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TimeMode {
    SinceCreation,
    SincePrevious,
    Utc,
    SinceAnchor(Entry),
}

impl TimeMode {
    pub(crate) fn next(self) -> Self {
        match self {
            Self::SinceCreation => Self::SincePrevious,
            Self::SincePrevious => Self::Utc,
            Self::Utc | Self::SinceAnchor(_) => Self::SinceCreation,
        }
    }

    pub(crate) fn describe(self) -> String {
        match self {
            Self::SinceCreation => "+ since creation".to_owned(),
            Self::SincePrevious => "+ since previous row".to_owned(),
            Self::SinceAnchor(anchor) => format!("+ since {}", anchor.time().precise_clock()),
            Self::Utc => "UTC".to_owned(),
        }
    }
}
