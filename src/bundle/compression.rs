//! Undoing gzip, bzip2, xz and zstd, within the limits. Each is recognised by its bytes, never by its name.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Read};
use std::rc::Rc;

use bzip2::bufread::BzDecoder;
use flate2::bufread::GzDecoder;
use liblzma::bufread::XzDecoder;
use liblzma::stream::Stream;

use super::extent::Extent;
use super::limits::{Limit, Limits, RATIO_APPLIES_FROM};
use super::spool::Refusal;

/// An xz header can ask for a dictionary of gigabytes; `xz -9` needs 65 MiB.
const XZ_MEMORY: u64 = 1 << 30;
const INPUT_BUFFER: usize = 64 << 10;
/// Twice is real: CI storage compresses files that were compressed already.
const MOST_LAYERS: usize = 3;
const ZSTD_CHECKSUM_BYTES: u64 = 4;

#[derive(Clone, Copy)]
pub(super) enum Compression {
    Gzip,
    Bzip2,
    Xz,
    Zstd,
}

impl Compression {
    pub(super) fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31 | 0x17, 0x41 | 0x72, ..] => Some(Self::Bzip2),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Some(Self::Zstd),
            // A skippable frame, with which pzstd starts.
            [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            _ => None,
        }
    }

    /// Decodes one stream, and leaves `input` at its end.
    fn decoder(self, input: Input) -> io::Result<Decoder> {
        Ok(match self {
            Self::Gzip => Decoder::Gzip(Box::new(GzDecoder::new(input))),
            Self::Bzip2 => Decoder::Bzip2(BzDecoder::new(input)),
            Self::Xz => {
                let decoder = XzDecoder::new_stream(input, Stream::new_stream_decoder(XZ_MEMORY, 0)?);
                Decoder::Xz(OutputBeforeError { decoder, error: None })
            }
            Self::Zstd => Decoder::Zstd(zstd::Decoder::with_buffer(input)?.single_frame()),
        })
    }
}

/// A file's content with its compression undone. A wrong checksum is an error that comes after the content.
pub(super) fn unpacked(extent: &Extent, limits: Limits) -> io::Result<impl Read + use<>> {
    // zstd withholds what it decoded in the call that meets a wrong checksum, so that comes in a read of its own.
    let before_checksum = extent.len().saturating_sub(ZSTD_CHECKSUM_BYTES);
    let stream = extent.stream()?.take(before_checksum).chain(extent.clone().skip(before_checksum).stream()?);
    let consumed = Rc::new(Cell::new(0));
    let mut inner: Box<dyn Read> = Box::new(Counted { inner: stream, count: Rc::clone(&consumed) });
    for _ in 0..MOST_LAYERS {
        let mut input = BufReader::with_capacity(INPUT_BUFFER, inner);
        let Some(compression) = Compression::of(input.fill_buf()?) else {
            inner = Box::new(input);
            break;
        };
        inner = Box::new(Streams { compression, decoder: Some(compression.decoder(input)?) });
    }
    Ok(BombGuard { inner, consumed, produced: 0, limits })
}

type Input = BufReader<Box<dyn Read>>;

enum Decoder {
    Gzip(Box<GzDecoder<Input>>),
    Bzip2(BzDecoder<Input>),
    Xz(OutputBeforeError<Input>),
    Zstd(zstd::Decoder<'static, Input>),
}

impl Decoder {
    fn reader(&mut self) -> &mut dyn Read {
        match self {
            Self::Gzip(decoder) => decoder,
            Self::Bzip2(decoder) => decoder,
            Self::Xz(decoder) => decoder,
            Self::Zstd(decoder) => decoder,
        }
    }

    fn into_input(self) -> Input {
        match self {
            Self::Gzip(decoder) => decoder.into_inner(),
            Self::Bzip2(decoder) => decoder.into_inner(),
            Self::Xz(xz) => xz.decoder.into_inner(),
            Self::Zstd(decoder) => decoder.finish(),
        }
    }
}

/// Streams end to end, as `cat` and parallel compressors write them. macOS's tar pads the last one with zeros.
struct Streams {
    compression: Compression,
    /// `None` at the end.
    decoder: Option<Decoder>,
}

impl Read for Streams {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = &mut self.decoder {
            let read = decoder.reader().read(buffer)?;
            if read > 0 || buffer.is_empty() {
                return Ok(read);
            }
            let Some(mut input) = self.decoder.take().map(Decoder::into_input) else { break };
            while input.fill_buf()?.first() == Some(&0) {
                input.consume(1);
            }
            if !input.fill_buf()?.is_empty() {
                self.decoder = Some(self.compression.decoder(input)?);
            }
        }
        Ok(0)
    }
}

/// Tells how much was read, after the reader itself has been handed on.
pub(super) struct Counted<R> {
    pub(super) inner: R,
    pub(super) count: Rc<Cell<u64>>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.inner.read(buffer)?;
        self.count.set(self.count.get() + read as u64);
        Ok(read)
    }
}

/// Stops a decoder that gives far more than it takes in.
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

/// `XzDecoder` drops what it decoded in a read that then meets damage. For a
/// small file with a wrong checksum, that would be the whole content.
struct OutputBeforeError<R> {
    decoder: XzDecoder<R>,
    error: Option<io::Error>,
}

impl<R: BufRead> Read for OutputBeforeError<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(error) = self.error.take() {
            return Err(error);
        }
        let before = self.decoder.total_out();
        match self.decoder.read(buffer) {
            Err(error) if self.decoder.total_out() > before => {
                self.error = Some(error);
                Ok((self.decoder.total_out() - before) as usize)
            }
            outcome => outcome,
        }
    }
}
