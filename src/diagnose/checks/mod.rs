//! The checks. Each looks at the history and its episodes, and gives verdicts.
//!
//! Invariant: a check writes no sentence, and sees no other check's verdict.

mod boot;
mod cloud;
mod context;
mod controllers;
mod counts;
mod coverage;
mod csr;
mod deletion;
mod gaps;
mod host;
mod ignition;
mod install;
mod instance;
mod joining;
mod lookups;
mod node;
mod pods;
mod remediation;
mod slow;
mod stall;
mod surplus;
mod table;
mod test_overlap;
mod unready;

pub(super) use install::failed_tries;
pub(super) use table::run;
