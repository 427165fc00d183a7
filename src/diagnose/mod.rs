//! Findings: what went wrong, for whom, and what to do next.
//!
//! Checks give verdicts, which are chained to their causes, merged, and only then put into words.
//!
//! Invariants: the final state decides and log text only explains; a verdict that cites a guess is
//! not certain; and what the files cannot show is never called absent.

mod chain;
mod checks;
mod diagnosis;
mod finding;
mod merge;
mod quote;
mod situations;
mod verdict;
mod wording;

pub(crate) use diagnosis::Diagnosis;
pub use finding::{Evidence, Finding};
