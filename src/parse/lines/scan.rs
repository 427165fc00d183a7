//! Cutting a log into chunks for different cores, and grouping the lines of each into entries.

use std::io;
use std::ops::Range;

use super::{Dialect, Envelope, LogFormat, Untimed};
use crate::bundle::Extent;
use crate::text::{ESCAPE, Needles, count_newlines, line_start, split_lines};
use crate::time::{Span, Timestamp};

/// A line without a header continues an entry only this soon after it.
const CONTINUES_WITHIN: Span = Span::seconds(1);

/// One entry, as met by the scan.
pub(crate) struct RawEntry<'a> {
    pub(crate) time: Timestamp,
    /// Otherwise `time` is that of a neighbour, or of the whole bundle.
    pub(crate) is_dated: bool,
    /// Counted from the start of the chunk, from 0.
    pub(crate) line: u32,
    pub(crate) offset: u64,
    /// All of its lines, without the last line ending.
    pub(crate) raw: &'a [u8],
    /// That of its first line.
    pub(crate) envelope: Envelope,
    pub(crate) is_one_line: bool,
    /// The runtime cut one of its lines in two.
    is_pieced: bool,
}

impl<'a> RawEntry<'a> {
    pub(crate) fn host(&self) -> &'a [u8] {
        &self.raw[self.envelope.host.clone()]
    }

    /// Whether decoding would leave each line as it is. `coloured` is false if the chunk has no escape code.
    #[inline]
    pub(crate) fn is_verbatim(&self, dialect: Dialect, coloured: bool) -> bool {
        let is_reworded = dialect == Dialect::Audit || self.text().starts_with(b"msg=");
        !(self.is_pieced || is_reworded || (coloured && self.raw.contains(&ESCAPE)))
    }

    /// From the message on, with the prefixes of later lines still in it.
    pub(crate) fn text(&self) -> &'a [u8] {
        &self.raw[self.envelope.message..]
    }
}

pub(crate) struct Scan<'a> {
    format: &'a LogFormat,
    bytes: &'a [u8],
    base: u64,
    position: usize,
    line: u32,
    last_time: Timestamp,
    /// Lines that were skipped for their length.
    pub(crate) too_long: Vec<u32>,
}

/// The journal's own remarks, such as `-- Boot 0a1b --`.
pub(crate) fn is_banner(line: &[u8], dialect: Dialect) -> bool {
    dialect == Dialect::Journal && line.starts_with(b"-- ") && line.trim_ascii_end().ends_with(b"--")
}

/// Whether it has none of the bytes that colour codes and binary data are known by.
pub(crate) fn is_plain(bytes: &[u8]) -> bool {
    memchr::memchr3(ESCAPE, 0, 0xff, bytes).is_none()
}

/// The runs of lines that are not text, counted from 0. Binary data has a line of text now and then, by chance.
pub(crate) fn binary_stretches(bytes: &[u8]) -> Vec<Range<u32>> {
    const FEWEST_CONTROLS: usize = 8;
    const LONGEST_GAP: u32 = 20;
    let mut stretches: Vec<Range<u32>> = Vec::new();
    let (mut from, mut number) = (0, 0u32);
    while let Some(hit) = memchr::memchr2(0, 0xff, &bytes[from..]).map(|at| from + at) {
        let (start, end) =
            (line_start(bytes, hit), memchr::memchr(b'\n', &bytes[hit..]).map_or(bytes.len(), |at| hit + at));
        number = number.saturating_add(count_newlines(&bytes[from..start.max(from)]));
        from = end;
        let is_control = |byte: &&u8| byte.is_ascii_control() && !byte.is_ascii_whitespace() && **byte != ESCAPE;
        let controls = bytes[start..end].iter().filter(is_control).count();
        if controls < FEWEST_CONTROLS.max((end - start) / 20) {
            continue;
        }
        match stretches.last_mut() {
            Some(last) if number - (last.end - 1) <= LONGEST_GAP => last.end = number.saturating_add(1),
            _ => stretches.push(number..number.saturating_add(1)),
        }
    }
    stretches
}

