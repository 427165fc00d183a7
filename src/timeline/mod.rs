//! Entries in order, each linked to its machines, and the query over them.
//!
//! Invariants: the order is total (time, file, line, record), so it is the same on
//! any number of threads and for any order of arguments. How entries are stored is
//! private to this folder: everyone else reads `Rows`.
//!
//! Most entries are not stored at all. The timeline is made of groups of up to 64, a
//! view picks among each group's entries, and groups are parsed and merged only where
//! the view is looked at.

mod by_file;
mod filter;
mod group;
mod likeness;
mod links;
mod merge;
mod pager;
mod rows;
mod sifting;
mod storage;

pub(crate) use by_file::FileCount;
pub(crate) use filter::{Filter, PatternChoice, SpeakerGlob, compile_regex};
pub(crate) use group::{Row, Slot};
pub(crate) use likeness::Likeness;
pub(crate) use links::{ByLinkSet, Links};
pub(crate) use rows::{Notable, Rows};
pub(crate) use sifting::Stale;
pub(crate) use storage::Timeline;
