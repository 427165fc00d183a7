//! Working out times for lines that begin an entry but state no time of day.

use rustc_hash::FxHashMap;

use super::envelope::uptime;
use super::scan::is_banner;
use super::{Dialect, Envelope, Stamp};
use crate::text::{after, split_lines};
use crate::time::grammar::{date_time, decimal_seconds};
use crate::time::{Span, Timestamp, Years};

/// A drop in uptime this large is a reboot; smaller ones are just late lines.
const REBOOT_DROP: Span = Span::seconds(5);

#[derive(Default)]
struct Boot {
    lines: Vec<(u64, Span)>,
    started: Option<Timestamp>,
}

/// The wall clock, where a console line happens to mention it.
fn wall_clock(text: &[u8]) -> Option<Timestamp> {
    let stated = |rest| date_time(rest).ok().map(|(_, time)| time);
    let epoch = || Some(Timestamp::EPOCH + decimal_seconds(after(text, " audit(")?).ok()?.1);
    after(text, "system clock to ").and_then(stated).or_else(epoch).filter(|time| time.year() > 2000)
}

/// Times a serial console or a journal whose lines carry only the uptime. A boot that never
/// mentions the clock follows the one before it, and the first starts at `fallback`.
/// Also returns whether any boot mentioned the clock.
pub(crate) fn console_times(bytes: &[u8], fallback: Timestamp, years: Years) -> (FxHashMap<u64, Timestamp>, bool) {
    let (mut boots, mut boot) = (Vec::new(), Boot::default());
    let (mut now, mut ignition_ran) = (Span::ZERO, None);
    for (offset, line) in split_lines(bytes) {
        if let Ok((text, up)) = uptime(line) {
            if up + REBOOT_DROP < now && up < REBOOT_DROP {
                boots.push(std::mem::take(&mut boot));
            }
            now = up;
            let of_program = || Envelope::parse(line, Dialect::Journal).inner_stamp(line)?.resolve(years);
            boot.started = boot.started.or_else(|| Some(wall_clock(text).or_else(of_program)? - up));
            boot.lines.push((offset as u64, up));
        } else if is_banner(line, Dialect::Journal) {
            boots.push(std::mem::take(&mut boot));
            now = Span::ZERO;
        } else if line.starts_with(b"[") || line.trim_ascii_start().starts_with(b"Starting ") {
            boot.lines.push((offset as u64, now));
        } else if let Some(Ok((_, time))) = after(line, "Ignition: ran on ").map(date_time) {
            ignition_ran = Some(time);
        }
    }
    boots.push(boot);
    let anchored = ignition_ran.is_some() || boots.iter().any(|boot| boot.started.is_some());
    let mut next_start = ignition_ran.unwrap_or(fallback);
    let mut times = FxHashMap::default();
    for boot in boots {
        let started = boot.started.unwrap_or(next_start);
        for (offset, up) in boot.lines {
            next_start = started + up;
            times.insert(offset, next_start);
        }
    }
    (times, anchored)
}

/// Times a journal that is too long for twelve months to hold it. Each line is put in the year that keeps them in order.
pub(crate) fn times_in_order(bytes: &[u8], first: Timestamp) -> FxHashMap<u64, Timestamp> {
    let (mut times, mut last) = (FxHashMap::default(), first);
    for (offset, line) in split_lines(bytes) {
        if let Some(Stamp::Yearless(date)) = Envelope::parse(line, Dialect::Journal).stamp {
            last = Years::from(last).place(date).unwrap_or(last);
            times.insert(offset as u64, last);
        }
    }
    times
}

/// Times each `started: (0/1/9) "name"` by its result line, which has the end and the duration.
pub(crate) fn test_start_times(bytes: &[u8]) -> FxHashMap<u64, Timestamp> {
    let mut running: FxHashMap<&[u8], u64> = FxHashMap::default();
    let mut times = FxHashMap::default();
    for (offset, line) in split_lines(bytes) {
        let Some(name) = after(line, " \"").map(<[u8]>::trim_ascii_end) else { continue };
        if line.starts_with(b"started: ") {
            running.insert(name, offset as u64);
        } else if let Some(Stamp::Dated(end)) = Envelope::parse(line, Dialect::BuildLog).stamp
            && let Some(took) = after(line, ": (").and_then(|rest| rest.split(|&b| b == b')').next())
            && let Some(took) = std::str::from_utf8(took).ok().and_then(Span::parse)
            && let Some(start) = running.remove(name)
        {
            times.insert(start, end - took);
        }
    }
    times
}
