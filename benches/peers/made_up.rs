//! Made-up input of any size, in a must-gather's proportions: most bytes are other pods' logs.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::Duration;

use chrono::NaiveDate;
use machline::internals::ClusterShape;

use crate::measure::Outcome;

const PODS: u64 = 150;
const NAMESPACES: u64 = 50;
/// What a scale of 1 gives: about 35 MB of logs and 5 MB of Events.
const LINES_A_POD: u64 = 1150;
const EVENTS_A_NAMESPACE: u64 = 110;

const PHRASES: [&str; 6] = [
    "watch of the configuration ended and will be opened again from its last known version",
    "the cache of endpoints is in step with the server, so nothing is queued for this pass",
    "a request to the metrics service waited for its turn behind the client's own rate limit",
    "the status of the operand is unchanged since the previous pass of the control loop",
    "timed out waiting for the informer of the shop's catalogue to list all that it holds",
    "the lease was renewed and this replica goes on serving requests for its whole shard",
];

pub fn create(path: &Path) -> io::Result<BufWriter<File>> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::create(path).map(BufWriter::new)
}

/// The `step`th of `steps` moments in the hour from 10:00.
pub fn clock(step: u64, steps: u64) -> String {
    let micros = step * 3_600_000_000 / steps;
    format!("10:{:02}:{:02}.{:06}", micros / 60_000_000, micros / 1_000_000 % 60, micros % 1_000_000)
}

pub fn shaped(folder: &Path, shape: ClusterShape, machines: u64) -> Outcome<()> {
    for (path, bytes) in machline::internals::shaped(shape, machines.try_into()?) {
        create(&folder.join(path))?.write_all(&bytes)?;
    }
    Ok(())
}

/// Writes a cluster's lifecycle files, and returns its Nodes' names.
pub fn cluster(folder: &Path, machines: u32) -> Outcome<Vec<String>> {
    shaped(folder, ClusterShape::MostlyHealthy, machines.into())?;
    Ok(machline::Cluster::open([folder])?.machines().into_iter().filter_map(|machine| machine.node).collect())
}

/// One line in eight names a Node.
pub fn pod_log(folder: &Path, pod: u64, lines: u64, nodes: &[String]) -> io::Result<()> {
    let mut log =
        create(&folder.join(format!("namespaces/shop-{}/pods/web-{pod}/web/web/logs/current.log", pod % NAMESPACES)))?;
    for line in 0..lines {
        let mixed = (line * 31 + pod).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 16;
        let time = clock(line * 1000 + mixed % 1000, lines * 1000);
        let phrase = PHRASES[if mixed.is_multiple_of(500) { 4 } else { [0, 1, 2, 3, 5][mixed as usize % 5] }];
        let place = if mixed % 8 == 1 { &nodes[(mixed >> 8) as usize % nodes.len()] } else { "replica" };
        writeln!(
            log,
            "2025-03-04T{time}000Z I0304 {time}       1 loop.go:{}] {phrase} on {place}, item {mixed:x}",
            mixed % 900
        )?;
    }
    log.flush()
}

fn events(folder: &Path, namespace: u64, count: u64, nodes: &[String]) -> io::Result<()> {
    let mut list = create(&folder.join(format!("namespaces/shop-{namespace}/core/events.yaml")))?;
    writeln!(list, "apiVersion: v1\nitems:")?;
    let bulk = "      f:field: {}\n".repeat(20);
    for (number, node) in (0..count).zip(nodes.iter().cycle()) {
        let time = format!("\"2025-03-04T{}Z\"", &clock(number, count)[..8]);
        write!(
            list,
            "- apiVersion: v1\n  count: 1\n  firstTimestamp: {time}\n  involvedObject:\n    kind: Pod\n    name: web-{number}\n  \
             kind: Event\n  lastTimestamp: {time}\n  message: {}\n    on {node}\n  metadata:\n    managedFields:\n    - fieldsV1:\n{bulk}    \
             name: web-{number}.1\n    namespace: shop-{namespace}\n  reason: Synced\n  source:\n    component: shop\n  type: Normal\n",
            PHRASES[number as usize % 4],
        )?;
    }
    writeln!(list, "kind: EventList")?;
    list.flush()
}

