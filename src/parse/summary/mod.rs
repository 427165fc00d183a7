//! What `oc get` and `oc describe` print for people, made into objects again.
//!
//! The objects are JSON, so that they are read like any other. An age becomes a time such as `24m ago`.

mod describe;
mod outline;
mod rebuilt;
mod rows;
mod table;
mod tree;

pub(super) use rebuilt::Summary;

/// The table or description that starts at the first of `lines`. `command` is the last prompt above it.
pub(super) fn at(lines: &[&[u8]], command: &str, ends_it: impl Fn(&[u8]) -> bool) -> Option<Summary> {
    table::at(lines, command, &ends_it).or_else(|| describe::at(lines, &ends_it))
}
