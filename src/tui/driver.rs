//! Runs the explorer on one thread with no terminal, for tests and benchmarks.

use std::path::PathBuf;
use std::sync::Arc;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Buffer;
use ratatui::layout::Size;

use super::app::{App, TerminalTask};
use super::context::ExplorerOptions;
use super::listing::Listing;
use super::study::Study;
use crate::cluster::Cluster;
use crate::cluster::view::Filter;
use crate::report::Style;
use crate::vocab::Scope;

pub(crate) struct Driver {
    pub(super) app: App,
}

/// The key that the key table calls `name`.
pub(super) fn key(name: &str) -> Event {
    use KeyCode::{BackTab, Char, Down, End, Enter, Esc, Home, Left, PageDown, PageUp, Right, Tab, Up};
    let named = [Enter, Esc, Tab, Up, Down, Left, Right, Home, End, PageUp, PageDown];
    let last = name.chars().last().unwrap_or(' ');
    Event::Key(match name {
        "Space" => Char(' ').into(),
        "Shift-Tab" => BackTab.into(),
        _ if name.starts_with("Ctrl-") => KeyEvent::new(Char(last.to_ascii_lowercase()), KeyModifiers::CONTROL),
        _ => named.into_iter().find(|code| format!("{code:?}") == name).unwrap_or(Char(last)).into(),
    })
}

impl Driver {
    pub(crate) fn new(cluster: Arc<Cluster>, size: Size, state_folder: Option<PathBuf>) -> Self {
        let keeps_marks = state_folder.is_some();
        let options = ExplorerOptions {
            scope: Scope::Key,
            style: Style { color: true },
            ascii: false,
            command: vec!["machline".to_owned(), "demo".to_owned()],
            inputs: Vec::new(),
            state_folder,
        };
        let mut this = Self { app: App::new(cluster, options, Filter::default(), size) };
        if !keeps_marks {
            // The notice that marks will not be saved would hide the hints.
            this.app.notice = None;
        }
        this.send(&Event::FocusGained);
        this
    }

    pub(super) fn send(&mut self, event: &Event) -> Option<TerminalTask> {
        let task = self.app.on_event(event);
        let cluster = Arc::clone(&self.app.workspace.cluster);
        while let Some(request) = self.app.take_request() {
            Listing::make(&cluster, &request, &|| false, &mut |listing| {
                self.app.on_listing(request.generation, listing)
            });
        }
        if let Some(request) = self.app.take_study_request() {
            self.app.on_study(request.generation, Study::make(&cluster, &request, &|| false));
        }
        task
    }

    /// Types `keys`, where `<Enter>` is one key. Returns the last key's task.
    pub(crate) fn press(&mut self, mut keys: &str) -> Option<TerminalTask> {
        let mut task = None;
        while let Some(first) = keys.chars().next() {
            let named = keys.strip_prefix('<').and_then(|rest| rest.split_once('>')).filter(|(name, _)| name.len() > 1);
            let name;
            (name, keys) = named.unwrap_or(keys.split_at(first.len_utf8()));
            task = self.send(&key(name));
        }
        task
    }

    pub(crate) fn frame(&self) -> Buffer {
        let Ok(mut terminal) = Terminal::new(TestBackend::new(self.app.size.width, self.app.size.height));
        let Ok(drawn) = terminal.draw(|frame| self.app.draw(frame));
        drawn.buffer.clone()
    }

    #[cfg(test)]
    pub(super) fn screen(&self) -> String {
        let frame = self.frame();
        let line = |cells: &[ratatui::buffer::Cell]| {
            cells.iter().map(|cell| cell.symbol()).collect::<String>().trim_end().to_owned()
        };
        frame.content.chunks(frame.area.width.max(1).into()).map(line).collect::<Vec<_>>().join("\n")
    }
}
