//! The small lists to choose from: sources, exports and marks.

use ratatui::text::Span;

use super::sheet::{LineAction, Sheet};
use crate::text::{clip, count, one_line};
use crate::tui::context::ViewContext;
use crate::tui::export::{Export, command_line};
use crate::tui::keymap::{Action, key_for};
use crate::tui::theme;
use crate::vocab::Source;

pub(super) fn sources(sheet: &mut Sheet, context: &ViewContext<'_>) -> String {
    for &source in Source::ALL {
        let tick = if context.query.filter.keeps_source(source) { "[x] " } else { "[ ] " };
        sheet.offer(LineAction::ToggleSource(source));
        sheet.line([Span::raw(tick), Span::styled(source.as_str(), theme::source(source))]);
    }
    format!("Show these sources · {} toggles", key_for(Action::Select))
}

pub(super) fn export(sheet: &mut Sheet, context: &ViewContext<'_>) -> String {
    if !context.marks.list.is_empty() {
        export_items(sheet, Export::Marks, &format!("the {}", count(context.marks.list.len(), "mark")));
    }
    export_items(sheet, Export::View, &format!("this view ({})", count(context.listing.len(), "row")));
    export_items(sheet, Export::Comment, "the bug comment (verdicts and marks)");
    item(sheet, LineAction::Copy(Export::Row), "Copy this row");
    item(sheet, LineAction::CopyCommand, "Copy the command line for this view:");
    sheet.text(&one_line(&command_line(context)), theme::QUIET);
    "Export as Markdown".to_owned()
}

fn export_items(sheet: &mut Sheet, what: Export, name: &str) {
    item(sheet, LineAction::Write(what), &format!("Write {name} to a file"));
    item(sheet, LineAction::Copy(what), &format!("Copy {name}"));
}

fn item(sheet: &mut Sheet, action: LineAction, text: &str) {
    sheet.offer(action);
    sheet.line([Span::raw(text.to_owned())]);
}

pub(super) fn marks(sheet: &mut Sheet, context: &ViewContext<'_>) -> String {
    for mark in &context.marks.list {
        let entry = mark.row.entry(context.cluster);
        if let Some(entry) = entry {
            sheet.offer(LineAction::Jump { entry, machine: None });
        }
        let clock = format!("{:12} ", mark.row.time.precise_clock());
        let room = sheet.width.saturating_sub(clock.len());
        let message = context.cluster.names.line(&mark.row.message);
        let style = if entry.is_some() { theme::PLAIN } else { theme::QUIET };
        sheet.line([Span::styled(clock, theme::ACCENT), Span::styled(clip(&message, room).into_owned(), style)]);
        if !mark.note.is_empty() {
            sheet.hanging(Span::styled("           ✎ ", theme::MARK), &one_line(&mark.note), theme::MARK);
        }
    }
    sheet.blank();
    let [select, note, copy] = [Action::Select, Action::Note, Action::Copy].map(key_for);
    let advice = if context.marks.list.is_empty() {
        format!("No marks yet. In the timeline, {select} marks a row and {note} adds a note.")
    } else {
        format!("{select} removes a mark; {copy} copies them all as Markdown.")
    };
    sheet.text(&advice, theme::QUIET);
    "Marks".to_owned()
}
