//! From an entry's bytes to the text that is shown, searched and matched by rules.

use std::borrow::Cow;

use super::{Dialect, Envelope, audit};
use crate::text::{clean, clean_bytes, split_lines};

pub(crate) struct Decoded<'a> {
    /// Clean text; later lines are joined without their prefixes.
    pub(crate) message: Cow<'a, str>,
    /// The program that wrote a journal line.
    pub(crate) unit: Option<Cow<'a, str>>,
    pub(crate) lines: u32,
}

pub(crate) fn decode(raw: &[u8], dialect: Dialect) -> Decoded<'_> {
    let first_end = memchr::memchr(b'\n', raw);
    let first = &raw[..first_end.unwrap_or(raw.len())];
    let first = first.strip_suffix(b"\r").unwrap_or(first);
    let envelope = Envelope::parse(first, dialect);
    let unit = (!envelope.unit.is_empty()).then(|| clean_bytes(&first[envelope.unit.clone()]));
    let text = &first[envelope.message..];
    let mut lines = 1;
    let mut message = match first_end {
        None => clean_bytes(text.trim_ascii_end()),
        Some(end) => {
            let (mut joined, mut after_partial) = (text.to_vec(), envelope.is_partial);
            for (_, line) in split_lines(&raw[end + 1..]) {
                let later = Envelope::parse(line, dialect);
                if !after_partial {
                    joined.push(b'\n');
                }
                joined.extend_from_slice(&line[later.body..]);
                after_partial = later.is_partial;
                lines += 1;
            }
            Cow::Owned(clean_bytes(joined.trim_ascii_end()).into_owned())
        }
    };
    let plainer = match dialect {
        Dialect::Audit => audit::Call::parse(first).map(|call| call.summary()),
        _ => message.strip_prefix("msg=").map(unquote_first),
    };
    if let Some(plainer) = plainer {
        message = Cow::Owned(clean(&plainer).into_owned());
    }
    Decoded { message, unit, lines }
}

/// Unwraps logrus's `"text" key=value`.
fn unquote_first(text: &str) -> String {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<String>();
    match values.next() {
        Some(Ok(first)) => format!("{}{}", first.trim_end(), &text[values.byte_offset()..]),
        _ => text.to_owned(),
    }
}
