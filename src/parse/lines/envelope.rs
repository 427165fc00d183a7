//! nom grammars for what surrounds a log message: a collector's prefix, then a logger's header.

use std::ops::Range;

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till1, take_while, take_while1};
use nom::character::complete::char;
use nom::combinator::{map_opt, opt, value};
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

use super::Dialect;
use crate::text::after;
use crate::time::grammar::{
    browser_time, date_time, decimal_seconds, full_time, journal_time, klog_time, kubelet_time, mail_date,
};
use crate::time::{Timestamp, Yearless, Years};
use crate::vocab::Level;

pub(super) const CLOUD_INIT_BANNER: &[u8] = b"Cloud-init v. ";

type Parsed<'a, T> = IResult<&'a [u8], T>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stamp {
    Dated(Timestamp),
    Yearless(Yearless),
}

impl Stamp {
    #[inline]
    pub(crate) fn resolve(self, years: Years) -> Option<Timestamp> {
        match self {
            Self::Dated(time) => Some(time),
            Self::Yearless(date) => years.place(date),
        }
    }
}

/// How one line is wrapped. Positions are within the line.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Envelope {
    /// The collector's time, else the logger's.
    pub(crate) stamp: Option<Stamp>,
    pub(crate) has_header: bool,
    /// The runtime cut the line, and the next one holds the rest.
    pub(crate) is_partial: bool,
    pub(crate) level: Level,
    /// Where the collector's prefix ends.
    pub(crate) body: usize,
    pub(crate) message: usize,
    pub(crate) host: Range<usize>,
    pub(crate) unit: Range<usize>,
}

/// A logger's header. The parser's remaining input is the message.
struct Header {
    stamp: Option<Stamp>,
    level: Level,
}

fn dated(time: Timestamp, level: Option<Level>) -> Header {
    Header { stamp: Some(Stamp::Dated(time)), level: level.unwrap_or(Level::Info) }
}

impl Envelope {
    #[inline]
    pub(crate) fn has_level_or_unit(&self) -> bool {
        self.message > self.body
    }

    /// The time in the program's own header, on a journal's line.
    pub(super) fn inner_stamp(&self, line: &[u8]) -> Option<Stamp> {
        let header = after(line.get(self.unit.end..self.message).filter(|_| !self.unit.is_empty())?, ": ")?;
        Self::parse(header, Dialect::Container).stamp
    }

    pub(crate) fn parse(line: &[u8], dialect: Dialect) -> Self {
        Self::parse_in_place(line, dialect)
    }

    /// `parse` for the loop over all lines, in which copying the result out of a call took a tenth of the time.
    #[inline(always)]
    pub(super) fn parse_in_place(line: &[u8], dialect: Dialect) -> Self {
        let envelope = Self::parse_from(line, 0, dialect);
        if envelope.stamp.is_none() && dialect == Dialect::Pasted {
            let quoting = line.iter().take_while(|b| matches!(b, b' ' | b'\t' | b'>')).count();
            let inner = Self::parse_from(line, quoting, dialect);
            if inner.stamp.is_some() {
                return inner;
            }
        }
        envelope
    }

    #[inline(always)]
    fn parse_from(line: &[u8], start: usize, dialect: Dialect) -> Self {
        let position = |rest: &[u8]| line.len() - rest.len();
        let mut this = Self {
            stamp: None,
            has_header: false,
            is_partial: false,
            level: Level::Info,
            body: start,
            message: start,
            host: 0..0,
            unit: 0..0,
        };
        let mut body = &line[start..];
        match dialect {
            Dialect::Journal => return this.with_journal_header(line),
            Dialect::Audit => {
                this.stamp = super::audit::time(line).map(Stamp::Dated);
                this.has_header = this.stamp.is_some();
                return this;
            }
            Dialect::Console => {
                // The time comes from the format: an uptime means nothing alone.
                this.message = uptime(line).map_or(0, |(rest, _)| position(rest));
                return this;
            }
            Dialect::Container | Dialect::Pasted | Dialect::BuildLog => {}
        }
        if let Ok((rest, (time, is_partial))) = prefix(body) {
            (this.stamp, this.is_partial) = (Some(Stamp::Dated(time)), is_partial);
            (this.body, this.message) = (position(rest), position(rest));
            body = rest;
        }
        if let Ok((rest, header)) = klog(body).or_else(|_| other_header(body, dialect)) {
            this.stamp = this.stamp.or(header.stamp);
            this.has_header = this.stamp.is_some();
            (this.level, this.message) = (header.level, position(rest));
        }
        this
    }

