//! From a file as it was stored to plain UTF-8: unpacked, and without the marks of editors and shells.
//!
//! Invariant: line numbers never change, and a file that needs nothing done is not copied, so it can be mapped.

use std::io::{self, BufRead, Read};

use encoding_rs_io::DecodeReaderBytes;

use super::compression::Compression;
use super::extent::Extent;
use super::spool::Spool;
use crate::text::{ESCAPE, colour_code_len};

/// How much of a file shows its compression, encoding and line endings.
const HEAD: u64 = 4096;
/// How much is searched for the signs of pasting, which may start late.
const PASTED_HEAD: u64 = 256 << 10;
/// Twice is real: CI storage compresses files that were compressed already.
const COMPRESSION_LAYERS: usize = 2;
const REPAIR_BLOCK: u64 = 1 << 20;
/// Left for the next block, so that no colour code is cut in two.
const REPAIR_MARGIN: usize = 128;

const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();
const UTF8_MARK: &[u8] = "\u{feff}".as_bytes();
const UTF16_LE_MARK: &[u8] = &[0xff, 0xfe];
const UTF16_BE_MARK: &[u8] = &[0xfe, 0xff];

/// A file's content as plain UTF-8, and the damage met on the way there.
pub(super) struct Plain {
    pub(super) extent: Extent,
    pub(super) damage: Option<String>,
}

/// `hand_saved` also repairs what only a person's tools do to a file.
pub(super) fn plain(mut extent: Extent, hand_saved: bool, spool: &Spool) -> io::Result<Plain> {
    let mut damage = None;
    let mut head = extent.read(0..HEAD)?;
    for _ in 0..COMPRESSION_LAYERS {
        let Some(compression) = Compression::of(&head) else { break };
        let spooled = spool.store(&mut compression.open(&extent, spool.limits)?)?;
        if let Some(error) = spooled.damage {
            damage = Some(format!("the compressed data is truncated or damaged ({error}); what precedes was read"));
        }
        extent = spooled.extent;
        head = extent.read(0..HEAD)?;
    }

    if let Some(mark) = utf16_mark(&head) {
        // The decoder goes by a mark, so it is given one. The file's own is then dropped below.
        let whole_units = extent.stream()?.take(extent.len - extent.len % 2);
        extent = store_whole(&mut DecodeReaderBytes::new(mark.chain(whole_units)), spool)?;
        head = extent.read(0..HEAD)?;
    }
    while head.starts_with(UTF8_MARK) {
        extent = extent.skip(UTF8_MARK.len() as u64);
        head.drain(..UTF8_MARK.len());
    }

    let bare_returns = head.contains(&b'\r') && !head.contains(&b'\n');
    if bare_returns || (hand_saved && !is_binary(&head) && looks_pasted(&extent)?) {
        let mut repaired = Repaired { extent: &extent, bare_returns, position: 0, ready: io::Cursor::default() };
        extent = store_whole(&mut repaired, spool)?;
    }
    Ok(Plain { extent, damage })
}

/// The byte-order mark that a UTF-16 file has, or should have. Without one, it must start with ASCII.
fn utf16_mark(head: &[u8]) -> Option<&'static [u8]> {
    match head {
        [0xff, 0xfe, ..] | [1..=127, 0, 1..=127, 0, 1..=127, 0, ..] => Some(UTF16_LE_MARK),
        [0xfe, 0xff, ..] | [0, 1..=127, 0, 1..=127, 0, 1..=127, ..] => Some(UTF16_BE_MARK),
        _ => None,
    }
}

fn looks_pasted(extent: &Extent) -> io::Result<bool> {
    let start = extent.read(0..PASTED_HEAD)?;
    Ok(start.contains(&ESCAPE) || memchr::memmem::find(&start, NO_BREAK_SPACE).is_some())
}

/// Converting text cannot meet damage, so an error here is the disk's and fails the file.
fn store_whole(source: &mut dyn Read, spool: &Spool) -> io::Result<Extent> {
    let spooled = spool.store(source)?;
    match spooled.damage {
        Some(error) => Err(error),
        None => Ok(spooled.extent),
    }
}

/// Text without a terminal's colour codes, a web page's no-break spaces or bare carriage returns.
struct Repaired<'a> {
    extent: &'a Extent,
    /// A carriage return alone ends a line.
    bare_returns: bool,
    position: u64,
    ready: io::Cursor<Vec<u8>>,
}

