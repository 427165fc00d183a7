//! The values that every layer shares.
//!
//! Invariant: nothing here reads a file or decides anything.

mod component;
mod entry;
mod fact;
mod flavour;
mod ids;
mod mask;
mod moment;
mod platform;
mod problem;
mod shown;

pub(crate) use component::{Component, Duty, is_lifecycle_namespace, is_platform_namespace, source_of_container};
pub(crate) use entry::{Entry, EntryKey, Form, LinkSet};
pub(crate) use fact::{Fact, FactKind, Statement};
pub(crate) use flavour::{AdviceRow, Flavour, Flavours, Glob, Heading, Kind, KnownCondition, Marks, StepRow};
pub(crate) use ids::{FactId, FileId, Link, MachineId, ObjectId};
pub(crate) use mask::Mask;
pub(crate) use moment::{Basis, MOST_CANDIDATES, Moment, Queue, Waiting, Whose};
pub(crate) use platform::Platform;
pub use problem::Problem;
pub(crate) use shown::Shown;
