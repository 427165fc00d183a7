//! The parts of the page that can be read without a script: the headline, the findings and what was not read.
//!
//! Invariant: every text goes through `text`, which cuts and escapes it.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use rustc_hash::FxHashMap;

use super::narrowing::{Narrowed, NarrowedFinding};
use super::room::{Room, cut};
use crate::cluster::view::{Evidence, Finding, Incident, Outcome, Standing, Step, Stretch, Waterfall};
use crate::model::Problem;
use crate::report::axis::Axis;
use crate::report::escape::xml;
use crate::report::finding::{FindingView, in_a_line};
use crate::report::selection::Report;
use crate::text::{capitalised, count, list_all};

const ROOM_FOR_FINDINGS: usize = 400_000;
const ROOM_FOR_PROBLEMS: usize = 30_000;
const LONGEST_TEXT: usize = 2000;
const LONGEST_QUOTE: usize = 500;
const MACHINES_NAMED: usize = 12;
const MOST_MACHINES: usize = 1000;
const MOST_PARTS: usize = 60;
/// What is wrong now shows its evidence without a click, up to this many findings.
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
    let (status, words) = (report.cluster.status(), report.cluster.headline());
    let words = text(&if narrowed.hides(words) { capitalised(status.as_str()) } else { words.to_owned() });
    let whole = if narrowed.conditions.is_empty() { "" } else { "The whole cluster: " };
    let about = text(&report.about_cluster());
    let mut html =
        format!("<p id=\"headline\">{whole}<strong class=\"{status}\">{words}</strong> <span>{about}</span></p>\n");
    if !narrowed.conditions.is_empty() {
        let conditions = text(&list_all(&narrowed.conditions));
        html += &format!("<p id=\"narrowed\" class=\"notice\">This page is narrowed to entries {conditions}.</p>");
    }
    html
}

pub(super) fn findings(report: Report<'_>, narrowed: &Narrowed<'_>) -> String {
    let mut html = String::new();
    let (mut room, mut shown, mut standing) = (Room::new(ROOM_FOR_FINDINGS), 0, None);
    let findings: Vec<Finding> = narrowed.findings.iter().map(|each| each.finding.clone()).collect();
    let by_id: FxHashMap<&str, &NarrowedFinding> = narrowed.findings.iter().map(|it| (&*it.finding.id, it)).collect();
    for incident in Incident::all(&findings) {
        let is_open = shown < FINDINGS_OPENED && incident.standing() == Standing::Lasts;
        let mut effects = String::new();
        for effect in &incident.effects {
            let (line, own) =
                (text(&in_a_line(report.cluster, effect)), article(report, by_id[&*effect.id], "", false));
            effects += &format!("<details class=\"effect\"><summary>Effect: {line}</summary>\n{own}</details>\n");
        }
        let article = article(report, by_id[&*incident.cause.id], &effects, is_open);
        if !room.spend(article.len()) {
            break;
        }
        if standing.replace(incident.standing()) != Some(incident.standing()) {
            html += &format!("<h2>{}</h2>\n", incident.standing().heading());
        }
        html += &article;
        shown += 1 + incident.effects.len();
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
    let waterfall = report.cluster.all_episodes().waterfall.as_ref().filter(|_| narrowed.conditions.is_empty());
    html.extend(waterfall.map(|waterfall| self::waterfall(report, waterfall)));
    html + &format!("<p id=\"checked\" class=\"quiet\">{}</p>", text(&checked.sentences().join(" ")))
}

fn waterfall(report: Report<'_>, waterfall: &Waterfall) -> String {
    let (axis, now) = (Axis::over(waterfall.period), report.cluster.gathered_at());
    let percent = |time| axis.position(time) * 100.0;
    let mut html = format!(
        "<details id=\"waterfall\"{}><summary>{}</summary>\n",
        if waterfall.has_ended { "" } else { " open" },
        text(&waterfall.heading(now))
    );
    for part in waterfall.parts.iter().take(MOST_PARTS) {
        let mut bars = String::new();
        for Stretch { phase, period } in part.drawing.stretches.iter().take(MOST_PARTS) {
            let (look, left, width) = (phase.look, percent(period.from), percent(period.until) - percent(period.from));
            bars += &format!(
                "<span class=\"segment\" data-look=\"{look}\" style=\"left:{left:.1}%;width:{width:.1}%\"></span>"
            );
        }
        bars.extend(
            part.done.map(|done| format!("<span class=\"ending ready\" style=\"left:{:.1}%\">●</span>", percent(done))),
        );
        html += &format!(
            "<div class=\"part{}\"><span>{}</span><span class=\"state\">{}</span><div class=\"bar\">{bars}</div>\
             <span class=\"quiet\">{}</span></div>\n",
            if part.outcome == Outcome::Unwell { " error" } else { "" },
            text(&part.name),
            part.done.map_or(part.outcome.to_string(), |done| done.clock()),
            text(part.words.as_deref().unwrap_or_default()),
        );
    }
    html + "</details>\n"
}

fn article(report: Report<'_>, narrowed: &NarrowedFinding, effects_html: &str, is_open: bool) -> String {
    let finding = &narrowed.finding;
    let view = FindingView::of(report.cluster, finding);
    let (severity, doubt, id) = (finding.severity, view.doubt, &finding.id);
    let past = if Standing::of(finding) == Standing::Over { " over" } else { "" };
    let mut html = format!(
        "<article id=\"finding-{id}\" class=\"finding {severity}{past}\" tabindex=\"-1\">\n\
         <h3><span class=\"severity\">{severity}</span> {}{doubt}</h3>\n",
        text(&view.title)
    );
    html += &paragraph("", &finding.summary);
    html += effects_html;
    html += &machine_links(report, &finding.machines);
    let mut causes = report.cluster.findings().iter().filter(|cause| finding.because.contains(&cause.id));
    for (label, line) in view.labelled_lines() {
        // The lines of the causes come first.
        let words = match causes.next() {
            Some(cause) => view_link("finding", &cause.id, &text(&line.text)),
            None => text(&line.text),
        };
        let command = line.command.as_ref().map(|command| format!("<code>{}</code>", text(command)));
        html += &format!("<p class=\"quiet\">{label}: {}</p>\n", Step { text: words, command });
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
    let links = |names: &[String]| {
        let link = |name: &String| view_link("machine", name, &text(report.cluster.names.short(name)));
        format!("<p class=\"machines\">{}</p>\n", Vec::from_iter(names.iter().take(MOST_MACHINES).map(link)).join(" "))
    };
    match names.split_at_checked(MACHINES_NAMED) {
        _ if names.is_empty() => String::new(),
        Some((first, rest)) if !rest.is_empty() => {
            format!("{}<details><summary>and {} more</summary>{}</details>\n", links(first), rest.len(), links(rest))
        }
        _ => links(names),
    }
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
