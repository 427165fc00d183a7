//! One entry in full: its message, where it is from, why it is a machine's, and its fields.

use std::sync::LazyLock;

use ratatui::text::{Line, Span};
use regex::Regex;

use super::sheet::Sheet;
use crate::cluster::view::document::{self, Syntax, Value};
use crate::model::{Entry, Form};
use crate::text::{Unmasked, clean, clip, one_line};
use crate::tui::context::ViewContext;
use crate::tui::keymap::{Action, key_for};
use crate::tui::theme;
use crate::vocab::{Level, Source, Via};

/// Past this a message or record is cut; the raw view has the rest.
const LONGEST: usize = 32 << 10;
const LONGEST_RECORD: usize = 4 * LONGEST;
const LONGEST_KEY: usize = 40;
const MOST_LINKS: usize = 12;
const DEEPEST_INDENT: usize = 12;
/// The first lines of a stack trace are enough until the facts have been given.
const OPENING_LINES: usize = 4;

/// klog's `key="value"` and `"key"="value"`, also with a JSON value.
static KEY_VALUE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"(?:^|[ \t])(?:"([^"=]+)"|([A-Za-z][A-Za-z0-9_.-]*))=("(?:[^"\\]|\\.)*"|\{[^ ]*\}|[^ \t\n]+)"#).ok()
});

/// For the details pane.
pub(crate) fn lines(context: &ViewContext<'_>, entry: &Entry, width: usize) -> Vec<Line<'static>> {
    let mut sheet = Sheet::new(width);
    write(&mut sheet, context, entry);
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

pub(super) fn write(sheet: &mut Sheet, context: &ViewContext<'_>, entry: &Entry) -> String {
    let cluster = &context.cluster;
    let mut texts = cluster.texts().reader();
    let text = texts.unmasked(entry).expose();
    let message = clip(&text.message, LONGEST).into_owned();
    let component = text.component.into_owned();
    let opening_end = message.match_indices('\n').nth(OPENING_LINES - 1).map_or(message.len(), |(at, _)| at);
    let (opening, rest) = message.split_at(opening_end);
    sheet.text(opening, theme::PLAIN);
    write_facts(sheet, context, entry, &component);
    if let Some(rest) = rest.strip_prefix('\n') {
        sheet.heading("The rest of the message");
        sheet.text(rest, theme::PLAIN);
    }

    let place = cluster.texts().place(entry);
    let is_record = matches!(entry.source(), Source::Cloud | Source::Event | Source::Audit);
    if is_record
        && place.len <= LONGEST_RECORD
        && let Ok(record) = texts.raw(place).map(Unmasked::expose)
        && !record.is_empty()
    {
        sheet.heading("Record");
        structured(sheet, &String::from_utf8_lossy(record));
    } else if entry.form() == Form::Lines && message.starts_with('{') {
        sheet.heading("Fields");
        structured(sheet, &message);
    } else {
        key_values(sheet, &message);
    }
    match cluster.milestone_at(entry) {
        Some(milestone) => format!("Details · {}", cluster.flavours().label(milestone)),
        None => "Details".to_owned(),
    }
}

fn write_facts(sheet: &mut Sheet, context: &ViewContext<'_>, entry: &Entry, component: &str) {
    let cluster = &context.cluster;
    if let Some(mark) = context.marks.on(context.cluster, entry).filter(|mark| !mark.note.is_empty()) {
        sheet.hanging(Span::styled("note      ", theme::MARK), &one_line(&mark.note), theme::MARK);
    }
    sheet.field("file", &format!("{}:{}", cluster.file(entry.file()).name, entry.line()));
    let links = context.links(entry);
    for link in links.favouring(context.shown_machines().as_deref()).iter().take(MOST_LINKS) {
        sheet.field("machine", &format!("{}: {}", context.short_name(link.machine), reason(link.via)));
    }
    if links.count() > MOST_LINKS {
        sheet.field("", &format!("and {} more", links.count() - MOST_LINKS));
    }
    let harmless =
        if entry.is_harmless() && entry.level() > Level::Info { ", but healthy clusters log it too" } else { "" };
    sheet.field("from", &format!("{component} ({}), level {}{harmless}", entry.source(), entry.level()));
    sheet.field("time", &entry.time().to_string());
    if context.current() == Some(*entry)
        && let Some(fold) = context.listing.repeats_at(context.cursor)
    {
        let until = fold.last.precise_clock();
        sheet
            .field("repeats", &format!("{} times until {until}; {} unfolds them", fold.count, key_for(Action::Unfold)));
    }
    if context.evidence.contains(&entry.key()) {
        for finding in context.cluster.findings() {
            if finding.parts.iter().any(|part| part.evidence.contains(entry)) {
                sheet.field("evidence", &finding.title());
            }
        }
    }
}

fn structured(sheet: &mut Sheet, text: &str) {
    match document::parse(text, Syntax::of(text.as_bytes())) {
        Ok(value @ Value::Map(_)) => tree(sheet, &value, 0),
        _ => sheet.text(&clean(text), theme::PLAIN),
    }
}

fn tree(sheet: &mut Sheet, value: &Value<'_>, depth: usize) {
    for (key, child) in value.fields() {
        labelled(sheet, &one_line(key), child, depth);
    }
    for (index, item) in value.items().iter().enumerate() {
        labelled(sheet, &index.to_string(), item, depth);
    }
}

fn labelled(sheet: &mut Sheet, key: &str, value: &Value<'_>, depth: usize) {
    let lead =
        Span::styled(format!("{}{}: ", "  ".repeat(depth.min(DEEPEST_INDENT)), clip(key, LONGEST_KEY)), theme::ACCENT);
    // `lookup-events` and Azure wrap JSON in a string.
    let inner = value
        .text()
        .filter(|text| text.starts_with('{') && depth < DEEPEST_INDENT)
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
    // Most messages have no pairs, and need not wait for the regex to be compiled.
    if !message.contains('=') {
        return;
    }
    let Some(pattern) = KEY_VALUE.as_ref() else { return };
    let pairs: Vec<_> = pattern
        .captures_iter(message)
        .filter_map(|pair| Some((pair.get(1).or(pair.get(2))?.as_str(), pair.get(3)?.as_str())))
        .collect();
    if pairs.len() > 1 {
        sheet.heading("Fields");
        for (key, value) in pairs {
            let unquoted = serde_json::from_str::<String>(value).unwrap_or_else(|_| value.to_owned());
            labelled(sheet, key, &Value::Text(unquoted.into()), 0);
        }
    }
}
