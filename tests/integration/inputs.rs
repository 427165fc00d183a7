//! Loose, damaged and odd input.

use serde_json::json;

use crate::forms::{gzip, tar};
use crate::support::{Scratch, assert_same, list, log_line, text};

const BARE: &str = "I1231 23:59:59.000000 1 controller.go:1] demo-worker-1: reconciling Machine\n\
                    I0101 00:00:01.000000 1 controller.go:1] demo-worker-1: has no node yet\n";

#[test]
fn a_missing_year_is_announced_or_given() {
    let scratch = Scratch::new();
    scratch.pipe("timeline -", BARE.as_bytes()).exits(0).says("was assumed; give --year");
    let run = scratch.pipe("timeline - --year 2019 --shift stdin=+1h", BARE.as_bytes());
    assert_eq!(run.prints("2020-01-01T00:59:59").prints("2020-01-01T01:00:01").err, "");
}

#[test]
fn a_pasted_log_reads_like_a_clean_one() {
    let scratch = Scratch::new();
    let messages = |input: &str| {
        let entries = scratch.pipe("timeline - --year 2019 --format jsonl", input.as_bytes()).json_lines();
        entries.iter().map(|entry| format!("{} {}", entry["time"], entry["message"])).collect::<Vec<_>>()
    };
    let clean = messages(BARE);
    for pasted in [
        format!("[me@box ~]$ oc logs controller\n\n{BARE}"),
        BARE.replace('\n', "\r\n\r\n"),
        BARE.replace('I', "\x1b[32mI\x1b[0m"),
        BARE.replace('I', "> I"),
        BARE.replace(' ', "\u{a0}"),
    ] {
        assert_same(&messages(&pasted), &clean, &pasted);
    }
}

#[test]
fn every_form_of_cloudtrail_gives_one_entry_a_record() {
    let scratch = Scratch::new();
    let record = |id: &str| json!({"eventTime": "2031-03-04T10:00:00Z", "eventName": "StopInstances", "eventID": id});
    scratch.write(
        "s3/AWSLogs/1/CloudTrail/r/2031/03/04/a.json.gz",
        gzip(json!({"Records": [record("a"), record("b")]}).to_string().as_bytes()),
    );
    scratch.write("lines.txt", format!("{}\n{}\n", record("b"), record("c")));
    scratch.write("lookup.json", json!({"Events": [{"CloudTrailEvent": record("d").to_string()}]}).to_string());
    scratch.write("one.json", format!("{:#}", record("a")));
    let entries = scratch.run("timeline s3 lines.txt lookup.json one.json --format jsonl").json_lines();
    let places: Vec<String> =
        entries.iter().map(|entry| format!("{}:{}.{}", text(&entry["file"]), entry["line"], entry["record"])).collect();
    let s3 = "AWSLogs/1/CloudTrail/r/2031/03/04/a.json.gz";
    assert_eq!(places, [&format!("{s3}:1.0"), &format!("{s3}:1.1"), "lines.txt:2.0", "lookup.json:1.0"]);
}

