//! Entries in order, each linked to its machines, and the query over them.
//!
//! Invariants: the order is total (time, file, line, record), so it is the same on
//! any number of threads and for any order of arguments. How entries are stored is
//! private to this folder: everyone else reads `Rows`.

mod filter;
mod index;
mod links;
mod rows;
mod sieve;
mod speakers;
mod storage;

pub(crate) use filter::{Filter, PatternChoice, compile_regex};
pub(crate) use index::Likeness;
pub(crate) use links::ByLinkSet;
pub(crate) use rows::Rows;
pub(crate) use sieve::Stale;
pub(crate) use speakers::SpeakerGlob;
pub(crate) use storage::Timeline;
