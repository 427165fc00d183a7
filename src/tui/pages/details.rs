//! One entry in full: its message, where it is from, why it is a machine's, and its fields.

use std::sync::LazyLock;

use ratatui::text::{Line, Span};
use regex::Regex;

use super::Sheet;
use crate::model::{Entry, Form};
use crate::parse::document::{self, Syntax, Value};
use crate::text::{clean, clip, one_line};
use crate::tui::keymap::{Action, key_for};
use crate::tui::state::App;
use crate::tui::theme;
use crate::vocab::{Source, Via};

/// Past this a message or record is cut; the raw view has the rest.
const LONGEST: usize = 32 << 10;
const MOST_LINKS: usize = 12;

/// klog's `key="value"` and `"key"="value"`, also with a JSON value.
static KEY_VALUE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"(?:^|[ \t])(?:"([^"=]+)"|([A-Za-z][A-Za-z0-9_.-]*))=("(?:[^"\\]|\\.)*"|\{[^ ]*\}|[^ \t\n]+)"#).ok()
});

/// For the details pane.
pub(in crate::tui) fn lines(app: &App, entry: &Entry, width: usize) -> Vec<Line<'static>> {
    let mut sheet = Sheet::new(width);
    write(&mut sheet, app, entry);
    sheet.lines
}

fn reason(via: Via) -> &'static str {
    match via {
        Via::Name => "the entry names the Machine",
        Via::Node => "the entry names its Node",
        Via::Instance => "the entry names its instance",
        Via::Address => "the entry has an address that it held at that time",
        Via::Csr => "the entry names one of its CSRs",
        Via::Host => "it wrote this line itself",
        Via::Request => "the entry shares a request id with one of its own",
        Via::Timing => "inferred: nothing here names it, but the time fits",
    }
}

pub(super) fn write(sheet: &mut Sheet, app: &App, entry: &Entry) -> String {
    let history = &app.cluster.history;
    let mut texts = history.texts.reader();
    let text = texts.get(entry);
    let (message, component) = (clip(&text.message, LONGEST).into_owned(), text.component.into_owned());
    // The first lines of a stack trace are enough until the facts have been given.
    let (opening, rest) = message.match_indices('\n').nth(3).map_or((&*message, ""), |(at, _)| message.split_at(at));
    sheet.text(opening, theme::PLAIN);
    if let Some(mark) = app.marks.on(&app.cluster, entry).filter(|mark| !mark.note.is_empty()) {
        sheet.hanging(Span::styled("note      ", theme::MARK), &one_line(&mark.note), theme::MARK);
    }
    sheet.field("file", &format!("{}:{}", history.files.name(entry.file()), entry.line()));
    let links = app.links(entry);
    for link in links.iter().take(MOST_LINKS) {
        sheet.field("machine", &format!("{}: {}", app.short_name(link.machine), reason(link.via)));
    }
    if links.len() > MOST_LINKS {
        sheet.field("", &format!("and {} more", links.len() - MOST_LINKS));
    }
    let harmless = if entry.is_harmless() && entry.level() > crate::vocab::Level::Info {
        ", but healthy clusters log it too"
    } else {
        ""
    };
    sheet.field("from", &format!("{component} ({}), level {}{harmless}", entry.source(), entry.level()));
    sheet.field("time", &entry.time().to_string());
    if let Some(fold) = app.listing.fold_at(app.cursor).filter(|fold| fold.count > 1 && app.current() == Some(*entry)) {
        sheet.field(
            "repeats",
            &format!(
                "{} times until {}; {} unfolds them",
                fold.count,
                fold.last.precise_clock(),
                key_for(Action::Unfold)
            ),
        );
    }
    let cites = |finding: &&crate::diagnose::Finding| finding.parts.iter().any(|part| part.evidence.contains(entry));
    if app.evidence.contains(&entry.key()) {
        app.cluster.findings().iter().filter(cites).for_each(|finding| sheet.field("evidence", &finding.title()));
    }
    if !rest.is_empty() {
        sheet.heading("The rest of the message");
        sheet.text(&rest[1..], theme::PLAIN);
    }

    let place = history.texts.place(entry);
    let is_record = matches!(entry.source(), Source::Cloud | Source::Event | Source::Audit) && place.len <= 4 * LONGEST;
    let record = if is_record {
        texts.raw(place).map(|raw| String::from_utf8_lossy(raw).into_owned()).unwrap_or_default()
    } else {
        String::new()
    };
    if !record.is_empty() {
        sheet.heading("Record");
        structured(sheet, &record);
    } else if entry.form() == Form::Lines && message.starts_with('{') {
        sheet.heading("Fields");
        structured(sheet, &message);
    } else {
        key_values(sheet, &message);
    }
    history.milestone_at(entry).map_or("Details".to_owned(), |milestone| format!("Details · {}", milestone.label()))
}

fn structured(sheet: &mut Sheet, text: &str) {
    match document::parse(text, Syntax::of(text.as_bytes())) {
        Ok(value @ Value::Map(_)) => tree(sheet, &value, 0),
        _ => sheet.text(&clean(text), theme::PLAIN),
    }
}

fn tree(sheet: &mut Sheet, value: &Value<'_>, depth: usize) {
    let numbered = value.items().iter().enumerate().map(|(index, item)| (index.to_string(), item));
    for (key, child) in value.fields().iter().map(|(key, child)| (one_line(key), child)).chain(numbered) {
        labelled(sheet, &key, child, depth);
    }
}

fn labelled(sheet: &mut Sheet, key: &str, value: &Value<'_>, depth: usize) {
    let lead = Span::styled(format!("{}{}: ", "  ".repeat(depth.min(12)), clip(key, 40)), theme::ACCENT);
    // `lookup-events` and Azure wrap JSON in a string.
    let inner = value
        .text()
        .filter(|text| text.starts_with('{') && depth < 12)
        .and_then(|text| document::parse(text, Syntax::Json).ok());
    match inner.as_ref().unwrap_or(value) {
        Value::Null => {}
        Value::Text(text) => sheet.hanging(lead, &clean(text), theme::PLAIN),
        Value::List(items) if items.len() == 1 => labelled(sheet, key, &items[0], depth),
        nested => {
            sheet.line([lead]);
            tree(sheet, nested, depth + 1);
        }
    }
}

fn key_values(sheet: &mut Sheet, message: &str) {
    let Some(pattern) = message.contains('=').then(|| KEY_VALUE.as_ref()).flatten() else { return };
    let pairs: Vec<_> = pattern
        .captures_iter(message)
        .filter_map(|pair| Some((pair.get(1).or(pair.get(2))?.as_str(), pair.get(3)?.as_str())))
        .collect();
    if pairs.len() > 1 {
        sheet.heading("Fields");
        for (key, value) in pairs {
            labelled(
                sheet,
                key,
                &Value::Text(serde_json::from_str::<String>(value).unwrap_or_else(|_| value.to_owned()).into()),
                0,
            );
        }
    }
}
