//! Input that would exhaust the machine. Only Linux enforces the limits that these run under.

use std::io::Write;

use crate::forms::{gzip, tar};
use crate::support::{BINARY, Run, Scratch, log_line};

/// Runs under the shell's `limits`, besides a cap on memory and on processor time.
fn capped(scratch: &Scratch, limits: &str, arguments: &str) -> Run {
    let script = format!("ulimit -d 400000; ulimit -t 60; {limits} exec \"$0\" {arguments}");
    scratch.finish(scratch.command("sh").env("RAYON_NUM_THREADS", "2").args(["-c", &script, BINARY]), b"")
}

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

#[test]
fn a_gigabyte_line_names_the_limit() {
    let scratch = Scratch::with_demo("slow-boot");
    let start = log_line(0, "demo-worker-1: reconciling Machine") + &"x".repeat(2000);
    scratch.write("wide.log", start.clone() + &"x".repeat(65 << 20));
    capped(&scratch, "", "machines slow-boot wide.log").exits(0).prints("6 ready").says("--limit line=64M");
    let objects = format!("{{\"kind\":\"Node\",\"x\":\"{}", "x".repeat(2000));
    for (name, start, words) in [("long.log", start, "long.log"), ("long.json", objects, "long.json")] {
        scratch.write(name, start);
        // The rest is a hole, which takes no room on disk.
        std::fs::File::options().append(true).open(scratch.path(name)).unwrap().set_len(1 << 30).unwrap();
        capped(&scratch, "", &format!("machines slow-boot {name}")).exits(0).prints("6 ready").says(words);
    }
}

#[test]
fn a_full_temporary_directory_is_named() {
    let scratch = Scratch::with_demo("aws");
    scratch.write("a.tgz", gzip(&tar(&scratch.files("aws"))));
    capped(&scratch, "trap '' XFSZ; ulimit -f 16;", "diagnose a.tgz").exits(2).says("set TMPDIR");
}

#[test]
fn more_files_than_descriptors_are_fine() {
    let scratch = Scratch::new();
    (0..300).for_each(|pod| {
        scratch.write(&format!("a/namespaces/shop/pods/{pod}/c/c/logs/current.log"), log_line(0, "hello"))
    });
    assert_eq!(capped(&scratch, "ulimit -n 32;", "timeline a --scope all").exits(0).out.lines().count(), 300);
}
