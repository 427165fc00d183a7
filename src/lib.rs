//! Find out why an OpenShift machine never became a node, came up slowly, or would not go away.
//!
//! [`Cluster::open`] reads a must-gather, CI artifacts, loose logs or cloud audit
//! records. The cluster then gives its [machines](Cluster::machines), its
//! [findings](Cluster::findings) and its merged [timeline](Cluster::timeline).
//!
//! ```
//! use machline::{Cluster, Milestone, Query, Scope, State};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("controller.log");
//! # std::fs::write(&path, "2031-03-04T10:00:00Z I0304 10:00:00.000000 1 controller.go:1] demo-worker-a-x7k2p: going into phase \"Failed\"\n")?;
//! let cluster = Cluster::open([path])?;
//! let machine = &cluster.machines()[0];
//! assert_eq!(machine.state, State::Failed);
//!
//! let query = Query::default().machine(&machine.name).scope(Scope::Key);
//! let last = cluster.timeline(&query)?.last().unwrap();
//! assert_eq!((last.milestone, last.line), (Some(Milestone::Failed), 1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// In the order that data flows: each module uses only those above it.
mod vocab;

mod error;

mod text;

mod time;

mod model;

mod rules;

mod bundle;

/// Downloading CI runs.
mod fetch;

mod parse;

mod load;

mod identity;

mod timeline;

/// Entries grouped by the templates of their messages.
mod patterns;

mod lifecycle;

mod episodes;

mod diagnose;

mod diff;

mod cluster;

mod follow;

#[cfg(feature = "live")]
mod live;

mod demo;

mod report;

mod tui;

mod cli;

#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;

#[doc(hidden)]
pub use cli::main as __main;
pub use cluster::{Attribution, Cluster, Entry, Episode, EpisodeStep, Machine, Moment, Query};
pub use diagnose::{Evidence, Finding, Status};
pub use episodes::EpisodeKind;
pub use error::Error;
pub use model::Problem;
pub use time::Timestamp;
pub use vocab::{Cause, FindingKind, Level, Milestone, Scope, Severity, Source, State, Via};

/// Property tests run the same cases every time.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
