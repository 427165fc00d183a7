//! Built-in scenarios. All of it is made up: names, addresses, ids and times.
//!
//! A scenario is written out as ordinary bundle files, and then read like any other bundle.

mod acts;
#[cfg(any(test, feature = "internals"))]
pub(crate) mod crowds;
mod flavours;
mod gather;
mod objects;
mod rollouts;
mod scenarios;
mod world;

pub(crate) use scenarios::{SCENARIOS, find};
#[cfg(test)]
pub(crate) use world::{Host, Log, Provider, World};

#[cfg(test)]
mod tests;