    fn with_journal_header(mut self, line: &[u8]) -> Self {
        let position = |rest: &[u8]| line.len() - rest.len();
        let mut time =
            alt((journal_time.map(Stamp::Yearless), alt((date_time, full_time, unix_time)).map(Stamp::Dated)));
        let mut rest = line;
        if let Ok((after, stamp)) = time.parse(line) {
            (self.stamp, self.has_header) = (Some(stamp), true);
            rest = after.strip_prefix(b" ").unwrap_or(after);
        } else if let Ok((after, _)) = leading_uptime(line) {
            // A console's lines begin so too, but name no host.
            if is_unit(first_word(after).0) {
                return self;
            }
            rest = after;
        }
        let (first, after_first) = first_word(rest);
        let (second, after_second) = first_word(after_first);
        // `--no-hostname` leaves the host out, and a person may have cut off the time as well.
        let (host, unit, message) = match (is_unit(first), is_unit(second)) {
            (true, _) => (None, Some(rest), after_first),
            (false, true) => (Some(first), Some(after_first), after_second),
            _ if rest.len() == line.len() => return self,
            _ if second.ends_with(b":") => (Some(first), Some(after_first), after_second),
            _ => (Some(first), None, after_first),
        };
        if let Some(host) = host {
            self.host = position(rest)..position(rest) + host.len();
        }
        if let Some(unit) = unit {
            let len = memchr::memchr3(b'[', b' ', b'\t', unit).unwrap_or(unit.len());
            self.unit = position(unit)..position(unit) + len - usize::from(unit[..len].ends_with(b":"));
        }
        let inner = klog(message).or_else(|_| key_values(message));
        (self.message, self.level) =
            inner.map_or((position(message), Level::Info), |(rest, header)| (position(rest), header.level));
        self
    }
}

/// And what follows the space after it.
#[inline]
fn first_word(text: &[u8]) -> (&[u8], &[u8]) {
    match text.iter().position(|&byte| byte == b' ') {
        Some(space) => (&text[..space], &text[space + 1..]),
        None => (text, &text[text.len()..]),
    }
}

/// `crio[2114]:` or `kernel:`.
#[inline]
fn is_unit(word: &[u8]) -> bool {
    match word {
        [b'[', ..] => false,
        [_, .., digit, b']', b':'] => digit.is_ascii_digit() && word.contains(&b'['),
        _ => word == b"kernel:",
    }
}

/// The journal's `short-unix`.
fn unix_time(input: &[u8]) -> Parsed<'_, Timestamp> {
    let is_recent = |time: &Timestamp| time.year() > 2000;
    map_opt(decimal_seconds, |seconds| Some(Timestamp::EPOCH + seconds).filter(is_recent)).parse(input)
}

/// klog's JSON counts milliseconds.
fn unix_millis(input: &[u8]) -> Parsed<'_, Timestamp> {
    let time = |millis: i64| Some(Timestamp::EPOCH + crate::time::Span::nanos(millis.checked_mul(1_000_000)?));
    map_opt(nom::character::complete::i64, |millis| time(millis).filter(|time| time.year() > 2000)).parse(input)
}

/// `2031-03-04T10:00:00.5Z `, and in a runtime's own file `stderr F ` after it.
#[inline(always)]
fn prefix(input: &[u8]) -> Parsed<'_, (Timestamp, bool)> {
    let (rest, time) = kubelet_time(input).map_or_else(|| date_time(input), Ok)?;
    let rest = match (input.get(10), rest) {
        (Some(b'T'), [b' ' | b'\t', rest @ ..] | rest @ []) => rest,
        _ => return nom::combinator::fail().parse(input),
    };
    if !rest.starts_with(b"std") {
        return Ok((rest, (time, false)));
    }
    let stream = alt((tag("stderr "), tag("stdout ")));
    let ending = alt((tag(" "), nom::combinator::eof));
    let (rest, partial) =
        opt(delimited(stream, alt((value(true, char('P')), value(false, char('F')))), ending)).parse(rest)?;
    Ok((rest, (time, partial.unwrap_or(false))))
}

