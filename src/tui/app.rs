//! Gives each event to the prompt, the open page or the panes, and does what needs more than one of them.

use std::sync::Arc;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::Frame;
use ratatui::layout::{Position, Rect, Size};

use super::context::{ExplorerOptions, Following, Notice, ViewContext, Workspace};
use super::export::{self, CLIPBOARD_BYTES, Export};
use super::keymap::{self, Action, Direction, HintPlace, Stride, key_for};
use super::layout::{SMALLEST, ScreenAreas};
use super::listing::{Listing, ListingRequest};
use super::marks::MarkChange;
use super::pages::page::{Page, PageKind};
use super::pages::sheet::LineAction;
use super::pages::stack::PageStack;
use super::panes::main_screen::{Bookmark, Focus, MainScreen};
use super::panes::prompt::{Answer, Prompt, Question};
use super::studies::{self, AfterStudy, Explorer, Studies};
use super::study::{Study, StudyRequest};
use super::{bars, theme};
use crate::cluster::view::Filter;
use crate::cluster::{Cluster, Renumbering};
use crate::follow::Feed;
use crate::model::Entry;

/// What only the event loop can do.
#[derive(Debug, PartialEq)]
pub(crate) enum TerminalTask {
    Quit,
    Suspend,
    Reload,
    Freeze(bool),
    Copy(String),
}

/// Where the user was before a jump, for Esc to come back to.
struct Departure {
    panes: Bookmark,
    pages: Vec<Page>,
}

pub(crate) struct App {
    pub(crate) workspace: Workspace,
    pub(crate) size: Size,
    pub(crate) notice: Option<Notice>,
    panes: MainScreen,
    pages: PageStack,
    prompt: Option<Prompt>,
    trail: Vec<Departure>,
    studies: Studies,
    following: Option<Following>,
    /// A snapshot that came after the screen was frozen.
    held_back: Option<Arc<Cluster>>,
}

impl App {
    pub(crate) fn new(cluster: Arc<Cluster>, options: ExplorerOptions, filter: Filter, size: Size) -> Self {
        let workspace = Workspace::open(cluster, options);
        Self {
            notice: workspace.marks.trouble().map(Notice::failure),
            panes: MainScreen::new(&workspace, filter, size),
            pages: PageStack::new(ScreenAreas::of(size).body),
            prompt: None,
            trail: Vec::new(),
            studies: Studies::default(),
            following: None,
            held_back: None,
            workspace,
            size,
        }
    }

