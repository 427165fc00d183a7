//! Keeping an answer small, and saying how to get the rest.

use clap::Args;
use serde_json::{Map, Value, json};

use crate::text::{clip, count};

/// With the rest of an answer, and escaped once more by the protocol, this stays within about 20 kB.
const MOST_BYTES: usize = 16_000;
const NARROWEST: usize = 3;
const LONGEST_TEXT: usize = 1500;

#[derive(Args)]
pub(super) struct PageArgs {
    /// How many results to skip; an answer that leaves some out gives this as next_offset
    #[arg(long, default_value = "0")]
    offset: u32,
    /// At most this many results
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    limit: Option<u32>,
}

impl PageArgs {
    /// Adds as many of `all` as fit to `answer`, under `key`. Only those go through `to_json`.
    pub(super) fn fill<T>(
        &self,
        answer: &mut Value,
        key: &str,
        total: usize,
        all: impl IntoIterator<Item = T>,
        to_json: impl FnMut(T) -> Value,
    ) {
        let (offset, limit) = (self.offset as usize, self.limit.map_or(usize::MAX, |limit| limit as usize));
        let items = fitting(answer, all.into_iter().skip(offset).take(limit).map(to_json));
        let next = offset + items.len();
        answer["total"] = total.into();
        answer[key] = items.into();
        if next < total {
            answer["next_offset"] = next.into();
            let left = count(total - next, "more result");
            answer["left_out"] = format!("{left}. Narrow the question, or ask again with offset {next}.").into();
        }
    }
}

/// As many as fit beside `answer`, and at least one. Long texts are cut, and so is a first item that is too large.
pub(super) fn fitting(answer: &Value, items: impl Iterator<Item = Value>) -> Vec<Value> {
    let (mut kept, mut room) = (Vec::new(), MOST_BYTES.saturating_sub(answer.to_string().len()));
    for item in items {
        let (mut width, mut depth) = (usize::MAX, usize::MAX);
        let mut cut = shortened(&item, width, depth);
        while kept.is_empty() && cut.to_string().len() > room && depth > 1 {
            // A long list says less than a deep field, so lists are cut first.
            (width, depth) =
                if width > NARROWEST { (width.min(128) * 3 / 4, depth) } else { (width, depth.min(16) - 1) };
            cut = shortened(&item, width, depth);
        }
        match room.checked_sub(cut.to_string().len() + 1) {
            Some(left) => room = left,
            None if kept.is_empty() => room = 0,
            None => break,
        }
        kept.push(cut);
    }
    kept
}

/// Each list and map keeps `width` items, down to `depth`, and says how many more it has.
fn shortened(value: &Value, width: usize, depth: usize) -> Value {
    match value {
        Value::Array(_) | Value::Object(_) if depth == 0 => "[left out]".into(),
        Value::String(text) if text.len() > LONGEST_TEXT => {
            let end = (0..=LONGEST_TEXT).rfind(|&end| text.is_char_boundary(end)).unwrap_or(0);
            format!("{}… [{} more bytes left out]", &text[..end], text.len() - end).into()
        }
        Value::Array(items) => {
            let more = (items.len() > width).then(|| json!(format!("[{} more left out]", items.len() - width)));
            items.iter().take(width).map(|item| shortened(item, width, depth - 1)).chain(more).collect()
        }
        Value::Object(fields) => {
            // The fields at the top, and those of most records, are few and all needed.
            let most = width.saturating_mul(4).max(12);
            let more = (fields.len() > most)
                .then(|| ("…".to_owned(), json!(format!("[{} more left out]", fields.len() - most))));
            Map::from_iter(
                fields
                    .iter()
                    .take(most)
                    .map(|(key, field)| (clip(key, LONGEST_TEXT).into_owned(), shortened(field, width, depth - 1)))
                    .chain(more),
            )
            .into()
        }
        other => other.clone(),
    }
}
