//! JSON and YAML files: cut into items first, so that damage costs one item
//! and items that do not matter are never parsed.

mod json;
mod oc_yaml;
#[cfg(test)]
mod tests;
mod value;
mod yaml;

use std::ops::Range;

pub(crate) use value::Value;
pub(crate) use yaml::is_laid_out_by_oc;

use super::count_newlines;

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
    let items = ranges.into_iter().map(|range| Item { line: lines.at(range.start), range }).collect();
    let mut lines = LineCounter::new(bytes);
    (items, broken.into_iter().map(|(at, reason)| Damage { line: lines.at(at), reason }).collect())
}

/// The items of a YAML list in which one of `needles` occurs.
pub(crate) fn yaml_items_with(bytes: &[u8], needles: &dyn crate::text::Needles) -> Vec<Item> {
    let mut lines = LineCounter::new(bytes);
    yaml::items_with(bytes, needles).into_iter().map(|range| Item { line: lines.at(range.start), range }).collect()
}

/// Parses one item. Strings borrow from `text` where they can, which is how their lines are known.
pub(crate) fn parse(text: &str, syntax: Syntax) -> Result<Value<'_>, String> {
    match syntax {
        Syntax::Json => serde_json::from_str(text).map_err(|error| format!("not valid JSON: {}", json::cause(&error))),
        Syntax::Yaml => yaml::parse(text),
    }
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

    fn at(&mut self, offset: usize) -> u32 {
        let passed = self.bytes.get(self.offset..offset).unwrap_or_default();
        self.line = self.line.saturating_add(count_newlines(passed));
        self.offset += passed.len();
        self.line
    }
}
