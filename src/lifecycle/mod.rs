//! Each machine's facts, milestones, state and stage durations.
//!
//! Invariant: a state is as of the gather. Later records add milestones, and never change it.

mod attribution;
mod clues;
mod csrs;
mod dossier;
mod history;
mod hosts;
mod joining;
mod leaving;
mod milestones;
mod open_requests;
mod stages;
mod state;
mod subject;

pub(crate) use clues::Clue;
pub(crate) use csrs::CsrStory;
pub(crate) use history::{History, Subject};
pub(crate) use hosts::{Ailment, HostLog, Symptom};
pub(crate) use stages::median;
pub(crate) use state::STALLS_AFTER;