/// Whether the line at `start` begins an entry whatever came before it.
pub(super) fn surely_starts(bytes: &[u8], start: usize, format: &LogFormat) -> bool {
    let envelope_at = |at: usize| {
        let rest = &bytes[at..];
        Envelope::parse(rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())].trim_ascii_end(), format.dialect)
    };
    let envelope = envelope_at(start);
    let timed = envelope.stamp.and_then(|stamp| stamp.resolve(format.years)).is_some();
    timed
        && (envelope.has_header || !format.has_headers)
        && (start == 0 || !envelope_at(line_start(bytes, start - 1)).is_partial)
}

impl<'a> Scan<'a> {
    /// `bytes` lie at `base` in their file and begin at the start of an entry.
    pub(crate) fn new(format: &'a LogFormat, bytes: &'a [u8], base: u64) -> Self {
        Self {
            format,
            bytes,
            base,
            position: 0,
            line: 0,
            last_time: format.first_time + format.shift,
            too_long: Vec::new(),
        }
    }

    /// Carries on at an entry that an earlier scan found on `line` and placed at `time`.
    pub(crate) fn resuming(self, line: u32, time: Timestamp) -> Self {
        Self { line, last_time: time, ..self }
    }

    /// How many lines the chunk has. Valid once it has been scanned.
    pub(crate) fn lines(&self) -> u32 {
        self.line
    }

    pub(crate) fn all(&mut self, mut emit: impl FnMut(RawEntry<'a>)) {
        self.through(usize::MAX, &mut emit);
    }

    /// Parses only around the places where `needles` occur.
    pub(crate) fn hits(&mut self, needles: &dyn Needles, mut emit: impl FnMut(RawEntry<'a>)) {
        while let Some(hit) = needles.first_in(&self.bytes[self.position..]) {
            let hit = self.past_banner(self.position + hit.start);
            let mut start = line_start(self.bytes, hit);
            while start > self.position && !surely_starts(self.bytes, start, self.format) {
                start = line_start(self.bytes, start - 1);
            }
            self.skip_to(start.max(self.position));
            let hit_offset = self.base + hit as u64;
            self.through(hit, &mut |found: RawEntry<'a>| {
                if found.offset + found.raw.len() as u64 > hit_offset {
                    emit(found);
                }
            });
            // After a line with no time, a search could not find its way back to this entry's start.
            while self.position < self.bytes.len() && !surely_starts(self.bytes, self.position, self.format) {
                self.through(self.position, &mut |found: RawEntry<'a>| {
                    if needles.are_in(found.raw) {
                        emit(found);
                    }
                });
            }
        }
        self.skip_to(self.bytes.len());
    }

    /// A banner is in no entry, so a hit in one stands for the line after it.
    fn past_banner(&self, hit: usize) -> usize {
        let start = line_start(self.bytes, hit);
        match memchr::memchr(b'\n', &self.bytes[hit..]).map(|len| hit + len) {
            Some(end) if end + 1 < self.bytes.len() && is_banner(&self.bytes[start..end], self.format.dialect) => {
                end + 1
            }
            _ => hit,
        }
    }

    fn skip_to(&mut self, position: usize) {
        self.line = self.line.saturating_add(count_newlines(&self.bytes[self.position..position]));
        self.position = position;
    }

