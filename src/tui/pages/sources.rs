//! `P`: each source's time span, and everything that could not be read.

use ratatui::text::Span;

use super::Sheet;
use crate::report::sources::Sources;
use crate::text::count;
use crate::tui::state::App;
use crate::tui::theme;

pub(super) fn write(sheet: &mut Sheet, app: &App) -> String {
    let cluster = &*app.cluster;
    let rows = cluster.rows_so_far();
    let sources = Sources::of(cluster, &rows);
    let row = |source: &str, files: &str, [entries, first, last]: [String; 3]| {
        format!("{source:11}{files:>6}{entries:>10}  {first:21}{last}")
    };
    sheet.heading(row("Source", "files", ["entries", "first", "last"].map(str::to_owned)));
    for (source, (files, tally)) in sources.by_source() {
        sheet.line([Span::styled(row(source.as_str(), &files.to_string(), tally.cells()), theme::source(source).1)]);
    }
    sheet.blank();
    let loading = if app.is_loading() { " The rest is still loading." } else { "" };
    sheet.text(
        &format!(
            "{} counted once. What is outside a source's span may have happened unseen.{loading}",
            count(sources.duplicates, "duplicate")
        ),
        theme::QUIET,
    );

    sheet.heading(count(sources.problems.len(), "problem"));
    sources
        .problems
        .iter()
        .for_each(|problem| sheet.hanging(Span::styled("! ", theme::WARNING), &problem.to_string(), theme::PLAIN));
    app.marks.trouble().into_iter().for_each(|trouble| sheet.text(trouble, theme::WARNING));
    if !sources.skipped.is_empty() {
        sheet.heading("Skipped, not about machines");
        sources.skipped.iter().take(1000).for_each(|file| sheet.text(file, theme::QUIET));
    }
    "Sources".to_owned()
}