/// `I0304 10:00:00.000001       1 api.go:110] `.
#[inline(always)]
fn klog(input: &[u8]) -> Parsed<'_, Header> {
    let (level, rest) = match input {
        [b'I', rest @ ..] => (Level::Info, rest),
        [b'W', rest @ ..] => (Level::Warning, rest),
        [b'E' | b'F', rest @ ..] => (Level::Error, rest),
        _ => return nom::combinator::fail().parse(input),
    };
    let (rest, date) = klog_time(rest)?;
    let origin_end = memchr::memchr(b']', &rest[..rest.len().min(128)]).map_or(0, |at| at + 1);
    let rest = &rest[origin_end..];
    Ok((rest.strip_prefix(b" ").unwrap_or(rest), Header { stamp: Some(Stamp::Yearless(date)), level }))
}

fn level_named(word: &[u8]) -> Option<Level> {
    let mut lower = [0; 8];
    let lower = lower.get_mut(..word.len())?;
    lower.copy_from_slice(word);
    lower.make_ascii_lowercase();
    Some(match &*lower {
        b"trace" | b"debug" | b"debu" | b"dbug" | b"dbg" => Level::Debug,
        b"info" | b"notice" => Level::Info,
        b"warn" | b"warning" => Level::Warning,
        b"error" | b"erro" | b"eror" | b"err" | b"fatal" | b"fata" | b"panic" | b"dpanic" | b"crit" | b"critical" => {
            Level::Error
        }
        _ => return None,
    })
}

fn level_word(input: &[u8]) -> Parsed<'_, Level> {
    map_opt(take_while1(|b: u8| b.is_ascii_alphabetic()), level_named).parse(input)
}

fn gap(input: &[u8]) -> Parsed<'_, &[u8]> {
    take_while(|b| matches!(b, b' ' | b'\t' | b':')).parse(input)
}

/// A level in a place where prose could stand: `ERROR`, `[warn]`, or etcd's `W |`.
fn marked_level(input: &[u8]) -> Parsed<'_, Level> {
    let capitals = map_opt(take_while1(|b: u8| b.is_ascii_alphanumeric() || b == b'_'), |word: &[u8]| {
        level_named(word).filter(|_| word.iter().all(u8::is_ascii_uppercase))
    });
    let letter = alt((
        value(Level::Debug, tag("D |")),
        value(Level::Info, alt((tag("I |"), tag("N |")))),
        value(Level::Warning, tag("W |")),
        value(Level::Error, alt((tag("E |"), tag("C |")))),
    ));
    terminated(alt((capitals, delimited(char('['), level_word, char(']')), letter)), gap).parse(input)
}

fn other_header(input: &[u8], dialect: Dialect) -> Parsed<'_, Header> {
    match input {
        [b'{', ..] => json(input),
        [b'C', b'l', b'o', ..] => cloud_init_banner(input),
        [b'0'..=b'9', ..] => {
            // Open vSwitch writes `|00001|module|INFO|` after the time.
            let field = || (char('|'), take_till1(|b| b == b'|'));
            let ovs = delimited((field(), field(), char('|')), level_word, char('|'));
            (alt((date_time, browser_time)), gap, opt(alt((marked_level, ovs))))
                .map(|(time, _, level)| dated(time, level))
                .parse(input)
        }
        // Cluster API's images stamp what cloud-init prints.
        [b'[', b'0'..=b'9', ..] => {
            terminated(delimited(char('['), date_time, char(']')), gap).map(|time| dated(time, None)).parse(input)
        }
        [b'a'..=b'z', ..] if dialect == Dialect::BuildLog => key_values(input).or_else(|_| test_result(input)),
        [b'a'..=b'z', ..] => key_values(input),
        _ => {
            // ci-operator's `INFO[time]`, gRPC's `WARNING: time`, or a level alone.
            let time = terminated(alt((delimited(char('['), date_time, char(']')), date_time)), gap);
            let level_first =
                (marked_level, opt(time)).map(|(level, time)| Header { stamp: time.map(Stamp::Dated), level });
            let month_first = (journal_time, gap, opt(marked_level)).map(|(date, _, level)| Header {
                stamp: Some(Stamp::Yearless(date)),
                level: level.unwrap_or(Level::Info),
            });
            let indent = take_while(|b| b == b' ' && dialect == Dialect::BuildLog);
            preceded(indent, alt((level_first, month_first, klog))).parse(input)
        }
    }
}

