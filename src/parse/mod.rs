//! Bytes in, entries and typed objects out.
//!
//! Invariant: parsers know nothing of machines or of other files, and return
//! what they could read together with what they could not.

pub(crate) mod boots;
pub(crate) mod ci;
pub(crate) mod cloud;
mod composed;
pub(crate) mod document;
pub(crate) mod health;
pub(crate) mod installer;
pub(crate) mod lines;
pub(crate) mod mixture;
pub(crate) mod objects;
pub(crate) mod recording;
pub(crate) mod sniff;
mod summary;

pub(crate) use composed::Composed;
