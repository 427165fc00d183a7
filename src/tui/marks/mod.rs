//! Marks and notes, kept in the user's state directory.

mod file;
mod list;
mod mark;

#[cfg(test)]
pub(crate) use file::content_key;
#[cfg(feature = "internals")]
pub(crate) use file::parse;
pub(crate) use file::state_folder;
pub(crate) use list::{MarkChange, Marks};
pub(crate) use mark::Mark;
