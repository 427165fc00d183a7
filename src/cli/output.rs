//! The two streams. Either may be closed, so neither is written to with `println!`.

use std::io::{self, BufWriter, Write};

use super::status::{CommandResult, Health};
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
