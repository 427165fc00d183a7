//! The machine list: one lane each, on an axis fitted to the lanes in sight.

mod lanes;
pub(crate) mod pane;
