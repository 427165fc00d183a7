//! The values that every layer shares. `docs/architecture.md` defines each in its glossary.
//!
//! Invariant: nothing here reads a file or decides anything.

mod component;
mod entry;
mod fact;
mod ids;
mod kind;
mod mask;
mod moment;
mod platform;
mod problem;
mod stage;
mod whose;

pub(crate) use component::{Component, Duty, Owner, is_lifecycle_namespace, source_of_container};
pub(crate) use entry::{Entry, EntryKey, Form, LinkSet};
pub(crate) use fact::{Fact, FactKind, Statement};
pub(crate) use ids::{FactId, FileId, Link, MachineId, ObjectId};
pub(crate) use kind::Kind;
pub(crate) use mask::Mask;
pub(crate) use moment::{Basis, Moment};
pub(crate) use platform::Platform;
pub use problem::Problem;
pub(crate) use stage::{Heading, JOINING_MILESTONES, Stage};
pub(crate) use whose::{Crowd, MOST_CANDIDATES, Queue, Whose};