/// A scale of 30 is about a gigabyte, five million lines and 180 machines.
pub fn bundle(folder: &Path, scale: u32) -> Outcome<()> {
    let (nodes, scale) = (cluster(folder, 6 * scale)?, u64::from(scale));
    (0..PODS).try_for_each(|pod| pod_log(folder, pod, LINES_A_POD * scale, &nodes))?;
    Ok((0..NAMESPACES).try_for_each(|namespace| events(folder, namespace, EVENTS_A_NAMESPACE * scale, &nodes))?)
}

/// What can happen to one small cluster again and again.
#[derive(Clone, Copy, PartialEq)]
pub enum Recurring {
    Outage,
    Spell,
    Update,
    Reboot,
}

/// Four Nodes, to which each of `what` happens every five minutes.
pub fn recurring(folder: &Path, times: u64, what: &[Recurring]) -> Outcome<()> {
    const CONTROLLER: &str = "namespaces/openshift-machine-config-operator/pods/machine-config-controller-0/\
                              machine-config-controller/machine-config-controller/logs/current.log";
    let start = NaiveDate::from_ymd_opt(2025, 1, 6).and_then(|day| day.and_hms_opt(9, 0, 0)).ok_or("no such day")?;
    let at = |second: u64| start + Duration::from_secs(second);
    let mut nodes = create(&folder.join("nodes.yaml"))?;
    for (number, role) in ["master", "master", "master", "worker"].iter().enumerate() {
        writeln!(
            nodes,
            "---\napiVersion: v1\nkind: Node\nmetadata:\n  name: host-{number}\n  creationTimestamp: 2025-01-06T08:00:00Z\n  \
             labels: {{node-role.kubernetes.io/{role}: ''}}\nstatus:\n  conditions:\n  \
             - {{type: Ready, status: 'True', lastTransitionTime: '2025-01-06T08:01:00Z'}}"
        )?;
    }
    let mut controller = create(&folder.join(CONTROLLER))?;
    let mut journal = create(&folder.join("host_service_logs/masters/kubelet_service.log"))?;
    for second in (0..times).map(|round| round * 300) {
        let config = format!("rendered-worker-{second:032x}");
        for (part, delay, news) in [
            (
                Recurring::Update,
                1,
                format!("changed annotation machineconfiguration.openshift.io/desiredConfig = {config}"),
            ),
            (Recurring::Spell, 15, "Reporting unready: node host-3 is reporting NotReady=Unknown".to_owned()),
            (Recurring::Spell, 75, "Reporting ready".to_owned()),
            (Recurring::Update, 80, format!("Completed update to {config}")),
        ] {
            if what.contains(&part) {
                let time = at(second + delay).format("%FT%T.0Z I%m%d %T.000000");
                writeln!(controller, "{time}       1 node_controller.go:9] Pool worker: node host-3: {news}")?;
            }
        }
        for tick in (0..15).filter(|_| what.contains(&Recurring::Outage)) {
            let (time, klog) =
                (at(second + tick * 2).format("%b %d %T"), at(second + tick * 2).format("E%m%d %T.000000"));
            writeln!(
                journal,
                r#"{time} host-{} kubenswrapper[7]: {klog}    7 controller.go:9] "Failed to update lease" err="dial tcp 192.0.2.5:6443: connect: connection refused""#,
                tick % 3
            )?;
        }
        if what.contains(&Recurring::Reboot) {
            let time = at(second + 60).format("%b %d %T");
            writeln!(journal, "-- Boot {second:032x} --\n{time} host-3 systemd[1]: Starting Kubernetes Kubelet...")?;
        }
    }
    Ok([nodes, controller, journal].iter_mut().try_for_each(Write::flush)?)
}
