//! Flags, exit statuses and messages.

use std::process::Stdio;

use crate::support::{BINARY, Scratch, list, log_line, text};

#[test]
fn one_machine_has_entries_from_all_four_sources_in_order() {
    let scratch = Scratch::with_demo("aws");
    let entries = scratch.run("timeline aws -m WFMMR --format jsonl").json_lines();
    for source in ["controller", "mcs", "csr", "cloud"] {
        assert!(entries.iter().any(|entry| entry["source"] == source), "{source}");
    }
    assert!(entries.is_sorted_by_key(|entry| text(&entry["time"])));
    assert!(entries.iter().all(|entry| entry["machines"].to_string().contains("wfmmr")));
    assert_eq!(scratch.run("demo").out, scratch.run("aws").out);
}

#[test]
fn filters_narrow_the_timeline() {
    let scratch = Scratch::with_demo("aws");
    for (flags, expected) in [
        ("--source mcs", 5),
        ("--source mcs --since 10:01:10 --until 2025-03-04T10:01:30Z", 2),
        ("--source cloud,mcs --level warning", 1),
        ("--grep ^RunInstances --exclude failed", 4),
        ("-m vp8jn --scope key", 4),
        ("-m demo-k4x9q-worker-a --source csr", 8),
    ] {
        assert_eq!(
            scratch.run(&format!("timeline aws --format jsonl {flags}")).json_lines().len(),
            expected,
            "{flags}"
        );
    }
}

#[test]
fn a_wrong_call_exits_2_and_says_what_was_expected() {
    let scratch = Scratch::with_demo("aws");
    scratch.write("empty/notes.txt", "nothing here");
    scratch.write("bad.toml", "version = 1\n[[rule]]\npatern = 'x'\n");
    scratch.demo("slow-boot");
    for (arguments, words) in [
        ("nowhere", "expected a must-gather"),
        ("timeline empty", "nothing to read in empty"),
        ("timeline aws -m wfnmr", "the nearest are demo-k4x9q-worker-a-wfmmr"),
        ("timeline aws --grep (", "not a valid regex"),
        ("timeline aws --since noon", "--since: 'noon' is not a time"),
        ("timeline aws --shift *.txt=1h", "matches no file"),
        ("diagnose aws --rules bad.toml", "bad.toml:3: unknown field `patern`"),
        ("diagnose aws slow-boot", "machline triage"),
        ("demo nope", "there are aws,"),
        ("demo --write aws", "not empty"),
    ] {
        assert_eq!(scratch.run(arguments).exits(2).says(words).out, "");
    }
}

#[test]
fn only_an_error_finding_exits_1() {
    let scratch = Scratch::with_demo("aws");
    scratch.run("diagnose aws").exits(1).prints("ERROR create-failed (quota)");
    scratch.run("diagnose aws -m wfmmr").exits(0).prints("WARNING slow-stage");
    scratch.run("machines aws").exits(0).prints("7 ready, 1 failed");
}

#[test]
fn colour_is_only_on_request_in_a_pipe() {
    let scratch = Scratch::with_demo("aws");
    assert!(!scratch.run("diagnose aws").out.contains('\x1b'));
    scratch.run("diagnose aws --color always").prints("\x1b[31mERROR");
}

/// Several chunks of one log, with entries of more than one line.
fn write_large_log(scratch: &Scratch) {
    let line = |number: u32| match number % 997 {
        0 => log_line(number % 60, "two\n\tlines with a needle"),
        1 => "2031-03-04T10:00:00Z level=info msg=\"a \\\"needle\\\" in quotes\"\n".to_owned(),
        2 => log_line(3, "needle in \x1b[1mbold\x1b[0m on ip-192-0-2-17"),
        _ => log_line(number % 60, &format!("line {number}")),
    };
    scratch.write("aws/namespaces/shop/pods/web/web/web/logs/current.log", (0..120_000).map(line).collect::<String>());
}

