//! No output gives an all-clear for files in which nothing could be judged.

use crate::support::{Scratch, log_line};

#[test]
fn with_no_machine_to_judge_every_output_says_so() {
    let scratch = Scratch::new();
    scratch.write("quiet.log", log_line(1, "starting up"));
    for format in ["text", "markdown", "junit"] {
        let run = scratch.run(&format!("diagnose quiet.log --format {format}"));
        run.exits(0).prints("Nothing to judge").prints("Not in these files: Machine or Node objects");
        assert!(!run.out.contains("No findings"), "{}", run.out);
    }
    scratch.run("diagnose quiet.log --format junit").prints("<skipped ");
    assert_eq!(scratch.run("diagnose quiet.log --format json").json()["checked"]["machines_judged"], 0);
    scratch.run("triage quiet.log").prints("0 clean, 1 not judged");
    scratch.run("report quiet.log --output page.html").exits(0);
    assert!(scratch.read("page.html").contains("No machine could be judged"));
}

#[test]
fn a_gather_says_what_it_lacks() {
    Scratch::with_demo("slow-boot").run("diagnose slow-boot").prints("Judged ").prints("cloud records,");
}
