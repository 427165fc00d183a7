//! What `oc get` and `oc describe` print for people, made into objects again.
//!
//! The objects are JSON, so that they are read like any other. An age becomes a time such as `24m ago`.

mod describe;
mod outline;
mod rows;
mod table;
mod tree;

/// The objects in one table or description. There are none if it is of a kind that is not read.
pub(super) struct Summary {
    pub(super) objects: Vec<Rebuilt>,
    /// How many lines it took.
    pub(super) len: usize,
}

pub(super) struct Rebuilt {
    /// Where it starts among the summary's lines, from 0.
    pub(super) line: u32,
    /// Each field is on the line that it was read from.
    pub(super) json: String,
}

/// The table or description that starts at the first of `lines`. `command` is the last prompt above it.
pub(super) fn at(lines: &[&[u8]], command: &str, ends_it: impl Fn(&[u8]) -> bool) -> Option<Summary> {
    table::at(lines, command, &ends_it).or_else(|| describe::at(lines, &ends_it))
}
