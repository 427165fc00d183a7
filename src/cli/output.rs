//! What a command gives back: the two streams, a progress line and the exit status.
//!
//! Either stream may be closed, so neither is written to with `println!`.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use crate::error::Error;
use crate::report::save::SaveError;
use crate::text::clean;

const BUFFER_BYTES: usize = 64 * 1024;

/// Writes to stdout. A reader that stops early, like `head`, is not a failure.
pub(super) fn print(write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> CommandResult {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, io::stdout());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(Health::Fine),
    }
}

/// Writes to stderr. If that fails, there is nowhere left to say so.
pub(super) fn say(message: &str) {
    let _ = writeln!(io::stderr(), "machline: {}", clean(message));
}

/// For a folder that a command is to fill. It need not exist.
pub(super) fn check_is_empty(folder: &Path) -> Result<(), Failure> {
    if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Failure::Other(format!("{} is not empty; name a new folder", folder.display())));
    }
    Ok(())
}

const QUIET_AT_FIRST: Duration = Duration::from_millis(400);
const REFRESH: Duration = Duration::from_millis(100);
const ERASE_TO_END_OF_LINE: &str = "\x1b[K";

/// Runs `work`, showing `describe()` meanwhile if stderr is a terminal.
pub(super) fn showing_progress<T>(describe: impl Fn() -> String + Send, work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return work();
    }
    std::thread::scope(|scope| {
        // Nothing is sent: dropping the sender wakes the thread, even if `work` panics.
        let (_running, finished) = mpsc::channel::<()>();
        scope.spawn(move || {
            let mut wait = QUIET_AT_FIRST;
            let mut is_shown = false;
            while finished.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                let _ = write!(io::stderr(), "\r{}{ERASE_TO_END_OF_LINE}", describe());
                wait = REFRESH;
                is_shown = true;
            }
            if is_shown {
                let _ = write!(io::stderr(), "\r{ERASE_TO_END_OF_LINE}");
            }
        });
        work()
    })
}

pub(super) type CommandResult = Result<Health, Failure>;

/// Whether a command that did its job found an error in the cluster.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Health {
    Fine,
    Broken,
}

/// Why a command did not do its job.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error(transparent)]
    Input(#[from] Error),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
    #[error(transparent)]
    Save(#[from] SaveError),
    #[error("{0}")]
    Other(String),
}

#[cfg(not(all(feature = "live", feature = "mcp")))]
impl Failure {
    pub(super) fn lacking_feature(name: &str) -> Self {
        Self::Other(format!("this machline was built without the feature `{name}`"))
    }
}
