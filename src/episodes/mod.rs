//! The stretches of a machine's life, and of the cluster's: joining, removal, a controller's outage.
//!
//! Invariant: a kind of episode is one file here and a row in `table.rs`. Lanes,
//! JSON and the page know only `Episode`, so they need no change to show a new one.

mod controller_down;
mod drawing;
mod episode;
mod join;
mod removal;
mod table;

pub(crate) use controller_down::CONTROLLER_DOWN;
pub(crate) use drawing::{Drawing, Ending, Look, Phase};
pub(crate) use episode::Episode;
pub use episode::EpisodeKind;
pub(crate) use table::Episodes;
