//! From a file as it was stored to plain UTF-8: unpacked, and without the marks of editors and shells.
//!
//! Invariant: line numbers never change, and a file that needs nothing done is not copied, so it can be mapped.

use std::io::{self, BufRead, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;

use super::compression::{self, Compression};
use super::extent::Extent;
use super::limits::Limits;
use super::spool::{Origin, Spool, Spooled};
use crate::text::{ESCAPE, colour_code_len};

/// How much of a file shows its compression, encoding and line endings.
const HEAD: u64 = 4096;
const REPAIR_BLOCK: u64 = 1 << 20;
/// Left for the next block, so that no colour code is cut in two.
const REPAIR_MARGIN: usize = 128;
/// A crash or a rotation leaves runs of NUL bytes in a log. Fewer than this are a serial line's noise.
const HOLE: &[u8] = &[0; 16];

pub(super) const DAMAGE_KEPT: &str = "what could be read was kept, and may be wrong or incomplete";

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
pub(super) fn plain(origin: &Origin, hand_saved: bool, spool: &Spool) -> io::Result<Plain> {
    let mut damage = None;
    let (mut extent, mut head) = origin.extent_with_head(HEAD)?;
    if Compression::of(&head).is_some() {
        let spooled = match compression::unpacked(&extent, spool.limits) {
            Ok(mut unpacked) => spool.store(&mut unpacked)?,
            Err(error) => Spooled { extent: extent.skip(u64::MAX), damage: Some(error) },
        };
        if let Some(error) = spooled.damage {
            damage = Some(format!("the compressed data is truncated or damaged ({error}); {DAMAGE_KEPT}"));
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
    if bare_returns || (hand_saved && !is_binary(&head) && !is_markup(&head) && needs_repair(&extent)?) {
        let ready = io::Cursor::default();
        let mut repaired = Repaired { extent: &extent, bare_returns, position: 0, ready, lines: 0, holes: None };
        let stored = store_whole(&mut repaired, spool)?;
        if let Some(Holes { first_line, bytes }) = repaired.holes {
            damage.get_or_insert(format!(
                "from line {first_line} on, {bytes} bytes are NULs and not text, as a crash or a rotation leaves them; \
                 the lines around them were read"
            ));
        }
        extent = stored;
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

fn needs_repair(extent: &Extent) -> io::Result<bool> {
    let mut block = Vec::new();
    for start in (0..extent.len).step_by(REPAIR_BLOCK as usize) {
        extent.read_into(start..start + REPAIR_BLOCK + REPAIR_MARGIN as u64, &mut block)?;
        let mut suspects = memchr::memchr3_iter(ESCAPE, NO_BREAK_SPACE[0], 0, &block).map(|at| &block[at..]);
        if suspects.any(|rest| rest[0] == ESCAPE || rest.starts_with(NO_BREAK_SPACE) || rest.starts_with(HOLE)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Converting text cannot meet damage, so an error here is the disk's and fails the file.
fn store_whole(source: &mut dyn Read, spool: &Spool) -> io::Result<Extent> {
    let spooled = spool.store(source)?;
    match spooled.damage {
        Some(error) => Err(error),
        None => Ok(spooled.extent),
    }
}

/// Text without a terminal's colour codes, a web page's no-break spaces, bare carriage returns or holes.
struct Repaired<'a> {
    extent: &'a Extent,
    /// A carriage return alone ends a line.
    bare_returns: bool,
    position: u64,
    ready: io::Cursor<Vec<u8>>,
    /// How many lines the blocks so far have.
    lines: usize,
    holes: Option<Holes>,
}

struct Holes {
    first_line: usize,
    bytes: usize,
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
            let sound = memchr::memchr3(ESCAPE, NO_BREAK_SPACE[0], 0, &block[at..end]).unwrap_or(end - at);
            if sound > 0 {
                out.extend_from_slice(&rest[..sound]);
                at += sound;
            } else if rest.starts_with(HOLE) || (rest[0] == 0 && at == 0 && self.holes.is_some()) {
                let len = rest.iter().take_while(|&&byte| byte == 0).count();
                let first = || Holes { first_line: self.lines + count_lines(&out) + 1, bytes: 0 };
                self.holes.get_or_insert_with(first).bytes += len;
                at += len;
            } else if let Some(len) = colour_code_len(rest) {
                at += len;
            } else if rest.starts_with(NO_BREAK_SPACE) {
                out.push(b' ');
                at += NO_BREAK_SPACE.len();
            } else {
                out.push(rest[0]);
                at += 1;
            }
        }
        if self.bare_returns {
            replace_bare_returns(&mut out, block.get(at).copied());
        }
        self.position += at as u64;
        self.lines += count_lines(&out);
        self.ready = io::Cursor::new(out);
        Ok(())
    }
}

fn count_lines(bytes: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', bytes).count()
}

/// Makes a line feed of each carriage return that none follows. `after` is the first byte of the next block.
fn replace_bare_returns(text: &mut [u8], after: Option<u8>) {
    for at in 0..text.len() {
        let next = text.get(at + 1).copied().or(after);
        if text[at] == b'\r' && next != Some(b'\n') {
            text[at] = b'\n';
        }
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

/// A stray NUL, such as a serial console leaves, does not make a file binary, and nor does a hole.
pub(crate) fn is_binary(head: &[u8]) -> bool {
    const MOST_CONTROLS_PERCENT: usize = 2;
    let head = &head[..memchr::memmem::find(head, HOLE).unwrap_or(head.len())];
    let is_control = |byte: &&u8| byte.is_ascii_control() && !byte.is_ascii_whitespace() && **byte != ESCAPE;
    head.contains(&0) && head.iter().filter(is_control).count() * 100 > head.len() * MOST_CONTROLS_PERCENT
}

/// Whether the text opens as a page, a script or a certificate does. None of them holds records.
pub(crate) fn is_markup(text: &[u8]) -> bool {
    const OPENINGS: &[&str] = &["<?xml", "<!doctype", "<html", "<svg", "<testsuite", "%pdf", "#!", "-----begin"];
    let text = text.trim_ascii_start();
    OPENINGS
        .iter()
        .any(|opening| text.get(..opening.len()).is_some_and(|it| it.eq_ignore_ascii_case(opening.as_bytes())))
}

/// The whole of a file that is no part of a bundle, if it is a regular file whose start passes `test`.
/// Encodings are undone as for bundles, but archives are left alone.
pub(crate) fn read_small_text(path: &Path, test: impl Fn(&[u8]) -> bool) -> Option<Vec<u8>> {
    let origin = Some(Origin::Disk(path.into())).filter(|_| path.is_file())?;
    if Compression::of(&origin.extent_with_head(8).ok()?.1).is_some() {
        return None;
    }
    let extent = plain(&origin, false, &Spool::new(Limits::default())).ok()?.extent;
    test(&extent.read(0..4096).ok()?).then(|| extent.read(0..u64::MAX).ok())?
}

/// A rule file or a list of paths, however an editor saved it.
pub(crate) fn read_text(path: &Path) -> io::Result<String> {
    let bytes = read_small_text(path, |_| true).map_or_else(|| std::fs::read(path), Ok)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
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
        let plain = plain(&Origin::Spooled(extent), true, &Spool::new(Limits::default())).unwrap();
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

    fn gzip(text: &str) -> Vec<u8> {
        let mut packed = Vec::new();
        flate2::read::GzEncoder::new(text.as_bytes(), flate2::Compression::fast()).read_to_end(&mut packed).unwrap();
        packed
    }

    #[test]
    fn a_wrong_checksum_is_damage_and_costs_no_content() {
        for text in ["one\n".to_owned(), (0..100_000).map(|number| format!("line {number}\n")).collect()] {
            let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
            encoder.include_checksum(true).unwrap();
            encoder.set_pledged_src_size(Some(text.len() as u64)).unwrap();
            io::Write::write_all(&mut encoder, text.as_bytes()).unwrap();
            for (mut packed, from_end) in [(encoder.finish().unwrap(), 1), (gzip(&text), 6), (xz(&text), 12)] {
                assert!(!decode(&packed).is_damaged);
                let at = packed.len() - from_end;
                packed[at] ^= 1;
                let decoded = decode(&packed);
                assert!(decoded.is_damaged && decoded.text == text, "{from_end}");
            }
        }
    }

    #[test]
    fn zeros_after_the_last_stream_are_no_damage() {
        for packed in [gzip("one\n"), xz("one\n"), zstd("one\n")] {
            let decoded = decode(&[packed, vec![0; 9999]].concat());
            assert!(decoded.text == "one\n" && !decoded.is_damaged);
        }
    }

    #[test]
    fn a_hole_is_left_out_and_reported_wherever_it_lies() {
        for (before, len) in [("", 3 << 20), ("one\n", 100), (&*"one\n".repeat(300_000), 4096)] {
            let decoded = decode(&[before.as_bytes(), &vec![0; len], b"two\n"].concat());
            assert!(decoded.text == format!("{before}two\n") && decoded.is_damaged, "{len}");
        }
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
