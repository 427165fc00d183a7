//! What the process's surroundings say about how to show things.

use std::env;
use std::io::{self, IsTerminal};
use std::path::Path;

/// `oc` runs a program named `oc-machline` for `oc machline`, and help should say so.
pub(super) fn program_name() -> &'static str {
    let called = env::args_os().next().unwrap_or_default();
    match Path::new(&called).file_stem().and_then(|stem| stem.to_str()) {
        Some("oc-machline") => "oc machline",
        Some("kubectl-machline") => "kubectl machline",
        _ => "machline",
    }
}

pub(super) fn stdout_takes_color() -> bool {
    let is_refused = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    let is_dumb = env::var_os("TERM").is_some_and(|term| term == "dumb");
    !is_refused && !is_dumb && io::stdout().is_terminal()
}

pub(super) fn terminal_lacks_unicode() -> bool {
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(variable);
    let is_old_locale = locale.is_some_and(|locale| !locale.to_ascii_lowercase().contains("utf"));
    let is_old_terminal = variable("TERM").is_some_and(|term| term.starts_with("vt") || term == "dumb");
    is_old_locale || is_old_terminal
}
