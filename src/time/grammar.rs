//! nom grammars for the ways that logs and records write a time.

use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::{char, one_of};
use nom::combinator::{opt, value};
use nom::error::{Error, ErrorKind};
use nom::sequence::preceded;
use nom::{IResult, Parser};

use super::names::{month_named, zone_named};
use super::parse::Yearless;
use super::span::Span;
use super::timestamp::Timestamp;

type Parsed<'a, T> = IResult<&'a [u8], T>;

const MONTHS: [&[u8; 3]; 12] =
    [b"Jan", b"Feb", b"Mar", b"Apr", b"May", b"Jun", b"Jul", b"Aug", b"Sep", b"Oct", b"Nov", b"Dec"];

const LONGEST_MONTH: usize = 12;
const NANOS_PER_MICRO: i64 = 1000;

fn mismatch<T>(input: &[u8]) -> Parsed<'_, T> {
    Err(nom::Err::Error(Error::new(input, ErrorKind::Verify)))
}

#[inline]
fn digits<const N: usize>(input: &[u8]) -> Parsed<'_, u32> {
    match input.split_first_chunk::<N>() {
        Some((digits, rest)) if digits.iter().all(u8::is_ascii_digit) => Ok((rest, number(digits))),
        _ => mismatch(input),
    }
}

/// Matches one of two bytes; cheaper than `one_of`, and this is the hottest grammar.
#[inline]
fn either<const A: u8, const B: u8>(input: &[u8]) -> Parsed<'_, ()> {
    match input {
        [first, rest @ ..] if *first == A || *first == B => Ok((rest, ())),
        _ => mismatch(input),
    }
}

/// Nanoseconds from `.5` or `,123456`. Trailing zeros are often trimmed.
#[inline]
fn fraction(input: &[u8]) -> Parsed<'_, i64> {
    const SCALE: [i64; 10] = [0, 100_000_000, 10_000_000, 1_000_000, 100_000, 10_000, 1000, 100, 10, 1];
    let (mut rest, ()) = either::<b'.', b','>(input)?;
    let (mut number, mut count) = (0, 0);
    while let [digit @ b'0'..=b'9', tail @ ..] = rest {
        if count < 9 {
            (number, count) = (number * 10 + i64::from(digit - b'0'), count + 1);
        }
        rest = tail;
    }
    if count == 0 { mismatch(input) } else { Ok((rest, number * SCALE[count])) }
}

/// `HH:MM[:SS[.fraction]]`.
#[inline(always)]
pub(crate) fn time_of_day(input: &[u8]) -> Parsed<'_, Span> {
    let colon = either::<b':', b':'>;
    let (rest, (hour, (), minute)) = (digits::<2>, colon, digits::<2>).parse(input)?;
    let (rest, second, nanos) = match colon(rest).and_then(|(rest, ())| digits::<2>(rest)) {
        Ok((rest, second)) => fraction(rest).map_or((rest, second, 0), |(rest, nanos)| (rest, second, nanos)),
        Err(_) => (rest, 0, 0),
    };
    if hour > 23 || minute > 59 || second > 60 {
        return mismatch(input);
    }
    let whole = Span::seconds(i64::from(hour * 3600 + minute * 60 + second));
    Ok((rest, whole + Span::nanos(nanos)))
}

/// `Z`, `+02:00`, or Go's ` +0200`: how far the clock is ahead of UTC.
#[inline]
fn zone(input: &[u8]) -> Parsed<'_, Span> {
    if let [b'Z' | b'z', rest @ ..] = input {
        return Ok((rest, Span::ZERO));
    }
    let numeric =
        (opt(char(' ')), one_of("+-"), digits::<2>, opt(char(':')), digits::<2>).map(|(_, sign, hours, _, minutes)| {
            Span::minutes(i64::from(hours * 60 + minutes)) * if sign == '-' { -1 } else { 1 }
        });
    alt((numeric, value(Span::ZERO, tag(" UTC")))).parse(input)
}

/// The start of `input`, if it has a digit wherever `layout` has a zero, and is the same elsewhere.
#[inline(always)]
fn laid_out<'a, const N: usize>(input: &'a [u8], layout: &[u8; N]) -> Option<(&'a [u8; N], &'a [u8])> {
    let (text, rest) = input.split_first_chunk::<N>()?;
    // No early exit, so that the compiler compares all bytes at once.
    let mut fits = true;
    for (&byte, &wanted) in text.iter().zip(layout) {
        fits &= byte.wrapping_sub(wanted) <= if wanted == b'0' { 9 } else { 0 };
    }
    fits.then_some((text, rest))
}

#[inline(always)]
fn number(digits: &[u8]) -> u32 {
    digits.iter().fold(0, |sum, digit| sum * 10 + u32::from(digit - b'0'))
}

/// `HH:MM:SS`, which is known to have its digits.
#[inline(always)]
fn whole_seconds(clock: &[u8]) -> Option<Span> {
    let (hour, minute, second) = (number(&clock[..2]), number(&clock[3..5]), number(&clock[6..8]));
    (hour <= 23 && minute <= 59 && second <= 60).then(|| Span::seconds(i64::from(hour * 3600 + minute * 60 + second)))
}

