//! `machline patterns`, `--component` and `--on`.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::corpus::unpacked;
use crate::support::{BINARY, Scratch, assert_same, list, log_line, text};

fn patterns(scratch: &Scratch, arguments: &str) -> Vec<Value> {
    list(&scratch.run(&format!("patterns --format json {arguments}")).json()["patterns"]).to_vec()
}

fn counted(patterns: &[Value]) -> Vec<String> {
    patterns.iter().map(|pattern| format!("{} {}", pattern["count"], text(&pattern["pattern"]))).collect()
}

/// One line a second, from 10:00:00 on.
fn log(messages: impl IntoIterator<Item = String>) -> Scratch {
    let scratch = Scratch::new();
    let line = |(at, message): (usize, String)| {
        format!("2031-03-04T{}:{:02}:{:02}Z {message}\n", 10 + at / 3600, at / 60 % 60, at % 60)
    };
    scratch.write("made-up.log", messages.into_iter().enumerate().map(line).collect::<String>());
    scratch
}

#[test]
fn templates_are_learned_alike_on_any_number_of_threads() {
    let bakers = ["ada", "grace", "linus", "root"];
    let scratch = log((0..48_000).map(|at| match at % 8 {
        0..4 => format!("oven opened for baker {} at shelf {}", bakers[at % 4], at % 13),
        4 | 5 => format!("loaves{} are done", format!(" L{at}").repeat(1 + at % 3)),
        6 => format!("batch {at} is ready for sale"),
        _ => format!("batch {at} is not ready for sale"),
    }));
    let expected = [
        "24000 oven opened for baker <*> at shelf <*>",
        "12000 loaves <*> are done",
        "6000 batch <*> is ready for sale",
        "6000 batch <*> is not ready for sale",
    ];
    assert_eq!(counted(&patterns(&scratch, "made-up.log")), expected);
    let on_threads = |threads| {
        scratch
            .finish(scratch.command(BINARY).args(["patterns", "made-up.log"]).env("RAYON_NUM_THREADS", threads), b"")
            .out
    };
    assert_eq!(on_threads("1"), on_threads("5"));
}

/// Any other order counts entries while they are first read. This one reads them again.
fn assert_counted_alike(scratch: &Scratch, path: &str) -> Vec<String> {
    let [fast, slow] = ["count", "interest"].map(|order| {
        let found = patterns(scratch, &format!("{path} --scope all --sort {order}"));
        Vec::from_iter(BTreeSet::from_iter(found.iter().map(Value::to_string)))
    });
    assert_same(&fast, &slow, path);
    fast
}

#[test]
fn counting_while_reading_gives_what_reading_again_does() {
    const AT: &str = "2031-03-04T10:00:01.000000000Z";
    let scratch = Scratch::with_demo("aws");
    let node = text(&scratch.run("machines aws --format json").json()["machines"][0]["node"]).to_owned();
    // Both say one thing at one moment, the second on an earlier line of a later chunk.
    let mut long = log_line(5, "hay").repeat(20_000) + &log_line(1, "a tie");
    long += &(log_line(5, &"z".repeat(2 << 20)) + &log_line(5, "hay").repeat(5) + &log_line(1, "a tie"));
    long += &log_line(5, &"z".repeat(1 << 20));
    long += &log_line(2, &format!("late word of {node}"));
    for ending in ["pples are ripe", "nts are about"] {
        long += &format!("{AT} stderr P I0304 10:00:01.000000 1 a.go:1] the a\n{AT} stderr F {ending}\n");
    }
    long += &format!("{AT} level=info msg=\"logged in\" password=made-up-Zq7x\n").repeat(3);
    let shop = "aws/namespaces/shop";
    scratch.write(&format!("{shop}/pods/web/web/web/logs/current.log"), long);
    let repeated: String = (0..50).map(|second| log_line(second, "said once")).collect();
    for name in ["current.log", "rotated/0.log"] {
        scratch.write(&format!("{shop}/pods/cart/cart/cart/logs/{name}"), &repeated);
    }
    let event = |number| {
        format!(
            "- firstTimestamp: \"2031-03-04T10:00:0{number}Z\"\n  involvedObject:\n    kind: Pod\n    name: web\n  \
             kind: Event\n  message: sold {number} hats\n  reason: Sold\n"
        )
    };
    let events = format!("apiVersion: v1\nitems:\n{}kind: EventList\n", (1..4).map(event).collect::<String>());
    for list in [shop, "aws/again/namespaces/shop"] {
        scratch.write(&format!("{list}/core/events.yaml"), &events);
        let found = assert_counted_alike(&scratch, "aws").concat();
        for expected in [r#"said once","count":50"#, r#"hats","count":3"#, "the ants are about", r#"a tie","count":2"#]
        {
            assert!(found.contains(expected), "{expected}");
        }
        assert!(!found.contains("Zq7x"));
    }
}

#[test]
#[ignore = "needs the corpus"]
fn real_logs_are_counted_alike_both_ways() {
    assert!(assert_counted_alike(&unpacked("aws"), "mg").len() > 1000);
}

#[test]
fn against_before_leaves_what_is_new_or_far_more_frequent() {
    let scratch = log((0..660).map(|at| match at {
        _ if at % 2 == 0 => format!("tick {at} passed"),
        1 | 600.. if at % 10 != 3 => "the gate is slow".to_owned(),
        600.. => "cannot find the moat".to_owned(),
        _ => "all is well".to_owned(),
    }));
    let found = patterns(&scratch, "--since 10:10 --against before made-up.log");
    assert_eq!(counted(&found), ["6 cannot find the moat", "24 the gate is slow"]);
    scratch.run("patterns --against before made-up.log").exits(2).says("--since");
}

#[test]
fn a_failing_machine_differs_from_its_siblings_in_its_failure() {
    let found = patterns(&Scratch::with_demo("aws"), "aws -m vp8jn --against siblings");
    assert!(text(&found[0]["pattern"]).contains("VcpuLimitExceeded"), "{:?}", counted(&found));
    assert!(!counted(&found).concat().contains("reconciling Machine"));
}

#[test]
#[ignore = "needs the corpus"]
fn the_missing_network_leads_the_minutes_before_a_worker_is_ready() {
    let found = patterns(&unpacked("gcp-whole"), "mg -m z8hfz --since 13:16 --until 13:20:39 --against before");
    assert!(counted(&found[..3]).concat().contains("no CNI configuration file"), "{:?}", counted(&found[..3]));
}

#[test]
#[ignore = "needs the corpus"]
fn what_is_written_on_a_machine_is_kept_apart_from_what_is_about_it() {
    let scratch = unpacked("aws");
    let values = |arguments: &str, key: &str| -> BTreeSet<String> {
        let entries = scratch.run(&format!("timeline mg --format jsonl {arguments}")).json_lines();
        entries.iter().map(|entry| entry[key].as_str().unwrap_or("none").to_owned()).collect()
    };
    assert_eq!(values("--on master-0 --component etcd", "pod").len(), 1);
    assert_eq!(values("--component etcd", "pod").len(), 3);
    let in_namespace = values("--component openshift-etcd --component !etcd*", "component");
    assert!(!in_namespace.is_empty() && !in_namespace.contains("etcd"));
    assert!(!values("--on 8vft5", "component").contains("machine-controller"));
    assert!(values("-m 8vft5", "component").contains("machine-controller"));
}
