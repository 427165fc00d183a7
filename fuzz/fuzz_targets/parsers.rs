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

/// The files whose readers are chosen by their path.
const NAMED: [&str; 16] = [
    ".openshift_install.log",
    "run/finished.json",
    "run/artifacts/junit_operator.xml",
    "run/artifacts/e2e/test/artifacts/junit/e2e-events_20310304-100000.json",
    "sosreport-demo-2031-03-04-abcdefg/sos_commands/systemd/journalctl_--list-boots",
    "sosreport-demo-2031-03-04-abcdefg/sos_commands/date/date",
    "insights/config/node/demo-worker-1.json",
    "insights/events/openshift-machine-api.json",
    "mg/etcd_info/endpoint_health.json",
    "mg/etcd_info/alarm_list.json",
    "mg/etcd_info/member_list.json",
    "mg/monitoring/prometheus/rules.json",
    "mg/nodes/demo-worker-1/dmesg",
    "mg/static-pods/kube-apiserver/demo-master-0-termination.log",
    "mg/machline-recording.jsonl",
    "mg/namespaces/openshift-dns/core/pods.yaml",
];

fn named(data: &[u8]) {
    let mut files = Vec::from(NAMED.map(|path| (path.to_owned(), data.to_vec())));
    files.push(("insights/config/id".to_owned(), b"demo".to_vec()));
    internals::open(files);
}

/// Whatever stands before it, a password on a line of its own is hidden.
fn secrets(data: &[u8]) {
    const PASSWORD: &str = "made-up-Zq7x";
    let text = String::from_utf8_lossy(data);
    internals::mask(&text);
    let masked = internals::mask(&format!("{text} \nhttp://joe:{PASSWORD}@proxy.example"));
    assert!(!masked.ends_with(&format!("{PASSWORD}@proxy.example")), "{masked}");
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
    Ok("catalogue") => |data| _ = internals::show_objects(data),
    Ok("csrs") => csr,
    Ok("archives") => |data| _ = internals::unpack(data),
    Ok("pastes") => |data| _ = internals::open(vec![("paste.txt".to_owned(), data.to_vec())]),
    Ok("splitter") => |data| _ = internals::split_paste(data),
    Ok("named") => named,
    Ok("secrets") => secrets,
    Ok("addresses") => |data| _ = internals::is_address(&String::from_utf8_lossy(data)),
    Ok("whole") => whole,
    Ok("rules") => |data| _ = internals::try_rules(&String::from_utf8_lossy(data)),
    Ok("marks") => |data| _ = internals::count_marks(data),
    other => panic!("PARSER names no parser: {other:?}"),
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| PARSER(data));
