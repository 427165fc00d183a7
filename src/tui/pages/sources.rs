//! `P`: each source's time span, and everything that could not be read.

use ratatui::text::Span;

use super::sheet::Sheet;
use crate::cluster::Sources;
use crate::text::count;
use crate::tui::context::ViewContext;
use crate::tui::theme;

const MOST_SKIPPED: usize = 1000;

pub(super) fn write(sheet: &mut Sheet, context: &ViewContext<'_>) -> String {
    let cluster = context.cluster;
    let rows = cluster.rows_so_far();
    let sources = Sources::of(cluster, rows);
    let row = |source: &str, files: &str, [entries, first, last]: [String; 3]| {
        format!("{source:11}{files:>6}{entries:>10}  {first:21}{last}")
    };
    sheet.heading(row("Source", "files", ["entries", "first", "last"].map(str::to_owned)));
    for (source, (files, tally)) in sources.by_source() {
        sheet.line([Span::styled(row(source.as_str(), &files.to_string(), tally.cells()), theme::source(source))]);
    }
    sheet.blank();
    let loading = if context.is_loading() { " The rest is still loading." } else { "" };
    sheet.text(
        &format!(
            "{} counted once. What is outside a source's span may have happened unseen.{loading}",
            count(sources.duplicates, "duplicate")
        ),
        theme::QUIET,
    );

    sheet.heading(count(sources.problems.len(), "problem"));
    for problem in sources.problems.iter() {
        sheet.hanging(Span::styled("! ", theme::WARNING), &problem.to_string(), theme::PLAIN);
    }
    if let Some(trouble) = context.marks.trouble() {
        sheet.text(trouble, theme::WARNING);
    }
    if !sources.skipped.is_empty() {
        sheet.heading("Skipped, not about machines");
        for file in sources.skipped.iter().take(MOST_SKIPPED) {
            sheet.text(file, theme::QUIET);
        }
    }
    "Sources".to_owned()
}
