//! `;`: every action by its name, narrowed by what is typed.

use ratatui::text::Span;

use super::sheet::{LineAction, Sheet};
use crate::text::fit;
use crate::tui::keymap::{Action, GROUPS};
use crate::tui::theme;

const KEY_WIDTH: usize = 11;

pub(super) fn write(sheet: &mut Sheet, typed: &str) -> String {
    let typed = typed.to_lowercase();
    for group in GROUPS {
        for binding in group.bindings.iter().filter(|binding| binding.action != Action::Actions) {
            let words = format!("{} {}", binding.help, group.name).to_lowercase();
            if typed.split_whitespace().all(|word| words.contains(word)) {
                let help = fit(binding.help, sheet.width.saturating_sub(KEY_WIDTH));
                sheet.offer(LineAction::Run(binding.action));
                sheet.line([Span::styled(fit(binding.first_key(), KEY_WIDTH), theme::ACCENT), Span::raw(help)]);
            }
        }
    }
    if sheet.lines.is_empty() {
        sheet.text("No action has those words.", theme::QUIET);
    }
    "Actions".to_owned()
}
