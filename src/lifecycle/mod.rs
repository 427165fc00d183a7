//! Each machine's facts, milestones, state and stage durations.
//!
//! Invariant: a state is as of the gather. Later records add milestones, and never change it.

mod coverage;
mod csrs;
mod errors;
mod fact_index;
mod flavours;
mod history;
mod hosts;
mod joining;
mod milestones;
mod records;
mod relations;
mod state;
mod subject;

pub(crate) use coverage::Listed;
pub(crate) use csrs::CsrStatus;
pub(crate) use errors::{ErrorIndex, Quote};
pub(crate) use history::History;
pub(crate) use hosts::{HostFailure, HostLog, Symptom};
pub(crate) use records::MachineFact;
pub(crate) use relations::UnmetCondition;
pub(crate) use state::STALLS_AFTER;
pub(crate) use subject::{Subject, median};