/// `date_time` for the one layout in which the kubelet stamps each line of a must-gather, several times as fast.
#[inline(always)]
pub(crate) fn kubelet_time(input: &[u8]) -> Option<(&[u8], Timestamp)> {
    let (text, rest) = laid_out(input, b"0000-00-00T00:00:00.000000000Z")?;
    let date = Timestamp::from_date(number(&text[..4]) as i32, number(&text[5..7]), number(&text[8..10]))?;
    Some((rest, date + whole_seconds(&text[11..19])? + Span::nanos(number(&text[20..29]).into())))
}

/// RFC 3339 and its looser relatives: `/` in the date, a space for `T`, no zone.
#[inline]
pub(crate) fn date_time(input: &[u8]) -> Parsed<'_, Timestamp> {
    let dash = either::<b'-', b'/'>;
    let (rest, (year, (), month, (), day, (), of_day, zone)) =
        (digits::<4>, dash, digits::<2>, dash, digits::<2>, either::<b'T', b' '>, time_of_day, opt(zone))
            .parse(input)?;
    match Timestamp::from_date(year as i32, month, day) {
        Some(date) => Ok((rest, date + of_day - zone.unwrap_or(Span::ZERO))),
        None => mismatch(input),
    }
}

/// `date_time` as systemd writes it, with a weekday in front and the zone's name behind.
pub(crate) fn full_time(input: &[u8]) -> Parsed<'_, Timestamp> {
    let Some(weekday) = input.iter().take(LONGEST_MONTH).position(|&byte| byte == b' ') else { return mismatch(input) };
    if input[..weekday].iter().any(|byte| byte.is_ascii_digit() || b":=[>".contains(byte)) {
        return mismatch(input);
    }
    let (rest, time) = date_time(&input[weekday + 1..])?;
    let Some(after) = rest.strip_prefix(b" ") else { return Ok((rest, time)) };
    let len = after.iter().take_while(|byte| byte.is_ascii_uppercase() || b"+-0123456789".contains(byte)).count();
    let is_whole_word = after.get(len).is_none_or(|byte| !byte.is_ascii_alphanumeric());
    match std::str::from_utf8(&after[..len]).ok().filter(|_| is_whole_word) {
        Some(name) if zone_named(name).is_some() || name.ends_with('T') => {
            Ok((&after[len..], time - zone_named(name).unwrap_or(Span::ZERO)))
        }
        _ => Ok((rest, time)),
    }
}

/// `Tue Mar  4 05:00:00 EST 2031`, as `date` prints it: the time on the clock, and the zone's name.
pub(crate) fn shell_date(text: &str) -> Option<(Timestamp, &str)> {
    let words: Vec<&str> = text.split_whitespace().collect();
    let year = words.iter().find(|word| word.len() == "2031".len() && word.starts_with('2'))?.parse().ok()?;
    let month = words.iter().skip(1).find_map(|word| month_named(word.as_bytes()))?;
    let day = words.iter().find_map(|word| word.parse().ok().filter(|day| *day <= 31))?;
    let (_, mut of_day) = words.iter().find_map(|word| time_of_day(word.as_bytes()).ok())?;
    if let Some(half) = words.iter().position(|word| matches!(*word, "AM" | "PM")) {
        let noon = if words[half] == "PM" { Span::hours(12) } else { Span::ZERO };
        of_day = Span::nanos(of_day.as_nanos() % Span::hours(12).as_nanos()) + noon;
    }
    let zone = words.iter().find(|word| word.starts_with(['+', '-']) || word.ends_with(['T', 'C'])).unwrap_or(&"");
    Some((Timestamp::from_date(year, month, day)? + of_day, zone))
}

/// `Tue, 04 Mar 2031 10:00:00 -0500`, as `oc describe` prints a time.
pub(crate) fn mail_date(text: &str) -> Option<Timestamp> {
    let time = chrono::DateTime::parse_from_rfc2822(text.trim()).ok()?;
    Timestamp::parse(&time.to_rfc3339())
}

/// `3/4/2031, 10:00:00 AM`, as a web console shows it in the United States.
pub(crate) fn browser_time(input: &[u8]) -> Parsed<'_, Timestamp> {
    const LONGEST: usize = "12/31/2031, 12:00:00 AM".len() + 2;
    let head = input.get(..LONGEST).unwrap_or(input).utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let parse = || chrono::NaiveDateTime::parse_and_remainder(head, "%m/%d/%Y, %I:%M:%S %p").ok();
    let parsed = head.contains('/').then(parse).flatten();
    match parsed.and_then(|(time, rest)| Some((Timestamp::parse(&time.and_utc().to_rfc3339())?, rest.len()))) {
        Some((time, rest)) => Ok((&input[head.len() - rest..], time)),
        None => mismatch(input),
    }
}

