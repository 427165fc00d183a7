//! A paste is a mixture of prose, prompts, logs, objects and tables. This takes it apart.
//!
//! Each part is rewritten to a form that one of the other parsers reads, and remembers where its lines were.
//! Invariant: every line that is not blank goes into a part, or is counted as left out.

mod abridge;
mod blocks;
mod journal_records;
mod markup;
mod parts;
mod prefix;
mod prose;
mod shape;
mod splitter;
mod unit_status;

pub(crate) use abridge::Abridged;
pub(crate) use parts::{Mixture, PartKind};
pub(crate) use splitter::{FileContext, split};
