//! `r`: the file as it is, around an entry's line.

use std::io;

use ratatui::text::Span;

use super::Sheet;
use crate::model::Entry;
use crate::parse::{count_newlines, split_lines};
use crate::report::short_path;
use crate::text::{clean_bytes, clip};
use crate::tui::state::App;
use crate::tui::theme;

const BYTES_AROUND: u64 = 96 << 10;
const LONGEST_LINE: usize = 4000;

pub(super) fn write(sheet: &mut Sheet, app: &App, entry: &Entry) -> String {
    if let Err(error) = lines(sheet, app, entry) {
        sheet.text(&format!("The file cannot be read again: {error}"), theme::ERROR);
    }
    format!("{}:{}", short_path(app.cluster.history.files.name(entry.file())), entry.line())
}

fn lines(sheet: &mut Sheet, app: &App, entry: &Entry) -> io::Result<()> {
    let (files, texts) = (&app.cluster.history.files, &app.cluster.history.texts);
    let (place, content) = (texts.place(entry), files.bundle.content(entry.file())?);
    let (from, to) = (
        place.offset.saturating_sub(BYTES_AROUND),
        place.offset + (place.len as u64).min(8 * BYTES_AROUND) + BYTES_AROUND,
    );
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
        } else if number == entry.line() {
            sheet.start = sheet.lines.len();
        }
        // In a file that is all one line, start at the record.
        let far_in = own_start.checked_sub(offset).filter(|&skip| skip > LONGEST_LINE / 2 && skip < line.len());
        let text = clean_bytes(&line[far_in.unwrap_or(0)..]);
        let (sign, style) = if is_own { ("▶", theme::BOLD.patch(theme::ACCENT)) } else { (" ", theme::PLAIN) };
        sheet.hanging(
            Span::styled(format!("{sign}{number:digits$} "), if is_own { style } else { theme::QUIET }),
            &clip(&text, LONGEST_LINE),
            style,
        );
    }
    if to < content.len() {
        sheet.text("(later lines are not shown)", theme::QUIET);
    }
    Ok(())
}
