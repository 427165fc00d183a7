//! The line at the bottom that asks for text. Machine filters, searches and regexes act as you type.

use crossterm::event::{Event, KeyCode, KeyEvent};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use regex::Regex;
use tui_input::backend::crossterm::EventHandler;
use tui_input::{Input, InputRequest};

use super::main_screen::{Focus, MainScreen};
use crate::cluster::view::{SpeakerGlob, compile_regex};
use crate::text::{one_line, skip_columns};
use crate::time::{self, Period, Timestamp, Zone, parse_typed};
use crate::tui::context::{Notice, Workspace};
use crate::tui::export::{Export, free_file_name};
use crate::tui::keymap::{Direction, Stride};
use crate::tui::theme;
use crate::tui::view::SavedView;
use crate::vocab::Scope;

const LONGEST_PASTE: usize = 2000;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Question {
    Machine,
    Search,
    PageSearch,
    Include,
    Exclude,
    Speaker,
    Action,
    GoToTime,
    Window,
    Note,
    File(Export),
}

impl Question {
    fn label(self) -> &'static str {
        match self {
            Self::Machine => "Machine",
            Self::Search | Self::PageSearch => "Search",
            Self::Include => "Include",
            Self::Exclude => "Exclude",
            Self::Speaker => "Component",
            Self::Action => "Action",
            Self::GoToTime => "Go to",
            Self::Window => "Window",
            Self::Note => "Note",
            Self::File(_) => "Write to",
        }
    }

    /// Shown while the line is empty.
    fn example(self) -> &'static str {
        match self {
            Self::Machine => "part of a name, a Node, an address, an instance id or a CSR",
            Self::Search | Self::PageSearch => "a regex; lower case matches either case",
            Self::Include => "a regex that messages must match",
            Self::Exclude => "a regex that messages must not match",
            Self::Speaker => "part of a namespace, pod, container or unit, or a glob; ! hides",
            Self::Action => "words from its name; Up and Down choose",
            Self::GoToTime => "14:57, 2025-03-04 14:57:30, or +5m",
            Self::Window => "14:55..15:00; leave either end out, or both to clear",
            Self::Note => "what this row shows",
            Self::File(_) => "a file's name",
        }
    }
}

/// How a prompt ends. It changes the panes itself, and leaves the rest to its owner.
pub(crate) enum Answer {
    Done,
    PageSearch(Option<Regex>),
    Note(String),
    File { what: Export, name: String, was_warned: bool },
}

pub(crate) struct Prompt {
    question: Question,
    input: Input,
    complaint: Option<String>,
    /// What Esc goes back to, since some prompts act as you type.
    pub(crate) before: SavedView,
    /// The cluster's span, which gives a bare clock its day.
    period: Period,
    gathered_at: Timestamp,
}

impl Prompt {
    pub(crate) fn open(question: Question, panes: &mut MainScreen, workspace: &Workspace) -> Result<Self, Notice> {
        let cluster = &workspace.cluster;
        let start = match question {
            Question::Note => {
                let Some(entry) = panes.timeline.current() else {
                    return Err(Notice::failure("There is no row to write a note on"));
                };
                workspace.marks.on(cluster, &entry).map(|mark| one_line(&mark.note)).unwrap_or_default()
            }
            Question::File(_) => free_file_name(),
            _ => String::new(),
        };
        if question != Question::Machine {
            panes.timeline.hold_place();
        }
        Ok(Self {
            question,
            input: Input::new(start),
            complaint: None,
            before: panes.save_view(),
            period: cluster.period(),
            gathered_at: cluster.gathered_at(),
        })
    }

    pub(crate) fn draw(&self, frame: &mut Frame<'_>, area: Rect) {
        let width = usize::from(area.width);
        let label = Span::styled(format!(" {}: ", self.question.label()), theme::ACCENT.patch(theme::BOLD));
        let scrolled = self.input.visual_scroll(width.saturating_sub(label.width() + 1));
        let column = label.width() + self.input.visual_cursor().saturating_sub(scrolled);

        let mut line = Line::from(vec![label, Span::raw(skip_columns(self.input.value(), scrolled))]);
        if let Some(complaint) = &self.complaint {
            // A complaint may open by quoting the input, which is right beside it.
            let reason = complaint.rsplit("' is ").next().unwrap_or(complaint);
            line.push_span(Span::styled(format!("   ! {}", one_line(reason)), theme::WARNING));
        } else if self.input.value().is_empty() {
            line.push_span(Span::styled(self.question.example(), theme::QUIET));
        }
        frame.render_widget(line, area);
        frame.set_cursor_position((area.x + column.min(width.saturating_sub(1)) as u16, area.y));
    }

    /// What has been typed, if this prompt narrows the list of actions.
    pub(crate) fn action_words(&self) -> Option<&str> {
        (self.question == Question::Action).then(|| self.input.value())
    }

    pub(crate) fn complain(&mut self, complaint: String) {
        self.complaint = Some(complaint);
    }

    pub(crate) fn paste(&mut self, text: &str, panes: &mut MainScreen) {
        for character in one_line(&text.replace('\r', " ")).chars().take(LONGEST_PASTE) {
            self.input.handle(InputRequest::InsertChar(character));
        }
        self.preview(panes);
    }

