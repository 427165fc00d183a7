//! A well-formed certificate request with a dummy key and signature.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

const SEQUENCE: u8 = 0x30;
const SET: u8 = 0x31;
const OID: u8 = 0x06;
const BIT_STRING: u8 = 0x03;

fn der(tag: u8, parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    let length = match body.len() {
        short @ ..128 => vec![short as u8],
        byte @ 128..256 => vec![0x81, byte as u8],
        long => vec![0x82, (long >> 8) as u8, long as u8],
    };
    [&[tag], &length[..], &body].concat()
}

/// The value of a CSR's `spec.request`.
pub(super) fn request(node: &str, dns_names: &[&str]) -> String {
    let attribute = |oid: &[u8], value: &[u8]| der(SEQUENCE, &[&der(OID, &[oid]), value]);
    let common_name = attribute(&[0x55, 4, 3], &der(0x0c, &[b"system:node:", node.as_bytes()]));
    let ed25519 = attribute(&[0x2b, 0x65, 0x70], &[]);
    let names: Vec<u8> = dns_names.iter().flat_map(|name| der(0x82, &[name.as_bytes()])).collect();
    let alt_names = attribute(&[0x55, 0x1d, 0x11], &der(0x04, &[&der(SEQUENCE, &[&names])]));
    let extensions =
        attribute(&[0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 1, 9, 14], &der(SET, &[&der(SEQUENCE, &[&alt_names])]));
    let info = der(
        SEQUENCE,
        &[
            &der(0x02, &[&[0]]),
            &der(SEQUENCE, &[&der(SET, &[&common_name])]),
            &der(SEQUENCE, &[&ed25519, &der(BIT_STRING, &[&[0; 33]])]),
            &der(0xa0, &[if dns_names.is_empty() { &[] } else { &extensions }]),
        ],
    );
    let body = STANDARD.encode(der(SEQUENCE, &[&info, &ed25519, &der(BIT_STRING, &[&[0; 65]])]));
    let lines: Vec<_> = body.as_bytes().chunks(64).map(String::from_utf8_lossy).collect();
    STANDARD.encode(format!(
        "-----BEGIN CERTIFICATE REQUEST-----\n{}\n-----END CERTIFICATE REQUEST-----\n",
        lines.join("\n")
    ))
}
