//! Input that would exhaust the machine or reach the terminal.

use std::io::Write;

use serde_json::json;

use crate::forms::{gzip, tar, zip};
use crate::support::{BINARY, Run, Scratch, log_line};

/// Runs under the shell's `limits`, besides a cap on memory and on processor time.
#[cfg(target_os = "linux")]
fn capped(scratch: &Scratch, limits: &str, arguments: &str) -> Run {
    let script = format!("ulimit -d 400000; ulimit -t 60; {limits} exec \"$0\" {arguments}");
    scratch.finish(scratch.command("sh").env("RAYON_NUM_THREADS", "2").args(["-c", &script, BINARY]), b"")
}

#[cfg(target_os = "linux")]
#[test]
fn a_decompression_bomb_is_refused() {
    let scratch = Scratch::new();
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(&vec![b'\n'; 16 << 20]).unwrap();
    scratch.write("bomb.log.gz", encoder.finish().unwrap().repeat(1000));
    capped(&scratch, "", "timeline bomb.log.gz")
        .exits(2)
        .says("decompression bomb; raise the limit with --limit ratio=");
}

#[cfg(target_os = "linux")]
#[test]
fn alias_expansion_and_deep_nesting_cost_only_their_file() {
    let scratch = Scratch::with_demo("slow-boot");
    let level = |n: usize| format!("a{}: &a{} [{}]\n", n + 1, n + 1, vec![format!("*a{n}"); 9].join(","));
    scratch.write("aliases.yaml", "kind: Node\na0: &a0 x\n".to_owned() + &(0..12).map(level).collect::<String>());
    scratch.write("deep.yaml", format!("kind: Node\na: {}", "[".repeat(100_000)));
    scratch.write("deep.json", format!("{{\"kind\":{}{}}}", "[".repeat(100_000), "]".repeat(100_000)));
    let run = capped(&scratch, "", "machines slow-boot aliases.yaml deep.yaml deep.json");
    run.exits(0)
        .prints("6 ready")
        .says("aliases.yaml:1: ")
        .says("deep.yaml:1: ")
        .says("deep.json:1: not valid JSON: nested more than 128");
}

#[cfg(target_os = "linux")]
#[test]
fn a_gigabyte_line_names_the_limit() {
    let scratch = Scratch::with_demo("slow-boot");
    let start = log_line(0, "demo-worker-1: reconciling Machine") + &"x".repeat(2000);
    let objects = format!("{{\"kind\":\"Node\",\"x\":\"{}", "x".repeat(2000));
    for (name, start, words) in [("long.log", start, "--limit line=64M"), ("long.json", objects, "long.json")] {
        scratch.write(name, start);
        // The rest is a hole, which takes no room on disk.
        std::fs::File::options().append(true).open(scratch.path(name)).unwrap().set_len(1 << 30).unwrap();
        for flag in ["", "--no-mmap"] {
            capped(&scratch, "", &format!("machines slow-boot {name} {flag}")).exits(0).prints("6 ready").says(words);
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_temporary_directory_is_named() {
    let scratch = Scratch::with_demo("aws");
    scratch.write("a.tgz", gzip(&tar(&scratch.files("aws"))));
    capped(&scratch, "trap '' XFSZ; ulimit -f 16;", "diagnose a.tgz").exits(2).says("set TMPDIR");
}

#[cfg(target_os = "linux")]
#[test]
fn more_files_than_descriptors_are_fine() {
    let scratch = Scratch::new();
    (0..300).for_each(|pod| {
        scratch.write(&format!("a/namespaces/shop/pods/{pod}/c/c/logs/current.log"), log_line(0, "hello"))
    });
    assert_eq!(capped(&scratch, "ulimit -n 32;", "timeline a --scope all").exits(0).out.lines().count(), 300);
}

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
