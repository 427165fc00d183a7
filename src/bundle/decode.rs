//! Undoing compression and the ways that editors and shells re-save text.
//! Everything is recognised by its bytes, never by its name.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Read};
use std::rc::Rc;

use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::extent::Extent;
use super::limits::{Limit, Limits};
use super::spool::{Refusal, Spool};
use crate::text::colour_code_len;

/// Tiny files compress absurdly well, so the ratio limit starts here.
pub(super) const RATIO_APPLIES_FROM: u64 = 256 << 20;
const HEAD: u64 = 4096;
const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();

#[derive(Clone, Copy)]
pub(super) enum Compression {
    Gzip,
    Xz,
    Zstd,
}

impl Compression {
    pub(super) fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            _ => None,
        }
    }

    pub(super) fn open(self, extent: &Extent, limits: Limits) -> io::Result<impl Read + use<>> {
        let consumed = Rc::new(Cell::new(0));
        let input =
            BufReader::with_capacity(64 << 10, Counted { inner: extent.stream()?, count: Rc::clone(&consumed) });
        let inner: Box<dyn Read> = match self {
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
            Self::Xz => super::xz::open(input)?,
            Self::Zstd => Box::new(ZstdFrames { input, frame: FrameDecoder::new(), open: false }),
        };
        Ok(BombGuard { inner, consumed, produced: 0, limits })
    }
}

struct Counted<R> {
    inner: R,
    count: Rc<Cell<u64>>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.inner.read(buffer)?;
        self.count.set(self.count.get() + read as u64);
        Ok(read)
    }
}

struct BombGuard {
    inner: Box<dyn Read>,
    consumed: Rc<Cell<u64>>,
    produced: u64,
    limits: Limits,
}

impl Read for BombGuard {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.inner.read(buffer)?;
        self.produced += read as u64;
        let allowed = self.consumed.get().saturating_mul(self.limits.get(Limit::Ratio));
        if self.produced > allowed.max(RATIO_APPLIES_FROM) {
            return Err(Refusal::raise(self.limits.exceeded(Limit::Ratio)));
        }
        Ok(read)
    }
}

/// ruzstd's own reader stops after one frame; parallel compressors write many.
struct ZstdFrames<R> {
    input: R,
    frame: FrameDecoder,
    open: bool,
}

impl<R: BufRead> Read for ZstdFrames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
        loop {
            if self.open && self.frame.can_collect() > 0 {
                return self.frame.read(buffer);
            } else if self.open && !self.frame.is_finished() {
                let strategy = BlockDecodingStrategy::UptoBlocks(1);
                self.frame.decode_blocks(&mut self.input, strategy).map_err(io::Error::other)?;
            } else if self.input.fill_buf()?.is_empty() {
                return Ok(0);
            } else {
                match self.frame.reset(&mut self.input) {
                    Ok(()) => self.open = true,
                    Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                        length, ..
                    })) => {
                        io::copy(&mut (&mut self.input).take(length.into()), &mut io::sink())?;
                    }
                    Err(error) => return Err(io::Error::other(error)),
                }
            }
        }
    }
}

/// A file's content as plain UTF-8, and the damage met on the way there.
pub(super) struct Plain {
    pub(super) extent: Extent,
    pub(super) damage: Option<String>,
}

/// `hand_saved` also repairs what only a person's tools do to a file. Line numbers never change.
pub(super) fn plain(mut extent: Extent, hand_saved: bool, spool: &Spool) -> io::Result<Plain> {
    let mut damage = None;
    let mut head = extent.read(0..HEAD)?;
    // Twice is real: CI storage compresses files that were compressed already.
    for _ in 0..2 {
        let Some(compression) = Compression::of(&head) else { break };
        let spooled = spool.store(&mut compression.open(&extent, spool.limits)?)?;
        if let Some(error) = spooled.damage {
            damage = Some(format!("the compressed data is truncated or damaged ({error}); what precedes was read"));
        }
        extent = spooled.extent;
        head = extent.read(0..HEAD)?;
    }
    if let Some(unit) = utf16_unit(&head) {
        extent = rewrite(&extent, spool, |bytes, last| from_utf16(bytes, last, unit))?;
        head = extent.read(0..HEAD)?;
    }
    while head.starts_with("\u{feff}".as_bytes()) {
        extent = extent.skip(3);
        head.drain(..3);
    }
    let bare_returns = head.contains(&b'\r') && !head.contains(&b'\n');
    let is_pasted = |start: Vec<u8>| start.contains(&0x1b) || memchr::memmem::find(&start, NO_BREAK_SPACE).is_some();
    if bare_returns || (hand_saved && !head.contains(&0) && is_pasted(extent.read(0..256 << 10)?)) {
        extent = rewrite(&extent, spool, |bytes, last| as_written(bytes, last, bare_returns))?;
    }
    Ok(Plain { extent, damage })
}

type Utf16Unit = fn([u8; 2]) -> u16;

fn utf16_unit(head: &[u8]) -> Option<Utf16Unit> {
    match head {
        [0xff, 0xfe, ..] | [1..=127, 0, 1..=127, 0, 1..=127, 0, ..] => Some(u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=127, 0, 1..=127, 0, 1..=127, ..] => Some(u16::from_be_bytes),
        _ => None,
    }
}

fn from_utf16(bytes: &[u8], last: bool, unit: Utf16Unit) -> (Vec<u8>, usize) {
    let mut units: Vec<u16> = bytes.as_chunks().0.iter().map(|&pair| unit(pair)).collect();
    units.pop_if(|unit| !last && (0xd800..0xdc00).contains(unit));
    (String::from_utf16_lossy(&units).into_bytes(), units.len() * 2)
}

/// Without a terminal's colour codes, a web page's no-break spaces or bare carriage returns.
fn as_written(bytes: &[u8], last: bool, bare_returns: bool) -> (Vec<u8>, usize) {
    // Stop short, so that no colour code is cut in two.
    let end = if last { bytes.len() } else { bytes.len() - 128 };
    let (mut out, mut at) = (Vec::with_capacity(end), 0);
    while at < end {
        if let Some(len) = colour_code_len(&bytes[at..]) {
            at += len;
            continue;
        } else if bytes[at..].starts_with(NO_BREAK_SPACE) {
            out.push(b' ');
            at += NO_BREAK_SPACE.len();
            continue;
        }
        let ends_line = bare_returns && bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n');
        out.push(if ends_line { b'\n' } else { bytes[at] });
        at += 1;
    }
    (out, at)
}

/// Spools `extent` through `convert`, which returns its output and how much input it used.
fn rewrite(extent: &Extent, spool: &Spool, convert: impl Fn(&[u8], bool) -> (Vec<u8>, usize)) -> io::Result<Extent> {
    struct Converted<'a, F> {
        extent: &'a Extent,
        position: u64,
        ready: io::Cursor<Vec<u8>>,
        convert: F,
    }
    impl<F: Fn(&[u8], bool) -> (Vec<u8>, usize)> Read for Converted<'_, F> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            while self.ready.fill_buf()?.is_empty() && self.position < self.extent.len {
                let end = self.position + (1 << 20);
                let last = end >= self.extent.len;
                let (out, used) = (self.convert)(&self.extent.read(self.position..end)?, last);
                self.position = if last { end } else { self.position + used as u64 };
                self.ready = io::Cursor::new(out);
            }
            self.ready.read(buffer)
        }
    }
    let spooled = spool.store(&mut Converted { extent, position: 0, ready: io::Cursor::default(), convert })?;
    spooled.damage.map_or(Ok(spooled.extent), Err)
}