    pub(crate) fn context(&self) -> ViewContext<'_> {
        self.panes.context(&self.workspace)
    }

    pub(crate) fn draw(&self, frame: &mut Frame<'_>) {
        let size = frame.area().as_size();
        if size.width < SMALLEST.width || size.height < SMALLEST.height {
            return bars::draw_too_small(frame);
        }
        if size != self.size {
            // The resize event is on its way.
            return;
        }
        let areas = ScreenAreas::of(size);
        bars::draw_header(frame, areas.header, &self.workspace.cluster, self.following.as_ref());
        match self.pages.top() {
            Some(page) => page.draw(frame),
            None => self.panes.draw(frame, &self.workspace),
        }
        self.draw_footer(frame, areas.footer);
        theme::degrade(frame.buffer_mut(), self.workspace.options.style.color, self.workspace.options.ascii);
    }

    fn draw_footer(&self, frame: &mut Frame<'_>, area: Rect) {
        let cluster = &self.workspace.cluster;
        if let Some(prompt) = &self.prompt {
            prompt.draw(frame, area);
        } else if let Some(notice) = &self.notice {
            bars::draw_notice(frame, area, notice);
        } else if let Some((_, reason)) = self.following.as_ref().and_then(|following| following.feed.stale()) {
            bars::draw_notice(frame, area, &Notice::failure(reason));
        } else if let Some(changes) = cluster.changes() {
            bars::draw_notice(
                frame,
                area,
                &Notice::failure(format!("{} reads the files again, since {changes}", key_for(Action::Reload))),
            );
        } else if let Some(page) = self.pages.top() {
            let place = if page.state.studied.is_some() { HintPlace::List } else { HintPlace::Page };
            bars::draw_hints(frame, area, cluster, place, page.selected_action().is_some());
        } else {
            bars::draw_hints(frame, area, cluster, self.panes.hint_place(), true);
        }
    }

    pub(crate) fn take_request(&mut self) -> Option<ListingRequest> {
        self.panes.take_request(&self.workspace)
    }

    pub(crate) fn take_study_request(&mut self) -> Option<StudyRequest> {
        studies::take_request(&mut self.pages)
    }

    pub(crate) fn on_study(&mut self, generation: u64, study: Study) {
        studies::deliver(
            generation,
            study,
            &mut Explorer { workspace: &self.workspace, panes: &mut self.panes, pages: &mut self.pages },
        );
    }

    pub(crate) fn on_listing(&mut self, generation: u64, listing: Listing) {
        self.panes.timeline.on_listing(generation, listing);
        self.panes.settle();
    }

    /// Keeps the selection, the cursor, the filters, the marks, the open pages and the way back.
    pub(crate) fn adopt(&mut self, newer: Arc<Cluster>) {
        let old = self.workspace.adopt(newer);
        let renumbering = Renumbering { old: &old, new: &self.workspace.cluster };
        self.panes.adopt(&self.workspace, renumbering);
        for departure in &mut self.trail {
            departure.panes.view.renumber(renumbering);
            departure.pages.retain_mut(|page| page.renumber(renumbering));
        }
        if let Some(prompt) = &mut self.prompt {
            prompt.before.renumber(renumbering);
        }
        let mut pages = self.pages.take_all();
        pages.retain_mut(|page| page.renumber(renumbering));
        self.pages.put_back(pages);
        self.rebuild_pages(|_| true);
    }

    /// A cursor on the last row stays on the last row, unless a note is being written on it.
    pub(crate) fn on_grown(&mut self, newer: Arc<Cluster>) {
        if self.following.as_ref().is_some_and(|following| following.is_frozen) {
            self.held_back = Some(newer);
            return;
        }
        let follows_end = self.panes.timeline.is_at_end() && self.prompt.is_none() && self.pages.top().is_none();
        self.adopt(newer);
        if follows_end {
            self.panes.timeline.go_to_end();
        }
    }

    /// The first call says that the input is followed.
    pub(crate) fn on_feed(&mut self, feed: Feed) {
        let before = self.following.take();
        if let (None, Some(last)) = (&before, self.workspace.cluster.rows_so_far().last()) {
            self.panes.timeline.centre_on(last);
        }
        self.following = Some(Following { feed, is_frozen: before.is_some_and(|before| before.is_frozen) });
    }

    pub(crate) fn is_live(&self) -> bool {
        self.following.as_ref().is_some_and(|following| following.feed.context.is_some())
    }

    fn toggle_freeze(&mut self) -> Option<TerminalTask> {
        let following = self.following.as_mut()?;
        following.is_frozen = !following.is_frozen;
        let is_frozen = following.is_frozen;
        self.notice = is_frozen.then(|| Notice::info(format!("Frozen; {} goes on", key_for(Action::Reload))));
        if let Some(newer) = self.held_back.take() {
            self.on_grown(newer);
        }
        Some(TerminalTask::Freeze(is_frozen))
    }

    pub(crate) fn on_rest_loaded(&mut self) {
        self.panes.timeline.on_rest_loaded();
        self.rebuild_pages(|kind| matches!(kind, PageKind::Sources | PageKind::Marks));
    }

    pub(crate) fn on_event(&mut self, event: &Event) -> Option<TerminalTask> {
        let mut task = None;
        match event {
            Event::Resize(width, height) => self.resize(Size::new(*width, *height)),
            Event::Key(key) if key.kind != KeyEventKind::Release => task = self.on_key(key),
            Event::Mouse(mouse) if self.prompt.is_none() => task = self.on_mouse(*mouse),
            Event::Paste(text) => {
                if let Some(prompt) = &mut self.prompt {
                    prompt.paste(text, &mut self.panes);
                }
            }
            _ => {}
        }
        self.panes.settle();
        task
    }

    fn on_key(&mut self, key: &KeyEvent) -> Option<TerminalTask> {
        let action = keymap::action_of(key);
        // Esc and a key in quick succession arrive as one Alt key.
        if key.modifiers.contains(KeyModifiers::ALT) && self.prompt.is_none() {
            self.back();
            return self.act(action?);
        }
        self.notice = None;
        let interrupts =
            key.modifiers.contains(KeyModifiers::CONTROL) && matches!(action, Some(Action::Quit | Action::Suspend));
        match &mut self.prompt {
            Some(prompt) if !interrupts && prompt.action_words().is_some() => self.choose_action(key),
            Some(prompt) if !interrupts => {
                let answer = prompt.on_key(key, &mut self.panes)?;
                self.on_answer(answer);
                None
            }
            _ => self.act(action?),
        }
    }

    /// A key while the list of actions is open.
    fn choose_action(&mut self, key: &KeyEvent) -> Option<TerminalTask> {
        let (prompt, page) = (self.prompt.as_mut()?, self.pages.top_mut()?);
        match key.code {
            KeyCode::Up => page.scroll(Direction::Back, Stride::Line),
            KeyCode::Down => page.scroll(Direction::Forward, Stride::Line),
            KeyCode::Enter | KeyCode::Esc => {
                let chosen = page.selected_action().filter(|_| key.code == KeyCode::Enter);
                self.prompt = None;
                self.pages.close_top();
                if let Some(LineAction::Run(action)) = chosen {
                    return self.act(action);
                }
            }
            _ => {
                prompt.on_key(key, &mut self.panes);
                prompt.action_words()?.clone_into(&mut page.state.typed);
                page.restart(&self.panes.context(&self.workspace));
            }
        }
        None
    }

    fn on_mouse(&mut self, mouse: MouseEvent) -> Option<TerminalTask> {
        let pointer = Position::new(mouse.column, mouse.row);
        let direction = match mouse.kind {
            MouseEventKind::ScrollUp => Direction::Back,
            MouseEventKind::ScrollDown => Direction::Forward,
            MouseEventKind::Down(MouseButton::Left) => {
                let action = match self.pages.top_mut() {
                    Some(page) => page.click(pointer),
                    None => self.panes.click(pointer),
                };
                return self.act(action?);
            }
            _ => return None,
        };
        if self.pages.top().is_some() || self.panes.focus_at(pointer) {
            self.scroll(direction, Stride::Wheel);
        }
        None
    }

    fn resize(&mut self, size: Size) {
        self.size = size;
        self.panes.resize(size);
        self.pages.resize(ScreenAreas::of(size).body, &self.panes.context(&self.workspace));
    }

    fn act(&mut self, action: Action) -> Option<TerminalTask> {
        let mut explorer = Explorer { workspace: &self.workspace, panes: &mut self.panes, pages: &mut self.pages };
        match self.studies.act(action, &mut explorer) {
            None => return self.act_elsewhere(action),
            Some(AfterStudy::Done) => {}
            Some(AfterStudy::Show(request, pick)) => {
                self.depart();
                self.panes.show_studied(&request, |query| pick.apply(query, false));
                self.notice = Some(Notice::info(format!("{} goes back", key_for(Action::Back))));
            }
        }
        None
    }

    fn act_elsewhere(&mut self, action: Action) -> Option<TerminalTask> {
        let on_page = self.pages.top().is_some();
        match action {
            Action::Quit => return Some(TerminalTask::Quit),
            Action::Suspend => return Some(TerminalTask::Suspend),
            Action::Reload if self.following.is_some() => return self.toggle_freeze(),
            Action::Reload if self.workspace.options.inputs.iter().any(|path| path.as_os_str() == "-") => {
                self.notice = Some(Notice::failure("Standard input cannot be read again"));
            }
            Action::Reload => {
                self.notice = Some(Notice::info("Reading the files again…"));
                return Some(TerminalTask::Reload);
            }
            Action::Copy => return Some(self.copy(self.what_to_copy())),
            Action::CopyCommand => return Some(self.copy_command()),
            Action::Step(direction) => self.scroll(direction, Stride::Line),
            Action::Page(direction) => self.scroll(direction, Stride::Page),
            Action::End(direction) => self.scroll(direction, Stride::End),
            Action::Back => self.back(),
            Action::Note => self.ask(Question::Note),
            Action::BugComment => return Some(self.copy(Export::Comment)),
            Action::Moment | Action::Pods => self.open(None),
            Action::Actions => {
                self.open(Some(PageKind::Actions));
                self.ask(Question::Action);
            }

            Action::Help => self.open(Some(PageKind::Help)),
            Action::Findings => self.open(Some(PageKind::Findings)),
            Action::Sources => self.open(Some(PageKind::Sources)),
            Action::Marks => self.open(Some(PageKind::Marks)),
            Action::Export => self.open(Some(PageKind::Export)),
            Action::ToggleSources => self.open(Some(PageKind::ToggleSources)),
            Action::RawFile => self.open(self.panes.timeline.current().map(PageKind::Raw)),
            Action::Object => self.open(self.panes.timeline.current().map(PageKind::Object)),
            Action::Stages => self.open(self.panes.machine_in_hand().map(PageKind::Stages)),
            Action::MachineInfo => self.open(self.panes.machine_in_hand().map(PageKind::Machine)),
            Action::Compare => self.open(PageKind::comparison(&self.context(), self.panes.machine_in_hand())),

            Action::Open | Action::Select if on_page => return self.follow(action),
            Action::Search if on_page => self.ask(Question::PageSearch),
            Action::Match(direction) if on_page => self.notice = self.pages.top_mut()?.next_match(direction),
            Action::Sideways(_) | Action::Pane(_) if on_page => {}
            _ => self.act_on_panes(action),
        }
        None
    }

    fn act_on_panes(&mut self, action: Action) {
        // What an action does must be in sight.
        self.pages.take_all();
        let on_machines = self.panes.focus == Focus::Machines;
        match action {
            Action::Open if !on_machines => self.open(self.panes.timeline.current().map(PageKind::Details)),
            Action::Select if !on_machines => self.toggle_mark(),
            Action::Search if !on_machines => self.ask(Question::Search),
            Action::Search | Action::FilterMachines => self.ask(Question::Machine),
            Action::FilterSpeakers => self.ask(Question::Speaker),
            Action::Include => self.ask(Question::Include),
            Action::Exclude => self.ask(Question::Exclude),
            Action::Window => self.ask(Question::Window),
            Action::GoToTime => self.ask(Question::GoToTime),
            _ => self.notice = self.panes.act(action, &self.workspace),
        }
    }

    fn scroll(&mut self, direction: Direction, stride: Stride) {
        match self.pages.top_mut() {
            Some(page) => page.scroll(direction, stride),
            None => self.panes.scroll(direction, stride, &self.workspace),
        }
    }

    fn open(&mut self, kind: Option<PageKind>) {
        match kind {
            Some(kind) => self.pages.toggle(kind, &self.panes.context(&self.workspace)),
            None => self.notice = Some(Notice::failure("There is nothing here to show that for")),
        }
    }

    fn rebuild_pages(&mut self, is_stale: impl Fn(PageKind) -> bool) {
        self.pages.rebuild(is_stale, &self.panes.context(&self.workspace));
    }

    /// Enter or Space on a page's selected line.
    fn follow(&mut self, action: Action) -> Option<TerminalTask> {
        let page = self.pages.top()?;
        let is_select = action == Action::Select;
        match page.selected_action() {
            Some(LineAction::ToggleSource(source)) => {
                self.panes.timeline.toggle_source(source);
                self.rebuild_pages(|kind| kind == PageKind::ToggleSources);
            }
            Some(LineAction::Jump { entry, .. }) if is_select && page.kind == PageKind::Marks => {
                self.change_mark(entry, MarkChange::Unmark);
                self.rebuild_pages(|kind| kind == PageKind::Marks);
            }
            Some(LineAction::Jump { entry, machine }) => {
                self.depart();
                self.notice = Some(self.panes.jump_to(entry, machine));
            }
            Some(LineAction::Focus { period, entry, machine }) => {
                self.depart();
                self.notice = Some(self.panes.focus_on(period, entry, machine));
            }
            Some(LineAction::Item(_) | LineAction::Run(_)) => {}
            Some(LineAction::Copy(what)) => {
                self.pages.close_top();
                return Some(self.copy(what));
            }
            Some(LineAction::CopyCommand) => {
                self.pages.close_top();
                return Some(self.copy_command());
            }
            Some(LineAction::Write(what)) => {
                self.pages.close_top();
                self.ask(Question::File(what));
            }
            None if is_select && matches!(page.kind, PageKind::Details(_)) => {
                self.toggle_mark();
                self.rebuild_pages(|_| true);
            }
            None if is_select => self.scroll(Direction::Forward, Stride::Page),
            None => {}
        }
        None
    }

    fn depart(&mut self) {
        self.trail.push(Departure { panes: self.panes.bookmark(), pages: self.pages.take_all() });
    }

    /// Undoes the innermost thing that the user went into.
    fn back(&mut self) {
        if self.pages.top().is_some() {
            self.pages.close_top();
        } else if self.panes.timeline.query().search.is_some() {
            self.panes.timeline.change_query().search = None;
        } else if let Some(departure) = self.trail.pop() {
            self.panes.return_to(departure.panes);
            self.pages.put_back(departure.pages);
            // The terminal may have changed size since.
            self.resize(self.size);
        } else {
            self.panes.back();
        }
    }

    fn ask(&mut self, question: Question) {
        match Prompt::open(question, &mut self.panes, &self.workspace) {
            Ok(prompt) => self.prompt = Some(prompt),
            Err(notice) => self.notice = Some(notice),
        }
    }

    fn on_answer(&mut self, answer: Answer) {
        let Some(mut prompt) = self.prompt.take() else { return };
        match answer {
            Answer::Done => {}
            Answer::PageSearch(search) => self.notice = self.pages.top_mut().and_then(|page| page.search(search)),
            Answer::Note(note) => {
                if let Some(entry) = self.panes.timeline.current() {
                    self.change_mark(entry, MarkChange::Note(note));
                }
                self.rebuild_pages(|_| true);
            }
            Answer::File { what, name, was_warned } => {
                match export::write_file(&self.context(), what, &name, was_warned) {
                    Ok(contents) => self.notice = Some(Notice::info(format!("Wrote {contents} to {name}"))),
                    Err(complaint) => {
                        prompt.complain(complaint);
                        self.prompt = Some(prompt);
                    }
                }
            }
        }
    }

    fn change_mark(&mut self, entry: Entry, change: MarkChange) {
        self.notice = self.workspace.marks.change(&self.workspace.cluster, entry, change).map(Notice::failure);
    }

    fn toggle_mark(&mut self) {
        let Some(entry) = self.panes.timeline.current() else { return };
        match self.workspace.marks.on(&self.workspace.cluster, &entry) {
            // One stray key must not cost a note.
            Some(mark) if !mark.note.is_empty() => {
                let [note, marks] = [Action::Note, Action::Marks].map(key_for);
                let advice = format!("This row has a note; empty it with {note} first, or remove it under {marks}");
                self.notice = Some(Notice::info(advice));
            }
            Some(_) => self.change_mark(entry, MarkChange::Unmark),
            None => self.change_mark(entry, MarkChange::Mark),
        }
    }

    fn what_to_copy(&self) -> Export {
        if self.pages.top().is_some_and(|page| matches!(page.kind, PageKind::Details(_))) {
            Export::Row
        } else if self.workspace.marks.list.is_empty() {
            Export::View
        } else {
            Export::Marks
        }
    }

    fn copy(&mut self, what: Export) -> TerminalTask {
        let excerpt = export::excerpt(&self.context(), what, CLIPBOARD_BYTES);
        let advice = format!("if the terminal ignores that, {} writes a file", key_for(Action::Export));
        self.notice = Some(Notice::info(format!("Copied {} as Markdown ({advice})", excerpt.contents)));
        TerminalTask::Copy(excerpt.markdown)
    }

    fn copy_command(&mut self) -> TerminalTask {
        let command = export::command_line(&self.context());
        self.notice = Some(Notice::info(format!("Copied: {command}")));
        TerminalTask::Copy(command)
    }
}
