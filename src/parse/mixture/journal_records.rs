//! The journal's forms that have a field a line, or JSON, rewritten as the usual one line an entry.

use std::borrow::Cow;

use crate::parse::document::{self, Syntax, Value};
use crate::text::{after, lossy, one_line};
use crate::time::grammar::full_time;
use crate::time::{Span, Timestamp};

const REAL_TIME: &str = "__REALTIME_TIMESTAMP";
/// The export form gives a field that is not plain text as its name, a newline, and its length in this many bytes.
const LENGTH_BYTES: usize = 8;
const FIELD_INDENT: &str = "    ";
/// `json-seq` starts each record with this.
const RECORD_SEPARATOR: &[u8] = b"\x1e";

pub(super) struct Record {
    /// As journalctl's `short-iso-precise` has it. It may have several lines.
    pub(super) text: String,
    pub(super) boot: Option<String>,
    /// How many lines of the input it took.
    pub(super) len: usize,
}

/// The record that starts at the first of `lines`.
pub(super) fn at(lines: &[&[u8]]) -> Option<Record> {
    let first = *lines.first()?;
    let json = first.strip_prefix(RECORD_SEPARATOR).or(first.strip_prefix(b"data: ")).unwrap_or(first);
    if json.starts_with(b"{") {
        let pretty_len = || Some(lines.iter().take_while(|line| !line.is_empty()).position(|line| *line == b"}")? + 1);
        let is_pretty = json == b"{" && lines.get(1).is_some_and(|line| line.starts_with(b"\t\""));
        let len = if is_pretty { pretty_len()? } else { 1 };
        let text = if is_pretty { Cow::Owned(lines[..len].join(&b'\n')) } else { Cow::Borrowed(json) };
        after(&text, REAL_TIME)?;
        return record(&document::parse(&lossy(&text), Syntax::Json).ok()?, None, len);
    }
    if first.starts_with(b"__CURSOR=") {
        let len = lines.iter().take_while(|line| !line.is_empty()).count();
        return record(&exported_fields(&lines[..len]), None, len);
    }
    let (rest, _) = full_time(first).ok()?;
    rest.starts_with(b" [s=").then_some(())?;
    let len = 1 + lines[1..].iter().take_while(|line| line.starts_with(FIELD_INDENT.as_bytes())).count();
    // The time is kept as it is written, since its zone may need settling.
    record(&verbose_fields(&lines[1..len]), Some(lossy(&first[..first.len() - rest.len()]).into_owned()), len)
}

fn field<'a>(name: &str, text: &str) -> (Cow<'a, str>, Value<'a>) {
    (Cow::Owned(name.to_owned()), Value::Text(Cow::Owned(text.to_owned())))
}

fn exported_fields<'a>(lines: &[&[u8]]) -> Value<'a> {
    let mut fields = Vec::new();
    for (number, line) in lines.iter().enumerate() {
        if let Some((name, text)) = lossy(line).split_once('=') {
            fields.push(field(name, text));
        } else if let Some(text) = lines.get(number + 1).and_then(|next| next.get(LENGTH_BYTES..)) {
            fields.push(field(&lossy(line), &lossy(text)));
        }
    }
    Value::Map(fields)
}

fn verbose_fields<'a>(lines: &[&[u8]]) -> Value<'a> {
    let mut fields: Vec<(Cow<'a, str>, Value<'a>)> = Vec::new();
    for line in lines {
        let line = lossy(&line[FIELD_INDENT.len()..]);
        match (line.split_once('='), fields.last_mut()) {
            (_, Some((_, Value::Text(text)))) if line.starts_with(' ') => {
                *text.to_mut() += &format!("\n{}", line.trim_start())
            }
            (Some((name, text)), _) => fields.push(field(name, text)),
            _ => {}
        }
    }
    Value::Map(fields)
}

fn record(fields: &Value<'_>, time: Option<String>, len: usize) -> Option<Record> {
    let micros = || fields.get(REAL_TIME).str().parse::<i64>().ok()?.checked_mul(1000);
    let time = time.or_else(|| Some((Timestamp::EPOCH + Span::nanos(micros()?)).to_string()))?;
    let word = |keys: &[&str], otherwise| one_line(fields.any(keys).text().unwrap_or(otherwise)).replace(' ', "_");
    let (host, unit) = (word(&["_HOSTNAME"], "localhost"), word(&["SYSLOG_IDENTIFIER", "_COMM"], "unknown"));
    let process = if unit == "kernel" { String::new() } else { format!("[{}]", word(&["_PID", "SYSLOG_PID"], "0")) };
    // JSON gives a message that is not plain text as its bytes.
    let bytes: Vec<u8> = fields.get("MESSAGE").items().iter().filter_map(|byte| byte.str().parse().ok()).collect();
    let message = fields.get("MESSAGE").text().map_or_else(|| lossy(&bytes), Cow::Borrowed);
    let text = format!("{time} {host} {unit}{process}: {}", message.trim_end().replace('\n', "\n    "));
    Some(Record { text, boot: fields.get("_BOOT_ID").owned(), len })
}
