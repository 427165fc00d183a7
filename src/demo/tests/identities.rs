//! Which entries belong to which machine.

use serde_json::json;

use super::*;
use crate::{Milestone, Query, State, Via};

/// The links of the one entry that has `words` in it.
fn links(cluster: &Cluster, words: &str) -> Vec<(String, Via)> {
    let entry = cluster.timeline(&Query::default()).unwrap().find(|entry| entry.message.contains(words)).unwrap();
    entry.machines.into_iter().map(|link| (link.name, link.via)).collect()
}

#[test]
fn identities_match_only_as_whole_tokens() {
    let (mut world, host) = working(Provider::Aws);
    let Host { name, node, address, instance, .. } = &host;
    let cases = [
        (format!("{address}:10250"), Some(Via::Address)),
        (format!("at {address}."), Some(Via::Address)),
        (format!("etcd-{node}"), Some(Via::Node)),
        (format!("aws:///zone/{instance}"), Some(Via::Instance)),
        (format!("ns/{name}\""), Some(Via::Name)),
        (format!("{address}3"), None),
        (format!("1{address}"), None),
        (format!("{name}0"), None),
        (format!("{name}-2"), None),
    ];
    for (number, (text, _)) in cases.iter().enumerate() {
        world.info(Log::MachineSet, 900.0, &format!("case {number}, {text}"));
    }
    let cluster = open(world.into_files());
    for (number, (text, via)) in cases.into_iter().enumerate() {
        assert_eq!(
            links(&cluster, &format!("case {number},")),
            Vec::from_iter(via.map(|via| (name.clone(), via))),
            "{text}"
        );
    }
}

#[test]
fn a_reused_address_belongs_to_whoever_held_it_then() {
    let (mut world, old) = working(Provider::Aws);
    world.delete_pass(&old, 500.0);
    world.finish_deleting(&old, 520.0);
    let new = Host { node: old.node.clone(), address: old.address.clone(), ..world.worker('b', 700.0) };
    world.launch(&new, 702.0);
    world.ignite(&new, 770.0);
    world.join(&new, 930.0, None);
    for (at, word) in [(400.0, "before"), (1000.0, "after")] {
        world.info(Log::MachineSet, at, &format!("{word} the change: {}", old.address));
    }
    let cluster = check(world.into_files(), "", "");
    assert_eq!(links(&cluster, "before the change"), [(old.name.clone(), Via::Address)]);
    assert_eq!(links(&cluster, "after the change"), [(new.name, Via::Address)]);
    let gone = cluster.machines().into_iter().find(|machine| machine.name == old.name).unwrap();
    assert_eq!((gone.state, gone.csrs.len(), gone.node), (State::Deleted, 2, Some(old.node)));
}

#[test]
fn shared_and_link_local_addresses_join_nothing() {
    let (mut world, first) = working(Provider::VSphere);
    let second = world.healthy('c', 0.0, 80.0, 250.0);
    for (host, address) in [(&first, "192.0.2.250"), (&second, "192.0.2.250"), (&first, "fe80::1"), (&first, "")] {
        world.machine(host)["status"]["addresses"].as_array_mut().unwrap().push(json!({"address": address}));
    }
    world.info(Log::MachineSet, 900.0, "probing 192.0.2.250 and fe80::1");
    assert_eq!(links(&open(world.into_files()), "probing"), []);
}

#[test]
fn an_ipv6_request_is_exact_and_a_balancers_lists_its_candidates() {
    let mut world = working(Provider::Azure).0;
    let host = Host { address: "2001:db8:0::7".to_owned(), ..world.worker('c', 1500.0) };
    world.launch(&host, 1502.0);
    world.info(Log::Server, 1560.0, "Pool worker requested by [2001:db8::7]:41000");
    assert_eq!(links(&open(world.into_files()), "[2001:db8::7]"), [(host.name, Via::Address)]);

    let candidates = links(&open(working(Provider::Aws).0.into_files()), "198.51.100.75");
    assert_eq!(candidates.iter().map(|(_, via)| *via).collect::<Vec<_>>(), [Via::Timing; 2]);
}

