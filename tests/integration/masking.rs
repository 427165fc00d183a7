//! No output holds a secret, or part of one. Every secret here is made up.

use crate::corpus::corpus;
use crate::support::{BINARY, Scratch, log_line, text};

const OUTPUTS: &[&str] = &[
    "timeline --scope all",
    "timeline --scope all --format jsonl",
    "timeline --scope all --format csv",
    "timeline --scope all --format markdown",
    "patterns --scope all",
    "patterns --scope all --format json",
    "diagnose",
    "diagnose --format json",
    "diagnose --format markdown",
    "diagnose --format junit",
    "machines",
    "machines --format json",
    "sources --scope all",
    "triage",
    "triage --format json",
    "report --scope all --output -",
];

#[track_caller]
fn assert_never_printed(scratch: &Scratch, input: &str, secret: &str) {
    for output in OUTPUTS {
        let run = scratch.finish(scratch.command(BINARY).args(output.split(' ')).arg(input), b"");
        assert!(!run.out.is_empty(), "{output}: {}", run.err);
        let leak = run.out.lines().chain(run.err.lines()).find(|line| line.contains(secret));
        assert_eq!(leak, None, "{output}");
    }
    let shown = ["timeline", "--scope", "all", "--show-secrets", input];
    scratch.finish(scratch.command(BINARY).args(shown), b"").prints(secret);
}

#[test]
fn no_cut_leaves_half_a_password() {
    let scratch = Scratch::new();
    let mut log = String::new();
    // One of these lengths puts each limit on the length of a quote inside the password.
    for words in (0..1100).step_by(20) {
        let (padding, password) = ("no ".repeat(words / 3), "Zq7".repeat(12));
        let error = format!("{padding}proxy http://joe:{password}@proxy.example:3128 refused");
        log += &log_line(0, &format!("demo-worker-{words}: failed to create machine: {error}"));
    }
    scratch.write("a.log", log);
    assert_never_printed(&scratch, "a.log", "Zq7");
}

#[test]
fn secrets_in_objects_and_events_are_masked_too() {
    for scenario in ["aws", "stuck-upgrade"] {
        let scratch = Scratch::with_demo(scenario);
        for (name, bytes) in scratch.files(scenario).into_iter().filter(|(name, _)| name.ends_with(".yaml")) {
            let objects =
                String::from_utf8(bytes).unwrap().replace("essage: \"", "essage: \"via http://joe:Zq7x@p.example ");
            scratch.write(&format!("{scenario}/{name}"), objects);
        }
        assert_never_printed(&scratch, scenario, "Zq7x");
    }
}

#[test]
fn a_key_is_masked_when_each_line_is_an_entry_and_a_certificate_is_not() {
    let pem = |label: &str, line: &str| {
        let body = [line.repeat(16), line.repeat(16), format!("{line}AA==")];
        [vec![format!("-----BEGIN {label}-----")], body.to_vec(), vec![format!("-----END {label}-----")]].concat()
    };
    let journal = |lines: &[String]| -> String {
        let entry = |line| format!("Mar 04 10:00:00.000000 demo-worker-1 bash[812]: {line}\n");
        let other = "Mar 04 10:00:00.000000 demo-worker-1 systemd[1]: Started something else.\n";
        lines.iter().map(|line| entry(line) + other).collect()
    };
    let lines = [pem("CERTIFICATE", "Pub1"), pem("RSA PRIVATE KEY", "Zq7x"), pem("CERTIFICATE", "Pub2")].concat();
    let reversed: Vec<String> = lines.iter().rev().cloned().collect();
    for lines in [&lines[..], &lines[..8], &lines[7..], &reversed] {
        let scratch = Scratch::new();
        scratch.write("journal.log", journal(lines));
        assert_never_printed(&scratch, "journal.log", "Zq7x");
        scratch.run("timeline --scope all journal.log").prints("Pub").prints("Started something else");
        // The search finds the line alone, without the marker above it.
        assert!(!scratch.run("timeline --scope all journal.log --grep Zq7x").prints("[masked]").out.contains("Zq7x"));
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_reported_leaks_are_closed_and_the_diagnoses_are_whole() {
    let scratch = Scratch::new();
    let path = |name: &str| corpus("../failing/masking").join(name).to_str().unwrap().to_owned();
    assert_never_printed(&scratch, &path("cut-before-masked.log"), "LEAK");
    let messages = |name: &str, flags: &[&str]| -> Vec<String> {
        let mut command = scratch.command(BINARY);
        let run = scratch
            .finish(command.args(["timeline", "--scope", "all", "--format", "jsonl", &path(name)]).args(flags), b"");
        run.json_lines().iter().map(|entry| text(&entry["message"]).to_owned()).collect()
    };
    let hidden = messages("must-hide.log", &[]);
    assert!(hidden.len() > 30);
    for message in hidden {
        assert!(message.contains("[masked]") && !message.contains("abcd") && !message.contains("horse"), "{message}");
        assert!(!message.replace("_SECRET_", "").contains("SECRE"), "{message}");
    }
    for message in messages("more-to-hide.log", &[]) {
        assert!(message.contains("[masked]") && !message.contains("SECRET") && !message.contains("Horse"), "{message}");
    }
    for piece in ["b3BlbnNoaWZ0", "hY2Nlc3Nf", "ERVVQTUFE", "yMzQ1Njc4OQ"] {
        assert_never_printed(&scratch, &path("pull-secret-in-a-diff.log"), piece);
    }
    assert_eq!(messages("must-keep.log", &[]), messages("must-keep.log", &["--show-secrets"]));
}

#[test]
fn a_diff_of_the_pull_secret_is_masked_when_each_line_is_an_entry() {
    let diff = |file: &str, piece: &str| {
        let opening = format!("content mismatch for file \"{file}\" (-want +got):");
        [opening, "  bytes.Join({".to_owned(), format!("- \t\"{piece}\","), "  }, \"\")".to_owned()]
    };
    let lines = [diff("/var/lib/kubelet/config.json", "Zq7x"), diff("/etc/motd", "Public")].concat();
    let scratch = Scratch::new();
    let entry = |line| format!("Mar 04 10:00:00.000000 demo-worker-1 podman[812]: {line}\n");
    scratch.write("journal.log", lines.iter().map(entry).collect::<String>());
    assert_never_printed(&scratch, "journal.log", "Zq7x");
    scratch.run("timeline --scope all journal.log").prints("Public");
}

#[test]
fn a_warning_quotes_no_secret() {
    let scratch = Scratch::new();
    let rows = "Event time,Event name,Event ID\n2031-03-04T10:00:00Z,RunInstances,1\nZq7xZq7xZq7x,RunInstances,2\n";
    scratch.write("trail.csv", rows);
    assert!(!scratch.run("timeline --scope all trail.csv").says("trail.csv:3").err.contains("Zq7x"));
}
