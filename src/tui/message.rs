//! What other threads tell the event loop.

use std::io;
use std::sync::Arc;

use crossterm::event::Event;

use super::listing::Listing;
use super::study::Study;
use crate::cluster::Cluster;
use crate::error::Error;

pub(crate) enum Message {
    Input(Event),
    InputFailed(io::Error),
    /// Someone sent SIGTSTP.
    Suspend,
    Opened(Result<Arc<Cluster>, Error>),
    RestLoaded,
    Listed {
        generation: u64,
        listing: Listing,
    },
    Studied {
        generation: u64,
        study: Study,
    },
}
