//! A progress line on stderr, for work that takes long enough to wonder about.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

const QUIET_AT_FIRST: Duration = Duration::from_millis(400);
const REFRESH: Duration = Duration::from_millis(100);

/// Runs `work`, showing `describe()` meanwhile if stderr is a terminal.
pub(super) fn showing<T>(describe: impl Fn() -> String + Send, work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return work();
    }
    std::thread::scope(|scope| {
        let (_running, finished) = mpsc::channel::<()>();
        scope.spawn(move || {
            let mut wait = QUIET_AT_FIRST;
            while finished.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                let _ = write!(io::stderr(), "\r{}\x1b[K", describe());
                wait = REFRESH;
            }
            if wait == REFRESH {
                let _ = write!(io::stderr(), "\r\x1b[K");
            }
        });
        work()
    })
}
