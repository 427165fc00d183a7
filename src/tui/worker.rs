//! Making listings off the drawing thread. The newest request cancels the last.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Sender};

use super::listing::{Listing, ListingRequest};
use super::message::Message;
use crate::cluster::Cluster;

pub(crate) struct Worker {
    requests: Sender<ListingRequest>,
    newest: Arc<AtomicU64>,
}

impl Worker {
    pub(crate) fn start(cluster: Arc<Cluster>, replies: Sender<Message>) -> Self {
        let (requests, queue) = mpsc::channel::<ListingRequest>();
        let newest = Arc::new(AtomicU64::new(0));
        let seen = Arc::clone(&newest);
        std::thread::spawn(move || {
            for request in queue {
                let stale = || seen.load(Ordering::Relaxed) != request.generation;
                if stale() {
                    continue;
                }
                let listing = Listing::make(&cluster, &request, &stale);
                // A listing that was overtaken on the way is incomplete.
                if !stale() {
                    let _ = replies.send(Message::Listed { generation: request.generation, listing });
                }
            }
        });
        Self { requests, newest }
    }

    pub(crate) fn submit(&self, request: ListingRequest) {
        self.newest.store(request.generation, Ordering::Relaxed);
        let _ = self.requests.send(request);
    }
}
