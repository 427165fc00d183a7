//! `K`: the object that a row is from, or that its Event is about, with its earlier revisions.

use super::sheet::Sheet;
use crate::cluster::Cluster;
use crate::cluster::view::{NEVER_OPENED, Place, is_never_opened};
use crate::model::Entry;
use crate::text::count;
use crate::tui::context::ViewContext;
use crate::tui::theme;

/// Long lists that bury the fields worth reading.
const BULKY: [&str; 2] = ["managedFields:", "images:"];
const MOST_LINES: usize = 20_000;
/// A day's recording can hold thousands.
const MOST_REVISIONS: usize = 50;

pub(super) fn write(sheet: &mut Sheet, context: &ViewContext<'_>, entry: &Entry) -> String {
    let cluster = context.cluster;
    let Some(object) = cluster.object_of_row(entry) else {
        sheet.text("This row is neither from an object nor an Event about one.", theme::PLAIN);
        return "Object".to_owned();
    };
    let kind = object.title.split(' ').next().unwrap_or_default();
    if is_never_opened(kind) {
        sheet.text(&format!("{NEVER_OPENED}."), theme::PLAIN);
    } else if object.revisions.is_empty() {
        sheet.text("It is not in these files. It was not collected, or it was gone by then.", theme::PLAIN);
    }
    write_revisions(sheet, cluster, kind, &object.revisions);
    match object.revisions.len() {
        0 | 1 => object.title,
        several => format!("{}, {}", object.title, count(several, "revision")),
    }
}

/// `revisions` are newest first.
pub(super) fn write_revisions(sheet: &mut Sheet, cluster: &Cluster, kind: &str, revisions: &[Place]) {
    for (age, &place) in revisions.iter().enumerate().take(MOST_REVISIONS) {
        sheet.heading(if age == 0 { kind.to_owned() } else { format!("{kind}, as it was before") });
        sheet.text(&format!("{}:{}", cluster.file(place.file).name, place.line), theme::QUIET);
        if let Some(changes) = revisions.get(age + 1).and_then(|&older| cluster.changes_between(older, place)) {
            sheet.text(&format!("Changed: {changes}"), theme::ACCENT);
        }
        match cluster.text_at(place) {
            Ok(text) => object(sheet, &text),
            Err(error) => sheet.text(&format!("It cannot be read again: {error}"), theme::ERROR),
        }
    }
    if let Some(older @ 1..) = revisions.len().checked_sub(MOST_REVISIONS) {
        sheet.heading(format!("The timeline has the changes of {}", count(older, "older revision")));
    }
}

fn object(sheet: &mut Sheet, text: &str) {
    let pretty = serde_json::from_str::<serde_json::Value>(text).ok().map(|json| format!("{json:#}"));
    let mut hidden_below = None;
    for line in crate::text::clean(pretty.as_deref().unwrap_or(text)).lines().take(MOST_LINES) {
        let indent = line.len() - line.trim_start().len();
        let content = line.trim();
        if hidden_below.is_some_and(|level| indent > level || (indent == level && content.starts_with("- "))) {
            continue;
        }
        if BULKY.contains(&content) {
            hidden_below = Some(indent);
            sheet.text(&format!("{line} (not shown)"), theme::QUIET);
        } else {
            hidden_below = None;
            sheet.text(line, theme::PLAIN);
        }
    }
}
