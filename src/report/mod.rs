//! The same model printed without a terminal: text, JSON, CSV, Markdown, JUnit and HTML.
//!
//! Invariant: text from a bundle stays text in every format, and it is only ever read with
//! its secrets masked, unless the user asks otherwise.

pub(crate) mod axis;
pub(crate) mod diagnosis;
mod diagnosis_text;
pub(crate) mod diff;
mod escape;
pub(crate) mod finding;
pub(crate) mod html;
mod json;
mod junit;
pub(crate) mod lanes;
pub(crate) mod machines;
pub(crate) mod markdown;
pub(crate) mod objects;
pub(crate) mod patterns;
pub(crate) mod save;
mod selection;
pub(crate) mod sources;
pub(crate) mod story;
mod style;
mod table;
pub(crate) mod timeline;
pub(crate) mod triage;
pub(crate) mod updates;
mod waterfall;

pub(crate) use selection::Report;
pub(crate) use style::{Style, short_path};
