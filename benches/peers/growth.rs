//! What ten times the input costs, in each direction that a bundle can grow.

use std::io::Write;
use std::path::Path;

use machline::internals::ClusterShape;

use crate::made_up::{self, Recurring, recurring};
use crate::measure::{BINARY, Outcome, Program, in_turns};

type Maker = fn(&Path, u64) -> Outcome<()>;

struct Direction {
    name: &'static str,
    /// The larger of the two.
    size: u64,
    commands: &'static [&'static str],
    make: Maker,
}

/// This reads every line.
const INDEX: &[&str] = &["sources"];
/// These say something of every machine.
const JUDGE: &[&str] = &["diagnose", "timeline --format jsonl", "report -o -"];

const DIRECTIONS: [Direction; 13] = [
    Direction { name: "whole bundle, scale", size: 30, commands: INDEX, make: whole_bundle },
    Direction { name: "files", size: 100_000, commands: INDEX, make: many_files },
    Direction { name: "lines in one log", size: 27_000_000, commands: INDEX, make: one_log },
    Direction { name: "CloudTrail records", size: 1_000_000, commands: INDEX, make: trail },
    Direction {
        name: "machines",
        size: 2000,
        commands: JUDGE,
        make: |folder, size| made_up::shaped(folder, ClusterShape::MostlyHealthy, size),
    },
    Direction {
        name: "stuck machines",
        size: 5000,
        commands: JUDGE,
        make: |folder, size| made_up::shaped(folder, ClusterShape::Stuck, size),
    },
    Direction {
        name: "retrying hosts",
        size: 300,
        commands: JUDGE,
        make: |folder, size| made_up::shaped(folder, ClusterShape::Retrying, size),
    },
    Direction {
        name: "distinct findings",
        size: 5000,
        commands: JUDGE,
        make: |folder, size| made_up::shaped(folder, ClusterShape::AllDifferent, size),
    },
    Direction {
        name: "short-lived machines",
        size: 5000,
        commands: JUDGE,
        make: |folder, size| made_up::shaped(folder, ClusterShape::ShortLived, size),
    },
    Direction {
        name: "outages with spells",
        size: 20_000,
        commands: JUDGE,
        make: |folder, size| recurring(folder, size, &[Recurring::Outage, Recurring::Spell]),
    },
    Direction {
        name: "spells",
        size: 50_000,
        commands: JUDGE,
        make: |folder, size| recurring(folder, size, &[Recurring::Spell]),
    },
    Direction {
        name: "updates",
        size: 50_000,
        commands: JUDGE,
        make: |folder, size| recurring(folder, size, &[Recurring::Update, Recurring::Spell]),
    },
    Direction {
        name: "reboots with spells",
        size: 50_000,
        commands: JUDGE,
        make: |folder, size| recurring(folder, size, &[Recurring::Reboot, Recurring::Spell]),
    },
];

fn whole_bundle(folder: &Path, scale: u64) -> Outcome<()> {
    made_up::bundle(folder, scale.try_into()?)
}

fn many_files(folder: &Path, files: u64) -> Outcome<()> {
    let nodes = made_up::cluster(folder, 6)?;
    Ok((0..files).try_for_each(|pod| made_up::pod_log(folder, pod, 3, &nodes))?)
}

fn one_log(folder: &Path, lines: u64) -> Outcome<()> {
    Ok(made_up::pod_log(folder, 0, lines, &made_up::cluster(folder, 6)?)?)
}

fn trail(folder: &Path, records: u64) -> Outcome<()> {
    made_up::cluster(folder, 6)?;
    let mut trail = made_up::create(&folder.join("account-trail.json"))?;
    for number in 0..records {
        writeln!(
            trail,
            r#"{}{{"eventTime":"2025-03-04T{}Z","eventName":"DescribeInstances","eventSource":"ec2.amazonaws.com","userIdentity":{{"userName":"demo-reader"}},"requestParameters":{{"instancesSet":{{"items":[{{"instanceId":"i-{number:017x}"}}]}}}},"requestID":"request-{number}","eventID":"event-{number}"}}"#,
            if number == 0 { r#"{"Records":["# } else { "," },
            &made_up::clock(number, records)[..8],
        )?;
    }
    Ok(writeln!(trail, "]}}").and_then(|()| trail.flush())?)
}

pub fn measure(scratch: &Path, wanted: &[String]) -> Outcome<()> {
    for Direction { name, size, commands, make } in DIRECTIONS {
        if !wanted.is_empty() && !wanted.iter().any(|word| name.contains(word)) {
            continue;
        }
        let folder = tempfile::tempdir_in(scratch)?;
        let (small, large) = (folder.path().join("tenth"), folder.path().join("whole"));
        make(&small, size / 10)?;
        make(&large, size)?;
        for command in commands {
            let few_descriptors = format!(r#"ulimit -n 256 && exec "$0" {command} "$1""#);
            let on = |path: &Path| Program::peer("sh").args(["-c", &few_descriptors, BINARY]).args([path]);
            let (tenth, whole) = (on(&small), on(&large));
            let [little, much] = in_turns(3, || Ok((tenth.run()?, whole.run()?)))?;
            let (small_heap, heap) = (tenth.heap()?, whole.heap()?);
            let job = format!("{name} {size}: {command}");
            println!(
                "{job:52} {much:7.3} s, {:4.1} times a tenth's; {heap:4.0} MB, {:4.1} times",
                much / little,
                heap / small_heap
            );
        }
    }
    Ok(())
}
