//! `?`: every key, and what the signs mean.

use ratatui::text::Span;

use super::Sheet;
use crate::text::fit;
use crate::tui::keymap::GROUPS;
use crate::tui::theme;

const KEYS_WIDTH: usize = 18;
const COLUMN_WIDTH: usize = 56;

const SIGNS: [(&str, &str); 7] = [
    ("◆ ◇", "A milestone; an inferred one"),
    ("~", "Linked to the machine only by timing"),
    ("E W", "An error or a warning"),
    ("e w", "One that only sounds like trouble"),
    ("›", "Evidence for a finding"),
    ("×12", "This row stands for 12 like it"),
    ("■ ✎", "Marked; marked with a note"),
];

pub(super) fn write(sheet: &mut Sheet) -> String {
    let row = |keys: &str, help: &str| {
        vec![
            Span::styled(fit(&format!("  {keys}"), KEYS_WIDTH), theme::ACCENT),
            Span::raw(fit(help, COLUMN_WIDTH - KEYS_WIDTH)),
        ]
    };
    let title = |text: &str| vec![Span::styled(fit(text, COLUMN_WIDTH), theme::BOLD)];
    let mut groups: Vec<Vec<Vec<Span<'static>>>> = Vec::new();
    for (name, bindings) in GROUPS {
        let rows =
            bindings.iter().map(|binding| row(&binding.keys[..binding.keys.len().min(2)].join(" "), binding.help));
        groups.push([title(name)].into_iter().chain(rows).chain([title("")]).collect());
    }
    groups.push([title("Signs")].into_iter().chain(SIGNS.map(|(sign, meaning)| row(sign, meaning))).collect());

    let mut columns = vec![Vec::new(); (sheet.width / COLUMN_WIDTH).clamp(1, 3)];
    for group in groups {
        columns
            .iter_mut()
            .min_by_key(|column| column.len())
            .into_iter()
            .for_each(|shortest| shortest.extend(group.iter().cloned()));
    }
    for line in 0..columns.iter().map(Vec::len).max().unwrap_or(0) {
        sheet.line(columns.iter().flat_map(|column| column.get(line).cloned().unwrap_or_else(|| title(""))));
    }
    "Keys".to_owned()
}
