//! The xz container as `xz` writes it by default: LZMA2 blocks, each with a CRC-64.
//!
//! The crate's own reader sums one byte at a time, which is a third of the cost
//! of opening an archive. It still reads whatever is not of this common kind.

use std::io::{self, BufRead, Read, Take};

use lzma_rust2::{Lzma2Reader, XzReader};

const MEMORY_KIB: u32 = 1 << 20;
const STREAM_HEADER: usize = 12;
const CRC64: u8 = 4;

pub(super) fn open(mut input: impl BufRead + 'static) -> io::Result<Box<dyn Read>> {
    let head = input.fill_buf()?;
    if head.get(7) != Some(&CRC64) || head.get(STREAM_HEADER..).and_then(dictionary_size).is_none() {
        return Ok(Box::new(XzReader::new_mem_limit(input, true, MEMORY_KIB)));
    }
    input.consume(STREAM_HEADER);
    Ok(Box::new(Blocks(Part::Between(input.take(u64::MAX)))))
}

/// From a block's header, if LZMA2 is its only filter.
fn dictionary_size(header: &[u8]) -> Option<u32> {
    let [1..=u8::MAX, flags, rest @ ..] = header else { return None };
    let mut rest = rest;
    for _stated_size in 0..(flags >> 6).count_ones() {
        number(&mut rest).ok()?;
    }
    match (flags & 0x3f, rest) {
        (0, &[0x21, 1, bits @ ..40, ..]) => Some((2 | u32::from(bits & 1)) << (bits / 2 + 11)),
        _ => None,
    }
}

fn bytes<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map(|()| bytes)
}

fn number(input: &mut impl Read) -> io::Result<u64> {
    let mut number = 0;
    for shift in (0..63).step_by(7) {
        let [byte] = bytes(input)?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok(number);
        }
    }
    Err(io::Error::other("a size is too long"))
}

/// Parts are padded to four bytes. The `Take` is only there to count.
fn skip_padding(input: &mut Take<impl Read>) -> io::Result<()> {
    let position = u64::MAX - input.limit();
    input.read_exact(&mut [0; 3][..(position.wrapping_neg() % 4) as usize])
}

struct Blocks<R>(Part<R>);

enum Part<R> {
    Between(Take<R>),
    Block(Box<Lzma2Reader<Take<R>>>, crc64fast::Digest),
    /// Streams that were appended to the first.
    Rest(Box<dyn Read>),
    End,
}

fn next_part<R: BufRead + 'static>(mut input: Take<R>) -> io::Result<Part<R>> {
    let [words] = bytes(&mut input)?;
    if words > 0 {
        let mut header = vec![words; (usize::from(words) + 1) * 4];
        input.read_exact(&mut header[1..])?;
        let size = dictionary_size(&header).ok_or_else(|| io::Error::other("a block has an unexpected header"))?;
        let block = Lzma2Reader::new_mem_limit(input, size, MEMORY_KIB, None)?;
        return Ok(Part::Block(Box::new(block), crc64fast::Digest::new()));
    }
    // The index has two numbers a block. Its own sum and the footer follow, then any padding.
    for _ in 0..number(&mut input)?.saturating_mul(2) {
        number(&mut input)?;
    }
    skip_padding(&mut input)?;
    if !bytes::<16>(&mut input)?.ends_with(b"YZ") {
        return Err(io::Error::other("the footer is wrong"));
    }
    while input.fill_buf()?.first() == Some(&0) {
        input.consume(1);
    }
    let is_last = input.fill_buf()?.is_empty();
    Ok(if is_last { Part::End } else { Part::Rest(Box::new(XzReader::new_mem_limit(input, true, MEMORY_KIB))) })
}

impl<R: BufRead + 'static> Read for Blocks<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match &mut self.0 {
                Part::End => return Ok(0),
                Part::Rest(rest) => return rest.read(buffer),
                Part::Block(block, sum) => {
                    let read = block.read(buffer)?;
                    if read > 0 || buffer.is_empty() {
                        sum.write(&buffer[..read]);
                        return Ok(read);
                    }
                }
                Part::Between(_) => {}
            }
            self.0 = match std::mem::replace(&mut self.0, Part::End) {
                Part::Between(input) => next_part(input)?,
                Part::Block(block, sum) => {
                    let mut input = block.into_inner();
                    skip_padding(&mut input)?;
                    if u64::from_le_bytes(bytes(&mut input)?) != sum.sum64() {
                        return Err(io::Error::other("a block's checksum is wrong"));
                    }
                    Part::Between(input)
                }
                other => other,
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use lzma_rust2::{CheckType, XzOptions, XzWriter};

    use super::*;

    fn text() -> Vec<u8> {
        (0..60_000).flat_map(|number| format!("line {number}\n").into_bytes()).collect()
    }

    /// In three blocks.
    fn packed(check: CheckType) -> Vec<u8> {
        let mut options = XzOptions::with_preset(0);
        options.set_check_sum_type(check);
        options.set_block_size(std::num::NonZero::new(256 << 10));
        let mut writer = XzWriter::new(Vec::new(), options).unwrap();
        text().chunks(4096).for_each(|chunk| writer.write_all(chunk).unwrap());
        writer.finish().unwrap()
    }

    fn unpack(bytes: Vec<u8>) -> (Vec<u8>, Result<usize, String>) {
        let mut out = Vec::new();
        let outcome = open(io::Cursor::new(bytes)).unwrap().read_to_end(&mut out);
        (out, outcome.map_err(|error| error.to_string()))
    }

    #[test]
    fn blocks_appended_streams_and_other_sums_are_read() {
        let (usual, other) = (packed(CheckType::Crc64), packed(CheckType::Crc32));
        for (streams, bytes) in [(1, usual.clone()), (1, other.clone()), (2, [usual, vec![0; 8], other].concat())] {
            assert!(unpack(bytes) == (text().repeat(streams), Ok(text().len() * streams)));
        }
    }

    #[test]
    fn damage_is_noticed_and_what_precedes_it_is_kept() {
        let mut bytes = packed(CheckType::Crc64);
        let (out, outcome) = unpack(bytes[..bytes.len() * 3 / 4].to_vec());
        assert!(outcome.is_err() && out.len() >= 256 << 10 && text().starts_with(&out));

        let index = (usize::from(bytes[bytes.len() - 8]) + 1) * 4;
        let last_sum = bytes.len() - 12 - index - 1;
        bytes[last_sum] ^= 1;
        assert_eq!(unpack(bytes).1, Err("a block's checksum is wrong".to_owned()));
    }
}
