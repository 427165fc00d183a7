//! Finding the records in a JSON file: bare, one a line, in an array, or in an array under a known key.

use memchr::memmem;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::{Found, ListHead};
use crate::text::line_start;

const LIST_KEYS: &[&str] = &["items", "Records", "Events", "value", "records", "entries"];

/// Each damaged record costs a search, so a file that is all damage is given up.
const MOST_DAMAGE: usize = 1000;

/// The records, and the offset and cause of each damaged one.
pub(super) fn split(bytes: &[u8]) -> (Vec<Found>, Vec<(usize, String)>) {
    let mut splitter = Splitter { bytes, at: 0, items: Vec::new(), damage: Vec::new(), head: ListHead::default() };
    while let Some(next) = splitter.peek() {
        match next {
            b'[' => splitter.array(),
            b',' | b']' => splitter.at += 1,
            b'{' if splitter.enter_list() => {
                let first = splitter.items.len();
                splitter.array();
                splitter.leave_object();
                splitter.head.close(&mut splitter.items[first..]);
            }
            // A closing Markdown fence.
            b'`' => splitter.at += 1,
            _ => splitter.record(),
        }
    }
    (splitter.items, splitter.damage)
}

/// serde_json's message without its position, which is relative to the record.
pub(super) fn cause(error: &serde_json::Error) -> String {
    let text = error.to_string();
    let cause = text.split(" at line ").next().unwrap_or_default();
    if cause.starts_with("recursion limit") {
        "nested more than 128 deep, a fixed limit".to_owned()
    } else {
        cause.to_owned()
    }
}

struct Splitter<'a> {
    bytes: &'a [u8],
    at: usize,
    items: Vec<Found>,
    head: ListHead,
    damage: Vec<(usize, String)>,
}

impl Splitter<'_> {
    fn peek(&mut self) -> Option<u8> {
        self.at = self.bytes.len() - self.bytes[self.at..].trim_ascii_start().len();
        self.bytes.get(self.at).copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn value<T: DeserializeOwned>(&mut self) -> Result<T, String> {
        let mut values = serde_json::Deserializer::from_slice(&self.bytes[self.at..]).into_iter();
        let value = values.next().ok_or("the file ends early")?.map_err(|error| cause(&error))?;
        self.at += values.byte_offset();
        Ok(value)
    }

    fn key(&mut self) -> Option<String> {
        self.value().ok().filter(|_| self.eat(b':'))
    }

    /// Moves to the `[` of this object's list of records, if it has one.
    fn enter_list(&mut self) -> bool {
        let start = self.at;
        self.at += 1;
        self.head = ListHead::default();
        while let Some(key) = self.key() {
            if LIST_KEYS.contains(&key.as_str()) && self.peek() == Some(b'[') {
                return true;
            } else if !self.field_of_list(&key) || !self.eat(b',') {
                break;
            }
        }
        self.at = start;
        false
    }

    /// Passes the value of a key beside a list's items. False if it is damaged.
    fn field_of_list(&mut self, key: &str) -> bool {
        let start = self.at;
        let is_sound = self.value::<IgnoredAny>().is_ok();
        if let [b'"', text @ .., b'"'] = self.bytes[start..self.at].trim_ascii() {
            self.head.set(key, &String::from_utf8_lossy(text));
        }
        is_sound
    }

    fn leave_object(&mut self) {
        while self.eat(b',') && self.key().is_some_and(|key| self.field_of_list(&key)) {}
        self.eat(b'}');
    }

    fn array(&mut self) {
        self.at += 1;
        let damage_before = self.damage.len();
        loop {
            match self.peek() {
                Some(b']') => return self.at += 1,
                Some(b',') => self.at += 1,
                Some(_) => self.record(),
                None if self.damage.len() > damage_before => return,
                None => {
                    return self
                        .damage
                        .push((self.at, "the file ends inside a list; what precedes was read".to_owned()));
                }
            }
        }
    }

    fn record(&mut self) {
        let start = self.at;
        match self.value::<IgnoredAny>() {
            Ok(_) => self.items.push((start..self.at).into()),
            Err(_) if self.damage.len() >= MOST_DAMAGE => {
                self.damage.push((start, format!("more than {MOST_DAMAGE} damaged records; the rest was not read")));
                self.at = self.bytes.len();
            }
            Err(cause) => {
                self.damage.push((start, format!("not valid JSON: {cause}")));
                self.at = self.next_record_after(start).unwrap_or(self.bytes.len());
            }
        }
    }

    /// Brackets cannot be trusted after damage, but the next record begins as
    /// its neighbours do: at the same indentation, or with the same key.
    fn next_record_after(&self, damaged: usize) -> Option<usize> {
        let model = self.items.last().map_or(damaged, |item| item.range.start);
        let indent = &self.bytes[line_start(self.bytes, model)..model];
        let (opening, brace) = if indent.iter().all(u8::is_ascii_whitespace) {
            ([b"\n", indent, b"{"].concat(), indent.len() + 1)
        } else {
            let rest = &self.bytes[model..];
            (rest[..=memchr::memchr(b':', &rest[..rest.len().min(64)])?].to_vec(), 0)
        };
        Some(damaged + 1 + memmem::find(&self.bytes[damaged + 1..], &opening)? + brace)
    }
}
