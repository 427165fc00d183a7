//! Marking, copying and writing.

use std::path::PathBuf;

use super::Effect;
use crate::model::Entry;
use crate::report::save;
use crate::tui::export::{CLIPBOARD_BYTES, Export, FILE_BYTES};
use crate::tui::keymap::{Action, key_for};
use crate::tui::state::App;

impl App {
    pub(super) fn set_mark(&mut self, entry: &Entry, note: Option<&str>) {
        if let Err(trouble) = self.marks.set(&self.cluster, entry, note) {
            self.complain(trouble);
        }
    }

    pub(super) fn toggle_mark(&mut self) {
        let Some(entry) = self.current() else { return };
        match self.marks.on(&self.cluster, &entry) {
            // One stray key must not cost a note.
            Some(mark) if !mark.note.is_empty() => self.tell(format!(
                "This row has a note; empty it with {} first, or remove it under {}",
                key_for(Action::Note),
                key_for(Action::Marks)
            )),
            Some(_) => self.set_mark(&entry, None),
            None => self.set_mark(&entry, Some("")),
        }
    }

    pub(super) fn copy(&mut self, what: Export) -> Option<Effect> {
        let (text, contents) = self.markdown(what, CLIPBOARD_BYTES);
        self.tell(format!(
            "Copied {contents} as Markdown (if the terminal ignores that, {} writes a file)",
            key_for(Action::Export)
        ));
        Some(Effect::Copy(text))
    }

    pub(super) fn copy_command(&mut self) -> Option<Effect> {
        let command = self.command_line();
        self.tell(format!("Copied: {command}"));
        Some(Effect::Copy(command))
    }

    pub(super) fn free_file_name(&self) -> String {
        let names = (1..1000)
            .map(|number| if number == 1 { "timeline.md".to_owned() } else { format!("timeline-{number}.md") });
        names.into_iter().find(|name| !std::path::Path::new(name).exists()).unwrap_or_default()
    }

    pub(super) fn write(&mut self, what: Export, name: &str, was_warned: bool) -> Result<(), String> {
        let in_home = name.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
        let path = in_home.unwrap_or_else(|| PathBuf::from(name));
        if name.is_empty() {
            return Err("type a file's name, or press Esc".to_owned());
        } else if path.exists() && !was_warned {
            return Err("that file exists; Enter again replaces it".to_owned());
        }
        let (text, contents) = self.markdown(what, FILE_BYTES);
        save::beside_inputs(&path, text.as_bytes(), &self.launch.inputs)?;
        self.tell(format!("Wrote {contents} to {name}"));
        Ok(())
    }
}
