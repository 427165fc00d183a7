//! Tests of the real binary. They share one executable, because linking is the slow part.

// Helpers are test code too, though clippy's exemption covers only `#[test]` functions.
#![allow(clippy::unwrap_used, clippy::panic)]

mod bucket;
mod commands;
mod contract;
#[cfg(all(unix, feature = "live"))]
mod control_plane;
mod corpus;
mod diff;
#[cfg(target_os = "linux")]
mod exhaustion;
mod fetch;
mod field_cases;
mod flavours;
mod forms;
mod growing;
mod health;
mod hostile;
mod imports;
mod inputs;
mod installer;
#[cfg(all(unix, feature = "live"))]
mod live;
mod losses;
mod made_up;
#[cfg(unix)]
mod manual;
mod masking;
#[cfg(feature = "mcp")]
mod mcp;
#[cfg(target_os = "linux")]
mod network;
mod node_life;
mod objects;
mod pastes;
mod patterns;
mod reports;
mod silence;
mod structure;
mod subjects;
mod support;
#[cfg(unix)]
mod terminal;
mod triage;
mod views;
