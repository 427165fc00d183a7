//! What the tasks of one recording share, and the notes on what could not be recorded.

use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, SystemTime};

use futures_util::future::{Either, select};
use rustc_hash::{FxHashMap, FxHashSet};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use super::api::{Api, ApiError, Lines};
use crate::follow::Recording;
use crate::parse::recording::{self, Note};
use crate::time::Span;

const PING_EVERY: Duration = Duration::from_secs(10);
const FIRST_RETRY: Duration = Duration::from_millis(500);
const LONGEST_RETRY: Duration = Duration::from_secs(30);
/// The server's `Date` has whole seconds, so a smaller difference is none.
const LEAST_SKEW: Span = Span::seconds(3);

/// How long a cluster is recorded.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Until {
    Listed,
    Exit,
}

/// Held by each task that has yet to record what the cluster holds now.
#[derive(Clone)]
pub(super) struct FirstPass(Option<mpsc::Sender<()>>);

impl FirstPass {
    pub(super) fn new(sender: mpsc::Sender<()>) -> Self {
        Self(Some(sender))
    }

    pub(super) fn end(&mut self) {
        self.0 = None;
    }
}

/// The sources that have a task, each by the name that notes give it.
#[derive(Default)]
pub(super) struct Sources {
    pub(super) namespaces: FxHashSet<String>,
    pub(super) logs: FxHashSet<String>,
    pub(super) journals: FxHashSet<String>,
    pub(super) unready_nodes: FxHashSet<String>,
    /// With the reasons.
    missing: FxHashMap<String, String>,
}

pub(super) struct Session {
    pub(super) api: Api,
    pub(super) recording: Arc<Recording>,
    pub(super) until: Until,
    sources: Mutex<Sources>,
    /// A request has failed, so the server should be pinged at once.
    doubt: Notify,
    /// The server is back. A stream from before may be dead without having ended.
    is_back: Notify,
}

impl Session {
    pub(super) fn begin(api: Api, recording: Arc<Recording>, until: Until, time: Option<SystemTime>) -> Arc<Self> {
        let ahead = time.map_or(0.0, |time| match time.duration_since(SystemTime::now()) {
            Ok(ahead) => ahead.as_secs_f64(),
            Err(behind) => -behind.duration().as_secs_f64(),
        });
        recording.feed().context = Some(api.context.clone());
        recording.feed().clock_ahead =
            Some(Span::from_secs_f64(ahead)).filter(|ahead| ahead.abs() >= LEAST_SKEW).unwrap_or_default();
        let (doubt, is_back) = (Notify::new(), Notify::new());
        let this = Self { api, recording, until, sources: Mutex::default(), doubt, is_back };
        this.note(&Note::Began { version: recording::VERSION });
        Arc::new(this)
    }

    pub(super) fn sources(&self) -> MutexGuard<'_, Sources> {
        self.sources.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn note(&self, note: &Note) {
        self.recording.append(crate::bundle::RECORDING_NOTES, format!("{}\n", serde_json::json!(note)).as_bytes());
    }

    pub(super) fn note_gap(&self, message: String) {
        self.note(&Note::Gap { time: self.recording.now(), message });
    }

    /// It is noted once, until the source has been read after all.
    pub(super) fn note_missing(&self, source: &str, reason: &dyn std::fmt::Display) {
        if self.sources().missing.insert(source.to_owned(), reason.to_string()).is_none() {
            self.note(&Note::Missing { source: source.to_owned(), reason: reason.to_string() });
        }
    }

    pub(super) fn why_missing(&self, source: &str) -> Option<String> {
        self.sources().missing.get(source).cloned()
    }

    pub(super) fn note_read(&self, source: &str) {
        if self.sources().missing.remove(source).is_some() {
            self.note(&Note::Resumed { source: source.to_owned() });
        }
    }

    /// Waits the longer, the more `tries` have failed in a row, and for as long as the server is out of reach.
    /// Only the pings go on meanwhile.
    pub(super) async fn back_off(&self, tries: u32) {
        let _ = timeout(LONGEST_RETRY.min(FIRST_RETRY * (1 << tries.min(8))), self.is_back.notified()).await;
        if self.recording.feed().out_of_reach.is_some() {
            self.is_back.notified().await;
        }
    }

    pub(super) fn doubt_contact(&self) {
        self.doubt.notify_one();
    }

    /// `None` also when the stream has to be opened anew.
    pub(super) async fn next_line(&self, lines: &mut Lines) -> Result<Option<Vec<u8>>, ApiError> {
        match select(pin!(lines.next()), pin!(self.is_back.notified())).await {
            Either::Left((line, _)) => line,
            Either::Right(_) => Ok(None),
        }
    }

    /// A quiet cluster and a dead connection look the same to a watch. Never returns.
    pub(super) async fn keep_in_touch(&self) {
        let mut last_answer = self.recording.now();
        loop {
            let is_lost = self.recording.feed().out_of_reach.is_some();
            sleep(FIRST_RETRY * 2).await;
            if !is_lost && timeout(PING_EVERY, self.doubt.notified()).await.is_ok() {
                // A stream was sound until it failed just now.
                last_answer = self.recording.now();
            }
            match self.api.ping().await {
                Ok(_) => {
                    last_answer = self.recording.now();
                    let lost = self.recording.feed().out_of_reach.take();
                    if let Some((since, reason)) = lost {
                        let length = last_answer.since(since).rounded();
                        self.note_gap(format!("nothing could be recorded for {length}: {reason}"));
                        self.is_back.notify_waiters();
                    }
                }
                Err(error) => self.recording.feed().out_of_reach = Some((last_answer, self.api.explain(&error))),
            }
        }
    }
}

/// A name that the server gave, as one part of a path or an address. Kubernetes' own names are unchanged.
pub(super) fn segment(name: &str) -> String {
    let is_safe = |(at, letter): (usize, char)| {
        if letter.is_ascii_alphanumeric() || letter == '-' || (letter == '.' && at > 0) { letter } else { '_' }
    };
    name.char_indices().map(is_safe).collect()
}