#[test]
fn output_is_the_same_on_any_number_of_threads_and_without_mmap() {
    let scratch = Scratch::with_demo("aws");
    write_large_log(&scratch);
    let run = |threads: &str, flags: &[&str]| {
        let mut command = scratch.command(BINARY);
        scratch
            .finish(
                command.env("RAYON_NUM_THREADS", threads).args(["timeline", "aws", "--scope", "all"]).args(flags),
                b"",
            )
            .out
    };
    let expected = run("1", &[]);
    assert!(expected.lines().count() > 120_000);
    assert!(run("5", &[]) == expected && run("2", &["--no-mmap"]) == expected);
    let own = |all: &str| all.lines().filter(|line| line.contains("bold")).count();
    assert_eq!((own(&run("2", &["-m", "wfmmr"])), own(&expected)), (121, 121));
}

#[test]
fn a_search_of_many_entries_sees_the_text_as_it_is_shown() {
    let scratch = Scratch::with_demo("aws");
    write_large_log(&scratch);
    for (flag, pattern, expected) in [
        ("--grep", "^line 11999.$", 10),
        ("--grep", r"two\s+lines", 121),
        ("--grep", "\"needle\"", 121),
        ("--grep", "(?i)IN BOLD", 121),
        ("--grep", "controller", 0),
        ("--exclude", "^line ", 363),
    ] {
        let run = scratch.finish(
            scratch.command(BINARY).args(["timeline", "aws", "--source", "pod", "--format", "jsonl", flag, pattern]),
            b"",
        );
        assert_eq!(run.json_lines().len(), expected, "{pattern}");
    }
}

#[test]
fn a_closed_pipe_is_success() {
    let scratch = Scratch::with_demo("aws");
    let mut child =
        scratch.command(BINARY).args(["timeline", "aws", "--format", "jsonl"]).stdout(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_users_rule_gives_a_milestone() {
    let scratch = Scratch::new();
    scratch.write(
        "a.log",
        log_line(0, "demo-worker-1: reconciling Machine") + &log_line(5, "rack is up for demo-worker-1"),
    );
    scratch
        .write("own.toml", "version = 1\n[[rule]]\npattern = 'rack is up for {machine}'\nfact = 'instance-pending'\n");
    let machines = scratch.run("machines a.log --rules own.toml --format json").json();
    assert_eq!(list(&machines["machines"])[0]["milestones"]["instance_created"]["line"], 2);
}

#[test]
fn a_users_rule_matches_the_message_as_it_is_shown() {
    let scratch = Scratch::new();
    scratch.write(
        "a.log",
        log_line(0, "demo-worker-1: reconciling Machine")
            + &log_line(5, "rack took token=Zk3v9Qw81LmPx7Rt for demo-worker-1"),
    );
    scratch.write(
        "own.toml",
        "version = 1\n[[rule]]\npattern = 'rack took token=[masked] for {machine}'\nfact = 'instance-pending'\n",
    );
    let machines = scratch.run("machines a.log --rules own.toml --format json").json();
    assert_eq!(list(&machines["machines"])[0]["milestones"]["instance_created"]["line"], 2);
}

#[cfg(unix)]
#[test]
fn it_documents_itself_also_as_an_oc_plugin() {
    let scratch = Scratch::new();
    std::os::unix::fs::symlink(BINARY, scratch.path("oc-machline")).unwrap();
    scratch
        .finish(scratch.command(scratch.path("oc-machline").to_str().unwrap()).arg("--help"), b"")
        .prints("Usage: oc machline");
    scratch.run("--version").prints(env!("CARGO_PKG_VERSION"));
    scratch.run("man").prints(".TH machline");
    scratch.run("completions zsh").prints("#compdef machline");
}

#[test]
fn a_finding_speaks_only_of_the_machines_asked_for() {
    let diagnosis = Scratch::with_demo("slow-boot").run("diagnose slow-boot -m worker-b --format json").json();
    let finding = &diagnosis["findings"][0];
    assert!(finding["summary"].to_string().contains("took 8m22s from"), "{finding}");
    assert_eq!([&finding["machines"], &finding["evidence"]].map(|list| list.as_array().unwrap().len()), [1, 2]);
}

#[test]
fn evidence_holds_the_proof() {
    Scratch::with_demo("powered-off").run("diagnose powered-off").prints("state was poweredOff when gathered");
    Scratch::with_demo("test-deadline").run("diagnose test-deadline").prints("timed out after 60s");
}
