//! `machline report`: one page that needs no network.
//!
//! The verdict is plain HTML, since bug trackers block scripts. The rest is one block of JSON, which the page's script
//! shows as text nodes only. So no text from a bundle is ever parsed as markup.

mod chart;
mod choice;
mod data;
mod entries;
mod machines;
mod narrowing;
mod room;
mod verdict;

use data::PageData;
use narrowing::Narrowed;
use room::{Room, in_script};

use super::selection::Report;
use crate::cluster::view::{Filter, Rows};

pub(super) const GENERATOR_TAG: &str = r#"<meta name="generator" content="machline">"#;
const PAGE: &str = include_str!("../../../assets/report/page.html");
const STYLE: &str = include_str!("../../../assets/report/page.css");
/// In this order they make one script.
const SCRIPTS: [&str; 6] = [
    include_str!("../../../assets/report/data.js"),
    include_str!("../../../assets/report/address.js"),
    include_str!("../../../assets/report/axis.js"),
    include_str!("../../../assets/report/machines.js"),
    include_str!("../../../assets/report/timeline.js"),
    include_str!("../../../assets/report/main.js"),
];

/// What bug trackers and mail accept without complaint.
const PAGE_BYTES: usize = 2_000_000;

/// `rows` are those that passed `filter`.
pub(crate) fn page(report: Report<'_>, filter: &Filter, rows: &Rows) -> serde_json::Result<String> {
    let narrowed = Narrowed::of(report, filter);
    // Each placeholder begins with `<`, which the text that fills an earlier one never holds.
    let page = PAGE
        .replace("<!--STYLE-->", &format!("<style>\n{STYLE}</style>"))
        .replace("<!--SCRIPT-->", &format!("<script>\n{}</script>", SCRIPTS.concat()))
        .replace("<!--TITLE-->", &verdict::title(report))
        .replace("<!--HEADLINE-->", &verdict::headline(report, &narrowed))
        .replace("<!--FINDINGS-->", &verdict::findings(report, &narrowed))
        .replace("<!--PROBLEMS-->", &verdict::problems(rows.timeline().problems(), &narrowed));
    let data = PageData::of(report, &narrowed, rows, Room::new(PAGE_BYTES.saturating_sub(page.len())));
    Ok(page.replace("<!--DATA-->", &in_script(&data)?))
}
