//! `machline triage`: many clusters, grouped by symptom.
//!
//! A bundle is reduced to its `diagnose` JSON and then dropped, so a saved JSON
//! file gives the same summary as the bundle, and memory does not hold bundles.

mod digest;
mod print;
mod stats;

pub(crate) use digest::{Digest, TriagedPath};
pub(crate) use print::{Format, write};
