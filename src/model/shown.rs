//! The difference between what is not there and what a source does not show.

/// A field or an object, as its source has it. It has no `is_none`, so that a caller must say which lack it means.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(clippy::enum_variant_names, reason = "`NotShown` is the plain word for it")]
pub(crate) enum Shown<T> {
    Known(T),
    /// The source would show it, and does not.
    Absent,
    /// The source cannot tell, as a table without that column cannot.
    NotShown,
}

impl<T> Shown<T> {
    pub(crate) fn of(value: Option<T>, would_be_shown: bool) -> Self {
        match value {
            Some(value) => Self::Known(value),
            None if would_be_shown => Self::Absent,
            None => Self::NotShown,
        }
    }

    pub(crate) fn known(&self) -> Option<&T> {
        match self {
            Self::Known(value) => Some(value),
            Self::Absent | Self::NotShown => None,
        }
    }

    pub(crate) fn is_known(&self) -> bool {
        matches!(self, Self::Known(_))
    }

    pub(crate) fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }

    pub(crate) fn is_shown(&self) -> bool {
        !matches!(self, Self::NotShown)
    }
}

impl<T> Shown<Vec<T>> {
    /// None, whether there are none or none is shown.
    pub(crate) fn items(&self) -> &[T] {
        self.known().map_or(&[], Vec::as_slice)
    }
}
