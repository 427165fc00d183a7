//! The explorer.
//!
//! `keymap` turns a key into an action, and `app` gives that to the prompt, the open
//! page or the panes. Each pane owns its state. Whatever draws or builds a page reads
//! the rest through a `ViewContext`, which can change nothing.
//!
//! Invariants: drawing never changes state, only visible rows are built, and no
//! key waits for a load, a filter or a search.

mod app;
mod bars;
mod comment;
mod context;
#[cfg(any(test, feature = "internals"))]
pub(crate) mod driver;
mod event_loop;
mod export;
mod folding;
mod keymap;
mod layout;
mod listing;
mod marks;
#[cfg(test)]
mod marks_tests;
mod pages;
mod paint;
mod panes;
mod studies;
mod study;
#[cfg(test)]
mod study_tests;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod view;
mod window;
mod worker;

pub(crate) use context::ExplorerOptions;
pub(crate) use event_loop::{ExplorerError, Snapshots, run};
#[cfg(feature = "internals")]
pub(crate) use marks::parse as parse_marks;
pub(crate) use marks::state_folder;
