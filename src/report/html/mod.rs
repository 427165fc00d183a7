//! `machline report`: one page that needs no network.
//!
//! The page is a fixed template plus one block of JSON, and its script sets only
//! `textContent`, so no text from a bundle is ever parsed as markup.

mod chart;
mod data;
mod entries;

use super::selection::Report;
use crate::timeline::Rows;
use data::PageData;

pub(super) const GENERATOR_TAG: &str = r#"<meta name="generator" content="machline">"#;
const PAGE: &str = include_str!("../../../assets/report/page.html");
const STYLE: &str = include_str!("../../../assets/report/page.css");
const SCRIPT: &str = include_str!("../../../assets/report/page.js");

pub(crate) fn page(report: Report<'_>, rows: &Rows) -> serde_json::Result<String> {
    let json = serde_json::to_string(&PageData::of(report, rows))?;
    // Nothing inside a script element can end it without a '<'.
    let json = json.replace('<', "\\u003c");
    // The data goes in last, so that a placeholder in a log line stays text.
    Ok(PAGE.replace("/*STYLE*/", STYLE).replace("/*SCRIPT*/", SCRIPT).replace("/*DATA*/", &json))
}
