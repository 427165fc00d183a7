//! Input that would write outside its folder, pass a limit or reach the terminal.

use serde_json::json;

use crate::forms::zip;
use crate::support::{Run, Scratch, log_line};

#[test]
fn archive_members_are_never_written_by_name() {
    let scratch = Scratch::new();
    let (mut builder, line) = (tar::Builder::new(Vec::new()), log_line(0, "demo-worker-1: reconciling Machine"));
    let outside = scratch.path("outside.log");
    for name in ["../escaped.log", outside.to_str().unwrap(), "link.log", "good.log"] {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        let content = if name == "link.log" { "" } else { &line };
        if content.is_empty() {
            header.set_entry_type(tar::EntryType::Symlink);
            header.set_link_name(&outside).unwrap();
        }
        header.set_size(content.len() as u64);
        header.set_cksum();
        builder.append(&header, content.as_bytes()).unwrap();
    }
    scratch.write("a.tar", builder.into_inner().unwrap());
    let run = scratch.run("timeline a.tar");
    assert_eq!(
        run.says("../escaped.log: ")
            .says("outside.log: ")
            .says("link.log: links")
            .prints("good.log")
            .out
            .lines()
            .count(),
        1
    );
    assert_eq!(scratch.files("").len(), 1);
}

#[test]
fn each_limit_says_how_to_raise_it() {
    let scratch = Scratch::with_demo("aws");
    scratch.write("a.zip", zip(&scratch.files("aws")));
    for (limit, raised) in [("files=5", "files=20"), ("unpacked=1K", "unpacked=4K"), ("nesting=0", "nesting=1")] {
        scratch.run(&format!("diagnose a.zip --limit {limit}")).exits(2).says(&format!("--limit {raised}"));
    }
}

#[cfg(unix)]
#[test]
fn escapes_in_text_fields_and_file_names_never_come_out() {
    const EVIL: &str = "\x1b]0;owned\x07\u{9b}2J\u{202e}";
    let scratch = Scratch::new();
    scratch.write(&format!("a/{EVIL}.log"), log_line(0, &format!("demo-1: failed to create machine: {EVIL}")));
    scratch.write(&format!("a/{EVIL}.json"), "{oops");
    let metadata = json!({"name": format!("m{EVIL}"), "creationTimestamp": "2031-03-04T09:00:00Z"});
    let machine = json!({"kind": "Machine", "metadata": metadata, "status": {"phase": "Failed", "errorMessage": EVIL, "nodeRef": {"name": EVIL}}});
    let version = json!({"kind": "ClusterVersion", "metadata": metadata, "status": {"desired": {"version": EVIL}}});
    scratch.write("a/objects.json", json!([machine, version]).to_string());
    for command in [
        "timeline",
        "timeline --format jsonl",
        "timeline --format csv",
        "timeline --format markdown",
        "machines",
        "diagnose",
        "diagnose --format junit",
        "diagnose --format markdown",
        "sources",
        "triage",
        "report -o -",
    ] {
        let Run { out, err, .. } = scratch.run(&format!("{command} a"));
        assert!(out.contains("owned") && !(out + &err).contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']), "{command}");
    }
}
