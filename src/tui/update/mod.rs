//! How input changes the state. Nothing here draws.

mod filters;
mod keep;
mod motion;
mod mouse;
mod prompt;

use crossterm::event::{Event, KeyEventKind, KeyModifiers};
use ratatui::layout::Size;

use super::export::Export;
use super::keymap::{self, Action, Direction};
use super::pages::{Kind, Page, Target};
use super::state::{App, Focus, Question, Sort, TimeMode};
use crate::vocab::Scope;

/// What only the terminal's owner can do.
#[derive(Debug, PartialEq)]
pub(crate) enum Effect {
    Quit,
    Suspend,
    Copy(String),
}

/// The one after `current`, round and round.
fn next_of<T: Copy + PartialEq>(all: &[T], current: T) -> T {
    all.iter().cycle().skip_while(|each| **each != current).nth(1).copied().unwrap_or(current)
}

impl App {
    pub(super) fn on_event(&mut self, event: &Event) -> Option<Effect> {
        match event {
            Event::Resize(width, height) => self.resize(Size::new(*width, *height)),
            Event::Key(key) if key.kind == KeyEventKind::Release => {}
            // Esc and a key in quick succession arrive as one Alt key.
            Event::Key(key) if key.modifiers.contains(KeyModifiers::ALT) && self.prompt.is_none() => {
                self.act(Action::Back);
                return self.act(keymap::action_of(key)?);
            }
            Event::Key(key) => {
                self.notice = None;
                let action = keymap::action_of(key);
                let interrupts = key.modifiers.contains(KeyModifiers::CONTROL)
                    && matches!(action, Some(Action::Quit | Action::Suspend));
                if self.prompt.is_none() || interrupts {
                    return self.act(action?);
                }
                self.prompt_key(key);
            }
            Event::Paste(text) => self.paste(text),
            Event::Mouse(mouse) if self.prompt.is_none() => return self.mouse(*mouse),
            _ => {}
        }
        None
    }

    pub(super) fn on_rest_loaded(&mut self) {
        if self.view.scope == Scope::All {
            self.relist();
        }
        self.rebuild_pages(|kind| matches!(kind, Kind::Sources | Kind::Marks));
    }

    fn resize(&mut self, size: Size) {
        self.size = size;
        if self.focus == Focus::Details && self.panes().details.is_none() {
            self.focus = Focus::Timeline;
        }
        self.reveal_machine();
        self.reveal_cursor();
        self.rebuild_pages(|_| true);
    }

    fn rebuild_pages(&mut self, which: impl Fn(&Kind) -> bool) {
        let pages = std::mem::take(&mut self.pages);
        self.pages = pages.into_iter().map(|page| if which(&page.kind) { page.rebuilt(self) } else { page }).collect();
    }

    fn tell(&mut self, notice: impl Into<String>) {
        self.notice = Some((false, notice.into()));
    }

    fn complain(&mut self, notice: impl Into<String>) {
        self.notice = Some((true, notice.into()));
    }

    /// Pressing a page's own key again closes it.
    fn open(&mut self, kind: Option<Kind>) {
        match kind {
            Some(kind) if self.pages.last().is_some_and(|page| page.kind == kind) => drop(self.pages.pop()),
            Some(kind) => self.pages.push(Page::new(kind, self)),
            None => self.complain("There is nothing here to show that for"),
        }
    }

    fn act(&mut self, action: Action) -> Option<Effect> {
        let on_page = !self.pages.is_empty();
        match action {
            Action::Quit => return Some(Effect::Quit),
            Action::Suspend => return Some(Effect::Suspend),
            Action::Step(direction) => self.scroll(direction, 1),
            Action::Page(direction) => self.scroll(direction, self.page_height()),
            Action::End(direction) => self.scroll(direction, usize::MAX),
            Action::Back => self.back(),
            Action::Open | Action::Select if on_page => return self.follow(action),
            Action::Search if on_page => self.ask(Question::PageSearch),
            Action::Match(direction) if on_page => self.page_match(direction, 1),

            Action::Help => self.open(Some(Kind::Help)),
            Action::Findings => self.open(Some(Kind::Findings)),
            Action::Sources => self.open(Some(Kind::Sources)),
            Action::Marks => self.open(Some(Kind::Marks)),
            Action::Export => self.open(Some(Kind::Export)),
            Action::ToggleSources => self.open(Some(Kind::ToggleSources)),
            Action::RawFile => self.open(self.current().map(Kind::Raw)),
            Action::Stages => self.open(self.machine_in_hand().map(Kind::Stages)),
            Action::MachineInfo => self.open(self.machine_in_hand().map(Kind::Machine)),
            Action::Compare => self.open(self.pair_to_compare().map(|(left, right)| Kind::Compare(left, right))),
            Action::Moment => self.show_moment(),
            Action::Note => self.ask(Question::Note),
            Action::Copy if matches!(self.pages.last(), Some(Page { kind: Kind::Details(_), .. })) => {
                return self.copy(Export::Row);
            }
            Action::Copy => return self.copy(if self.marks.list.is_empty() { Export::View } else { Export::Marks }),
            Action::CopyCommand => return self.copy_command(),
            Action::Sideways(_) | Action::Pane(_) if on_page => {}
            // The rest act on the main screen, so it must be in sight.
            _ => {
                self.pages.clear();
                self.act_on_panes(action);
            }
        }
        None
    }

