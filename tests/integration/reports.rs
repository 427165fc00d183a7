//! The formats that leave the terminal. `tests/browser` opens the page itself.

use crate::support::{Scratch, log_line};

#[test]
fn each_format_of_one_story() {
    let scratch = Scratch::with_demo("vanished-instance");
    for (name, command) in [
        ("timeline-text", "timeline --scope key"),
        ("timeline-csv", "timeline --scope key --format csv"),
        ("timeline-markdown", "timeline --scope key --format markdown"),
        ("diagnose-text", "diagnose"),
        ("diagnose-markdown", "diagnose --format markdown"),
        ("diagnose-junit", "diagnose --format junit"),
        ("machines-text", "machines"),
    ] {
        insta::assert_snapshot!(name, scratch.run(&format!("{command} vanished-instance -m worker-c")).out);
    }
}

#[test]
fn text_stays_text_and_secrets_are_masked() {
    let scratch = Scratch::new();
    let error = "demo-worker-1: failed to create machine: Quota exceeded </script><b>@all password=hunter22";
    scratch.write(
        "a.log",
        log_line(0, "demo-worker-1: reconciling Machine") + &log_line(1, error) + &log_line(2, "=cmd()"),
    );
    for (command, inert) in [
        ("timeline --format csv", ",'=cmd(),"),
        (
            "timeline --format markdown",
            "`demo-worker-1: failed to create machine: Quota exceeded </script><b>@all password=[masked]`",
        ),
        ("diagnose --format markdown", "`</script><b>@all`"),
        ("diagnose --format junit", "&lt;/script&gt;&lt;b&gt;"),
        ("triage --format markdown", "`</script><b>@all`"),
        ("report -o -", "\\u003c/script>\\u003cb>"),
    ] {
        assert!(!scratch.run(&format!("{command} a.log")).prints(inert).out.contains("hunter22"), "{command}");
    }
    scratch.run("timeline a.log --show-secrets").prints("hunter22");
}

#[test]
fn a_report_replaces_only_an_earlier_report() {
    let scratch = Scratch::with_demo("aws");
    let before = scratch.files("aws");
    scratch.run("report aws -o aws/cloudtrail.json").exits(2).says("is one of the inputs");
    scratch.run("report aws -o missing/a.html").exits(2).says("cannot write missing/a.html");
    assert!(scratch.files("aws") == before);
    for _ in 0..2 {
        scratch.run("report aws -o aws/a.html").exits(0);
    }
    assert_eq!(scratch.files("aws").len(), before.len() + 1);
}

#[test]
fn a_large_report_keeps_the_key_events_and_says_what_it_left_out() {
    let scratch = Scratch::new();
    let chatter: String =
        (0..40_000).map(|number| log_line(1, &format!("demo-worker-1: pass number {number} of very many"))).collect();
    scratch.write(
        "a.log",
        log_line(0, "demo-worker-1: reconciling Machine")
            + &chatter
            + &log_line(9, "demo-worker-1: going into phase \"Failed\""),
    );
    scratch.run("report a.log -o a.html").exits(0);
    let page = scratch.read("a.html");
    assert!(page.len() < 2_000_000 && page.contains("of 40002 were left out") && page.contains("going into phase"));
}
