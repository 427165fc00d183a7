//! The panes of the main screen. Each owns its state and its area, draws itself and handles its own keys.
//! No pane knows another: `main_screen` places them, and passes on what one does to the next.

mod details;
mod machines;
pub(crate) mod main_screen;
pub(crate) mod prompt;
mod timeline;
mod verdict;
