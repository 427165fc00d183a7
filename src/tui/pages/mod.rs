//! Pages that cover the main screen. Each is built once as plain lines, so scrolling,
//! selecting and searching work the same on all of them.
//!
//! A new page is a `PageKind`, and a function that writes on a `Sheet` and returns the title.

mod compare;
pub(crate) mod details;
mod findings;
mod help;
mod machine;
mod menus;
mod object;
pub(crate) mod page;
mod patterns;
mod raw;
pub(crate) mod sheet;
mod sources;
mod speakers;
pub(crate) mod stack;
mod stages;
pub(crate) mod studied;