fn yearless(rest: &[u8], month: u32, day: u32, of_day: Span) -> Parsed<'_, Yearless> {
    if (1..=12).contains(&month) && (1..=31).contains(&day) {
        Ok((rest, Yearless { month, day, of_day }))
    } else {
        mismatch(rest)
    }
}

/// klog's `MMDD HH:MM:SS.ffffff`.
#[inline(always)]
pub(crate) fn klog_time(input: &[u8]) -> Parsed<'_, Yearless> {
    if let Some((text, rest @ [b' ', ..])) = laid_out(input, b"0000 00:00:00.000000")
        && let Some(seconds) = whole_seconds(&text[5..13])
    {
        let of_day = seconds + Span::nanos(i64::from(number(&text[14..])) * NANOS_PER_MICRO);
        return yearless(rest, number(&text[..2]), number(&text[2..4]), of_day);
    }
    let (rest, (month, day, (), of_day)) =
        (digits::<2>, digits::<2>, either::<b' ', b' '>, time_of_day).parse(input)?;
    yearless(rest, month, day, of_day)
}

fn month_name(input: &[u8]) -> Parsed<'_, u32> {
    if let Some((name, rest @ [b' ', ..])) = input.split_first_chunk::<3>()
        && let Some(index) = MONTHS.iter().position(|month| *month == name)
    {
        return Ok((rest, index as u32 + 1));
    }
    // A numbered month is padded on the left, and in some locales a short name is on the right.
    let name = input.strip_prefix(b" ").unwrap_or(input);
    let Some(len) = name.iter().take(LONGEST_MONTH).position(|&byte| byte == b' ') else { return mismatch(input) };
    let day = name[len..].trim_ascii_start();
    let is_before_a_day =
        day.first().is_some_and(u8::is_ascii_digit) && day.iter().take("00 00:".len()).any(|&b| b == b':');
    match is_before_a_day.then(|| month_named(&name[..len])).flatten() {
        Some(month) => Ok((&name[name.len() - day.len() - 1..], month)),
        None => mismatch(input),
    }
}

/// The journal's `Mon DD HH:MM:SS[.ffffff]`; syslog pads the day with a space.
pub(crate) fn journal_time(input: &[u8]) -> Parsed<'_, Yearless> {
    if let Some((name, after)) = input.split_first_chunk::<3>()
        && let Some((text, rest @ [b' ', ..])) = laid_out(after, b" 00 00:00:00.000000")
        && let Some(month) = MONTHS.iter().position(|month| *month == name)
        && let Some(seconds) = whole_seconds(&text[4..12])
    {
        let of_day = seconds + Span::nanos(i64::from(number(&text[13..])) * NANOS_PER_MICRO);
        return yearless(rest, month as u32 + 1, number(&text[1..3]), of_day);
    }
    let day = alt((digits::<2>, preceded(opt(char(' ')), digits::<1>)));
    let (rest, (month, _, day, _, of_day)) = (month_name, char(' '), day, char(' '), time_of_day).parse(input)?;
    yearless(rest, month, day, of_day)
}

/// Seconds with a fraction, as in a kernel's uptime or an epoch time.
pub(crate) fn decimal_seconds(input: &[u8]) -> Parsed<'_, Span> {
    (nom::character::complete::u32, opt(fraction))
        .map(|(whole, nanos)| Span::seconds(i64::from(whole)) + Span::nanos(nanos.unwrap_or(0)))
        .parse(input)
}

/// The two ways to read a date such as `3/4/2031`. Either may be impossible.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct DateReadings {
    pub(crate) month_first: Option<Timestamp>,
    pub(crate) day_first: Option<Timestamp>,
}

/// A date as a spreadsheet or an Azure export writes it: `3/4/2031 9:05:00 AM`, `04.03.2031 09:05`.
pub(crate) fn regional(text: &str) -> Option<DateReadings> {
    let (date, clock) = text.trim().split_once(' ')?;
    let mut parts = date.trim_end_matches(',').split(['/', '.', '-']).map(str::parse::<u32>);
    let (a, b, year) = (parts.next()?.ok()?, parts.next()?.ok()?, parts.next()?.ok()?);
    let year = i32::try_from(if year < 100 { year + 2000 } else { year }).ok()?;
    let padded = if clock.find(':') == Some(1) { format!("0{clock}") } else { clock.to_owned() };
    let (rest, mut of_day) = time_of_day(padded.as_bytes()).ok()?;
    let mut rest = rest.trim_ascii();
    for (half, hours) in [(b"AM", 0), (b"PM", 12)] {
        if let Some(tail) = rest.strip_prefix(half) {
            of_day = Span::nanos(of_day.as_nanos() % Span::hours(12).as_nanos()) + Span::hours(hours);
            rest = tail;
        }
    }
    let ahead = if rest.is_empty() { Span::ZERO } else { zone(rest).ok()?.1 };
    let read = |month, day| Some(Timestamp::from_date(year, month, day)? + of_day - ahead);
    // Nobody who writes dots puts the month first.
    let month_first = if date.contains('.') { None } else { read(a, b) };
    Some(DateReadings { month_first, day_first: read(b, a) })
}
