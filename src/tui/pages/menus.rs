//! The small lists to choose from: sources, exports and marks.

use ratatui::text::Span;

use super::{Sheet, Target};
use crate::text::{clip, count, one_line};
use crate::tui::export::Export;
use crate::tui::keymap::{Action, key_for};
use crate::tui::state::App;
use crate::tui::theme;
use crate::vocab::Source;

pub(super) fn sources(sheet: &mut Sheet, app: &App) -> String {
    for &source in Source::ALL {
        let tick = if app.view.filter.keeps_source(source) { "[x] " } else { "[ ] " };
        sheet.target(Target::Source(source));
        sheet.line([Span::raw(tick), Span::styled(source.as_str(), theme::source(source).1)]);
    }
    format!("Show these sources · {} toggles", key_for(Action::Select))
}

pub(super) fn export(sheet: &mut Sheet, app: &App) -> String {
    let mut item = |target, text: String| {
        sheet.target(target);
        sheet.line([Span::raw(text)]);
    };
    let marks =
        (!app.marks.list.is_empty()).then(|| (Export::Marks, format!("the {}", count(app.marks.list.len(), "mark"))));
    for (what, name) in
        marks.into_iter().chain([(Export::View, format!("this view ({})", count(app.listing.len(), "row")))])
    {
        item(Target::Write(what), format!("Write {name} to a file"));
        item(Target::Copy(what), format!("Copy {name}"));
    }
    item(Target::Copy(Export::Row), "Copy this row".to_owned());
    item(Target::CopyCommand, "Copy the command line for this view:".to_owned());
    sheet.text(&one_line(&app.command_line()), theme::QUIET);
    "Export as Markdown".to_owned()
}

pub(super) fn marks(sheet: &mut Sheet, app: &App) -> String {
    for mark in &app.marks.list {
        let entry = mark.entry(&app.cluster);
        entry.into_iter().for_each(|entry| sheet.target(Target::Entry(entry, None)));
        let message = one_line(&app.cluster.names.elide(&mark.message));
        let style = if entry.is_some() { theme::PLAIN } else { theme::QUIET };
        sheet.line([
            Span::styled(format!("{:12} ", mark.time.precise_clock()), theme::ACCENT),
            Span::styled(clip(&message, sheet.width.saturating_sub(13)).into_owned(), style),
        ]);
        if !mark.note.is_empty() {
            sheet.hanging(Span::styled("           ✎ ", theme::MARK), &one_line(&mark.note), theme::MARK);
        }
    }
    sheet.blank();
    let [select, note, copy] = [Action::Select, Action::Note, Action::Copy].map(key_for);
    let advice = if app.marks.list.is_empty() {
        format!("No marks yet. In the timeline, {select} marks a row and {note} adds a note.")
    } else {
        format!("{select} removes a mark; {copy} copies them all as Markdown.")
    };
    sheet.text(&advice, theme::QUIET);
    "Marks".to_owned()
}
