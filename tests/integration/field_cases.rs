//! Inputs rebuilt from public bug reports, each with what its answer must and must not say.
//! They are not part of this repository, and lie in `failing/` beside the corpus. The lab's recordings are.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::corpus::corpus;
use crate::support::{BINARY, Scratch, list, text};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Expected {
    should: String,
    args: Vec<String>,
    /// One warning or error must have all of the next six.
    blames: Option<String>,
    kind: Option<String>,
    cause: Option<String>,
    severity: Option<String>,
    certain: Option<bool>,
    mentions: Vec<String>,
    never: Vec<String>,
    quiet: bool,
    machines: Option<usize>,
    /// By source: the fewest entries, and how the first one's time begins.
    entries: serde_json::Map<String, Value>,
    first: serde_json::Map<String, Value>,
}

impl Expected {
    fn wants_a_finding(&self) -> bool {
        let fields = [&self.blames, &self.kind, &self.cause, &self.severity];
        fields.iter().any(|field| field.is_some()) || self.certain.is_some() || !self.mentions.is_empty()
    }

    fn is_met_by(&self, finding: &Value) -> bool {
        let has = |key: &str, wanted: &Option<String>| wanted.as_ref().is_none_or(|wanted| finding[key] == **wanted);
        let summary = text(&finding["summary"]).to_lowercase();
        self.blames.as_ref().is_none_or(|name| list(&finding["machines"]).iter().any(|machine| machine == name))
            && has("kind", &self.kind)
            && has("cause", &self.cause)
            && has("severity", &self.severity)
            && self.certain.is_none_or(|certain| finding["certain"] == certain)
            && self.mentions.iter().all(|words| summary.contains(words))
    }
}

fn all_that_it_says(finding: &Value) -> String {
    let steps: Vec<&str> = list(&finding["next_steps"]).iter().map(text).collect();
    let cause = finding["cause"].as_str().unwrap_or_default();
    format!("{} cause={cause} {} {}", text(&finding["kind"]), text(&finding["summary"]), steps.join(" ")).to_lowercase()
}

fn check_case(case: &Path) {
    let expected: Expected = serde_json::from_slice(&std::fs::read(case.join("expected.json")).unwrap()).unwrap();
    let scratch = Scratch::new();
    let run = |command: &str| {
        scratch
            .finish(scratch.command(BINARY).args(command.split(' ')).arg(case.join("input")).args(&expected.args), b"")
    };
    let diagnosis = run("diagnose --format json").json();
    let findings = list(&diagnosis["findings"]);
    let said: Vec<String> = findings.iter().map(all_that_it_says).collect();
    let context = format!("{}: {}\n{said:#?}", case.display(), expected.should);

    let loud: Vec<&Value> = findings.iter().filter(|finding| finding["severity"] != "info").collect();
    assert!(!expected.wants_a_finding() || loud.iter().any(|finding| expected.is_met_by(finding)), "{context}");
    assert!(!expected.quiet || loud.is_empty(), "{context}");
    for words in &expected.never {
        assert!(!said.concat().contains(words), "says '{words}' in {context}");
    }
    assert!(expected.machines.is_none_or(|count| count == list(&diagnosis["machines"]).len()), "{context}");

    let entries = run("timeline --scope all --format jsonl").json_lines();
    let from = |source: &str| entries.iter().filter(|entry| entry["source"] == source).collect::<Vec<_>>();
    for (source, fewest) in &expected.entries {
        assert!(from(source).len() as u64 >= fewest.as_u64().unwrap(), "too few {source} entries in {context}");
    }
    for (source, start) in &expected.first {
        assert!(text(&from(source)[0]["time"]).starts_with(text(start)), "{source} starts wrongly in {context}");
    }
}

fn check_folder(name: &str) {
    check_cases_in(&corpus("../failing").join(name));
}

fn check_cases_in(folder: &Path) {
    let cases: Vec<_> = folder.read_dir().unwrap().map(|case| case.unwrap().path()).collect();
    assert!(!cases.is_empty());
    for case in cases {
        check_case(&case);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn each_failure_gets_its_verdict() {
    check_folder("verdicts");
}

#[test]
#[ignore = "needs the corpus"]
fn each_stuck_update_gets_its_verdict() {
    check_folder("updates");
}

#[test]
#[ignore = "needs the corpus"]
fn each_form_is_read() {
    check_folder("forms");
}

#[test]
#[ignore = "needs the corpus"]
fn nothing_is_lost_of_what_people_paste() {
    check_folder("losses");
}

#[test]
#[ignore = "needs the corpus"]
fn each_failure_gets_its_cause() {
    check_folder("causes");
    check_folder("lab");
}

#[test]
#[ignore = "needs the corpus"]
fn each_flavour_gets_its_verdict() {
    check_folder("flavours");
}

#[test]
fn each_recording_of_the_lab_gets_the_answer_that_was_written_before_it() {
    check_cases_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recordings"));
}

fn case(name: &str) -> String {
    corpus("../cases").join(name).display().to_string()
}

#[test]
#[ignore = "needs the corpus"]
fn a_bugs_whole_page_gives_what_its_log_lines_show() {
    let scratch = Scratch::new();
    let findings =
        |name| list(&scratch.run(&format!("diagnose --format json {}", case(name))).json()["findings"]).to_vec();
    let drains = findings("scale-down-misses-deadline.txt");
    assert!(drains.iter().all(|finding| finding["severity"] == "info"), "{drains:?}");
    assert!(text(&drains[0]["summary"]).contains("60.6s") && list(&drains[0]["machines"]).len() == 2);

    let secret = findings("azure-invalid-client-secret.txt");
    assert!(secret[0]["kind"] == "create-failed" && secret[0]["cause"] == "credentials", "{secret:?}");

    let page = scratch.run(&format!("timeline --format jsonl {}", case("1772163-cant-find-created-instance.txt")));
    let entries = page.json_lines();
    assert!(entries.len() > 20);
    for entry in entries.iter().filter(|entry| entry["dated"] == true) {
        assert!(entry["lines"] == 1 && list(&entry["machines"]).len() == 1, "{entry}");
        assert!(text(&entry["time"]).starts_with("2019-11-1"), "{entry}");
    }
    let timeline = |name| scratch.run(&format!("timeline --scope all --format jsonl {}", case(name)));
    timeline("1879826-ignition-then-silence.txt").exits(2).says("holds no log lines");
    let entries = timeline("1940551-machines-and-nodes-differ.txt").json_lines();
    assert!(entries.iter().all(|entry| entry["source"] != "node"));
}
