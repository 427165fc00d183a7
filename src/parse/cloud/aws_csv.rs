//! The CloudTrail console's CSV, also after a spreadsheet has saved it again.

use csv::{ByteRecord, ReaderBuilder};

use super::aws::{caller, effect_of, is_machine_api, target_named};
use super::{Call, Record};
use crate::parse::document::{self, Damage, Item, Syntax};
use crate::parse::{count_newlines, split_lines};
use crate::time::Timestamp;
use crate::time::grammar::regional;

/// `Event time`, `event_time` and `eventTime` are one column.
fn column_key(name: &[u8]) -> Vec<u8> {
    name.iter().filter(|b| b.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase).collect()
}

/// The offset of the header row, which may lie below a title, and its delimiter.
pub(crate) fn header(head: &[u8]) -> Option<(usize, u8)> {
    split_lines(head).take(20).find_map(|(offset, line)| {
        let delimiter = [b',', b';', b'\t', b'|'].into_iter().find(|&delimiter| {
            let has = |key: &[u8]| line.split(|&b| b == delimiter).any(|name| column_key(name) == key);
            has(b"eventtime") && has(b"eventname")
        })?;
        Some((offset, delimiter))
    })
}

/// The ways to read a cell: month first, then day first. They agree for an ISO time.
fn readings(cell: &str) -> [Option<Timestamp>; 2] {
    Timestamp::parse(cell).map(|time| [Some(time); 2]).or_else(|| regional(cell)).unwrap_or_default()
}

pub(crate) fn read(bytes: &[u8]) -> (Vec<(Item, Record)>, Vec<Damage>) {
    let Some((start, delimiter)) = header(bytes) else { return Default::default() };
    let mut reader =
        ReaderBuilder::new().delimiter(delimiter).flexible(true).trim(csv::Trim::All).from_reader(&bytes[start..]);
    let columns: Vec<Vec<u8>> =
        reader.byte_headers().map(|names| names.iter().map(column_key).collect()).unwrap_or_default();
    let cell = |row: &ByteRecord, key: &str| {
        let text = row.get(columns.iter().position(|column| column == key.as_bytes())?)?;
        Some(String::from_utf8_lossy(text).trim().to_owned()).filter(|text| !text.is_empty() && text != "-")
    };

    let (mut rows, mut damage, mut row) = (Vec::new(), Vec::new(), ByteRecord::new());
    let (mut counted, mut line) = (0, 0);
    while reader.read_byte_record(&mut row).unwrap_or(false) {
        let end = start + reader.position().byte() as usize;
        let from = start + row.position().map_or(0, |position| position.byte() as usize);
        let from = end - bytes[from..end].trim_ascii_start().len();
        line += count_newlines(&bytes[counted..from]);
        counted = from;
        let item = Item { range: from..from + bytes[from..end].trim_ascii_end().len(), line };
        let time = cell(&row, "eventtime").unwrap_or_default();
        match (readings(&time), cell(&row, "eventname")) {
            _ if row.iter().all(<[u8]>::is_empty) || column_key(time.as_bytes()) == b"eventtime" => {}
            ([None, None], _) => {
                damage.push(Damage { line, reason: format!("'{}' is not a time", crate::text::clip(&time, 40)) })
            }
            (_, None) => damage.push(Damage { line, reason: "the row has no event name".to_owned() }),
            (times, Some(action)) => rows.push((item, times, call(action, |key| cell(&row, key)))),
        }
    }

    let fits = |order: usize| rows.iter().all(|(_, times, _)| times[order].is_some());
    let order = usize::from(!fits(0));
    if let Some((item, ..)) = rows.iter().find(|(_, times, _)| fits_both(*times)).filter(|_| fits(0) == fits(1)) {
        let reason = "its dates could be month first or day first; use the file as downloaded, or save times as YYYY-MM-DD HH:MM:SS";
        return (Vec::new(), vec![Damage { line: item.line, reason: reason.to_owned() }]);
    }
    let records = rows
        .into_iter()
        .filter_map(|(item, times, call)| Some((item, call.into_record(times[order].or(times[1 - order])?))));
    (records.collect(), damage)
}

fn fits_both(times: [Option<Timestamp>; 2]) -> bool {
    matches!(times, [Some(a), Some(b)] if a != b)
}

fn call(action: String, cell: impl Fn(&str) -> Option<String>) -> Call {
    let resources = cell("resources").unwrap_or_default();
    let listed = document::parse(&resources, Syntax::Json).ok();
    let names = listed.iter().flat_map(|list| list.items()).map(|resource| resource.get("resourceName").str());
    let plain = cell("resourcename").unwrap_or_default();
    let instances = names.chain(plain.split([',', ' '])).filter(|name| name.starts_with("i-"));
    let agent = cell("useragent").unwrap_or_default();
    Call {
        component: "cloudtrail",
        id: cell("eventid"),
        effect: effect_of(&action, &cell("eventsource").unwrap_or_default()),
        action,
        targets: instances.filter_map(target_named).collect(),
        caller: caller(cell("username").as_deref(), &agent),
        by_machine_api: is_machine_api(&agent),
        error: cell("errorcode"),
        request: cell("requestid"),
    }
}
