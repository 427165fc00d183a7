//! Making listings off the drawing thread. The newest request cancels the last.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Sender};

use super::Message;
use super::listing::{Listing, Request};
use crate::cluster::Cluster;

pub(super) struct Worker {
    requests: Sender<Request>,
    newest: Arc<AtomicU64>,
}

impl Worker {
    pub(super) fn start(cluster: Arc<Cluster>, replies: Sender<Message>) -> Self {
        let (requests, queue) = mpsc::channel::<Request>();
        let newest = Arc::new(AtomicU64::new(0));
        let seen = Arc::clone(&newest);
        std::thread::spawn(move || {
            for request in queue {
                let stale = || seen.load(Ordering::Relaxed) != request.generation;
                let listing = (!stale()).then(|| Listing::make(&cluster, &request, &stale));
                if let Some(listing) = listing.filter(|_| !stale()) {
                    let _ = replies.send(Message::Listed(request.generation, listing));
                }
            }
        });
        Self { requests, newest }
    }

    pub(super) fn submit(&self, request: Request) {
        self.newest.store(request.generation, Ordering::Relaxed);
        let _ = self.requests.send(request);
    }
}
