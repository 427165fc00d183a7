//! The table of boots that `journalctl --list-boots` prints.

use crate::time::grammar::full_time;
use crate::time::names::zone_named;
use crate::time::{Period, Timestamp};

/// The weekday, the date, the time of day and the zone.
const WORDS_IN_A_TIME: usize = 4;
const ID_DIGITS: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct BootRow {
    pub(crate) id: String,
    /// From its first journal entry to its last.
    pub(crate) period: Period,
    /// The name of its zone, if that does not say which it is. The period is then in local time.
    pub(crate) unclear_zone: Option<String>,
}

/// Oldest first. Lines that are no rows, such as the heading, are passed over.
pub(crate) fn boot_rows(table: &str) -> Vec<BootRow> {
    table.lines().filter_map(row).collect()
}

fn row(line: &str) -> Option<BootRow> {
    let words: Vec<&str> = line.split([' ', '—']).collect();
    let id = words.iter().find(|word| word.len() == ID_DIGITS && word.bytes().all(|b| b.is_ascii_hexdigit()))?;
    let time = |words: &[&str]| -> Option<Timestamp> { Some(full_time(words.join(" ").as_bytes()).ok()?.1) };
    let mut times = words.windows(WORDS_IN_A_TIME).filter_map(time);
    let period = Period { from: times.next()?, until: times.next()? };
    let unclear_zone = words.last().filter(|zone| zone.ends_with('T') && zone_named(zone).is_none());
    Some(BootRow { id: (*id).to_owned(), period, unclear_zone: unclear_zone.map(|&zone| zone.to_owned()) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_layouts_give_the_same_row() {
        let id = "0a1b".repeat(8);
        let old = format!("-1 {id} Tue 2031-03-04 10:00:00 UTC—Tue 2031-03-04 10:02:07 UTC");
        let new = format!("IDX BOOT ID FIRST ENTRY LAST ENTRY\n -1 {}", old[3..].replace('—', " "));
        assert_eq!(boot_rows(&old), boot_rows(&new));
        assert_eq!(boot_rows(&old)[0].period.length().to_string(), "2m07s");
    }
}
