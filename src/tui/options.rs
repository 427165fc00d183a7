//! How the explorer starts.

use std::path::PathBuf;

use crate::report::Style;
use crate::vocab::Scope;

#[derive(Clone)]
pub(crate) struct ExplorerOptions {
    pub(crate) scope: Scope,
    pub(crate) style: Style,
    pub(crate) ascii: bool,
    /// The words of a command line that opens the same files.
    pub(crate) command: Vec<String>,
    pub(crate) inputs: Vec<PathBuf>,
    /// Where marks are kept.
    pub(crate) state_folder: Option<PathBuf>,
}
