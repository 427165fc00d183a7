//! `r`: the file as it is, around an entry's line.

use std::io;

use ratatui::text::Span;

use super::sheet::Sheet;
use crate::cluster::FileExcerpt;
use crate::model::Entry;
use crate::report::short_path;
use crate::text::{clean_bytes, clip, count_newlines, split_lines};
use crate::tui::context::ViewContext;
use crate::tui::theme;

const BYTES_AROUND: u64 = 96 << 10;
const LONGEST_LINE: usize = 4000;

pub(super) fn write(sheet: &mut Sheet, context: &ViewContext<'_>, entry: &Entry) -> String {
    if let Err(error) = lines(sheet, context, entry) {
        sheet.text(&format!("The file cannot be read again: {error}"), theme::ERROR);
    }
    format!("{}:{}", short_path(context.cluster.file(entry.file()).name), entry.line())
}

fn lines(sheet: &mut Sheet, context: &ViewContext<'_>, entry: &Entry) -> io::Result<()> {
    let FileExcerpt { bytes, first_line, entry_start, has_more_before, has_more_after } =
        context.cluster.surroundings(entry, BYTES_AROUND)?;
    let own = entry.line()..entry.line().saturating_add(context.cluster.texts().reader().get(entry).lines);

    sheet.text(context.cluster.file(entry.file()).name, theme::QUIET);
    let digits = (first_line.saturating_add(count_newlines(&bytes))).to_string().len();
    for (number, (offset, line)) in (first_line..=u32::MAX).zip(split_lines(&bytes)) {
        let is_own = own.contains(&number);
        if offset == 0 && has_more_before && !is_own {
            sheet.text("(earlier lines are not shown)", theme::QUIET);
            continue;
        }
        if number == entry.line() {
            sheet.start_here();
        }
        // In a file that is all one line, start at the record.
        let far_in = entry_start.checked_sub(offset).filter(|&skip| skip > LONGEST_LINE / 2 && skip < line.len());
        let text = clean_bytes(&line[far_in.unwrap_or(0)..]);
        let text = clip(&text, LONGEST_LINE);
        if is_own {
            let style = theme::BOLD.patch(theme::ACCENT);
            sheet.hanging(Span::styled(format!("▶{number:digits$} "), style), &text, style);
        } else {
            sheet.hanging(Span::styled(format!(" {number:digits$} "), theme::QUIET), &text, theme::PLAIN);
        }
    }
    if has_more_after {
        sheet.text("(later lines are not shown)", theme::QUIET);
    }
    Ok(())
}