impl Repaired<'_> {
    fn repair_next_block(&mut self) -> io::Result<()> {
        let block_end = self.position + REPAIR_BLOCK;
        let block = self.extent.read(self.position..block_end)?;
        let is_last = block_end >= self.extent.len;
        let end = if is_last { block.len() } else { block.len() - REPAIR_MARGIN };

        let mut out = Vec::with_capacity(end);
        let mut at = 0;
        while at < end {
            let rest = &block[at..];
            if let Some(len) = colour_code_len(rest) {
                at += len;
            } else if rest.starts_with(NO_BREAK_SPACE) {
                out.push(b' ');
                at += NO_BREAK_SPACE.len();
            } else if self.bare_returns && rest[0] == b'\r' && !rest.starts_with(b"\r\n") {
                out.push(b'\n');
                at += 1;
            } else {
                out.push(rest[0]);
                at += 1;
            }
        }
        self.position += at as u64;
        self.ready = io::Cursor::new(out);
        Ok(())
    }
}

impl Read for Repaired<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ready.fill_buf()?.is_empty() && self.position < self.extent.len {
            self.repair_next_block()?;
        }
        self.ready.read(buffer)
    }
}

/// A stray NUL, such as a serial console leaves, does not make a file binary.
pub(crate) fn is_binary(head: &[u8]) -> bool {
    const MOST_CONTROLS_PERCENT: usize = 2;
    let is_control = |byte: &&u8| byte.is_ascii_control() && !byte.is_ascii_whitespace() && **byte != ESCAPE;
    head.contains(&0) && head.iter().filter(is_control).count() * 100 > head.len() * MOST_CONTROLS_PERCENT
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bundle::Limits;
    use crate::bundle::extent::Backing;

    struct Decoded {
        text: String,
        is_damaged: bool,
    }

    fn decode(bytes: &[u8]) -> Decoded {
        let extent = Extent { backing: Backing::Memory(bytes.into()), start: 0, len: bytes.len() as u64 };
        let plain = plain(extent, true, &Spool::new(Limits::default())).unwrap();
        let text = String::from_utf8(plain.extent.read(0..u64::MAX).unwrap()).unwrap();
        Decoded { text, is_damaged: plain.damage.is_some() }
    }

    fn xz(text: &str) -> Vec<u8> {
        liblzma::encode_all(text.as_bytes(), 0).unwrap()
    }

    fn zstd(text: &str) -> Vec<u8> {
        zstd::encode_all(text.as_bytes(), 1).unwrap()
    }

    #[test]
    fn appended_streams_padding_and_skippable_frames_are_read() {
        let skippable = b"\x50\x2a\x4d\x18\x02\0\0\0hi".to_vec();
        for parts in [
            vec![xz("one\n"), vec![0; 8], xz("two\n")],
            vec![skippable.clone(), zstd("one\n"), skippable, zstd("two\n")],
        ] {
            let decoded = decode(&parts.concat());
            assert_eq!(decoded.text, "one\ntwo\n");
            assert!(!decoded.is_damaged);
        }
    }

    #[test]
    fn what_precedes_a_cut_is_kept() {
        let text: String = (0..100_000).map(|number| format!("line {number}\n")).collect();
        for packed in [xz(&text), zstd(&text)] {
            let decoded = decode(&packed[..packed.len() * 3 / 4]);
            assert!(decoded.is_damaged && decoded.text.len() > text.len() / 4 && text.starts_with(&decoded.text));
        }
    }

    #[test]
    fn stray_bytes_at_the_end_cost_no_content() {
        for mut packed in [xz("one\n"), zstd("one\n")] {
            packed.extend(b"<html>the proxy's last words</html>");
            let decoded = decode(&packed);
            assert_eq!(decoded.text, "one\n");
            assert!(decoded.is_damaged);
        }
    }

    #[test]
    fn a_wrong_zstd_checksum_costs_no_content() {
        let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
        encoder.include_checksum(true).unwrap();
        io::Write::write_all(&mut encoder, b"one\n").unwrap();
        let mut packed = encoder.finish().unwrap();
        *packed.last_mut().unwrap() ^= 1;
        assert_eq!(decode(&packed).text, "one\n");
    }

    #[test]
    fn utf16_is_read_with_or_without_a_mark() {
        let text = "one \u{1f600} é\n".repeat(5000);
        for mark in ["", "\u{feff}", "\u{feff}\u{feff}"] {
            for order in [u16::to_le_bytes, u16::to_be_bytes] {
                let mut bytes: Vec<u8> = format!("{mark}{text}").encode_utf16().flat_map(order).collect();
                assert!(decode(&bytes).text == text);
                // As `echo >> file` leaves it.
                bytes.push(b'\n');
                assert!(decode(&bytes).text == text);
            }
        }
    }

    #[test]
    fn pasted_text_is_repaired_across_blocks() {
        let pasted = "\x1b[32mone\x1b[0m\u{a0}two\r".repeat(100_000);
        assert!(decode(pasted.as_bytes()).text == "one two\n".repeat(100_000));
    }
}
