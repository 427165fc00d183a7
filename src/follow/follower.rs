//! Loading a newer snapshot when the files have changed, or when the time alone may change a verdict.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::FxBuildHasher;

use super::recording::Recording;
use crate::bundle::Input;
use crate::cluster::{Cluster, Settings};
use crate::error::Error;
use crate::load::Progress;
use crate::vocab::State;

pub(super) const POLL: Duration = Duration::from_millis(100);
/// Looking for changes takes at most one part in this many of the time, however many files there are.
const POLL_SHARE: u32 = 200;
/// The same for loads that only move the clock on.
const TICK_SHARE: u32 = 20;
const LONGEST_POLL: Duration = Duration::from_secs(2);
/// How often the clock is moved on while a stage's time counts up, and while none does.
const BUSY_TICK: Duration = Duration::from_secs(1);
const IDLE_TICK: Duration = Duration::from_secs(30);

pub(crate) struct Follower {
    input: Input,
    settings: Settings,
    pub(crate) recording: Arc<Recording>,
    /// The names, sizes and times of the files at the last load.
    seen: Option<u64>,
    pause: Duration,
    next_tick: Option<Instant>,
}

impl Follower {
    pub(crate) fn new(input: Input, settings: Settings, recording: Arc<Recording>) -> Self {
        Self { input, settings, recording, seen: None, pause: Duration::ZERO, next_tick: None }
    }

    pub(crate) fn progress(&self) -> Arc<Progress> {
        Arc::clone(&self.settings.progress)
    }

    /// Waits a moment, and gives a snapshot if there is news.
    pub(crate) fn poll(&mut self) -> Result<Option<Cluster>, Error> {
        std::thread::sleep(self.pause);
        let (began, is_first) = (Instant::now(), self.seen.is_none());
        let is_same = self.seen == Some(self.fingerprint());
        self.pause = (began.elapsed() * POLL_SHARE).clamp(POLL, LONGEST_POLL);
        if is_same && self.next_tick.is_none_or(|tick| tick > began) {
            return Ok(None);
        }
        let recording = Arc::clone(&self.recording);
        let (hold, feed) = (recording.hold(), recording.feed().clone());
        if hold.is_some() || is_first {
            // If it cannot be dated, it cannot be appended to either, and that is reported.
            let _ = recording.stamp();
        }
        self.seen = Some(self.fingerprint());
        self.next_tick = None;
        let cluster = match Cluster::load(&self.input, &self.settings) {
            Err(Error::NothingRead(_)) if !feed.has_ended && feed.stopped.is_none() => return Ok(None),
            loaded => loaded?,
        };
        cluster.read_all_for_browsing();
        drop(hold);

        let is_busy = cluster.subjects().any(|subject| !matches!(subject.state(), State::Ready | State::Deleted));
        let tick = (began.elapsed() * TICK_SHARE).max(if is_busy { BUSY_TICK } else { IDLE_TICK });
        self.next_tick = feed.context.map(|_| began + tick);
        self.pause = self.pause.max(began.elapsed());
        Ok(Some(cluster))
    }

    fn fingerprint(&self) -> u64 {
        let mut hasher = FxBuildHasher.build_hasher();
        let Input::Paths(paths) = &self.input else { return 0 };
        for file in paths.iter().flat_map(walkdir::WalkDir::new).flatten().filter(|file| !file.file_type().is_dir()) {
            (file.path(), file.metadata().ok().map(|about| (about.len(), about.modified().ok()))).hash(&mut hasher);
        }
        self.recording.feed().has_ended.hash(&mut hasher);
        hasher.finish()
    }
}
