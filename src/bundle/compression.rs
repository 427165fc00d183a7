//! Undoing gzip, bzip2, xz and zstd, within the limits. Each is recognised by its bytes, never by its name.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Read};
use std::rc::Rc;

use bzip2::bufread::MultiBzDecoder;
use flate2::bufread::MultiGzDecoder;
use liblzma::bufread::XzDecoder;
use liblzma::stream::{CONCATENATED, Stream};
use zstd::zstd_safe::DParameter;

use super::extent::Extent;
use super::limits::{Limit, Limits, RATIO_APPLIES_FROM};
use super::spool::Refusal;

/// An xz header can ask for a dictionary of gigabytes; `xz -9` needs 65 MiB.
const XZ_MEMORY: u64 = 1 << 30;
const INPUT_BUFFER: usize = 64 << 10;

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

    /// Reads on through appended streams, which `cat` and parallel compressors write.
    pub(super) fn open(self, extent: &Extent, limits: Limits) -> io::Result<impl Read + use<>> {
        let consumed = Rc::new(Cell::new(0));
        let counted = Counted { inner: extent.stream()?, count: Rc::clone(&consumed) };
        let input = BufReader::with_capacity(INPUT_BUFFER, counted);
        let inner: Box<dyn Read> = match self {
            Self::Gzip => Box::new(MultiGzDecoder::new(input)),
            Self::Bzip2 => Box::new(MultiBzDecoder::new(input)),
            Self::Xz => {
                let decoder = XzDecoder::new_stream(input, Stream::new_stream_decoder(XZ_MEMORY, CONCATENATED)?);
                Box::new(OutputBeforeError { decoder, error: None })
            }
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(input)?;
                // A wrong sum makes the decoder withhold its last output, which for a small file is all of it.
                decoder.set_parameter(DParameter::ForceIgnoreChecksum(true))?;
                Box::new(decoder)
            }
        };
        Ok(BombGuard { inner, consumed, produced: 0, limits })
    }
}

/// Tells the `BombGuard` how much the decoder between them has taken in.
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
/// small file with stray bytes at its end, that would be the whole content.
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
