//! A private folder to which files are appended, and what is known of whoever feeds it.

use std::fs::{DirBuilder, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tempfile::TempDir;

use crate::bundle::{Limit, Limits};
use crate::time::{Span, Timestamp};

pub(crate) struct Recording {
    folder: PathBuf,
    limits: Limits,
    /// How many bytes were written. `None` once no more may be.
    written: Mutex<Option<u64>>,
    feed: Mutex<Feed>,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Feed {
    /// The name of the kubeconfig's context, if a cluster is recorded.
    pub(crate) context: Option<String>,
    /// How far the cluster's clock is ahead of ours.
    pub(crate) clock_ahead: Span,
    /// Since when the cluster has not answered, and why.
    pub(crate) out_of_reach: Option<(Timestamp, String)>,
    /// When writing failed for good, and why.
    pub(crate) stopped: Option<(Timestamp, String)>,
    /// The pipe that fed it was closed.
    pub(crate) has_ended: bool,
}

impl Feed {
    /// Since when nothing has been recorded, and why.
    pub(crate) fn stale(&self) -> Option<&(Timestamp, String)> {
        self.stopped.as_ref().or(self.out_of_reach.as_ref())
    }
}

impl Recording {
    /// `folder` is made if it is not there.
    pub(crate) fn create(folder: &Path, limits: Limits) -> io::Result<Arc<Self>> {
        private_folder().create(folder)?;
        Ok(Arc::new(Self { folder: folder.to_owned(), limits, written: Mutex::new(Some(0)), feed: Mutex::default() }))
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(crate) fn feed(&self) -> MutexGuard<'_, Feed> {
        self.feed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// By the cluster's clock.
    pub(crate) fn now(&self) -> Timestamp {
        Timestamp::wall_clock() + self.feed().clock_ahead
    }

    /// Nothing is written while the guard lives, so a reader never sees half a line.
    pub(crate) fn hold(&self) -> MutexGuard<'_, Option<u64>> {
        self.written.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A failure ends the recording, and shows in its feed.
    pub(crate) fn append(&self, name: impl AsRef<Path>, bytes: &[u8]) {
        let mut written = self.hold();
        let Some(total) = written.map(|so_far| so_far + bytes.len() as u64) else { return };
        let result = match total > self.limits.get(Limit::Recording) {
            true => Err(self.limits.exceeded(Limit::Recording)),
            false => write(&self.folder.join(name), OpenOptions::new().append(true), bytes)
                .map_err(|error| format!("cannot write to {}: {error}", self.folder.display())),
        };
        *written = result.is_ok().then_some(total);
        if let Err(reason) = result {
            let now = self.now();
            self.feed().stopped = Some((now, reason));
        }
    }

    /// Dates a cluster's recording as a must-gather is dated. Its clock stands still while it is stale, so that
    /// our own silence is never taken for a machine's.
    pub(crate) fn stamp(&self) -> io::Result<()> {
        let (now, feed) = (self.now(), self.feed().clone());
        if feed.context.is_none() {
            return Ok(());
        }
        // The line always has the same length, so it is replaced without a moment in which the file is empty.
        let line = [&feed.stale().map_or(now, |&(since, _)| since).rfc3339()[..], b"\n"].concat();
        write(&self.folder.join("timestamp"), OpenOptions::new().write(true), &line)
    }
}

fn write(path: &Path, options: &mut OpenOptions, bytes: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), |folder| private_folder().create(folder))?;
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
    options.create(true).open(path)?.write_all(bytes)
}

fn private_folder() -> DirBuilder {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true);
    builder
}

/// A recording that is removed when this is dropped, or when the process ends in any other way.
pub(crate) struct TemporaryRecording {
    pub(crate) recording: Arc<Recording>,
    _folder: TempDir,
    #[cfg(unix)]
    _remover: std::process::Child,
}

impl TemporaryRecording {
    pub(crate) fn create(limits: Limits) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("machline-").tempdir()?;
        Ok(Self {
            #[cfg(unix)]
            _remover: remove_after_exit(folder.path())?,
            recording: Recording::create(&folder.path().join("recording"), limits)?,
            _folder: folder,
        })
    }
}

impl Drop for TemporaryRecording {
    fn drop(&mut self) {
        *self.recording.hold() = None;
    }
}

/// No handler runs on SIGKILL, so a shell waits for our end of a pipe to close. Its own group keeps Ctrl-C from it.
#[cfg(unix)]
fn remove_after_exit(folder: &Path) -> io::Result<std::process::Child> {
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", r#"trap '' HUP INT TERM; read -r _; command -p rm -rf -- "$0""#]).arg(folder);
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn()
}
