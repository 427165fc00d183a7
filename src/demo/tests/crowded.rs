//! Clusters in which more machines wait than any line can list.

use super::*;
use crate::model::MOST_CANDIDATES;
use crate::report::{Report, Style, timeline};
use crate::timeline::Filter;
use crate::vocab::{Milestone, Scope, Source};

const MACHINES: u32 = 90;

/// The server's lines as JSON, in the timeline of one machine or of all.
fn requests(cluster: &Cluster, machine: Option<&str>) -> Vec<serde_json::Value> {
    let machines = cluster.select(&Vec::from_iter(machine.map(str::to_owned))).unwrap();
    let filter = Filter { machines: machines.clone(), sources: Some(vec![Source::Mcs]), ..Filter::default() };
    let rows = cluster.rows(Scope::Lifecycle, &filter, &|| false);
    let (mut out, report) = (Vec::new(), Report::new(cluster, machines.as_deref(), Style::default()));
    timeline::write_rows(&mut out, report, &rows, crate::vocab::Scope::Lifecycle, timeline::Format::Jsonl).unwrap();
    let lines = String::from_utf8(out).unwrap();
    lines.lines().filter(|line| line.contains("requested by")).map(|line| line.parse().unwrap()).collect()
}

fn workers(cluster: &Cluster) -> Vec<crate::Machine> {
    let mut workers = cluster.machines();
    workers.retain(|machine| machine.name.contains("worker"));
    workers.sort_by_key(|machine| machine.milestones[&Milestone::Created].time);
    workers
}

#[test]
fn each_waiting_machine_is_given_a_request_of_its_own() {
    let cluster = open(crowds::stuck(MACHINES).into_files());
    let mut lines: Vec<u32> =
        workers(&cluster).iter().map(|machine| machine.milestones[&Milestone::IgnitionRequested].line).collect();
    lines.sort_unstable();
    lines.dedup();
    assert_eq!(lines.len(), MACHINES as usize);
    assert_eq!(verdicts(&cluster, Severity::Warning), format!("error silent-after-ignition? ×{MACHINES}"));
}

#[test]
fn a_line_lists_a_few_candidates_and_counts_the_rest() {
    let cluster = open(crowds::stuck(MACHINES).into_files());
    let last = requests(&cluster, None).pop().unwrap();
    assert_eq!(last["machines"].as_array().unwrap().len(), MOST_CANDIDATES);
    assert_eq!(last["more_machines"], MACHINES as usize - MOST_CANDIDATES);

    let everything = cluster.timeline(&crate::Query::default()).unwrap();
    assert_eq!(everything.map(|entry| entry.machines.len()).max(), Some(MACHINES as usize));
}

#[test]
fn a_machine_that_is_asked_about_is_among_the_listed() {
    let cluster = open(crowds::stuck(MACHINES).into_files());
    let oldest = workers(&cluster).remove(0).name;
    let own = requests(&cluster, Some(&oldest));
    assert_eq!(own.len(), MACHINES as usize);
    for request in own {
        let listed = request["machines"].as_array().unwrap();
        assert_eq!(listed.len(), MOST_CANDIDATES);
        assert!(listed.iter().any(|link| link["name"] == *oldest), "{request}");
    }
}

#[test]
fn a_crowd_of_retrying_hosts_is_judged_as_a_few_are() {
    for hosts in [3, MOST_CANDIDATES as u32 + 4] {
        let files = crowds::retrying(hosts).into_files();
        check(files, &format!("error ignition-failed? ×{hosts}"), "could not fetch config");
    }
}

#[test]
fn a_reused_node_name_belongs_to_each_machine_in_its_turn() {
    let cluster = open(crowds::short_lived(MACHINES).into_files());
    for machine in workers(&cluster) {
        let at = |milestone| machine.milestones[&milestone].time;
        assert_eq!(machine.csrs.len(), 2, "{}", machine.name);
        assert_eq!(at(Milestone::ClientCsrCreated).since(at(Milestone::InstanceRequested)).as_secs_f64(), 218.0);
    }
}
