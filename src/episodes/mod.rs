//! The stretches of a machine's life, such as its joining and its updates, and those of the cluster's.
//!
//! Invariant: a kind of episode is one file here and a row in `table.rs`. Lanes,
//! JSON and the page know only `Episode`, so they need no change to show a new one.

mod api_errors;
mod boot;
mod controller_down;
mod decision;
mod drawing;
mod episode;
mod interruption;
mod join;
mod motive;
mod not_ready;
mod operator;
mod outage;
mod pool_update;
mod release;
mod removal;
mod table;
mod update;
mod update_times;

pub(crate) use boot::BOOT;
pub(crate) use controller_down::CONTROLLER_DOWN;
pub(crate) use drawing::{Drawing, Ending, Look, Phase};
pub use episode::EpisodeKind;
pub(crate) use episode::{Episode, OutageSize, Wait, WaitGround};
pub(crate) use interruption::INTERRUPTION;
pub(crate) use join::JOINING;
pub(crate) use not_ready::NOT_READY;
pub(crate) use operator::{OPERATOR_DEGRADED, OperatorTrouble};
pub(crate) use outage::{DIES_WITHIN, Dependent, OUTAGE};
pub(crate) use release::{INSTALL, LAST_OPERATOR, UPGRADE};
pub(crate) use table::Episodes;
pub(crate) use update::{UPDATE, UpdateStep};
pub(crate) use update_times::UpdatePart;
