//! Waiting for keys, loads and listings, and drawing in between.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SendError, Sender};
use std::time::Duration;

use crossterm::event::Event;

use super::app::{App, TerminalTask};
use super::context::{ExplorerOptions, Notice};
use super::listing::ListingRequest;
use super::marks::Mark;
use super::study::StudyRequest;
use super::terminal::Screen;
use super::worker::{Message, Worker, in_background};
use super::{bars, keymap};
use crate::cluster::view::{Filter, Input, Progress};
use crate::cluster::{Cluster, RowKey, Settings};
use crate::error::Error;
use crate::follow::Follower;
use crate::text::one_line;

/// How often a progress line is redrawn. With nothing to wait for, the loop sleeps.
const TICK: Duration = Duration::from_millis(100);
/// A listing that is ready this soon is drawn in the key's own frame, without flicker.
const WORTH_WAITING: Duration = Duration::from_millis(3);

#[derive(Debug, thiserror::Error)]
pub(crate) enum ExplorerError {
    #[error(transparent)]
    Load(#[from] Error),
    #[error(transparent)]
    Terminal(#[from] io::Error),
}

/// Where the explorer's snapshots come from.
pub(crate) enum Snapshots {
    Of(Input, Box<Settings>),
    Following(Box<Follower>),
}

pub(crate) fn run(
    snapshots: Snapshots,
    options: ExplorerOptions,
    first_filter: &dyn Fn(&Cluster) -> Result<Filter, Error>,
) -> Result<(), ExplorerError> {
    let (sender, receiver) = mpsc::channel();
    let screen = Screen::enter(&sender)?;
    let is_frozen = Arc::new(AtomicBool::new(false));
    let (loader, progress) = match snapshots {
        Snapshots::Of(input, settings) => {
            let progress = Arc::clone(&settings.progress);
            (Some(Arc::new(Loader { input, settings: *settings, sender: sender.clone() })), progress)
        }
        Snapshots::Following(follower) => {
            let (sender, is_frozen, progress) = (sender.clone(), Arc::clone(&is_frozen), follower.progress());
            in_background(move || drop(follow(*follower, &sender, &is_frozen)));
            (None, progress)
        }
    };
    let (typed_ahead, unsaved) = (VecDeque::new(), Vec::new());
    let mut event_loop = EventLoop { screen, loader, is_frozen, sender, receiver, typed_ahead, unsaved };
    let result = event_loop.run(&progress, options, first_filter);
    progress.cancel();
    let EventLoop { screen, unsaved, .. } = event_loop;
    drop(screen);
    for Mark { row: RowKey { file, line, .. }, note } in unsaved {
        // The terminal's scrollback is the last place left for them.
        let _ = writeln!(
            io::stderr(),
            "{}",
            one_line(&format!("machline: this note was not saved: {file}:{line}: {note}"))
        );
    }
    result
}

/// A send fails only when the user has quit, and then nobody needs the answer.
struct Loader {
    input: Input,
    settings: Settings,
    sender: Sender<Message>,
}

impl Loader {
    fn load(&self) {
        let opened = Cluster::load(&self.input, &self.settings).map(Arc::new);
        let cluster = opened.as_ref().ok().cloned();
        let _ = self.sender.send(Message::Opened(opened));
        if let Some(cluster) = cluster {
            cluster.read_all_for_browsing();
            let _ = self.sender.send(Message::RestLoaded);
        }
    }

    /// The cursor may be on any row, so all are read first.
    fn reload(&self) {
        let opened = Cluster::load(&self.input, &self.settings).inspect(Cluster::read_all_for_browsing);
        let _ = self.sender.send(Message::Reloaded(opened.map(Arc::new)));
    }
}

/// Sends snapshots until the user quits.
fn follow(mut follower: Follower, sender: &Sender<Message>, is_frozen: &AtomicBool) -> Result<(), SendError<Message>> {
    let mut feed = None;
    // The one before the newest is kept too, so that it is freed on this thread and not between two keys.
    let mut kept: VecDeque<Arc<Cluster>> = VecDeque::new();
    loop {
        if is_frozen.load(Ordering::Relaxed) {
            std::thread::sleep(TICK);
            continue;
        }
        match follower.poll().map(|newer| newer.map(Arc::new)) {
            Ok(None) => {}
            Ok(Some(newer)) => {
                kept.push_front(Arc::clone(&newer));
                sender.send(if kept.len() == 1 { Message::Opened(Ok(newer)) } else { Message::Grown(newer) })?;
                kept.truncate(2);
            }
            Err(error) if kept.is_empty() => return sender.send(Message::Opened(Err(error))),
            Err(error) => sender.send(Message::Reloaded(Err(error)))?,
        }
        let now = follower.recording.feed().clone();
        if !kept.is_empty() && feed.replace(now.clone()).as_ref() != Some(&now) {
            sender.send(Message::FeedChanged(now))?;
        }
    }
}

struct EventLoop {
    screen: Screen,
    /// `None` for an input that is followed.
    loader: Option<Arc<Loader>>,
    is_frozen: Arc<AtomicBool>,
    sender: Sender<Message>,
    receiver: Receiver<Message>,
    /// Input that came while the bundle was loading, and waits for the first real screen.
    typed_ahead: VecDeque<Event>,
    /// The notes that could not be saved, once the explorer has ended.
    unsaved: Vec<Mark>,
}

impl EventLoop {
    fn run(
        &mut self,
        progress: &Progress,
        options: ExplorerOptions,
        first_filter: &dyn Fn(&Cluster) -> Result<Filter, Error>,
    ) -> Result<(), ExplorerError> {
        self.start(Loader::load);
        let Some(cluster) = self.wait_for_cluster(progress)? else { return Ok(()) };
        let mut app = App::new(Arc::clone(&cluster), options, first_filter(&cluster)?, self.screen.size()?);
        let listings = Worker::start(self.sender.clone());
        let result = self.explore(&mut app, &listings, &Worker::start(self.sender.clone()));
        self.unsaved = app.workspace.marks.close(&app.workspace.cluster);
        // They are saved under a moment of the cluster that will not be opened again.
        if app.is_live() {
            self.unsaved = app.workspace.marks.list.iter().filter(|mark| !mark.note.is_empty()).cloned().collect();
        }
        result
    }

    fn start(&self, work: fn(&Loader)) {
        if let Some(loader) = self.loader.clone() {
            in_background(move || work(&loader));
        }
    }

    /// `None` if the user quit first.
    fn wait_for_cluster(&mut self, progress: &Progress) -> Result<Option<Arc<Cluster>>, ExplorerError> {
        loop {
            self.screen.draw(|frame| bars::draw_loading(frame, &progress.describe()))?;
            match self.receiver.recv_timeout(TICK) {
                Ok(Message::Opened(cluster)) => return Ok(Some(cluster?)),
                Ok(Message::InputFailed(error)) => return Err(error.into()),
                Ok(Message::Suspend) => self.screen.suspend()?,
                Ok(Message::Input(event)) if keymap::is_quit(&event) => return Ok(None),
                Ok(Message::Input(event)) => self.typed_ahead.push_back(event),
                _ => {}
            }
        }
    }

    fn explore(
        &mut self,
        app: &mut App,
        listings: &Worker<ListingRequest>,
        studies: &Worker<StudyRequest>,
    ) -> Result<(), ExplorerError> {
        loop {
            let mut patience = Duration::ZERO;
            if let Some(request) = app.take_request() {
                listings.submit(&app.workspace.cluster, request);
                patience = WORTH_WAITING;
            }
            if let Some(request) = app.take_study_request() {
                studies.submit(&app.workspace.cluster, request);
                patience = WORTH_WAITING;
            }
            // Everything that is already waiting is handled before a frame is spent on it.
            let message = match self.waiting_message(patience) {
                Some(message) => message,
                None => {
                    self.screen.draw(|frame| app.draw(frame))?;
                    let timeout = if app.context().is_loading() { TICK } else { Duration::MAX };
                    match self.receiver.recv_timeout(timeout) {
                        Ok(message) => message,
                        Err(RecvTimeoutError::Timeout) => continue,
                        Err(RecvTimeoutError::Disconnected) => return Ok(()),
                    }
                }
            };
            match message {
                Message::Input(event) => match app.on_event(&event) {
                    Some(TerminalTask::Quit) => return Ok(()),
                    Some(TerminalTask::Suspend) => self.screen.suspend()?,
                    Some(TerminalTask::Reload) => self.start(Loader::reload),
                    Some(TerminalTask::Freeze(is_frozen)) => self.is_frozen.store(is_frozen, Ordering::Relaxed),
                    Some(TerminalTask::Copy(text)) => self.screen.copy(&text)?,
                    None => {}
                },
                Message::InputFailed(error) => return Err(error.into()),
                Message::Suspend => self.screen.suspend()?,
                Message::Listed { generation, listing } => app.on_listing(generation, listing),
                Message::Studied { generation, study } => app.on_study(generation, study),
                Message::RestLoaded => app.on_rest_loaded(),
                Message::Reloaded(Ok(newer)) => {
                    app.notice = None;
                    app.adopt(newer);
                }
                Message::Reloaded(Err(error)) => app.notice = Some(Notice::failure(one_line(&error.to_string()))),
                Message::Grown(newer) => app.on_grown(newer),
                Message::FeedChanged(feed) => app.on_feed(feed),
                Message::Opened(_) => {}
            }
        }
    }

    /// New input queues behind what was typed ahead, so that keys keep their order.
    fn waiting_message(&mut self, patience: Duration) -> Option<Message> {
        match self.receiver.recv_timeout(patience) {
            Ok(Message::Input(event)) => self.typed_ahead.push_back(event),
            Ok(other) => return Some(other),
            Err(_) => {}
        }
        self.typed_ahead.pop_front().map(Message::Input)
    }
}