#[test]
fn hosts_without_machines_go_by_their_node() {
    let (world, host) = working(Provider::Aws);
    let machines = check(without(world, &["openshift-machine-api", "cloudtrail"]), "", "").machines();
    let own = machines.iter().find(|machine| machine.name == host.node).unwrap();
    assert_eq!((machines.len(), own.state), (5, State::Ready));
    assert!(own.milestones.contains_key(&Milestone::ClientCsrApproved));
}

#[test]
fn cluster_api_machines_and_bare_metal_hosts_are_read() {
    let (mut world, host) = working(Provider::Azure);
    world.machine(&host)["apiVersion"] = json!("cluster.x-k8s.io/v1beta1");
    let waiting = world.worker('c', 0.0);
    world.launch(&waiting, 12.0);
    world.machine(&waiting)["status"]["providerStatus"] = json!({});
    let object = json!({"apiVersion": "metal3.io/v1alpha1", "kind": "BareMetalHost", "metadata": {"name": "rack-1"},
        "spec": {"consumerRef": {"name": waiting.name}},
        "status": {"poweredOn": false, "lastUpdated": world.stamp(90.0), "provisioning": {"state": "provisioned"}}});
    world.objects.insert("namespaces/openshift-machine-api/metal3.io/baremetalhosts/rack-1.yaml".to_owned(), object);
    check(world.into_files(), "error ignition-not-reached powered-off ×1", "powered off");
}

#[test]
fn audit_logs_and_new_events_say_who_did_what() {
    let (mut world, host) = working(Provider::Gcp);
    for verb in ["get", "delete"] {
        let call = json!({"kind": "Event", "apiVersion": "audit.k8s.io/v1", "auditID": verb, "verb": verb, "user": {"username": "pat"},
            "objectRef": {"resource": "machines", "name": host.name}, "requestReceivedTimestamp": world.stamp(900.0)});
        world.append("audit_logs/kube-apiserver/one-audit.log", &call.to_string());
    }
    world.events.push(
        json!({"apiVersion": "events.k8s.io/v1", "kind": "Event", "eventTime": world.stamp(901.0), "reason": "Noted",
        "note": "in the new form", "regarding": {"kind": "Node", "name": host.node}}),
    );
    let cluster = open(world.into_files());
    assert_eq!(links(&cluster, " by pat"), [(host.name.clone(), Via::Name)]);
    assert_eq!(links(&cluster, "in the new form"), [(host.name, Via::Name)]);
    let audited = cluster.timeline(&Query::default()).unwrap().filter(|entry| entry.source == crate::Source::Audit);
    assert_eq!(audited.map(|entry| entry.message[..15].to_owned()).collect::<Vec<_>>(), ["delete machines"]);
}

proptest::proptest! {
    #![proptest_config(crate::seeded(8))]

    #[test]
    fn the_order_is_total_whatever_the_order_of_the_files(files in proptest::strategy::Strategy::prop_shuffle(proptest::strategy::Just(SCENARIOS[0].files()))) {
        let list = |files| {
            let cluster = open(files);
            cluster.read_all();
assert!(cluster.rows_so_far().iter().is_sorted_by(|a, b| a < b));
            format!("{:?} {:?}", cluster.timeline(&Query::default()).unwrap().collect::<Vec<_>>(), cluster.machines())
        };
        assert_eq!(list(files), list(SCENARIOS[0].files()));
    }
}

#[test]
fn one_name_in_two_namespaces_is_two_machines() {
    let machine = |namespace: &str, phase: &str| {
        format!(
            "---\napiVersion: cluster.x-k8s.io/v1beta1\nkind: Machine\nmetadata:\n  name: pool-7\n  namespace: {namespace}\n  \
             creationTimestamp: 2031-03-04T10:00:00Z\nstatus:\n  phase: {phase}\n"
        )
    };
    let text = machine("east", "Failed") + &machine("west", "Running");
    let machines = open(vec![("machines.yaml".to_owned(), text.into_bytes())]).machines();
    let states: Vec<String> = machines.iter().map(|machine| format!("{} {}", machine.name, machine.state)).collect();
    assert_eq!(states, ["east/pool-7 failed", "west/pool-7 unknown"]);
}
