//! Full dates inside messages and prose. They can give the year that a line's own header lacks.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::rules::Phrase;
use crate::text::lossy;
use crate::time::Timestamp;

/// A word that makes a date one in the future stands within this many bytes before it.
const BEFORE: usize = 40;

static DATE: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"(?-u)\b(20\d\d)-(\d\d)-(\d\d)[T ]\d\d:\d\d").ok());

/// The midnights of the days that a text tells of as past or present.
pub(crate) fn mentioned_days(text: &[u8]) -> Vec<Timestamp> {
    let mut days = Vec::new();
    for found in DATE.iter().flat_map(|date| date.find_iter(text)) {
        let before = lossy(&text[found.start().saturating_sub(BEFORE)..found.start()]).to_lowercase();
        if !Phrase::FutureDate.is_in(&before) {
            days.extend(Timestamp::parse(&lossy(found.as_bytes())).map(Timestamp::midnight));
        }
    }
    days.sort_unstable();
    days.dedup();
    days
}
