//! What ten times the input costs, in each direction that a bundle can grow.

use std::io::Write;
use std::path::Path;

use crate::made_up;
use crate::measure::{BINARY, Outcome, Program, in_turns};

type Maker = fn(&Path, u64) -> Outcome<()>;

/// Each with its larger size.
const DIRECTIONS: [(&str, u64, Maker); 5] = [
    ("whole bundle, scale", 30, |folder, scale| made_up::bundle(folder, scale.try_into()?)),
    ("machines", 2000, |folder, machines| made_up::cluster(folder, machines.try_into()?).map(drop)),
    ("files", 100_000, |folder, files| {
        let nodes = made_up::cluster(folder, 6)?;
        Ok((0..files).try_for_each(|pod| made_up::pod_log(folder, pod, 3, &nodes))?)
    }),
    ("lines in one log", 27_000_000, |folder, lines| {
        Ok(made_up::pod_log(folder, 0, lines, &made_up::cluster(folder, 6)?)?)
    }),
    ("CloudTrail records", 1_000_000, trail),
];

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

pub fn measure(scratch: &Path) -> Outcome<()> {
    for (name, size, make) in DIRECTIONS {
        let folder = tempfile::tempdir_in(scratch)?;
        let made = |size: u64| {
            let path = folder.path().join(size.to_string());
            let few_descriptors = ["-c", r#"ulimit -n 256 && exec "$0" sources "$1""#, BINARY];
            make(&path, size).map(|()| Program::peer("sh").args(few_descriptors).args([path]))
        };
        let (tenth, whole) = (made(size / 10)?, made(size)?);
        let [little, much] = in_turns(3, || Ok((tenth.run()?, whole.run()?)))?;
        let (small_heap, heap) = (tenth.heap()?, whole.heap()?);
        let job = format!("{name} {size}");
        println!(
            "{job:32} {much:8.3} s, {:4.1} times a tenth's; {heap:4.0} MB, {:4.1} times",
            much / little,
            heap / small_heap
        );
    }
    Ok(())
}
