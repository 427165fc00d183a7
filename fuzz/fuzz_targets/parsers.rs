//! One program for every parser, chosen by `PARSER`. `scripts/fuzz` runs it.

#![no_main]

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use machline::internals;

const CONTROLLER: &str =
    "namespaces/openshift-machine-api/pods/api/machine-controller/machine-controller/logs/current.log";
const EVENTS: &str = "namespaces/shop/core/events.yaml";

/// A layout's path settles how a file is read, and any other leaves that to its content.
fn whole(data: &[u8]) {
    let files = [CONTROLLER, EVENTS, "loose"].map(|path| (path.to_owned(), data.to_vec()));
    internals::exercise(files.into()).expect("writing to nowhere cannot fail");
}

fn csr(der: &[u8]) {
    let request = STANDARD.encode(format!("-----BEGIN-----\n{}\n-----END-----\n", STANDARD.encode(der)));
    let object = format!(
        "kind: CertificateSigningRequest\nmetadata:\n  creationTimestamp: 2031-03-04T10:00:00Z\n  name: csr-1\n\
         spec:\n  request: {request}\n  signerName: kubernetes.io/kubelet-serving\n"
    );
    internals::read_records(object.as_bytes());
}

static PARSER: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("PARSER").as_deref() {
    Ok("lines") => internals::read_lines,
    Ok("objects" | "cloud") => internals::read_records,
    Ok("csrs") => csr,
    Ok("archives") => |data| _ = internals::unpack(data),
    Ok("whole") => whole,
    Ok("rules") => |data| _ = internals::try_rules(&String::from_utf8_lossy(data)),
    Ok("marks") => |data| _ = internals::count_marks(data),
    other => panic!("PARSER names no parser: {other:?}"),
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| PARSER(data));