    fn act_on_panes(&mut self, action: Action) {
        let on_machines = self.focus == Focus::Machines;
        match action {
            Action::Pane(direction) => {
                let mut panes = vec![Focus::Machines, Focus::Timeline];
                panes.extend(self.panes().details.map(|_| Focus::Details));
                if direction == Direction::Back {
                    panes.reverse();
                }
                self.focus = next_of(&panes, self.focus);
            }
            Action::Open if on_machines => self.focus = Focus::Timeline,
            Action::Open => self.open(self.current().map(Kind::Details)),
            Action::Select if on_machines => self.select_machine(),
            Action::Select => self.toggle_mark(),
            Action::FilterMachines => self.ask(Question::Machine),
            Action::Search => self.ask(if on_machines { Question::Machine } else { Question::Search }),
            Action::Include => self.ask(Question::Include),
            Action::Exclude => self.ask(Question::Exclude),
            Action::Window => self.ask(Question::Window),
            Action::GoToTime => self.ask(Question::GoToTime),
            Action::Sideways(Direction::Forward) => self.sideways += 20,
            Action::Sideways(Direction::Back) => self.sideways = self.sideways.saturating_sub(20),
            Action::Match(direction) => self.next_match(direction),
            Action::Milestone(direction) => {
                self.next_where(direction, "milestone", |app, entry| app.cluster.history.milestone_at(entry).is_some())
            }
            Action::Problem(direction) => self.next_where(direction, "problem", App::is_problem),
            Action::Sort => {
                self.sort = next_of(Sort::ALL, self.sort);
                self.list_machines();
                self.reveal_machine();
            }
            Action::TimeMode if matches!(self.time_mode, TimeMode::SinceAnchor(_)) => {
                self.time_mode = TimeMode::SinceCreation
            }
            Action::TimeMode => {
                self.time_mode =
                    next_of(&[TimeMode::SinceCreation, TimeMode::SincePrevious, TimeMode::Utc], self.time_mode)
            }
            Action::Anchor => {
                let anchored = self.current().map(TimeMode::SinceAnchor).filter(|&anchored| anchored != self.time_mode);
                (self.time_mode, self.focus) = (anchored.unwrap_or(TimeMode::SinceCreation), Focus::Timeline);
            }
            _ => self.change_filter(action),
        }
    }

    /// Enter or Space on a page's selected line.
    fn follow(&mut self, action: Action) -> Option<Effect> {
        let page = self.pages.last()?;
        match (page.target(), &page.kind) {
            (Some(Target::Source(source)), _) => {
                self.toggle_source(source);
                self.rebuild_pages(|kind| *kind == Kind::ToggleSources);
            }
            (Some(Target::Entry(entry, _)), Kind::Marks) if action == Action::Select => {
                self.set_mark(&entry, None);
                self.rebuild_pages(|kind| *kind == Kind::Marks);
            }
            (Some(Target::Entry(entry, machine)), _) => self.jump_to(entry, machine),
            (Some(Target::Copy(what)), _) => return self.pages.pop().and_then(|_| self.copy(what)),
            (Some(Target::CopyCommand), _) => return self.pages.pop().and_then(|_| self.copy_command()),
            (Some(Target::Write(what)), _) => {
                self.pages.pop();
                self.ask(Question::File(what));
            }
            (None, Kind::Details(_)) if action == Action::Select => {
                self.toggle_mark();
                self.rebuild_pages(|_| true);
            }
            (None, _) if action == Action::Select => self.scroll(Direction::Forward, self.page_height()),
            (None, _) => {}
        }
        None
    }
}
