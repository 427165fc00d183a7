//! Grouping entries by the template of their messages, which is learned from the text.
//!
//! Each message is first reduced to its shape, by the look of its words alone. Shapes that differ in one word are then
//! joined, where enough different words stand there. Invariant: the result does not depend on the order in which
//! entries are read, and so not on the number of threads.

mod contrast;
mod joining;
mod pattern;
mod tally;
mod template;

pub(crate) use contrast::{Baseline, contrast};
pub(crate) use pattern::{Pattern, PatternOrder, learn};
