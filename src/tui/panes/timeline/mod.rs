//! The timeline: its rows, the words on its border, and the density strip below.

mod labels;
pub(crate) mod pane;
mod row;
mod spacing;
mod strip;
mod time_mode;
