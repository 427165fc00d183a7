//! The explorer: keymap, then action, then `update(state)`, then `view(state)`.
//!
//! Invariants: drawing never changes state, only visible rows are built, and no
//! key waits for a load, a filter or a search.

#[cfg(any(test, feature = "internals"))]
pub(crate) mod driver;
mod export;
mod keymap;
mod layout;
mod listing;
mod marks;
mod pages;
mod state;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod update;
mod view;
mod worker;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use crossterm::event::Event;

#[cfg(feature = "internals")]
pub(crate) use marks::parse as parse_marks;
pub(crate) use marks::state_folder;
use state::App;
use terminal::Screen;
use update::Effect;
use worker::Worker;

use crate::bundle::Input;
use crate::cluster::{Cluster, Settings};
use crate::error::Error;
use crate::report::Style;
use crate::timeline::Filter;
use crate::vocab::Scope;

/// How often a progress line is redrawn. With nothing to wait for, the loop sleeps.
const TICK: Duration = Duration::from_millis(100);
/// A listing that is ready this soon is drawn in the key's own frame, without flicker.
const WORTH_WAITING: Duration = Duration::from_millis(3);

/// How the explorer starts.
#[derive(Clone)]
pub(crate) struct Launch {
    pub(crate) scope: Scope,
    pub(crate) style: Style,
    pub(crate) ascii: bool,
    /// The words of a command line that opens the same files.
    pub(crate) command: Vec<String>,
    pub(crate) inputs: Vec<PathBuf>,
    /// Where marks are kept.
    pub(crate) state_folder: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Stop {
    #[error(transparent)]
    Load(#[from] Error),
    #[error(transparent)]
    Terminal(#[from] io::Error),
}

enum Message {
    Input(Event),
    InputFailed(io::Error),
    /// Someone sent SIGTSTP.
    Suspend,
    Opened(Result<Arc<Cluster>, Error>),
    RestLoaded,
    Listed(u64, listing::Listing),
}

pub(crate) fn run(
    input: Input,
    settings: Settings,
    launch: Launch,
    first_filter: &dyn Fn(&Cluster) -> Result<Filter, Error>,
) -> Result<(), Stop> {
    let (sender, receiver) = mpsc::channel();
    let mut screen = Screen::enter(&sender)?;
    let progress = Arc::clone(&settings.progress);
    load_behind(input, settings, sender.clone());
    let outcome = (|| {
        let cluster = loop {
            screen.draw(|frame| view::loading(frame, &progress.describe()))?;
            match receiver.recv_timeout(TICK) {
                Ok(Message::Opened(cluster)) => break cluster?,
                Ok(Message::InputFailed(error)) => return Err(error.into()),
                Ok(Message::Suspend) => screen.suspend()?,
                Ok(Message::Input(event)) if keymap::is_quit(&event) => return Ok(()),
                // Keys typed ahead wait in the queue for the first real screen.
                Ok(Message::Input(event)) => screen.typed_ahead.push(event),
                _ => {}
            }
        };
        let app = App::new(Arc::clone(&cluster), launch, first_filter(&cluster)?, screen.size()?);
        explore(app, &mut screen, &Worker::start(cluster, sender), &receiver)
    })();
    progress.cancel();
    outcome
}

/// Loads on threads of its own, so that filters never queue behind it.
fn load_behind(input: Input, settings: Settings, sender: Sender<Message>) {
    std::thread::spawn(move || {
        let load = || {
            let cluster = Cluster::load(&input, &settings).map(Arc::new);
            let rest = cluster.as_ref().ok().cloned();
            let _ = sender.send(Message::Opened(cluster));
            if let Some(cluster) = rest {
                cluster.read_all();
                let _ = sender.send(Message::RestLoaded);
                cluster.prepare_for_browsing();
            }
        };
        match rayon::ThreadPoolBuilder::new().build() {
            Ok(pool) => pool.install(load),
            Err(_) => load(),
        }
    });
}

fn explore(mut app: App, screen: &mut Screen, worker: &Worker, receiver: &Receiver<Message>) -> Result<(), Stop> {
    let mut backlog: Vec<Message> = screen.typed_ahead.drain(..).rev().map(Message::Input).collect();
    loop {
        let mut patience = Duration::ZERO;
        if let Some(request) = app.take_request() {
            worker.submit(request);
            patience = WORTH_WAITING;
        }
        // Everything that is already waiting is handled before a frame is spent on it.
        let mut message = receiver.recv_timeout(patience).ok();
        if message.as_ref().is_some_and(|message| matches!(message, Message::Input(_))) && !backlog.is_empty() {
            backlog.splice(0..0, message.take());
        }
        message = message.or_else(|| backlog.pop());
        if message.is_none() {
            screen.draw(|frame| view::draw(frame, &app))?;
            message = match receiver.recv_timeout(if app.is_loading() { TICK } else { Duration::MAX }) {
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
                received => received.ok(),
            };
        }
        let effect = match message {
            Some(Message::Input(event)) => app.on_event(&event),
            Some(Message::InputFailed(error)) => return Err(error.into()),
            Some(Message::Suspend) => Some(Effect::Suspend),
            Some(Message::Listed(generation, listing)) => {
                app.on_listing(generation, listing);
                None
            }
            Some(Message::RestLoaded) => {
                app.on_rest_loaded();
                None
            }
            Some(Message::Opened(_)) | None => None,
        };
        match effect {
            Some(Effect::Quit) => return Ok(()),
            Some(Effect::Suspend) => screen.suspend()?,
            Some(Effect::Copy(text)) => screen.copy(&text)?,
            None => {}
        }
    }
}
