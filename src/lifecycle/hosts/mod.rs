//! What each host's own journal or console says is wrong with it, in any wording.
//!
//! Invariant: an ailment is something that the log does not show the host getting past.

mod ailment;
mod complaints;
mod last_words;
mod line;
mod log;
mod progress;
mod units;

pub(crate) use ailment::{Ailment, Symptom};
pub(crate) use log::{HostLog, HostLogs};
