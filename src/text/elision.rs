//! The marks that people leave where they have cut something out.

pub(crate) fn is_elision(text: &[u8]) -> bool {
    let text = text.trim_ascii();
    let inside = text.strip_prefix(b"[").and_then(|text| text.strip_suffix(b"]")).unwrap_or(text);
    let is_dots = inside.len() >= "..".len() && inside.iter().all(|&byte| byte == b'.');
    is_dots || inside == "…".as_bytes() || inside.eq_ignore_ascii_case(b"snip") || text.eq_ignore_ascii_case(b"<snip>")
}
