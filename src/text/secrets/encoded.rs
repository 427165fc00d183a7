//! Secrets inside base64 and percent encoding, which is how Ignition and the API carry a pull secret.
//!
//! What is encoded is decoded and judged as any other text, so every form is known in every encoding.

use std::ops::Range;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use super::named::run_of;
use super::{Secret, forms};

/// Four characters hold three bytes.
pub(super) const BASE64_GROUP: usize = 4;

/// A pull secret in a file of an Ignition config in a Secret is encoded three times.
const DEEPEST: usize = 4;
const SHORTEST_BASE64: usize = 24;
/// `base64` wraps at 76 characters, and `openssl` at 64.
const WRAPPED_LINE: usize = 60;
/// How gzip's header begins in base64. Ignition compresses files, and nobody reads them in that form.
const GZIP: &str = "H4sI";
/// What is left of a pull secret that was cut off before its first password.
const PULL_SECRET: &str = "\"auths\"";

const LENIENT: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

pub(super) fn is_base64(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '+' || c == '/'
}

pub(super) fn may_be_in(opening: &str) -> bool {
    opening.contains('%') || next_base64(opening, 0).is_some()
}

/// In no order, and some may overlap.
pub(super) fn secrets_in(text: &str) -> Vec<Secret> {
    secrets_down_to(text, DEEPEST)
}

fn secrets_down_to(text: &str, depth: usize) -> Vec<Secret> {
    let mut secrets = forms::secrets_in(text);
    let Some(deeper) = depth.checked_sub(1) else { return secrets };
    let mut from = 0;
    while let Some(run) = next_base64(text, from) {
        from = run.end;
        if base64_holds_secret(&text[run.clone()], deeper) {
            // The alphabet for URLs has two other characters.
            from += run_of(&text[from..], |c| is_base64(c) || "-_=".contains(c)).len();
            secrets.push(run.start..from);
        }
    }
    if text.contains('%') {
        add_percent_encoded(text, deeper, &mut secrets);
    }
    secrets
}

/// The next long run of base64's characters that is not all in lower case, as digests and paths are.
fn next_base64(text: &str, mut from: usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    loop {
        // Looking at the far end first skips most of an ordinary message.
        let window = bytes.get(from..from + SHORTEST_BASE64)?;
        if let Some(other) = window.iter().rposition(|&byte| !is_base64(byte.into())) {
            from += other + 1;
            continue;
        }
        let end = from + wrapped_length(&text[from..]);
        if bytes[from..end].iter().any(u8::is_ascii_uppercase) {
            return Some(from..end);
        }
        from = end;
    }
}

fn wrapped_length(text: &str) -> usize {
    let mut end = 0;
    let mut rest = text;
    loop {
        let line = run_of(rest, is_base64);
        if line.is_empty() {
            return end;
        }
        end = text.len() - rest.len() + line.len();
        match rest[line.len()..].strip_prefix('\n') {
            Some(below) if line.len() >= WRAPPED_LINE => rest = below.trim_start_matches(' '),
            _ => return end,
        }
    }
}

fn base64_holds_secret(run: &str, depth: usize) -> bool {
    if run.starts_with(GZIP) {
        return true;
    }
    // Names in camel case are many, and what is encoded seldom lacks a digit for long.
    if run.len() < WRAPPED_LINE && !run.contains(|c: char| c.is_ascii_digit()) {
        return false;
    }
    let joined: Vec<u8> = run.bytes().filter(|&byte| is_base64(byte.into())).collect();
    // The run may begin with something else, such as the `n` of `\n`.
    for skipped in 0..BASE64_GROUP {
        let encoded = &joined[skipped..];
        let whole_bytes = encoded.len() - usize::from(encoded.len() % BASE64_GROUP == 1);
        let Ok(bytes) = LENIENT.decode(&encoded[..whole_bytes]) else { continue };
        if !is_mostly_text(&bytes) {
            continue;
        }
        let decoded = String::from_utf8_lossy(&bytes);
        if decoded.contains(PULL_SECRET) || !secrets_down_to(&decoded, depth).is_empty() {
            return true;
        }
    }
    false
}

/// Of bytes that were decoded out of step, about four in ten are printable.
fn is_mostly_text(bytes: &[u8]) -> bool {
    let printable = bytes.iter().filter(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace()).count();
    printable * 4 >= bytes.len() * 3
}

fn add_percent_encoded(text: &str, depth: usize, secrets: &mut Vec<Secret>) {
    let mut start = 0;
    for word in text.split_inclusive([' ', '\n']) {
        let decoded: Vec<u8> = if word.contains('%') { percent_decode_str(word).collect() } else { Vec::new() };
        if !decoded.is_empty() && decoded.len() < word.len() {
            // One character for each byte keeps the places, and no form depends on what is not ASCII.
            let plain: String = decoded.iter().map(|&byte| if byte.is_ascii() { byte.into() } else { '?' }).collect();
            let places = places_of_decoded_bytes(word);
            for secret in secrets_down_to(&plain, depth) {
                let range = places[secret.start]..places[secret.end];
                secrets.extend(word.get(range.clone()).map(|_| start + range.start..start + range.end));
            }
        }
        start += word.len();
    }
}

/// Where each byte of the decoded word begins in the encoded one, and last where that ends.
fn places_of_decoded_bytes(word: &str) -> Vec<usize> {
    let mut places = Vec::new();
    let mut rest = word.as_bytes();
    loop {
        places.push(word.len() - rest.len());
        rest = match rest {
            [b'%', high, low, more @ ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => more,
            [_, more @ ..] => more,
            [] => return places,
        };
    }
}
