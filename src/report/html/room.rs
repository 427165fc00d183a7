//! Keeping the page within its size, by counting the very bytes that go into it.

use std::borrow::Cow;

use serde::Serialize;

/// How many bytes may still be spent.
pub(super) struct Room(usize);

impl Room {
    pub(super) fn new(bytes: usize) -> Self {
        Self(bytes)
    }

    pub(super) fn left(&self) -> usize {
        self.0
    }

    /// Spends nothing if they do not fit.
    pub(super) fn spend(&mut self, bytes: usize) -> bool {
        let fits = bytes <= self.0;
        if fits {
            self.0 -= bytes;
        }
        fits
    }
}

/// JSON that is safe inside a script element, which nothing can end without a `<`.
pub(super) fn in_script(value: &impl Serialize) -> serde_json::Result<String> {
    Ok(serde_json::to_string(value)?.replace('<', "\\u003c"))
}

/// As an item of a list, with its comma.
pub(super) fn size_of(value: &impl Serialize) -> usize {
    in_script(value).map_or(0, |json| json.len()) + ",".len()
}

/// Unlike `clip` this counts bytes, since a character may have no width.
pub(super) fn cut(text: &str, bytes: usize) -> Cow<'_, str> {
    match text.char_indices().find(|&(at, _)| at >= bytes) {
        Some((at, _)) => Cow::Owned(format!("{}…", &text[..at])),
        None => Cow::Borrowed(text),
    }
}