#[test]
fn a_json_document_may_break_its_lines_anywhere() {
    let scratch = Scratch::new();
    let list_of = |records: usize, between: &str| {
        let record = |number: usize| {
            let id = number.to_string();
            json!({"eventID": id, "eventName": "StopInstances", "eventTime": "2031-03-04T10:00:00Z", "tags": [{}]})
        };
        format!("[{}]", Vec::from_iter((0..records).map(|number| record(number).to_string())).join(between))
    };
    let check = |document: String, records: usize| {
        let run = scratch.pipe("timeline - --format jsonl", document.as_bytes());
        assert_eq!((run.json_lines().len(), run.err.as_str()), (records, ""), "{document:.400}");
    };
    for document in [list_of(2, ","), format!(r#"{{"Records":{}}}"#, list_of(2, ","))] {
        for (at, _) in document.match_indices(['{', '}', '[', ']', ',']) {
            check(format!("{}\n{}", &document[..=at], &document[at + 1..]), 2);
        }
    }
    // These are large enough to be abridged before they are judged.
    for between in ["\n,", ",\n"] {
        check(format!("{{\"Records\":{}\n}}\n", list_of(12_000, between)), 12_000);
    }
}

#[test]
fn a_damaged_object_is_listed_and_blames_nobody() {
    let scratch = Scratch::with_demo("slow-boot");
    let file = "cluster-scoped-resources/core/nodes/demo-k4x9q-master-0.yaml";
    scratch.write(&format!("slow-boot/{file}"), "---\nkind: Node\nmetadata: {\"name\n");
    scratch.run("diagnose slow-boot").exits(0).says(&format!("{file}:2: not valid YAML")).prints("WARNING slow-stage");
    assert_eq!(list(&scratch.run("sources slow-boot --format json").json()["problems"])[0]["file"], file);
}

#[test]
fn a_journal_with_only_banners_is_no_problem() {
    let scratch = Scratch::with_demo("aws");
    scratch.write(
        "aws/host_service_logs/masters/idle_service.log",
        "-- Logs begin at Tue 2025-03-04 09:00:00 UTC. --\n-- No entries --\n",
    );
    assert_eq!(scratch.run("sources aws --format json").json()["problems"], json!([]));
}

#[test]
fn what_precedes_a_truncation_is_kept() {
    let scratch = Scratch::with_demo("slow-boot");
    let archive = gzip(&tar(&scratch.files("slow-boot")));
    scratch.write("cut.tgz", &archive[..archive.len() * 2 / 3]);
    scratch.run("diagnose cut.tgz").exits(0).says("truncated or damaged").prints("6 ready");
}

#[test]
fn secrets_are_never_opened() {
    let scratch = Scratch::with_demo("aws");
    for name in ["namespaces/default/core/secrets.yaml", "configmaps.json", "auth/kubeadmin-password"] {
        scratch.write(&format!("aws/{name}"), log_line(0, "canary"));
    }
    assert!(!scratch.run("timeline aws --scope all").exits(0).out.contains("canary"));
}

#[test]
fn the_installers_dumped_secrets_are_never_opened() {
    for folder in ["clusterapi", ".clusterapi_output"] {
        let scratch = Scratch::new();
        let secret = format!("bundle/{folder}/Secret-guests-demo-master.yaml");
        scratch.write(&secret, log_line(0, "canary"));
        scratch.write(&format!("bundle/{folder}/controller.log"), log_line(1, "harmless"));
        scratch.write("bundle.tar", tar(&scratch.files("bundle")));
        for paths in ["bundle", "bundle.tar", &format!("bundle/{folder}"), &format!("bundle {secret}")] {
            let run = scratch.run(&format!("timeline {paths} --scope all"));
            assert!(!run.prints("harmless").out.contains("canary"), "{paths}");
        }
        scratch.run(&format!("timeline bundle {secret}")).says("never opened");
    }
}

#[test]
fn the_installers_bootstrap_bundle_gives_requests_and_journals() {
    let scratch = Scratch::new();
    scratch.write(
        "log-bundle-1/bootstrap/containers/machine-config-server-0a1b.log",
        log_line(0, "Pool master requested by 192.0.2.9:4000"),
    );
    let journal = "Mar 04 10:00:30 master-0.demo.example systemd[1]: Starting Kubernetes Kubelet...\n";
    scratch.write("log-bundle-1/control-plane/192.0.2.9/journals/kubelet.log", journal);
    scratch.run("timeline log-bundle-1").prints("Pool master").prints("2031-03-04T10:00:30.000Z I node       master-0");
}

#[cfg(unix)]
#[test]
fn loops_pipes_and_broken_links_do_not_stop_the_load() {
    let scratch = Scratch::with_demo("slow-boot");
    std::os::unix::fs::symlink("..", scratch.path("slow-boot/loop")).unwrap();
    std::os::unix::fs::symlink("nowhere", scratch.path("slow-boot/broken.log")).unwrap();
    assert!(scratch.command("mkfifo").arg("slow-boot/pipe.log").status().unwrap().success());
    scratch
        .run("machines slow-boot")
        .exits(0)
        .prints("6 ready")
        .says("pipe.log: not a regular file")
        .says("broken.log");
}

#[test]
fn a_line_that_truly_repeats_survives_an_overlap() {
    let (scratch, line) = (Scratch::new(), log_line(1, "waiting for caches"));
    let logs = "a/namespaces/shop/pods/web/web/web/logs";
    scratch.write(&format!("{logs}/rotated/0.log.20310304-100000"), log_line(0, "starting") + &line + &line);
    scratch.write(&format!("{logs}/current.log"), line + &log_line(2, "serving"));
    assert_eq!(scratch.run("timeline a --scope all").out.matches("waiting for caches").count(), 2);
}

#[test]
fn a_phrase_is_found_across_the_quote_that_ends_a_message() {
    let scratch = Scratch::new();
    let log = ["msg=\"took a\\n\" needle=1", "msg=\"took a needle\"", "msg=\"took no\" needle=a"]
        .map(|text| format!("2031-03-04T10:00:01.000000000Z level=info {text}\n"));
    scratch.write("mg/namespaces/shop/pods/web/web/web/logs/current.log", log.concat());
    let found = scratch.run(r"timeline mg --scope all --format jsonl --grep=took\x20a\x20needle").json_lines();
    assert_eq!(Vec::from_iter(found.iter().map(|entry| text(&entry["message"]))), ["took a needle=1", "took a needle"]);
}

#[test]
fn a_last_run_is_read_whichever_of_its_two_logs_holds_it() {
    let words = "2031-03-04T10:00:00Z E0304 10:00:00.000000 1 a.go:1] failed to renew lease shop/leader: timed out\n";
    for (previous, insecure, expected) in
        [(Some(words), "", 1), (Some(""), words, 1), (None, words, 1), (Some(""), "", 0)]
    {
        let scratch = Scratch::with_demo("healthy");
        let write =
            |name, text| scratch.write(&format!("healthy/namespaces/openshift-dns/pods/dns/a/a/logs/{name}"), text);
        write("current.log", words);
        write("previous.insecure.log", insecure);
        previous.into_iter().for_each(|text| write("previous.log", text));
        let found = scratch.run("timeline healthy --grep shop/leader --format jsonl").json_lines();
        assert_eq!(found.len(), expected, "{previous:?} {insecure}");
    }
}

#[test]
fn a_stray_nul_does_not_make_a_log_binary() {
    let input = log_line(0, "cut\0off") + &log_line(1, "whole");
    Scratch::new().pipe("timeline -", input.as_bytes()).exits(0).prints("cut<U+0000>off").prints("whole");
}

#[test]
fn a_remark_below_a_pasted_line_does_not_hide_its_meaning() {
    let input = log_line(0, "demo-worker-1: going into phase \"Failed\"") + "That is where it went wrong.\n";
    Scratch::new().pipe("machines -", input.as_bytes()).prints("1 failed");
}

#[test]
fn another_clusters_cloud_records_are_pointed_out() {
    let scratch = Scratch::with_demo("slow-boot");
    scratch.write("trail.json", json!({"eventTime": "2031-03-04T10:00:00Z", "eventName": "StopInstances"}).to_string());
    scratch.run("diagnose slow-boot trail.json").prints("No cloud record in these files names a machine");
}

/// A search of this many entries goes through the files first, and must miss nothing that decoding reveals.
#[test]
fn a_large_search_finds_what_a_small_one_does() {
    const AT: &str = "2031-03-04T10:00:01Z";
    let odd = [
        log_line(1, "a needle"),
        log_line(1, "first") + &format!("{AT} then a needle\n"),
        log_line(1, "ends in a") + &format!("{AT} needle starts\n"),
        format!("{AT} stderr P I0304 10:00:01.000000 1 a.go:1] a nee\n{AT} stderr F dle\n"),
        format!("{AT} level=info msg=\"a \\u006eeedle\"\n"),
        log_line(1, "a \x1b[1mneedle"),
        log_line(1, &("long ".repeat(120_000) + "a needle")),
    ];
    let scratch = Scratch::new();
    for (name, filler) in [("small", 1), ("large", 15_000)] {
        let log: String = odd.iter().flat_map(|entry| [log_line(0, "hay").repeat(filler), entry.clone()]).collect();
        scratch.write(&format!("{name}/namespaces/shop/pods/web/web/web/logs/current.log"), log);
    }
    for (filter, count) in
        [("--grep=a.needle", 6), (r"--grep=a\sneedle", 7), ("--grep=^a.needle$", 4), ("--exclude=hay", 7)]
    {
        for name in ["small", "large"] {
            let entries = scratch.run(&format!("timeline {name} --scope all --format jsonl {filter}")).json_lines();
            assert_eq!(entries.len(), count, "{name} {filter}");
        }
    }
}

#[test]
fn a_stray_nul_costs_no_line() {
    let scratch = Scratch::new();
    let line = |second| format!("[pod/gate-0/keeper] {}", log_line(second, "the gate is slow\0"));
    scratch.write("a.log", line(1) + &line(2));
    assert_eq!(scratch.run("timeline --scope all --format jsonl a.log").json_lines().len(), 2);
}
