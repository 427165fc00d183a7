//! Where an object in YAML or JSON begins and ends among other lines.

use serde::de::IgnoredAny;

use crate::text::{after, is_elision};

/// An object's first line is one of these, or lies just above one.
const YAML_KEYS: [&str; 5] = ["apiVersion:", "kind:", "items:", "insertId:", "protoPayload:"];
const OTHER_TOP_KEYS: [&str; 3] = ["metadata:", "spec:", "status:"];
/// JSON with none of these is just something that a log or a person quotes.
const JSON_KEYS: [&str; 11] = [
    "\"event_time\"",
    "\"locator\"",
    "\"kind\"",
    "\"items\"",
    "\"Records\"",
    "\"eventName\"",
    "\"EventName\"",
    "\"protoPayload\"",
    "\"operationName\"",
    "\"involvedObject\"",
    "\"__CURSOR\"",
];

pub(super) fn indent(line: &[u8]) -> usize {
    line.len() - line.trim_ascii_start().len()
}

/// `key` of `key:` or `key: value`.
pub(super) fn yaml_key(text: &[u8]) -> Option<&[u8]> {
    let len = text.iter().position(|&byte| byte == b':')?;
    let is_name = text[..len].iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-./@'\"".contains(byte));
    let is_lower = text.first().is_some_and(|byte| !byte.is_ascii_uppercase() && !byte.is_ascii_digit());
    (len > 0 && is_name && is_lower && matches!(text.get(len + 1), None | Some(b' '))).then(|| &text[..len])
}

fn starts_with_any(line: &[u8], keys: &[&str]) -> bool {
    let text = line.trim_ascii_start();
    let text = text.strip_prefix(b"- ").unwrap_or(text);
    keys.iter().any(|key| text.starts_with(key.as_bytes()))
}

/// `oc` sorts an object's keys, so a few, such as `allowVolumeExpansion`, come before `apiVersion`.
fn leads_to_version(lines: &[&[u8]]) -> bool {
    const MOST_LINES: usize = 100;
    let margin = lines.first().map_or(0, |first| indent(first));
    let is_nested = |line: &[u8]| indent(line) > margin || line.trim_ascii_start().starts_with(b"- ");
    let is_earlier =
        |line: &[u8]| yaml_key(line.trim_ascii()).is_some_and(|key| key[0] == b'a' && key < &b"apiVersion"[..]);
    lines.first().is_some_and(|first| is_earlier(first))
        && (lines.iter().take(MOST_LINES).find(|line| !is_nested(line) && !is_earlier(line)))
            .is_some_and(|next| indent(next) == margin && starts_with_any(next, &["apiVersion:"]))
}

/// How many of `lines` are the YAML object, or list of them, that starts at the first.
pub(super) fn yaml(lines: &[&[u8]]) -> Option<usize> {
    let first = lines.first()?;
    // An event of a watch has its object one level down.
    let is_watched = first.trim_ascii() == b"object:" && starts_with_any(lines.get(1)?, &["apiVersion:"]);
    if !is_watched
        && !starts_with_any(first, &YAML_KEYS)
        && !starts_with_any(first, &OTHER_TOP_KEYS)
        && !leads_to_version(lines)
    {
        return None;
    }
    let margin = indent(first);
    let is_list = first[margin..].starts_with(b"- ");
    let mut top_keys: Vec<&[u8]> = Vec::new();
    let mut len = 0;
    for (number, line) in lines.iter().enumerate() {
        let text = line.trim_ascii();
        if text.is_empty() || is_elision(text) {
            continue;
        }
        if indent(line) < margin {
            break;
        }
        if indent(line) == margin && !text.starts_with(b"- ") {
            // `oc` writes each key once, so a second is the next object's.
            let Some(key) = yaml_key(text).filter(|key| !is_list && !top_keys.contains(key)) else { break };
            let is_of_an_object = starts_with_any(text, &YAML_KEYS) || starts_with_any(text, &OTHER_TOP_KEYS);
            let is_last_done = top_keys.contains(&&b"status"[..]) && top_keys.contains(&&b"kind"[..]);
            if is_last_done && !is_of_an_object && text.len() > key.len() + 1 && text.split(|&b| b == b' ').count() > 2
            {
                break;
            }
            top_keys.push(key);
        }
        len = number + 1;
    }
    // A piece of an object, such as its status alone, has no name to go by.
    let has_own_key =
        |line: &&[u8]| indent(line) <= margin + "- ".len() * usize::from(is_list) && starts_with_any(line, &YAML_KEYS);
    let has_name = |line: &&[u8]| starts_with_any(line, &["metadata:", "items:", "involvedObject:", "protoPayload:"]);
    ((is_watched || lines[..len].iter().any(has_own_key)) && lines[..len].iter().any(has_name)).then_some(len)
}

/// How many of `lines` are the JSON value that starts at the first. A damaged one ends where its indentation does.
pub(super) fn json(lines: &[&[u8]], ends_it: impl Fn(&[u8]) -> bool) -> Option<usize> {
    let first = lines.first()?.trim_ascii();
    let closing = match first {
        [b'{'] | [b'{', b'"' | b' ', ..] => b'}',
        [b'['] | [b'[', b'{', ..] | [b'[', b' ', b'{', ..] => b']',
        _ => return None,
    };
    // The bracket at the end of the line may close only an inner value, as when a list has one item on each line.
    let goes_on = || serde_json::from_slice::<IgnoredAny>(first).is_err_and(|error| error.is_eof());
    let len = if (first.ends_with(&[closing]) || first.ends_with(&[closing, b','])) && !goes_on() {
        1
    } else {
        let mut values = serde_json::Deserializer::from_reader(LinesReader { lines, at: 0, read: 0 }).into_iter();
        let margin = indent(lines[0]);
        match values.next() {
            Some(Ok(IgnoredAny)) => lines_in(lines, values.byte_offset()),
            _ => {
                let inside = lines[1..].iter().take_while(|line| indent(line) > margin || !ends_it(line));
                let is_last = |line: &&[u8]| indent(line) == margin && line.trim_ascii() == [closing];
                1 + inside.clone().position(is_last).map_or_else(|| inside.count(), |last| last + 1)
            }
        }
    };
    lines[..len].iter().any(|line| JSON_KEYS.iter().any(|key| after(line, key).is_some())).then_some(len)
}

/// How many lines hold the first `bytes` bytes.
fn lines_in(lines: &[&[u8]], bytes: usize) -> usize {
    let mut total = 0;
    let last = lines.iter().position(|line| {
        total += line.len() + 1;
        total > bytes
    });
    last.map_or(lines.len(), |last| last + 1)
}

/// The lines as one text again.
struct LinesReader<'a> {
    lines: &'a [&'a [u8]],
    at: usize,
    /// Of the line at `at`.
    read: usize,
}

impl std::io::Read for LinesReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let Some(line) = self.lines.get(self.at) else { return Ok(0) };
        if self.read < line.len() {
            let read = (&line[self.read..]).read(buffer)?;
            self.read += read;
            return Ok(read);
        }
        (self.at, self.read) = (self.at + 1, 0);
        (&b"\n"[..]).read(buffer)
    }
}
