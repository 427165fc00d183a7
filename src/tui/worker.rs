//! Making listings and studies off the drawing thread. The newest request cancels the last.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Sender};

use super::listing::{Listing, ListingRequest};
use super::message::Message;
use super::study::{Study, StudyRequest};
use crate::cluster::Cluster;
use crate::timeline::Stale;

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
    requests: Sender<J>,
    newest: Arc<AtomicU64>,
}

impl<J: Job> Worker<J> {
    pub(crate) fn start(cluster: Arc<Cluster>, replies: Sender<Message>) -> Self {
        let (requests, queue) = mpsc::channel::<J>();
        let newest = Arc::new(AtomicU64::new(0));
        let seen = Arc::clone(&newest);
        let work = move || {
            for request in queue {
                let generation = request.generation();
                let stale = || seen.load(Ordering::Relaxed) != generation;
                // A result that was overtaken on the way is incomplete.
                let reply = |message| drop((!stale()).then(|| replies.send(message)));
                if !stale() {
                    request.run(&cluster, &stale, &reply);
                }
            }
        };
        // With threads of its own, so that a long study never holds up a listing.
        std::thread::spawn(move || match rayon::ThreadPoolBuilder::new().build() {
            Ok(pool) => pool.install(work),
            Err(_) => work(),
        });
        Self { requests, newest }
    }

    pub(crate) fn submit(&self, request: J) {
        self.newest.store(request.generation(), Ordering::Relaxed);
        let _ = self.requests.send(request);
    }
}
