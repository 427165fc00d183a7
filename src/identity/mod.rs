//! Who is who: joining Machines, Nodes, addresses, instances and CSRs.
//!
//! Invariants: a Node name or an address belongs to a machine only for a span of
//! time, and a guess is never passed off as exact. No fact is changed here.

mod aliases;
mod boots;
mod claims;
mod csrs;
mod finder;
mod guesses;
mod hosts;
mod ignition;
mod installer;
mod join;
mod log_names;
mod machine;
mod nameless;
mod names;
mod queues;
mod resolve;
mod roster;
mod select;

pub(crate) use finder::IdentityFinder;
pub(crate) use guesses::Guesses;
pub(crate) use ignition::queue_of_request;
pub(crate) use machine::Identity;
pub(crate) use names::is_localhost;
pub(crate) use queues::Queues;
pub(crate) use resolve::resolve;
pub(crate) use roster::{CsrOwner, Roster};
