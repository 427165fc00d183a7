//! What is released must keep working. Add to these lists and snapshots; never take from them.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Run, Scratch, list};

/// Every path of keys in `value`, with the type at its end.
fn shapes(path: &str, value: &Value, found: &mut BTreeSet<String>) {
    match value {
        Value::Object(fields) => fields.iter().for_each(|(key, value)| shapes(&format!("{path}.{key}"), value, found)),
        Value::Array(items) => items.iter().for_each(|item| shapes(&format!("{path}[]"), item, found)),
        Value::String(_) => drop(found.insert(format!("{path}: string"))),
        Value::Number(_) => drop(found.insert(format!("{path}: number"))),
        Value::Bool(_) => drop(found.insert(format!("{path}: boolean"))),
        Value::Null => {}
    }
}

pub fn schema_of(command: &str) -> Value {
    let path = format!("{}/docs/schemas/{command}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// Runs each JSON command on `paths`, and checks its output against the published schema.
pub fn valid_documents(scratch: &Scratch, paths: &str) -> Vec<(&'static str, Value)> {
    let mut documents = Vec::new();
    for command in ["timeline", "machines", "diagnose", "sources", "triage", "patterns"] {
        let validator = jsonschema::validator_for(&schema_of(command)).unwrap();
        let run = |format| scratch.run(&format!("{command} {paths} --format {format}"));
        for document in if command == "timeline" { run("jsonl").json_lines() } else { vec![run("json").json()] } {
            validator.validate(&document).unwrap_or_else(|error| panic!("{command}: {error}"));
            documents.push((command, document));
        }
        assert!(!validator.is_valid(&serde_json::json!({"schema": 1})));
    }
    documents
}

#[test]
fn json_fits_its_schemas_and_keeps_its_fields() {
    let (scratch, mut found) = (Scratch::new(), BTreeSet::new());
    scratch.write("damaged.json", "{oops");
    for name in ["aws", "slow-boot", "test-deadline"] {
        scratch.demo(name);
        scratch.write(&format!("{name}/other.json"), "{}");
        for (command, document) in valid_documents(&scratch, &format!("{name} damaged.json")) {
            shapes(command, &document, &mut found);
        }
    }
    // The schemas list the milestones.
    found.retain(|shape| {
        !(shape.contains(".milestones.") || shape.contains(".stages.")) || shape.contains(".node_ready")
    });
    insta::assert_snapshot!(Vec::from_iter(found).join("\n"));
}

#[test]
fn commands_keep_their_flags_and_values() {
    let (scratch, mut listing) = (Scratch::new(), String::new());
    let wanted = regex::Regex::new(
        r"(?m)^ +((?:-\w, )?--[a-z-]+(?: <\S+>)?|[<\[][A-Z]+[>\]]\.*)|\[((?:possible values|default): [^\]]+)\]",
    )
    .unwrap();
    for command in
        ["", "demo ", "timeline ", "machines ", "diagnose ", "sources ", "report ", "triage ", "completions ", "man "]
    {
        let Run { out, .. } = scratch.run(&format!("{command}-h"));
        listing += format!("machline {command}").trim_end();
        for found in wanted.captures_iter(&out) {
            let words =
                found.get(1).or(found.get(2)).unwrap().as_str().split_whitespace().collect::<Vec<_>>().join(" ");
            listing += &if found.get(1).is_some() { format!("\n  {words}") } else { format!(" [{words}]") };
        }
        listing += "\n";
    }
    insta::assert_snapshot!(listing);
}

/// Uses the whole public interface with its types spelled out, so that a break does not compile.
#[test]
fn the_library_keeps_its_interface() {
    use std::collections::BTreeMap;

    use machline::*;

    fn is_shareable<T: Send + Sync + 'static>() {}
    fn is_value<T: Clone + std::fmt::Debug + serde::Serialize + Send + Sync>(_: &T) {}
    fn words<T: Copy + Ord + std::hash::Hash + std::fmt::Display + serde::Serialize + serde::de::DeserializeOwned>(
        all: &[T],
    ) -> String {
        all.iter().map(|word| format!("{word} ")).collect::<String>().trim_end().to_owned()
    }
    is_shareable::<(Cluster, Error, Query, Entry)>();

    let scratch = Scratch::with_demo("aws");
    scratch.write("aws/damaged.json", "{oops");
    let cluster: Cluster = Cluster::open([scratch.path("aws")]).unwrap();
    assert_eq!((cluster.platform(), cluster.version()), (Some("aws"), Some("4.18.3")));
    assert_eq!(
        Timestamp::parse("2025-03-04 10:18").map(Timestamp::unix_nanos),
        Some(cluster.gathered_at().unix_nanos())
    );

    let machine: Machine = cluster.machines().remove(0);
    let Machine { name, role, machineset, node, instance, addresses, csrs, state, milestones, stages, .. } =
        machine.clone();
    let moment: Moment = milestones[&Milestone::Created].clone();
    let _: (String, [Option<String>; 4], [Vec<String>; 2], State) =
        (name, [role, machineset, node, instance], [addresses, csrs], state);
    let _: (BTreeMap<Milestone, Moment>, BTreeMap<Milestone, f64>) = (milestones, stages);
    let _: (Timestamp, &String, u32, bool) = (moment.time, &moment.file, moment.line, moment.inferred);

    let Finding { kind, cause, stage, severity, certain, machines, summary, owner, next_steps, evidence, .. } =
        cluster.findings()[0].clone();
    let _: (FindingKind, Option<Cause>, Option<Milestone>, Severity, bool) = (kind, cause, stage, severity, certain);
    let _: ([Vec<String>; 2], [String; 2]) = ([machines, next_steps], [summary, owner]);
    let Evidence { time, file, line, message, .. } = evidence[0].clone();
    let _: (Timestamp, String, u32, String) = (time, file, line, message);
    let problem: &Problem = &cluster.problems()[0];
    let _: (&String, Option<u32>, &String, String) =
        (&problem.file, problem.line, &problem.reason, problem.to_string());
    is_value(&(&machine, &moment, cluster.findings(), problem));

    let query: Query = Query::default().machine(&machine.name).scope(Scope::Key);
    let Entry { time, source, component, level, message, machines, milestone, file, line, .. } =
        cluster.timeline(&query).unwrap().next().unwrap();
    let _: (Timestamp, Source, [String; 3], Level, Option<Milestone>, u32) =
        (time, source, [component, message, file], level, milestone, line);
    let Attribution { name, via, .. } = machines[0].clone();
    assert_eq!((name, via.as_str()), (machine.name, "name"));

    let error: Error = cluster.timeline(&Query::default().machine("nobody")).err().unwrap();
    let _: &dyn std::error::Error = &error;
    match error {
        Error::Open { path, cause, .. } => panic!("{} {:?}", path.display(), cause.kind()),
        Error::NothingRead(text) | Error::Refused(text) | Error::SeveralClusters(text) | Error::Rules(text) => {
            panic!("{text}")
        }
        other => assert!(matches!(other, Error::Query(text) if text.contains("nobody"))),
    }

    let vocabularies = [
        {
            use Source::*;
            words(&[Controller, Mcs, Csr, Cloud, Object, Event, Node, Installer, Test, Audit, Pod])
        },
        {
            use Level::*;
            words(&[Debug, Info, Warning, Error])
        },
        {
            use Via::*;
            words(&[Name, Node, Instance, Address, Csr, Host, Request, Timing])
        },
        {
            use Scope::*;
            words(&[Key, Lifecycle, All])
        },
        {
            use Milestone::*;
            words(&[
                Created,
                InstanceRequested,
                InstanceCreated,
                IgnitionRequested,
                FirstbootFinished,
                ClientCsrCreated,
                ClientCsrApproved,
                NodeRegistered,
                ServingCsrCreated,
                ServingCsrApproved,
                NodeReady,
                Failed,
                DeleteRequested,
                DrainFinished,
                InstanceTerminated,
                NodeDeleted,
                MachineDeleted,
            ])
        },
        {
            use State::*;
            words(&[Provisioning, Ready, NotReady, Stalled, Failed, Deleting, Deleted, Unknown])
        },
        {
            use Severity::*;
            words(&[Info, Warning, Error])
        },
        {
            use FindingKind::*;
            words(&[
                ControllerRestarted,
                CloudUnreachable,
                CreateFailed,
                InstanceVanished,
                InstanceDuplicated,
                RequeueIgnored,
                IgnitionNotReached,
                IgnitionFailed,
                SilentAfterIgnition,
                CsrNotApproved,
                CsrSurplus,
                NodeNotLinked,
                NodeNotReady,
                SlowStage,
                RemediationLoop,
                DrainBlocked,
                TeardownBlocked,
                CountMismatch,
                TestOverlap,
                EvidenceGap,
            ])
        },
        {
            use Cause::*;
            words(&[
                Oom,
                LeaseLost,
                Crash,
                Credentials,
                Network,
                Permissions,
                Quota,
                Capacity,
                Config,
                EventualConsistency,
                Terminated,
                LaunchFailed,
                PoweredOff,
                TooLate,
                NameMismatch,
                NotLinked,
                PendingLimit,
                Denied,
                DisruptionBudget,
                Hook,
                Volumes,
                ImagePull,
                Firstboot,
                Kubelet,
            ])
        },
    ];
    insta::assert_snapshot!(vocabularies.join("\n"));

    // Which schema lists which vocabulary is stated, since guessing it from the words would excuse a missing one.
    let [source, level, via, _scope, milestone, state, severity, kind, cause] = &vocabularies;
    for (words, place, schemas) in [
        (source, "/$defs/source", &["timeline", "sources"][..]),
        (level, "/properties/level", &["timeline"]),
        (via, "/properties/machines/items/properties/via", &["timeline"]),
        (milestone, "/$defs/milestone", &["timeline", "machines", "diagnose", "triage"]),
        (state, "/$defs/state", &["machines", "diagnose"]),
        (severity, "/$defs/severity", &["diagnose", "triage"]),
        (kind, "/$defs/kind", &["diagnose", "triage"]),
        (cause, "/$defs/cause", &["diagnose", "triage"]),
    ] {
        for command in schemas {
            let missing = missing_words(&schema_of(command), place, words);
            assert!(missing.is_empty(), "{command}.json lacks {missing:?} at {place}");
        }
    }
}

/// Those of `words` that the `enum` at `place`, a JSON pointer, does not list.
fn missing_words<'a>(schema: &Value, place: &str, words: &'a str) -> Vec<&'a str> {
    let listed = schema.pointer(&format!("{place}/enum")).map_or(&[][..], list);
    words.split(' ').filter(|word| !listed.contains(&Value::from(*word))).collect()
}

#[test]
fn a_word_that_a_schema_lacks_is_noticed() {
    let schema = serde_json::json!({"level": {"enum": ["info", "error"]}, "other": {"enum": ["debug"]}});
    assert_eq!(missing_words(&schema, "/level", "debug info error"), ["debug"]);
    assert_eq!(missing_words(&schema, "/moved", "info"), ["info"]);
}
