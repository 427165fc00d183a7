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
mod hindrances;
mod host;
mod ignition;
mod install;
mod instance;
mod joining;
mod lookups;
mod node;
mod outage;
mod pods;
mod pools;
mod release;
mod remediation;
mod slow;
mod spells;
mod stall;
mod surplus;
mod table;
mod tables;
mod test_overlap;
mod unready;
mod update;

pub(super) use install::failed_tries;
pub(super) use table::run;