    /// `None` while the prompt stays open.
    pub(crate) fn on_key(&mut self, key: &KeyEvent, panes: &mut MainScreen) -> Option<Answer> {
        let is_for_machine = self.question == Question::Machine;
        match key.code {
            KeyCode::Esc => {
                panes.restore_view(self.before.clone());
                return Some(Answer::Done);
            }
            KeyCode::Enter => match self.accept(panes) {
                Ok(answer) => return Some(answer),
                Err(complaint) => self.complain(complaint),
            },
            KeyCode::Up if is_for_machine => panes.machines.scroll(Direction::Back, Stride::Line),
            KeyCode::Down if is_for_machine => panes.machines.scroll(Direction::Forward, Stride::Line),
            _ => {
                let change = self.input.handle_event(&Event::Key(*key));
                if change.is_some_and(|change| change.value) {
                    self.preview(panes);
                }
            }
        }
        None
    }

    fn preview(&mut self, panes: &mut MainScreen) {
        if self.question == Question::Machine {
            panes.machines.set_typed(self.input.value());
        }
        self.complaint = self.apply_regex(panes).err();
    }

    /// Applies a regex as typed so far, on top of the view from before the prompt.
    fn apply_regex(&self, panes: &mut MainScreen) -> Result<(), String> {
        let text = self.input.value();
        let before = &self.before.query;
        match self.question {
            Question::Include => {
                let include = with_regex(&before.filter.include, text)?;
                panes.timeline.change_query().filter.include = include;
            }
            Question::Exclude => {
                let exclude = with_regex(&before.filter.exclude, text)?;
                panes.timeline.change_query().filter.exclude = exclude;
            }
            Question::Speaker => {
                let query = panes.timeline.change_query();
                query.filter.speakers.clone_from(&before.filter.speakers);
                query.filter.speakers.extend(text.split_whitespace().filter_map(speaker_glob));
                // Most components are in no other scope.
                query.scope =
                    if query.filter.speakers.iter().all(|glob| glob.hides) { before.scope } else { Scope::All };
            }
            Question::Search => panes.timeline.search_from(before.place, search_regex(text)?),
            _ => {}
        }
        Ok(())
    }

    fn accept(&self, panes: &mut MainScreen) -> Result<Answer, String> {
        let text = self.input.value().trim();
        let here = panes.timeline.current().map_or(self.gathered_at, |entry| entry.time());
        match self.question {
            Question::Machine => {
                if text.is_empty() && !panes.machines.choice().typed.is_empty() {
                    panes.machines.set_typed("");
                }
            }
            Question::Action => {}
            Question::Search | Question::Include | Question::Exclude | Question::Speaker => self.apply_regex(panes)?,
            Question::GoToTime => {
                let time = self.read_time(text, here)?.ok_or("Type a time, or press Esc")?;
                panes.focus = Focus::Timeline;
                panes.timeline.go_to_time(time);
            }
            Question::Window => self.set_window(text, here, panes)?,
            Question::PageSearch => return Ok(Answer::PageSearch(search_regex(text)?)),
            Question::Note => return Ok(Answer::Note(text.to_owned())),
            Question::File(what) => {
                return Ok(Answer::File { what, name: text.to_owned(), was_warned: self.complaint.is_some() });
            }
        }
        Ok(Answer::Done)
    }

    fn set_window(&self, text: &str, here: Timestamp, panes: &mut MainScreen) -> Result<(), String> {
        let (since, until) = text.split_once("..").unwrap_or((text, ""));
        let since = self.read_time(since, here)?;
        let until = self.read_time(until, here)?;
        if until.is_some() && since > until {
            return Err("the window ends before it starts".to_owned());
        }
        let filter = &mut panes.timeline.change_query().filter;
        filter.since = since;
        filter.until = until;
        Ok(())
    }

    /// `None` for no text. An offset counts from `here`, the cursor's time.
    fn read_time(&self, text: &str, here: Timestamp) -> Result<Option<Timestamp>, String> {
        let text = text.trim();
        if text.is_empty() {
            return Ok(None);
        }
        if text.starts_with(['+', '-']) {
            return match time::Span::parse(text) {
                Some(offset) => Ok(Some(here + offset)),
                None => Err(format!("'{text}' is not a duration such as +5m or -1h30m")),
            };
        }
        if let Ok(time) = parse_typed(text, self.period, Zone::shown()) {
            return Ok(Some(time));
        }
        // A bare clock that could be on several days means the cursor's day.
        parse_typed(text, Period { from: here, until: here }, Zone::shown()).map(Some)
    }
}

/// A word with no wildcard may be any part of a name, so that it matches while it is being typed.
fn speaker_glob(word: &str) -> Option<SpeakerGlob> {
    let (sign, name) = word.strip_prefix('!').map_or(("", word), |name| ("!", name));
    let glob = if name.contains(['*', '?']) { word.to_owned() } else { format!("{sign}*{name}*") };
    (!name.is_empty()).then(|| SpeakerGlob::new(&glob))
}

fn with_regex(earlier: &[Regex], pattern: &str) -> Result<Vec<Regex>, String> {
    let mut regexes = earlier.to_vec();
    if !pattern.is_empty() {
        regexes.push(compile_regex(pattern)?);
    }
    Ok(regexes)
}

/// Ignores case unless the pattern has a capital.
fn search_regex(pattern: &str) -> Result<Option<Regex>, String> {
    if pattern.is_empty() {
        return Ok(None);
    }
    // As typed first, so that a complaint quotes nothing that the user did not write.
    let exact = compile_regex(pattern)?;
    if pattern.contains(char::is_uppercase) {
        return Ok(Some(exact));
    }
    compile_regex(&format!("(?i){pattern}")).map(Some)
}
