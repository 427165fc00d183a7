//! The line at the bottom that asks for text. Machine filters, searches and regexes act as you type.

use crossterm::event::{Event, KeyCode, KeyEvent};
use regex::Regex;
use tui_input::backend::crossterm::EventHandler;
use tui_input::{Input, InputRequest};

use crate::text::one_line;
use crate::time::{Period, Span, Timestamp, parse_typed};
use crate::timeline::compile_regex;
use crate::tui::keymap::Direction;
use crate::tui::state::{App, Focus, Prompt, Question};

impl Question {
    /// What is asked, and an example to show while the line is empty.
    pub(in crate::tui) fn wording(self) -> (&'static str, &'static str) {
        match self {
            Self::Machine => ("Machine", "part of a name, a Node, an address, an instance id or a CSR"),
            Self::Search | Self::PageSearch => ("Search", "a regex; lower case matches either case"),
            Self::Include => ("Include", "a regex that messages must match"),
            Self::Exclude => ("Exclude", "a regex that messages must not match"),
            Self::GoToTime => ("Go to", "14:57, 2025-03-04 14:57:30, or +5m"),
            Self::Window => ("Window", "14:55..15:00; leave either end out, or both to clear"),
            Self::Note => ("Note", "what this row shows"),
            Self::File(_) => ("Write to", "a file's name"),
        }
    }
}

/// Ignores case unless the pattern has a capital.
fn search_regex(pattern: &str) -> Result<Option<Regex>, String> {
    compile_regex(pattern)?;
    let flags = if pattern.contains(char::is_uppercase) { "" } else { "(?i)" };
    (!pattern.is_empty()).then(|| compile_regex(&format!("{flags}{pattern}"))).transpose()
}

impl App {
    pub(super) fn ask(&mut self, question: Question) {
        let start = match (question, self.current()) {
            (Question::Note, None) => return self.complain("There is no row to write a note on"),
            (Question::Note, Some(entry)) => self.marks.on(&self.cluster, &entry).map(|mark| one_line(&mark.note)),
            (Question::File(_), _) => Some(self.free_file_name()),
            _ => None,
        };
        if question != Question::Machine {
            self.view.place = self.view.place.or(self.current());
        }
        self.prompt = Some(Prompt {
            question,
            input: Input::new(start.unwrap_or_default()),
            complaint: None,
            before: self.view.clone(),
        });
    }

    pub(super) fn paste(&mut self, text: &str) {
        let Some(mut prompt) = self.prompt.take() else { return };
        for c in one_line(&text.replace('\r', " ")).chars().take(2000) {
            prompt.input.handle(InputRequest::InsertChar(c));
        }
        self.preview(prompt);
    }

    pub(super) fn prompt_key(&mut self, key: &KeyEvent) {
        let Some(mut prompt) = self.prompt.take() else { return };
        match key.code {
            KeyCode::Esc => self.set_view(prompt.before),
            KeyCode::Enter => {
                let outcome = self.try_answer(&prompt).and_then(|()| self.answer(&prompt));
                self.prompt = outcome.err().map(|complaint| Prompt { complaint: Some(complaint), ..prompt });
            }
            KeyCode::Up | KeyCode::Down if prompt.question == Question::Machine => {
                let direction = if key.code == KeyCode::Up { Direction::Back } else { Direction::Forward };
                self.point_at_machine(direction.step(self.machine_row(), 1, self.machines.len() + 1));
                self.prompt = Some(prompt);
            }
            _ if prompt.input.handle_event(&Event::Key(*key)).is_some_and(|change| change.value) => {
                self.preview(prompt)
            }
            _ => self.prompt = Some(prompt),
        }
    }

    fn preview(&mut self, mut prompt: Prompt) {
        if prompt.question == Question::Machine {
            self.type_machine(prompt.input.value());
        }
        prompt.complaint = self.try_answer(&prompt).err();
        self.prompt = Some(prompt);
    }

    /// Applies a regex as typed so far, on top of the view from before the prompt.
    fn try_answer(&mut self, prompt: &Prompt) -> Result<(), String> {
        let (text, before) = (prompt.input.value(), &prompt.before);
        let with_typed = |earlier: &[Regex]| {
            Ok::<_, String>(
                earlier.iter().cloned().chain((!text.is_empty()).then(|| compile_regex(text)).transpose()?).collect(),
            )
        };
        match prompt.question {
            Question::Include => self.view.filter.include = with_typed(&before.filter.include)?,
            Question::Exclude => self.view.filter.exclude = with_typed(&before.filter.exclude)?,
            Question::Search => {
                let search = search_regex(text)?;
                // Enter on a search that is already running must not start it again.
                if search.as_ref().map(Regex::as_str) == self.view.search.as_ref().map(Regex::as_str) {
                    return Ok(());
                }
                (self.view.search, self.view.place, self.seeking) = (search, before.place, true);
            }
            _ => return Ok(()),
        }
        self.relist();
        Ok(())
    }

    fn answer(&mut self, prompt: &Prompt) -> Result<(), String> {
        let text = prompt.input.value().trim();
        match prompt.question {
            Question::Machine if text.is_empty() && !self.view.typed.is_empty() => self.type_machine(""),
            Question::Machine | Question::Search | Question::Include | Question::Exclude => {}
            Question::PageSearch => {
                let search = search_regex(text)?;
                self.pages.last_mut().into_iter().for_each(|page| page.search.clone_from(&search));
                self.page_match(Direction::Forward, 0);
            }
            Question::GoToTime => {
                let time = self.read_time(text)?.ok_or("Type a time, or press Esc")?;
                self.focus = Focus::Timeline;
                self.move_to(self.listing.rows.seek(|entry| entry.time() < time));
            }
            Question::Window => {
                let (since, until) = text.split_once("..").unwrap_or((text, ""));
                let (since, until) = (self.read_time(since)?, self.read_time(until)?);
                if since.zip(until).is_some_and(|(since, until)| since > until) {
                    return Err("the window ends before it starts".to_owned());
                }
                (self.view.filter.since, self.view.filter.until) = (since, until);
                self.relist();
            }
            Question::Note => {
                self.current().into_iter().for_each(|entry| self.set_mark(&entry, Some(text)));
                self.rebuild_pages(|_| true);
            }
            Question::File(what) => self.write(what, text, prompt.complaint.is_some())?,
        }
        Ok(())
    }

    /// A bare clock that could be on several days means the cursor's day.
    fn read_time(&self, text: &str) -> Result<Option<Timestamp>, String> {
        let (text, here) = (text.trim(), self.current().map_or(self.cluster.gathered_at(), |entry| entry.time()));
        if text.starts_with(['+', '-']) {
            return Span::parse(text)
                .map(|span| Some(here + span))
                .ok_or_else(|| format!("'{text}' is not a duration such as +5m or -1h30m"));
        }
        (!text.is_empty())
            .then(|| {
                parse_typed(text, self.cluster.period())
                    .or_else(|_| parse_typed(text, Period { from: here, until: here }))
            })
            .transpose()
    }
}