/// `Cloud-init v. 24.4 running 'init' at Tue, 04 Mar 2031 10:00:00 +0000. Up 9.1 seconds.` It stays as the message.
fn cloud_init_banner(input: &[u8]) -> Parsed<'_, Header> {
    let stated = after(input, " at ").filter(|_| input.starts_with(CLOUD_INIT_BANNER));
    let time = stated.and_then(|rest| mail_date(std::str::from_utf8(rest).ok()?.split('.').next()?));
    time.map_or_else(|| nom::combinator::fail().parse(input), |time| Ok((input, dated(time, None))))
}

/// logrus and logfmt: a time and a level, in either order, before the rest.
fn key_values(input: &[u8]) -> Parsed<'_, Header> {
    let quote = || opt(char('"'));
    let time = || delimited((alt((tag("time="), tag("ts="), tag("t="))), quote()), date_time, (quote(), gap));
    let level = || delimited(alt((tag("level="), tag("lvl="))), level_word, gap);
    let time_first = (time(), opt(level())).map(|(time, late)| (Some(time), late));
    let level_first = (level(), opt(time())).map(|(level, time)| (time, Some(level)));
    let (rest, (time, level)) = alt((time_first, level_first)).parse(input)?;
    let late_level = || level_word(after(&rest[..rest.len().min(96)], " level=")?).ok().map(|(_, level)| level);
    Ok((rest, Header { stamp: time.map(Stamp::Dated), level: level.or_else(late_level).unwrap_or(Level::Info) }))
}

/// zap and its kin. The whole object stays as the message.
fn json(input: &[u8]) -> Parsed<'_, Header> {
    let field = |keys: &[&str]| {
        keys.iter()
            .find_map(|key| after(input, key))
            .map(<[u8]>::trim_ascii_start)
            .map(|rest| rest.strip_prefix(b"\"").unwrap_or(rest))
    };
    let stated = field(&["\"level\":", "\"severity\":"]).and_then(|rest| level_word(rest).ok()).map(|(_, level)| level);
    // klog's JSON has no level: an error has no verbosity, and has the key `err`.
    let level =
        stated.or_else(|| (field(&["\"err\":"]).is_some() && field(&["\"v\":"]).is_none()).then_some(Level::Error));
    let time = field(&["\"ts\":", "\"time\":", "\"timestamp\":", "\"@timestamp\":"])
        .and_then(|rest| alt((date_time, unix_time, unix_millis)).parse(rest).ok().map(|(_, time)| time));
    if level.is_none() && time.is_none() {
        return nom::combinator::fail().parse(input);
    }
    Ok((input, Header { stamp: time.map(Stamp::Dated), level: level.unwrap_or(Level::Info) }))
}

/// `failed: (1m2s) 2031-03-04T10:00:00 "name"`. The whole line stays as the message.
fn test_result(input: &[u8]) -> Parsed<'_, Header> {
    let outcome = alt((
        value(Level::Error, tag("failed")),
        value(Level::Info, alt((tag("passed"), tag("skipped"), tag("flaked")))),
    ));
    let (_, (level, _, _, _, time)) =
        (outcome, tag(": ("), take_till1(|b| b == b')'), tag(") "), date_time).parse(input)?;
    Ok((input, dated(time, Some(level))))
}

/// `[   12.345678] `, or with the time since the line before, `[   12.345678 <    0.001000 >] `.
pub(super) fn leading_uptime(input: &[u8]) -> Parsed<'_, crate::time::Span> {
    let delta = (gap, char('<'), take_till1(|b| b == b'>'), char('>'));
    let end = (opt(delta), gap, char(']'), opt(char(' ')));
    let (rest, uptime) = delimited((char('['), gap), decimal_seconds, end).parse(input)?;
    // A footnote's `[1]` has no fraction.
    if input[..input.len() - rest.len()].contains(&b'.') {
        Ok((rest, uptime))
    } else {
        nom::combinator::fail().parse(input)
    }
}

/// An uptime wherever it stands: systemd's spinner, or another writer, may have begun the line.
pub(crate) fn uptime(line: &[u8]) -> Parsed<'_, crate::time::Span> {
    let found = memchr::memchr_iter(b'[', line).find_map(|at| leading_uptime(&line[at..]).ok());
    found.map_or_else(|| nom::combinator::fail().parse(line), Ok)
}
