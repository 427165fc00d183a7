//! JSON and YAML files: cut into items first, so that damage costs one item
//! and items that do not matter are never parsed.

mod json;
mod oc_yaml;
#[cfg(test)]
mod tests;
mod value;
mod yaml;

use std::ops::Range;
use std::sync::Arc;

pub(crate) use value::Value;
pub(crate) use yaml::is_laid_out_by_oc;

use crate::text::count_newlines;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Syntax {
    Json,
    Yaml,
}

impl Syntax {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        if matches!(bytes.trim_ascii_start(), [b'{' | b'[', ..]) { Self::Json } else { Self::Yaml }
    }
}

/// One object or record of a file.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Item {
    pub(crate) range: Range<usize>,
    /// Its first line, counted from 0.
    pub(crate) line: u32,
    /// What the list that holds it says of its items.
    pub(crate) listed_as: Option<Arc<ItemType>>,
}

/// A list such as a `NodeList`. The API leaves the kind out of its items.
#[derive(Default)]
struct ListHead {
    kind: String,
    api_version: String,
}

impl ListHead {
    fn set(&mut self, key: &str, value: &str) {
        match key {
            "kind" => value.clone_into(&mut self.kind),
            "apiVersion" => value.clone_into(&mut self.api_version),
            _ => {}
        }
    }

    /// Gives its kind to `items`, and starts over.
    fn close(&mut self, items: &mut [Found]) {
        let Self { kind, api_version } = std::mem::take(self);
        let Some(kind) = kind.strip_suffix("List").filter(|kind| !kind.is_empty()) else { return };
        let shared = Arc::new(ItemType { kind: kind.to_owned(), api_version });
        for item in items {
            item.listed_as = Some(Arc::clone(&shared));
        }
    }
}

#[derive(Debug, PartialEq)]
pub(crate) struct ItemType {
    pub(crate) kind: String,
    pub(crate) api_version: String,
}

/// An item whose line is not known yet.
struct Found {
    range: Range<usize>,
    listed_as: Option<Arc<ItemType>>,
}

impl From<Range<usize>> for Found {
    fn from(range: Range<usize>) -> Self {
        Self { range, listed_as: None }
    }
}

/// A place that could not be read. `line` counts from 0.
#[derive(Debug, PartialEq)]
pub(crate) struct Damage {
    pub(crate) line: u32,
    pub(crate) reason: String,
}

pub(crate) fn split(bytes: &[u8], syntax: Syntax) -> (Vec<Item>, Vec<Damage>) {
    let (ranges, broken) = match syntax {
        Syntax::Json => json::split(bytes),
        Syntax::Yaml => (yaml::split(bytes), Vec::new()),
    };
    let mut lines = LineCounter::new(bytes);
    let items = ranges.into_iter().map(|found| lines.item(found)).collect();
    let mut lines = LineCounter::new(bytes);
    (items, broken.into_iter().map(|(at, reason)| Damage { line: lines.at(at), reason }).collect())
}

/// The items of a YAML list in which one of `needles` occurs.
pub(crate) fn yaml_items_with(bytes: &[u8], needles: &dyn crate::text::Needles) -> Vec<Item> {
    let mut lines = LineCounter::new(bytes);
    yaml::items_with(bytes, needles).into_iter().map(|found| lines.item(found)).collect()
}

/// Parses one item. Strings borrow from `text` where they can, which is how their lines are known.
pub(crate) fn parse(text: &str, syntax: Syntax) -> Result<Value<'_>, String> {
    match syntax {
        Syntax::Json => parse_json(text),
        Syntax::Yaml => yaml::parse(text),
    }
}

/// Much slower than `parse`, but it keeps every field, and numbers and booleans keep their types.
pub(crate) fn parse_whole(text: &str) -> Result<serde_json::Value, String> {
    match Syntax::of(text.as_bytes()) {
        Syntax::Json => parse_json(text),
        Syntax::Yaml => Ok(match yaml::parse_any(text)? {
            serde_json::Value::Array(mut items) if items.len() == 1 => items.swap_remove(0),
            value => value,
        }),
    }
}

fn parse_json<'a, T: serde::Deserialize<'a>>(text: &'a str) -> Result<T, String> {
    serde_json::from_str(text).map_err(|error| format!("not valid JSON: {}", json::cause(&error)))
}

/// Counts lines up to offsets that never go back.
struct LineCounter<'a> {
    bytes: &'a [u8],
    offset: usize,
    line: u32,
}

impl<'a> LineCounter<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, offset: 0, line: 0 }
    }

    fn item(&mut self, Found { range, listed_as }: Found) -> Item {
        Item { line: self.at(range.start), range, listed_as }
    }

    fn at(&mut self, offset: usize) -> u32 {
        let passed = self.bytes.get(self.offset..offset).unwrap_or_default();
        self.line = self.line.saturating_add(count_newlines(passed));
        self.offset += passed.len();
        self.line
    }
}
