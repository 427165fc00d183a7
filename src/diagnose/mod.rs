//! Findings: what went wrong, for whom, and what to do next.
//!
//! Checks give verdicts, and the errors that none accounts for give one more. Verdicts get their
//! remarks, are chained to their causes and merged, and are only then put into words.
//!
//! Invariants: the final state decides and log text only explains; a verdict that cites a guess is
//! not certain; and what the files cannot show is never called absent.

mod chain;
mod chain_table;
mod checked;
mod checks;
mod complaints;
mod diagnosis;
mod finding;
mod leftovers;
mod merge;
mod quote;
mod remarks;
mod run;
mod situations;
mod verdict;
mod wording;

pub(crate) use checked::Checked;
pub(crate) use diagnosis::Diagnosis;
pub use finding::{Evidence, Finding};
pub(crate) use run::RunOutcome;
