//! Finding lines in bytes.

pub(crate) fn count_newlines(bytes: &[u8]) -> u32 {
    u32::try_from(memchr::memchr_iter(b'\n', bytes).count()).unwrap_or(u32::MAX)
}

/// The lines of `bytes` without their endings, each with its offset.
pub(crate) fn split_lines(bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at;
        let rest = bytes.get(start..).filter(|rest| !rest.is_empty())?;
        let line = &rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())];
        at += line.len() + 1;
        Some((start, line.strip_suffix(b"\r").unwrap_or(line)))
    })
}

/// Where the line that holds `at` begins.
pub(crate) fn line_start(bytes: &[u8], at: usize) -> usize {
    memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |newline| newline + 1)
}

/// What follows the first `needle` in `bytes`.
pub(crate) fn after<'a>(bytes: &'a [u8], needle: &str) -> Option<&'a [u8]> {
    memchr::memmem::find(bytes, needle.as_bytes()).map(|at| &bytes[at + needle.len()..])
}
