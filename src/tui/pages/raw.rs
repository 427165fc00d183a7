//! `r`: the file as it is, around an entry's line.

use std::io;

use ratatui::text::Span;

use super::sheet::Sheet;
use crate::load::Place;
use crate::model::Entry;
use crate::parse::{count_newlines, split_lines};
use crate::report::short_path;
use crate::text::{clean_bytes, clip};
use crate::tui::context::ViewContext;
use crate::tui::theme;

const BYTES_AROUND: u64 = 96 << 10;
const LONGEST_ENTRY: u64 = 8 * BYTES_AROUND;
const LONGEST_LINE: usize = 4000;

pub(super) fn write(sheet: &mut Sheet, context: &ViewContext<'_>, entry: &Entry) -> String {
    if let Err(error) = lines(sheet, context, entry) {
        sheet.text(&format!("The file cannot be read again: {error}"), theme::ERROR);
    }
    format!("{}:{}", short_path(context.cluster.history.files.name(entry.file())), entry.line())
}

/// A part of a paste is shown with all that was around it.
fn place_in_whole(context: &ViewContext<'_>, entry: &Entry) -> io::Result<Place> {
    let history = &context.cluster.history;
    let (place, file) = (history.texts.place(entry), history.files.bundle.whole(entry.file()));
    if file == place.file {
        return Ok(place);
    }
    let whole = history.files.bundle.window(file, 0..u64::MAX)?;
    let line = split_lines(&whole).nth(place.line.saturating_sub(1) as usize);
    Ok(Place { file, offset: line.map_or(0, |(offset, _)| offset as u64), ..place })
}

fn lines(sheet: &mut Sheet, context: &ViewContext<'_>, entry: &Entry) -> io::Result<()> {
    let files = &context.cluster.history.files;
    let texts = &context.cluster.history.texts;
    let place = place_in_whole(context, entry)?;
    let content = files.bundle.content(place.file)?;
    let from = place.offset.saturating_sub(BYTES_AROUND);
    let to = place.offset + (place.len as u64).min(LONGEST_ENTRY) + BYTES_AROUND;
    let bytes = content.read(from..to)?;
    let own_start = ((place.offset - from) as usize).min(bytes.len());
    let first_number = place.line.saturating_sub(count_newlines(&bytes[..own_start]));
    let own = entry.line()..entry.line().saturating_add(texts.reader().get(entry).lines);

    sheet.text(files.name(entry.file()), theme::QUIET);
    let digits = (first_number.saturating_add(count_newlines(&bytes))).to_string().len();
    for (number, (offset, line)) in (first_number..=u32::MAX).zip(split_lines(&bytes)) {
        let is_own = own.contains(&number);
        if offset == 0 && from > 0 && !is_own {
            sheet.text("(earlier lines are not shown)", theme::QUIET);
            continue;
        }
        if number == entry.line() {
            sheet.start_here();
        }
        // In a file that is all one line, start at the record.
        let far_in = own_start.checked_sub(offset).filter(|&skip| skip > LONGEST_LINE / 2 && skip < line.len());
        let text = clean_bytes(&line[far_in.unwrap_or(0)..]);
        let text = clip(&text, LONGEST_LINE);
        if is_own {
            let style = theme::BOLD.patch(theme::ACCENT);
            sheet.hanging(Span::styled(format!("▶{number:digits$} "), style), &text, style);
        } else {
            sheet.hanging(Span::styled(format!(" {number:digits$} "), theme::QUIET), &text, theme::PLAIN);
        }
    }
    if to < content.len() {
        sheet.text("(later lines are not shown)", theme::QUIET);
    }
    Ok(())
}
