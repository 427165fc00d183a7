//! Going through a namespace's list of Events a few megabytes at a time, so that a long one is never in memory whole.

use std::io;

use memchr::memmem;

use super::content::Content;
use super::files::Files;
use crate::model::FileId;
use crate::parse::document;

const WINDOW_BYTES: u64 = 2 << 20;
/// Ends the line before each item of a list that `oc` wrote.
const ITEM_START: &[u8] = b"\n- ";

/// Each window holds whole items. A list that is laid out any other way than `oc`'s comes in one.
pub(super) fn each_window(files: &Files, file: FileId, mut visit: impl FnMut(&Content<'_>)) -> io::Result<()> {
    let len = files.bundle.content(file)?.len();
    let (mut start, mut size, mut lines_above) = (0, WINDOW_BYTES, 0);
    while !files.progress.is_cancelled() {
        let bytes = files.bundle.window(file, start..start.saturating_add(size))?;
        let is_last = start + bytes.len() as u64 >= len;
        let can_be_cut = start > 0 || document::is_laid_out_by_oc(&bytes);
        let end = match memmem::rfind(&bytes, ITEM_START) {
            _ if is_last => bytes.len(),
            Some(cut) if can_be_cut => cut + 1,
            _ => {
                size = if can_be_cut { size * 2 } else { len };
                continue;
            }
        };
        let content = match start {
            0 => Content::new(files, file, &bytes[..end]),
            _ => Content::further_down(files, file, &bytes[..end], start, lines_above),
        };
        visit(&content);
        if is_last {
            break;
        }
        (start, size, lines_above) = (start + end as u64, WINDOW_BYTES, content.lines_through());
    }
    Ok(())
}
