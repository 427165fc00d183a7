//! The parts of the page that can be read without a script: the headline, the findings and what was not read.
//!
//! Invariant: every text goes through `text`, which cuts and escapes it.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::narrowing::{Narrowed, NarrowedFinding};
use super::room::{Room, cut};
use crate::cluster::view::Evidence;
use crate::model::Problem;
use crate::report::escape::xml;
use crate::report::finding::FindingView;
use crate::report::selection::Report;
use crate::text::{count, list_all};
use crate::vocab::Severity;

const ROOM_FOR_FINDINGS: usize = 400_000;
const ROOM_FOR_PROBLEMS: usize = 30_000;
const LONGEST_TEXT: usize = 2000;
const LONGEST_QUOTE: usize = 500;
const MACHINES_NAMED: usize = 12;
/// The first finding shows its evidence without a click, and so do errors, up to this many.
const FINDINGS_OPENED: usize = 3;

fn text(text: &str) -> String {
    xml(&cut(text, LONGEST_TEXT))
}

fn paragraph(class: &str, words: &str) -> String {
    format!("<p class=\"{class}\">{}</p>\n", text(words))
}

/// A link to a view of the page. `address.js` reads it.
fn view_link(key: &str, value: &str, inner_html: &str) -> String {
    let value = cut(value, LONGEST_TEXT);
    format!("<a href=\"#{key}={}&amp;key=1\">{inner_html}</a>", utf8_percent_encode(&value, NON_ALPHANUMERIC))
}

pub(super) fn title(report: Report<'_>) -> String {
    format!("<title>machline: {}</title>", text(&report.cluster.describe()))
}

pub(super) fn headline(report: Report<'_>, narrowed: &Narrowed<'_>) -> String {
    let headline = text(&report.headline());
    if narrowed.conditions.is_empty() {
        return format!("<p id=\"headline\">{headline}</p>");
    }
    format!(
        "<p id=\"headline\">The whole cluster: {headline}</p>\n\
         <p id=\"narrowed\" class=\"notice\">This page is narrowed to entries {}.</p>",
        text(&list_all(&narrowed.conditions))
    )
}

pub(super) fn findings(report: Report<'_>, narrowed: &Narrowed<'_>) -> String {
    let mut html = String::new();
    let (mut room, mut shown) = (Room::new(ROOM_FOR_FINDINGS), 0);
    for each in &narrowed.findings {
        let is_open = shown < FINDINGS_OPENED && (shown == 0 || each.finding.severity == Severity::Error);
        let article = article(report, each, is_open);
        if !room.spend(article.len()) {
            break;
        }
        html += &article;
        shown += 1;
    }
    if shown < narrowed.findings.len() {
        let more = count(narrowed.findings.len() - shown, "lesser finding");
        html += &paragraph("notice", &format!("There is no room here for {more}. `machline diagnose` lists them all."));
    }
    let checked = report.cluster.checked();
    if narrowed.findings_left_out > 0 {
        let others = count(narrowed.findings_left_out, "finding");
        let own = if narrowed.findings.is_empty() { "Nothing was found within these filters. " } else { "" };
        html += &paragraph("notice", &format!("{own}This page leaves out {others} about other machines or times."));
    } else if narrowed.findings.is_empty() {
        html += &paragraph("", checked.in_place_of_findings());
    }
    html + &format!("<p id=\"checked\" class=\"quiet\">{}</p>", text(&checked.sentences().join(" ")))
}

fn article(report: Report<'_>, narrowed: &NarrowedFinding, is_open: bool) -> String {
    let finding = &narrowed.finding;
    let view = FindingView::of(report.cluster, finding);
    let (severity, doubt) = (finding.severity, view.doubt);
    let mut html = format!(
        "<article class=\"finding {severity}\">\n<h3><span class=\"severity\">{severity}</span> {}{doubt}</h3>\n",
        text(&view.title)
    );
    html += &paragraph("", &finding.summary);
    html += &machine_links(report, &finding.machines);
    for (label, line) in view.labelled_lines() {
        html += &paragraph("quiet", &format!("{label}: {line}"));
    }
    if !finding.evidence.is_empty() {
        let open = if is_open { " open" } else { "" };
        html += &format!("<details{open}><summary>Evidence ({})</summary><ol>\n", finding.evidence.len());
        for each in &finding.evidence {
            html += &evidence(report, each);
        }
        html += "</ol></details>\n";
    }
    if narrowed.evidence_left_out > 0 {
        let lines = count(narrowed.evidence_left_out, "line");
        html += &paragraph("quiet", &format!("The filters leave out {lines} of its evidence."));
    }
    html + "</article>\n"
}

fn machine_links(report: Report<'_>, names: &[String]) -> String {
    let mut links = Vec::new();
    for name in names.iter().take(MACHINES_NAMED) {
        links.push(view_link("machine", name, &text(report.cluster.names.short(name))));
    }
    if names.len() > MACHINES_NAMED {
        links.push(format!("and {} more", names.len() - MACHINES_NAMED));
    }
    if links.is_empty() { String::new() } else { format!("<p class=\"machines\">{}</p>\n", links.join(" ")) }
}

fn evidence(report: Report<'_>, evidence: &Evidence) -> String {
    let (cluster, row) = (report.cluster, &evidence.entry);
    let id = format!("{}:{}:{}", cluster.file(row.file()).name, row.line(), cluster.record(row));
    let time = if evidence.dated { evidence.time.date_and_clock() } else { "undated".to_owned() };
    let quote = text(&cut(evidence.message.lines().next().unwrap_or_default(), LONGEST_QUOTE));
    format!(
        "<li class=\"evidence\">{} <span class=\"place\">{}:{}</span></li>\n",
        view_link("entry", &id, &format!("<time>{time}</time> <span>{quote}</span>")),
        text(&evidence.file),
        evidence.line
    )
}

pub(super) fn problems(problems: &[Problem], narrowed: &Narrowed<'_>) -> String {
    if problems.is_empty() {
        return String::new();
    }
    let mut html = "<section id=\"problems\"><h2>Not read</h2><ul>\n".to_owned();
    let (mut room, mut shown) = (Room::new(ROOM_FOR_PROBLEMS), 0);
    for problem in problems.iter().map(Problem::to_string).filter(|problem| !narrowed.hides(problem)) {
        let item = format!("<li>{}</li>\n", text(&problem));
        if !room.spend(item.len()) {
            break;
        }
        html += &item;
        shown += 1;
    }
    if shown < problems.len() {
        html += &format!("<li>There are {} more, which `machline sources` lists.</li>\n", problems.len() - shown);
    }
    html + "</ul></section>"
}
