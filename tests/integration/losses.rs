//! Under default settings nothing is lost in silence, and nothing is overwritten. All inputs are made up.

use std::fs;

use serde_json::{Value, json};

use crate::forms::{gzip, tar};
use crate::support::{BINARY, Scratch, assert_same, list, log_line, text};

fn controller_log() -> String {
    log_line(0, "demo-worker-1: reconciling Machine")
}

fn times(scratch: &Scratch, arguments: &str) -> Vec<String> {
    let entries = scratch.run(&format!("timeline --scope all --format jsonl {arguments}")).json_lines();
    entries.iter().map(|entry| text(&entry["time"])[..19].to_owned()).collect()
}

#[test]
fn a_report_replaces_only_a_report_or_an_empty_file_unless_forced() {
    let scratch = Scratch::new();
    scratch.write("a.log", controller_log());
    scratch.write("b.log", controller_log());
    scratch.write("empty.html", "");
    scratch.run("report -o a.log b.log").exits(2).says("--force");
    assert_eq!(scratch.read("a.log"), controller_log());
    for _ in 0..2 {
        scratch.run("report -o empty.html b.log").exits(0);
    }
    scratch.run("report -o a.log b.log --force").exits(0);
    assert!(scratch.read("a.log").contains("<html"));
}

#[cfg(unix)]
#[test]
fn not_even_force_replaces_an_input_and_a_files_mode_is_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let scratch = Scratch::new();
    scratch.write("a.log", controller_log());
    scratch.write("folder/other.log", controller_log());
    symlink(scratch.path("a.log"), scratch.path("folder/link.log")).unwrap();
    fs::hard_link(scratch.path("a.log"), scratch.path("twin.log")).unwrap();
    for input in ["a.log", "folder", "folder/link.log", "twin.log"] {
        scratch.run(&format!("report --force -o a.log {input}")).exits(2).says("one of the inputs");
    }
    let redirected = r#""$0" report - --force -o a.log < a.log"#;
    scratch.finish(scratch.command("sh").args(["-c", redirected, BINARY]), b"").exits(2).says("one of the inputs");
    assert_eq!(scratch.read("a.log"), controller_log());

    scratch.write("page.html", "");
    fs::set_permissions(scratch.path("page.html"), fs::Permissions::from_mode(0o600)).unwrap();
    scratch.run("report -o page.html a.log").exits(0);
    assert_eq!(scratch.path("page.html").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_damaged_archive_is_read_reported_and_never_clean() {
    let scratch = Scratch::new();
    let node = json!({"kind": "Node", "metadata": {"name": "n-1", "creationTimestamp": "2031-03-04T09:00:00Z"},
        "status": {"conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": "2031-03-04T09:01:00Z"}]}});
    let whole = tar(&[("nodes.json".to_owned(), node.to_string().into_bytes())]);
    scratch.write("whole.tar.gz.gz", gzip(&gzip(&whole)));
    scratch.run("triage whole.tar.gz.gz").prints("1 clean");

    let mut wrong_sum = gzip(&whole);
    let at = wrong_sum.len() - 6;
    wrong_sum[at] ^= 1;
    for damaged in [&wrong_sum[..], &whole[..whole.len() - 1024]] {
        scratch.write("damaged.tar", damaged);
        scratch.run("machines damaged.tar").says("truncated or damaged").prints("1 ready");
        scratch.write("saved.json", scratch.run("diagnose damaged.tar --format json").out);
        for input in ["damaged.tar", "saved.json"] {
            scratch.run(&format!("triage {input}")).says("not read whole").prints("0 clean, 1 incomplete");
            scratch.run(&format!("triage {input} --format markdown")).prints("### Incomplete");
            scratch.run(&format!("triage {input} --format csv")).prints("incomplete,");
            assert!(
                scratch.run(&format!("triage {input} --format json")).json()["bundles"][0]["incomplete"].is_string()
            );
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_sparse_member_is_read_in_both_of_gnu_tars_formats() {
    let scratch = Scratch::new();
    scratch.write("in/a.log", controller_log());
    let file = fs::OpenOptions::new().write(true).open(scratch.path("in/a.log")).unwrap();
    std::os::unix::fs::FileExt::write_all_at(&file, log_line(1, "after the hole").as_bytes(), 1 << 20).unwrap();
    for format in ["--format=gnu", "--format=posix"] {
        assert!(scratch.command("tar").args([format, "--sparse", "-cf", "a.tar", "in"]).status().unwrap().success());
        scratch.run("timeline a.tar").prints("reconciling Machine").prints("after the hole  (a.log:2)");
    }
}

#[test]
fn size_does_not_change_how_a_paste_is_understood() {
    let machine = "apiVersion: machine.openshift.io/v1beta1\nkind: Machine\nmetadata:\n  name: demo-worker-9\n  \
                   creationTimestamp: \"2031-03-04T09:00:00Z\"\nstatus:\n  phase: Failed\n  errorMessage: no capacity\n";
    let table = "NAME PHASE TYPE REGION ZONE AGE\ndemo-worker-9   Failed    47m\n";
    let indented: String = machine.lines().map(|line| format!("    {line}\n")).collect();
    let scratch = Scratch::new();
    for between in [machine, table, &indented] {
        let conclusions = |lines: usize| {
            let log = controller_log().repeat(lines);
            scratch.write("paste.txt", format!("{log}{between}{log}"));
            scratch.conclusions("paste.txt")
        };
        let small = conclusions(10);
        assert!(small.contains(&r#""demo-worker-9" "failed""#.to_owned()), "{small:?}");
        assert_same(&conclusions(12_000), &small, between);
    }

    let row = |number| {
        format!(
            "csr-{number:05}   5m   kubernetes.io/kubelet-serving   system:node:node-{}   {:60}Pending\n",
            number % 3,
            "<none>"
        )
    };
    scratch.write(
        "csr.txt",
        "NAME AGE SIGNERNAME REQUESTOR REQUESTEDDURATION CONDITION\n".to_owned()
            + &(0..9000).map(row).collect::<String>(),
    );
    assert!(times(&scratch, "csr.txt").len() >= 9000);
}

#[test]
fn markup_and_prefixes_cost_no_line() {
    let scratch = Scratch::new();
    let log = controller_log() + &log_line(1, "demo-worker-1: it says ```so```") + &log_line(2, "demo-worker-1: done");
    let stern =
        |line| json!({"message": line, "podName": "a-1", "containerName": "machine-controller"}).to_string() + "\n";
    let plain = log.replace("```", "");
    for paste in [
        log.clone(),
        format!("Joe 10:42\n```{}```\nthanks\n", plain.trim_end()),
        format!("This is what I get: ```{}``` any idea?\n", plain.trim_end()),
        format!("{{code:java}}{}{{code}}\n", plain.trim_end()),
        format!("<pre>{}</pre>\n", plain.trim_end()),
        log.lines().map(stern).collect(),
    ] {
        scratch.write("paste.txt", &paste);
        let entries = scratch.run("timeline --format jsonl paste.txt").json_lines();
        let messages: Vec<&str> = entries.iter().map(|entry| text(&entry["message"])).collect();
        assert_eq!((messages.len(), messages[2]), (3, "demo-worker-1: done"), "{paste}");
    }
}

#[test]
fn a_journal_of_uptimes_is_dated_by_the_times_inside_its_lines() {
    let scratch = Scratch::new();
    for delta in ["", " <    0.100000 >"] {
        let journal = format!(
            "[   10.000000{delta}] host-1 systemd[1]: Starting Kubelet...\n\
             [   12.000000{delta}] host-1 kubelet[9]: I0304 10:00:12.000000 9 a.go:1] started\n"
        );
        scratch.write("journal.txt", journal);
        assert_eq!(times(&scratch, "journal.txt --year 2031"), ["2031-03-04T10:00:10", "2031-03-04T10:00:12"]);
    }
}

#[test]
fn a_long_journal_stays_in_order() {
    let scratch = Scratch::new();
    let line = |day: &str| format!("{day} 10:00:00 host-1 systemd[1]: Started something.\n");
    let years = |days: &[&str], banner: &str, flags: &str| -> Vec<String> {
        scratch.write("journal.log", banner.to_owned() + &days.iter().map(|day| line(day)).collect::<String>());
        times(&scratch, &format!("journal.log{flags}")).iter().map(|time| time[..7].to_owned()).collect()
    };
    let banner =
        |year| format!("-- Logs begin at Thu {year}-08-01 10:00:00 UTC, end at Tue 2031-03-04 10:00:00 UTC. --\n");
    let days = ["Aug 01", "Aug 02", "Aug 03", "Mar 04"];
    assert_eq!(years(&days, &banner(2030), ""), ["2030-08", "2030-08", "2030-08", "2031-03"]);
    assert_eq!(years(&days, "", " --year 2030"), ["2030-08", "2030-08", "2030-08", "2031-03"]);
    let days = ["Aug 01", "Feb 01", "Sep 01", "Mar 04"];
    assert_eq!(years(&days, &banner(2029), ""), ["2029-08", "2030-02", "2030-09", "2031-03"]);
}

#[test]
fn an_ambiguous_zone_is_settled_or_named() {
    let scratch = Scratch::new();
    let line = |message| format!("Tue 2031-03-04 15:30:00 IST host-1 kubelet[9]: {message}\n");
    scratch.write("settled.log", line("I0304 10:00:00.000000 9 a.go:1] started"));
    assert_eq!(times(&scratch, "settled.log"), ["2031-03-04T10:00:00"]);
    let verbose =
        "Tue 2031-03-04 15:30:00.000000 CST [s=1;i=2]\n    _HOSTNAME=host-1\n    _COMM=a\n    MESSAGE=started\n";
    for unclear in [&line("started"), verbose, "2031-03-04 15:30:00 IST something failed\n"] {
        scratch.write("unclear.log", unclear);
        scratch.run("timeline --scope all unclear.log").says("may be one of several").says("--shift");
    }
}

#[test]
fn a_stretch_that_is_not_text_is_named_and_costs_only_itself() {
    let scratch = Scratch::new();
    let noise: Vec<u8> = (0..2000_u32).map(|at| (at * at % 251) as u8).chain([b'\n']).collect();
    for (stretch, cause) in [(vec![0; 5000], "NULs"), (noise, "binary data")] {
        scratch.write(
            "a.log",
            [controller_log().repeat(60).as_bytes(), &stretch, log_line(1, "after").as_bytes()].concat(),
        );
        scratch.run("timeline a.log").says(cause).prints("10:00:01");
    }
}

#[test]
fn the_items_of_a_typed_list_need_no_kind() {
    let scratch = Scratch::new();
    let item = json!({"metadata": {"name": "n-1", "uid": "1", "creationTimestamp": "2031-03-04T09:00:00Z"}});
    let yaml_items = "items:\n- metadata:\n    name: n-1\n    creationTimestamp: \"2031-03-04T09:00:00Z\"\n";
    for document in [
        json!({"kind": "NodeList", "apiVersion": "v1", "items": [item]}).to_string(),
        format!("{:#}\n{:#}", json!({"kind": "PodList", "items": []}), json!({"items": [item], "kind": "NodeList"})),
        format!("apiVersion: v1\n{yaml_items}kind: NodeList\n"),
    ] {
        scratch.write("nodes.txt", &document);
        let machines: Value = scratch.run("machines --format json nodes.txt").json();
        assert_eq!(list(&machines["machines"]).len(), 1, "{document}");
    }
    scratch.write("nodes.json", item.to_string());
    scratch.run("machines nodes.json").says("states no kind");
}
