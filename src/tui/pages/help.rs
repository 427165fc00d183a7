//! `?` and `;`: the keys, and finding an action by its name.

use ratatui::text::Span;

use super::sheet::{LineAction, Sheet};
use crate::text::fit;
use crate::tui::keymap::{Action, GROUPS};
use crate::tui::theme;

const KEYS_WIDTH: usize = 18;
const COLUMN_WIDTH: usize = 60;
const MOST_COLUMNS: usize = 3;
const MOST_KEYS: usize = 2;

const SIGNS: [(&str, &str); 7] = [
    ("◆ ◇", "A milestone; an inferred one"),
    ("~", "Linked to the machine only by timing"),
    ("E W", "An error or a warning"),
    ("e w", "One that only sounds like trouble"),
    ("›", "Evidence for a finding"),
    ("×12", "This row stands for 12 like it"),
    ("■ ✎", "Marked; marked with a note"),
];

/// One line of one column.
type HelpLine = Vec<Span<'static>>;

pub(super) fn write(sheet: &mut Sheet) -> String {
    let mut columns: Vec<Vec<HelpLine>> = vec![Vec::new(); (sheet.width / COLUMN_WIDTH).clamp(1, MOST_COLUMNS)];
    for section in sections() {
        if let Some(shortest) = columns.iter_mut().min_by_key(|column| column.len()) {
            shortest.extend(section);
        }
    }
    let height = columns.iter().map(Vec::len).max().unwrap_or(0);
    for number in 0..height {
        let mut spans = Vec::new();
        for column in &columns {
            spans.extend(column.get(number).cloned().unwrap_or_else(|| title("")));
        }
        sheet.line(spans);
    }
    "Keys".to_owned()
}

fn sections() -> Vec<Vec<HelpLine>> {
    let mut sections = Vec::new();
    for group in GROUPS {
        let mut lines = vec![title(group.name)];
        for binding in group.bindings {
            let keys = &binding.keys[..binding.keys.len().min(MOST_KEYS)];
            lines.push(explanation(&keys.join(" "), binding.help));
        }
        lines.push(title(""));
        sections.push(lines);
    }
    let mut signs = vec![title("Signs")];
    for (sign, meaning) in SIGNS {
        signs.push(explanation(sign, meaning));
    }
    sections.push(signs);
    sections
}

fn title(text: &str) -> HelpLine {
    vec![Span::styled(fit(text, COLUMN_WIDTH), theme::BOLD)]
}

fn explanation(keys: &str, help: &str) -> HelpLine {
    vec![
        Span::styled(fit(&format!("  {keys}"), KEYS_WIDTH), theme::ACCENT),
        Span::raw(fit(help, COLUMN_WIDTH - KEYS_WIDTH)),
    ]
}

const KEY_WIDTH: usize = 11;

pub(super) fn write_actions(sheet: &mut Sheet, typed: &str) -> String {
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
