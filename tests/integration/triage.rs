//! Many clusters at once.

use serde_json::json;

use crate::support::{Scratch, list};

const FLEET: [&str; 4] = ["aws", "slow-boot", "csr-surplus", "silent-after-ignition"];

fn fleet() -> Scratch {
    let scratch = Scratch::new();
    FLEET.iter().for_each(|name| scratch.demo(name));
    scratch
}

#[test]
fn clusters_are_grouped_by_symptom_and_an_unreadable_one_is_reported() {
    let scratch = fleet();
    let arguments = format!("triage {} nowhere", FLEET.join(" "));
    let summary = scratch.run(&format!("{arguments} --format json")).exits(1).says("nowhere").json();
    let worst = &list(&summary["symptoms"])[0];
    assert_eq!(
        (&worst["kind"], &worst["share"], &worst["platforms"]),
        (&json!("silent-after-ignition"), &json!(0.5), &json!(["gcp", "vsphere"]))
    );
    assert!(list(&summary["bundles"])[4]["problem"].is_string());
    let arguments = "triage slow-boot csr-surplus silent-after-ignition --format";
    for format in ["text", "csv", "markdown"] {
        insta::assert_snapshot!(format, scratch.run(&format!("{arguments} {format}")).out);
    }
}

#[test]
fn saved_diagnoses_give_the_same_summary_as_their_bundles() {
    let scratch = fleet();
    for name in FLEET {
        scratch.write(&format!("{name}.json"), scratch.run(&format!("diagnose {name} --format json")).out);
    }
    scratch.write("list.txt", FLEET.join(".json\r\n") + ".json\r\n");
    let from_bundles = scratch.pipe("triage - --format json", FLEET.join("\n").as_bytes()).out;
    assert_eq!(
        scratch.run("triage --paths-from list.txt --format json").exits(1).out.replace(".json\"", "\""),
        from_bundles
    );
}
