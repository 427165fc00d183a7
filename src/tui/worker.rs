//! Making listings and studies off the drawing thread, and what other threads tell the event loop.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Sender};

use crossterm::event::Event;

use super::listing::{Listing, ListingRequest};
use super::study::{Study, StudyRequest};
use crate::cluster::Cluster;
use crate::cluster::view::Stale;
use crate::error::Error;
use crate::follow::Feed;

/// What a worker does. Each result goes to `reply`, which drops it if the request has been overtaken.
pub(crate) trait Job: Send + 'static {
    fn generation(&self) -> u64;

    fn run(&self, cluster: &Cluster, stale: Stale<'_>, reply: &dyn Fn(Message));
}

impl Job for ListingRequest {
    fn generation(&self) -> u64 {
        self.generation
    }

    fn run(&self, cluster: &Cluster, stale: Stale<'_>, reply: &dyn Fn(Message)) {
        Listing::make(cluster, self, stale, &mut |listing| {
            reply(Message::Listed { generation: self.generation, listing })
        });
    }
}

impl Job for StudyRequest {
    fn generation(&self) -> u64 {
        self.generation
    }

    fn run(&self, cluster: &Cluster, stale: Stale<'_>, reply: &dyn Fn(Message)) {
        reply(Message::Studied { generation: self.generation, study: Study::make(cluster, self, stale) });
    }
}

pub(crate) struct Worker<J> {
    requests: Sender<(Arc<Cluster>, J)>,
    newest: Arc<AtomicU64>,
}

impl<J: Job> Worker<J> {
    pub(crate) fn start(replies: Sender<Message>) -> Self {
        let (requests, queue) = mpsc::channel::<(Arc<Cluster>, J)>();
        let newest = Arc::new(AtomicU64::new(0));
        let seen = Arc::clone(&newest);
        let work = move || {
            for (cluster, request) in queue {
                let generation = request.generation();
                let stale = || seen.load(Ordering::Relaxed) != generation;
                // A result that was overtaken on the way is incomplete.
                let reply = |message| drop((!stale()).then(|| replies.send(message)));
                if !stale() {
                    request.run(&cluster, &stale, &reply);
                }
            }
        };
        in_background(work);
        Self { requests, newest }
    }

    pub(crate) fn submit(&self, cluster: &Arc<Cluster>, request: J) {
        self.newest.store(request.generation(), Ordering::Relaxed);
        let _ = self.requests.send((Arc::clone(cluster), request));
    }
}

/// With threads of its own, so that a load or a long study never holds up a listing.
pub(super) fn in_background(work: impl FnOnce() + Send + 'static) {
    std::thread::spawn(move || match rayon::ThreadPoolBuilder::new().build() {
        Ok(pool) => pool.install(work),
        Err(_) => work(),
    });
}

pub(crate) enum Message {
    Input(Event),
    InputFailed(io::Error),
    /// Someone sent SIGTSTP.
    Suspend,
    Opened(Result<Arc<Cluster>, Error>),
    RestLoaded,
    /// A newer snapshot, read whole.
    Reloaded(Result<Arc<Cluster>, Error>),
    /// The same, for an input that is followed.
    Grown(Arc<Cluster>),
    FeedChanged(Feed),
    Listed {
        generation: u64,
        listing: Listing,
    },
    Studied {
        generation: u64,
        study: Study,
    },
}
