//! Cutting YAML into documents and list items, and parsing it.

use std::ops::Range;

use memchr::memmem;
use serde::Deserialize;

use super::{Found, ListHead, Value, oc_yaml};
use crate::text::{Needles, split_lines};

/// The first item of a list starts within this many bytes.
const LIST_HEAD_BYTES: usize = 256;

/// What kind of list the current line is in.
#[derive(Clone, Copy, PartialEq)]
enum List {
    None,
    /// `items:` has been seen, and no dash yet.
    Opened,
    At {
        indent: usize,
    },
}

pub(super) fn split(bytes: &[u8]) -> Vec<Found> {
    let mut items: Vec<Found> = Vec::new();
    // Of the document being read, and the index of its first item.
    let (mut head, mut first) = (ListHead::default(), 0);
    // The item being read; the text around a list is not an item.
    let mut open: Option<Range<usize>> = None;
    let (mut list, mut in_document) = (List::None, false);
    for (at, line) in split_lines(bytes) {
        // Nearly every line of a long list is like this.
        if let (List::At { indent: 0 }, Some(item), [b' ', .., b'!'..=b'~']) = (list, &mut open, line) {
            item.end = at + line.len();
            continue;
        }
        let text = line.trim_ascii();
        if text.is_empty() || (text.starts_with(b"#") && line.starts_with(b"#")) {
            continue;
        }
        let indent = line.len() - line.trim_ascii_start().len();
        let is_dash = text == b"-" || text.starts_with(b"- ");
        let whole_line = at..at + line.len();
        if indent == 0
            && let Some((key, value)) = std::str::from_utf8(text).ok().and_then(|text| text.split_once(": "))
        {
            head.set(key, value.trim_matches([' ', '"', '\'']));
        }
        match list {
            _ if line.starts_with(b"---") || text == b"..." && indent == 0 || line.starts_with(b"```") => {
                items.extend(open.take().map(Found::from));
                head.close(&mut items[first..]);
                (list, in_document, first) = (List::None, false, items.len());
                continue;
            }
            List::None if indent == 0 && text == b"items:" => (list, open) = (List::Opened, None),
            List::None if !in_document && is_dash => (list, open) = (List::At { indent }, Some(whole_line)),
            List::None if !in_document => open = Some(whole_line),
            List::Opened if is_dash => (list, open) = (List::At { indent }, Some(whole_line)),
            List::At { indent: dashes } if is_dash && indent == dashes => {
                items.extend(open.replace(whole_line).map(Found::from))
            }
            List::At { .. } if indent == 0 && is_list_trailer(text) => {
                items.extend(open.take().map(Found::from));
                list = List::None;
            }
            _ => open.iter_mut().for_each(|item| item.end = whole_line.end),
        }
        in_document = true;
    }
    items.extend(open.map(Found::from));
    head.close(&mut items[first..]);
    items
}

fn is_list_trailer(text: &[u8]) -> bool {
    ["kind:", "metadata:", "apiVersion:"].iter().any(|key| text.starts_with(key.as_bytes()))
}

/// Whether this is a list, or the rest of one, whose items each start with a dash in the first column.
pub(crate) fn is_laid_out_by_oc(bytes: &[u8]) -> bool {
    bytes.starts_with(b"- ") || memmem::find(&bytes[..bytes.len().min(LIST_HEAD_BYTES)], b"items:\n- ").is_some()
}

/// Searches first and splits only around the hits, where the list is laid out as `oc` writes it.
pub(super) fn items_with(bytes: &[u8], needles: &dyn Needles) -> Vec<Found> {
    if !is_laid_out_by_oc(bytes) {
        return split(bytes).into_iter().filter(|item| needles.are_in(&bytes[item.range.clone()])).collect();
    }
    let (next_dash, previous_dash) = (memmem::Finder::new(b"\n- "), memmem::FinderRev::new(b"\n- "));
    let (mut items, mut at) = (Vec::new(), 0);
    while let Some(hit) = needles.first_in(&bytes[at..]) {
        let hit = at + hit.end;
        let end = next_dash.find(&bytes[hit..]).map_or(bytes.len(), |found| hit + found);
        let first_dash = (at == 0 && bytes.starts_with(b"- ")).then_some(0);
        if let Some(start) = previous_dash.rfind(&bytes[at..hit]).map(|found| at + found + 1).or(first_dash) {
            items.extend(
                split(&bytes[start..end])
                    .into_iter()
                    .map(|Found { range, .. }| Found::from(start + range.start..start + range.end)),
            );
        }
        at = end;
    }
    items
}

pub(super) fn parse(text: &str) -> Result<Value<'_>, String> {
    match oc_yaml::parse(text).map_or_else(|| parse_any(text), Ok)? {
        Value::List(mut items) if items.len() == 1 => Ok(items.swap_remove(0)),
        value => Ok(value),
    }
}

/// The crate's default budget refuses alias bombs and nesting past 64.
pub(super) fn parse_any<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, String> {
    let options = serde_saphyr::options! {
        with_snippet: false,
        strict_booleans: true,
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::FirstWins,
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        let cause = error.to_string();
        format!("not valid YAML: {}", cause.split(" at line ").next().unwrap_or_default())
    })
}
