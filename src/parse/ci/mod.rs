//! What a CI job writes about its own run: its result, its failed steps, and the intervals that its tests saw.

pub(crate) mod intervals;
pub(crate) mod result;
