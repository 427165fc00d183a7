//! Built-in scenarios. All of it is made up: names, addresses, ids and times.
//!
//! A scenario is written out as ordinary bundle files, and then read like any other bundle.

mod acts;
mod gather;
mod objects;
mod outages;
mod pkcs10;
mod rollouts;
mod scenarios;
mod world;

#[cfg(feature = "internals")]
pub(crate) use scenarios::crowd;
pub(crate) use scenarios::{SCENARIOS, find};
#[cfg(test)]
pub(crate) use world::{Host, Log, Provider, World};

#[cfg(test)]
mod tests;
