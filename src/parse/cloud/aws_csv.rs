//! The CloudTrail console's CSV, also after a spreadsheet has saved it again.

use csv::{ByteRecord, ReaderBuilder};

use super::aws::{caller, effect_of, is_machine_api, target_named};
use super::call::{Call, Record};
use crate::parse::document::{self, Damage, Item, Syntax, Value};
use crate::text::{count_newlines, split_lines};
use crate::time::Timestamp;
use crate::time::grammar::{DateReadings, regional};

const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// The header may lie below a title, but within this many lines.
const HEADER_LINES: usize = 20;
const TIME_COLUMN: &str = "eventtime";
const ACTION_COLUMN: &str = "eventname";
/// How much of a bad cell a message quotes.
const AMBIGUOUS_DATES: &str =
    "its dates could be month first or day first; use the file as downloaded, or save times as YYYY-MM-DD HH:MM:SS";

struct Header {
    offset: usize,
    delimiter: u8,
}

/// A row that was read, but for its date, whose order only the whole file can tell.
struct Row {
    item: Item,
    time: DateReadings,
    call: Call,
}

/// One row's cells, by the keys of their columns.
struct Cells<'a> {
    columns: &'a [Vec<u8>],
    record: &'a ByteRecord,
}

impl Cells<'_> {
    /// `None` for an empty cell too, which the console writes as a dash.
    fn get(&self, key: &str) -> Option<String> {
        let index = self.columns.iter().position(|column| column == key.as_bytes())?;
        let text = String::from_utf8_lossy(self.record.get(index)?);
        match text.trim() {
            "" | "-" => None,
            text => Some(text.to_owned()),
        }
    }
}

/// `Event time`, `event_time` and `eventTime` are one column.
fn column_key(name: &[u8]) -> Vec<u8> {
    name.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase).collect()
}

pub(crate) fn has_header(head: &[u8]) -> bool {
    find_header(head).is_some()
}

fn find_header(head: &[u8]) -> Option<Header> {
    for (offset, line) in split_lines(head).take(HEADER_LINES) {
        for delimiter in DELIMITERS {
            let has = |key: &str| line.split(|&byte| byte == delimiter).any(|name| column_key(name) == key.as_bytes());
            if has(TIME_COLUMN) && has(ACTION_COLUMN) {
                return Some(Header { offset, delimiter });
            }
        }
    }
    None
}

pub(crate) fn read(bytes: &[u8]) -> (Vec<(Item, Record)>, Vec<Damage>) {
    let mut damage = Vec::new();
    let rows = read_rows(bytes, &mut damage);

    // One impossible date, such as 13/3, settles the order for all.
    let month_first_fits = rows.iter().all(|row| row.time.month_first.is_some());
    let day_first_fits = rows.iter().all(|row| row.time.day_first.is_some());
    if month_first_fits == day_first_fits
        && let Some(row) = rows.iter().find(|row| is_ambiguous(row.time))
    {
        return (Vec::new(), vec![Damage { line: row.item.line, reason: AMBIGUOUS_DATES.to_owned() }]);
    }

    let mut records = Vec::with_capacity(rows.len());
    for row in rows {
        let DateReadings { month_first, day_first } = row.time;
        let time = if month_first_fits { month_first } else { day_first.or(month_first) };
        if let Some(time) = time {
            records.push((row.item, row.call.into_record(time)));
        }
    }
    (records, damage)
}

fn read_rows(bytes: &[u8], damage: &mut Vec<Damage>) -> Vec<Row> {
    let Some(header) = find_header(bytes) else { return Vec::new() };
    let table = &bytes[header.offset..];
    let mut reader =
        ReaderBuilder::new().delimiter(header.delimiter).flexible(true).trim(csv::Trim::All).from_reader(table);
    let Ok(names) = reader.byte_headers() else { return Vec::new() };
    let columns: Vec<Vec<u8>> = names.iter().map(column_key).collect();

    let mut rows = Vec::new();
    let mut record = ByteRecord::new();
    let mut line = 0;
    let mut counted_to = 0;
    while reader.read_byte_record(&mut record).unwrap_or(false) {
        // The reader's span for a row takes in the blank lines around it.
        let span_start = header.offset + record.position().map_or(0, |position| position.byte() as usize);
        let span_end = header.offset + reader.position().byte() as usize;
        let text = bytes[span_start..span_end].trim_ascii_start();
        let start = span_end - text.len();
        line += count_newlines(&bytes[counted_to..start]);
        counted_to = start;

        let cells = Cells { columns: &columns, record: &record };
        let stated_time = cells.get(TIME_COLUMN).unwrap_or_default();
        let is_blank = record.iter().all(<[u8]>::is_empty);
        // Downloads that were joined end to end repeat the header.
        let is_header = column_key(stated_time.as_bytes()) == TIME_COLUMN.as_bytes();
        // A table that was copied out of a bug report ends in its Markdown fence.
        let is_fence = text.trim_ascii_end() == b"```";
        if is_blank || is_header || is_fence {
            continue;
        }
        let Some(time) = read_time(&stated_time) else {
            damage.push(Damage { line, reason: "the row's event time is not a time".to_owned() });
            continue;
        };
        let Some(action) = cells.get(ACTION_COLUMN) else {
            damage.push(Damage { line, reason: "the row has no event name".to_owned() });
            continue;
        };
        let item = Item { range: start..start + text.trim_ascii_end().len(), line, listed_as: None };
        rows.push(Row { item, time, call: call(action, &cells) });
    }
    rows
}

/// `None` unless at least one reading is possible. Both agree for an ISO time.
fn read_time(cell: &str) -> Option<DateReadings> {
    if let Some(time) = Timestamp::parse(cell) {
        return Some(DateReadings { month_first: Some(time), day_first: Some(time) });
    }
    regional(cell).filter(|time| time.month_first.is_some() || time.day_first.is_some())
}

fn is_ambiguous(time: DateReadings) -> bool {
    time.month_first.is_some() && time.day_first.is_some() && time.month_first != time.day_first
}

fn call(action: String, cells: &Cells<'_>) -> Call {
    // Resources come as a JSON list in one column, or as bare names in another.
    let json = cells.get("resources").unwrap_or_default();
    let listed = document::parse(&json, Syntax::Json).unwrap_or(Value::Null);
    let bare = cells.get("resourcename").unwrap_or_default();
    let mut names: Vec<&str> = listed.items().iter().map(|resource| resource.get("resourceName").str()).collect();
    names.extend(bare.split([',', ' ']));
    names.retain(|name| name.starts_with("i-"));

    let agent = cells.get("useragent").unwrap_or_default();
    Call {
        is_eviction: action == super::aws::EVICTION,
        component: "cloudtrail",
        id: cells.get("eventid"),
        effect: effect_of(&action, &cells.get("eventsource").unwrap_or_default()),
        action,
        targets: names.into_iter().filter_map(target_named).collect(),
        caller: caller(cells.get("username").as_deref(), &agent),
        by_machine_api: is_machine_api(&agent),
        error: cells.get("errorcode"),
        request: cells.get("requestid"),
    }
}