    /// Emits entries up to and including the one that covers `last`.
    #[inline]
    fn through(&mut self, last: usize, emit: &mut impl FnMut(RawEntry<'a>)) {
        let format = self.format;
        let bytes = self.bytes;
        // An entry is held back until a line comes that does not continue it.
        let mut open: Option<RawEntry<'a>> = None;
        // The runtime cut the line before this one, so this one is its rest.
        let mut after_partial = false;
        while self.position < bytes.len() {
            let start = self.position;
            let end = memchr::memchr(b'\n', &bytes[start..]).map_or(bytes.len(), |at| start + at);
            let line = &bytes[start..end];
            let line = line.strip_suffix(b"\r").unwrap_or(line);

            let is_too_long = line.len() > format.longest_line;
            if is_too_long || is_banner(line, format.dialect) {
                if is_too_long {
                    self.too_long.push(self.line);
                }
                // An entry is one run of bytes, so it cannot reach across a line that is left out.
                if let Some(entry) = open.take() {
                    emit(entry);
                }
            } else if line.iter().all(u8::is_ascii_whitespace) {
                after_partial = false;
            } else {
                let offset = self.base + start as u64;
                let envelope = Envelope::parse_in_place(line, format.dialect);
                let timing = LineTiming::of(&envelope, offset, format);
                let is_partial = envelope.is_partial;
                if let Some(entry) = &mut open
                    && (after_partial || timing.continues(entry.time, line, &envelope, format))
                {
                    let entry_start = (entry.offset - self.base) as usize;
                    entry.raw = &bytes[entry_start..start + line.len()];
                    entry.is_one_line = false;
                    entry.is_pieced |= after_partial;
                } else if start > last {
                    break;
                } else {
                    self.last_time = timing.time.unwrap_or(self.last_time);
                    let next = RawEntry {
                        time: self.last_time,
                        is_dated: timing.time.is_some_and(|time| !time.is_nominal()),
                        line: self.line,
                        offset,
                        raw: line,
                        envelope,
                        is_one_line: true,
                        is_pieced: false,
                    };
                    if let Some(entry) = open.replace(next) {
                        emit(entry);
                    }
                }
                after_partial = is_partial;
            }
            self.position = (end + 1).min(bytes.len());
            self.line = self.line.saturating_add(1);
        }
        if let Some(entry) = open {
            emit(entry);
        }
    }
}

/// What decides whether a line begins an entry.
struct LineTiming {
    time: Option<Timestamp>,
    /// The log's other lines have a header and this one has none, as in a stack trace.
    lacks_header: bool,
}

impl LineTiming {
    #[inline]
    fn of(envelope: &Envelope, offset: u64, format: &LogFormat) -> Self {
        // Few logs are retimed, and the others should not pay for a hash on each line.
        if !format.retimed.is_empty()
            && let Some(&time) = format.retimed.get(&offset)
        {
            return Self { time: Some(time + format.shift), lacks_header: false };
        }
        let stated = envelope.stamp.and_then(|stamp| stamp.resolve(format.years));
        Self { time: stated.map(|time| time + format.shift), lacks_header: format.has_headers && !envelope.has_header }
    }

    /// Whether the line belongs to the entry that began at `began`.
    #[inline]
    fn continues(&self, began: Timestamp, line: &[u8], envelope: &Envelope, format: &LogFormat) -> bool {
        match self.time {
            Some(time) => self.lacks_header && time.since(began).abs() <= CONTINUES_WITHIN,
            None => match format.untimed {
                Untimed::Continues => true,
                Untimed::BeginsWithHeader => !envelope.has_level_or_unit(),
                Untimed::Begins => line.first().is_some_and(u8::is_ascii_whitespace),
            },
        }
    }
}

/// How far to look for the start of an entry before settling for the start of a line.
const SEARCH: usize = 1 << 20;

pub(crate) struct Chunks {
    pub(crate) ranges: Vec<Range<u64>>,
    /// A line is past the limit, and the file was given up from there.
    pub(crate) gave_up: bool,
}

pub(crate) fn split(content: &Extent, mut start: u64, size: u64, format: &LogFormat) -> io::Result<Chunks> {
    let is_long = |start| content.len().saturating_sub(start) > size + size / 2 && format.retimed.is_empty();
    let (content, mut ranges) = (&if is_long(start) { content.held_open()? } else { content.clone() }, Vec::new());
    while is_long(start) {
        let Some(cut) = next_cut(content, start + size, format)? else {
            let whole_lines = memchr::memrchr(b'\n', &content.read(start..start + size)?).map_or(0, |at| at + 1);
            ranges.push(start..start + whole_lines as u64);
            return Ok(Chunks { ranges, gave_up: true });
        };
        ranges.push(start..cut);
        start = cut;
    }
    ranges.push(start..content.len());
    Ok(Chunks { ranges, gave_up: false })
}

fn next_cut(content: &Extent, from: u64, format: &LogFormat) -> io::Result<Option<u64>> {
    let mut size = 4 << 10;
    loop {
        let bytes = content.read(from..from + size as u64)?;
        let whole = memchr::memrchr(b'\n', &bytes).map_or(0, |at| at + 1);
        // The first line is cut off, and the second is needed as context for the third.
        let mut starts = split_lines(&bytes[..whole]).map(|(start, _)| start).skip(2);
        if let Some(start) = starts.find(|&start| surely_starts(&bytes, start, format)) {
            return Ok(Some(from + start as u64));
        } else if bytes.len() < size {
            return Ok(Some(content.len()));
        } else if size >= SEARCH && whole > 0 {
            return Ok(Some(from + whole as u64));
        } else if whole == 0 && size > format.longest_line {
            return Ok(None);
        }
        size *= 2;
    }
}
