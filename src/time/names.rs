//! What journalctl calls months and zones, which follows the locale of whoever ran it.

use super::span::Span;

/// glibc's abbreviations, in lower case and without a final dot.
const MONTHS: [&str; 12] = [
    "janv jän ene gen sty led oca tammi xan янв січ",
    "févr fév fev febr lut úno şub helmi фев лют",
    "mär mrz mars mrt bře márc maalis мар бер",
    "avr avril abr kwi dub nis ápr huhti апр кві",
    "mai mag mei maj kvě máj touko мая май тра",
    "juin giu cze čen haz jún kesä июн чер",
    "juil lug lip čec tem júl heinä июл лип",
    "août ago sie srp ağu elo авг сер",
    "sept set wrz zář eyl szept syys сен вер",
    "okt ott out paź říj eki loka окт жов",
    "lis kas marras ноя лис",
    "dez déc dic des gru pro ara joulu дек гру",
];
const ENGLISH: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
/// Chinese, Japanese and Korean number the months.
const MONTH_SIGNS: [char; 2] = ['月', '월'];

/// Each is widely used for several zones.
pub(crate) const AMBIGUOUS_ZONES: [&str; 2] = ["CST", "IST"];

/// Minutes ahead of UTC.
const ZONES: &[(&str, i64)] = &[
    ("UTC GMT WET", 0),
    ("CET WEST BST WAT", 60),
    ("CEST EET SAST CAT", 120),
    ("EEST MSK EAT IDT", 180),
    ("PKT", 300),
    ("WIB", 420),
    ("HKT SGT AWST", 480),
    ("JST KST", 540),
    ("ACST", 570),
    ("AEST", 600),
    ("ACDT", 630),
    ("AEDT", 660),
    ("NZST", 720),
    ("NZDT", 780),
    ("ADT", -180),
    ("EDT AST", -240),
    ("EST CDT", -300),
    ("MDT", -360),
    ("MST PDT", -420),
    ("PST AKDT", -480),
    ("AKST", -540),
    ("HST", -600),
];

pub(crate) fn month_named(word: &[u8]) -> Option<u32> {
    let word = std::str::from_utf8(word).ok()?.trim_end_matches('.').to_lowercase();
    if let Some(number) = word.strip_suffix(MONTH_SIGNS) {
        return number.parse().ok();
    }
    let is_it = |&month: &usize| ENGLISH[month] == word || MONTHS[month].split(' ').any(|name| name == word);
    (0..MONTHS.len()).find(is_it).map(|month| month as u32 + 1)
}

/// How far a zone is ahead of UTC. One that has no name is written as `-03` or `+0545`.
pub(crate) fn zone_named(word: &str) -> Option<Span> {
    if let Some(digits) = word.strip_prefix(['+', '-']) {
        let (hours, minutes) = digits.split_at_checked("00".len())?;
        let minutes: u8 = if minutes.is_empty() { 0 } else { minutes.parse().ok()? };
        let ahead = Span::hours(hours.parse::<u8>().ok()?.into()) + Span::minutes(minutes.into());
        return Some(if word.starts_with('-') { Span::ZERO - ahead } else { ahead });
    }
    let (_, minutes) = ZONES.iter().find(|(names, _)| names.split(' ').any(|name| name == word))?;
    Some(Span::minutes(*minutes))
}
