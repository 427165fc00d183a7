//! A progress line on stderr, for work that takes long enough to wonder about.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

const QUIET_AT_FIRST: Duration = Duration::from_millis(400);
const REFRESH: Duration = Duration::from_millis(100);
const ERASE_TO_END_OF_LINE: &str = "\x1b[K";

/// Runs `work`, showing `describe()` meanwhile if stderr is a terminal.
pub(super) fn showing<T>(describe: impl Fn() -> String + Send, work: impl FnOnce() -> T) -> T {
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
