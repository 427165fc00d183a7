//! `?` and `;`: the keys, and finding an action by its name.

use std::mem::discriminant;

use ratatui::text::Span;

use super::sheet::{LineAction, Sheet};
use crate::text::fit;
use crate::tui::keymap::{Action, Binding, Direction, GROUPS, key_for};
use crate::tui::theme;

const KEYS_WIDTH: usize = 18;
const COLUMN_WIDTH: usize = 60;
const MOST_COLUMNS: usize = 3;

const SIGNS: [(&str, &str); 8] = [
    ("[name]", "The row is about another machine"),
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

/// All that a newcomer needs. Each has the words for what it is first used for.
const FIRST_KEYS: [(Action, &str); 10] = [
    (Action::Step(Direction::Forward), "Move down; k moves up. Below the machines are the cluster's parts"),
    (Action::Pane(Direction::Forward), "Go from the machines to the timeline, and back"),
    (Action::Open, "Open what is under the cursor"),
    (Action::Back, "Go back"),
    (Action::Findings, "Read the findings, and jump to their evidence"),
    (Action::FilterMachines, "Find a machine by any name, address or id"),
    (Action::Search, "Search"),
    (Action::Scope, "Show more: key events, the lifecycle, everything"),
    (Action::BugComment, "Copy a comment for the bug"),
    (Action::Quit, "Quit"),
];

pub(super) fn write(sheet: &mut Sheet) -> String {
    sheet.heading("Ten keys to start with");
    for (action, words) in FIRST_KEYS {
        sheet.hanging(
            Span::styled(fit(&format!("  {}", key_for(action)), KEY_WIDTH), theme::ACCENT),
            words,
            theme::PLAIN,
        );
    }
    sheet.blank();
    sheet.text(
        &format!("{} finds any other action by its name. They are all below.", key_for(Action::Actions)),
        theme::QUIET,
    );
    sheet.blank();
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
        // The two directions of one action share a line.
        for pair in group.bindings.chunk_by(|a, b| discriminant(&a.action) == discriminant(&b.action)) {
            let keys = Vec::from_iter(pair.iter().map(Binding::first_key)).join(" ");
            let help = Vec::from_iter(pair.iter().map(|binding| binding.help)).join(" / ");
            lines.push(explanation(&keys, &help));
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
