//! What is an outage of the control plane, and what only looks like one.

use super::*;

const REFUSED: &str = "connect: connection refused";

#[test]
fn the_root_of_a_chain_gives_every_link_its_owner() {
    let cluster = open(find(Some("api-outage")).unwrap().files());
    let [outage, controller, slow] = cluster.findings() else { panic!("{:#?}", cluster.findings()) };
    assert_eq!((&controller.because, &slow.because), (&vec![outage.id.clone()], &vec![controller.id.clone()]));
    assert!(outage.owner.contains("API server") && controller.owner == outage.owner && slow.owner == outage.owner);
}

#[test]
fn an_outage_that_nobody_waited_through_is_context() {
    let (mut world, _) = working(Provider::Gcp);
    world.outage(900.0, 960.0, "etcdserver: request timed out");
    assert_eq!(verdicts(&open(world.into_files()), Severity::Info), "info control-plane-unavailable etcd ×0");
}

#[test]
fn an_outage_that_never_ended_is_an_error() {
    let (mut world, _) = working(Provider::Gcp);
    world.outage(1600.0, 1795.0, REFUSED);
    check(world.into_files(), "error control-plane-unavailable ×0", "has been unavailable since 10:26:40");
}

#[test]
fn one_host_or_only_workers_or_one_instant_is_no_outage() {
    let stories: [fn(&mut World, Host); 4] = [
        |world, _| world.cut_off(&world.masters.clone()[..1], 900.0, 1200.0, REFUSED),
        |world, worker| {
            let other = world.healthy('c', 0.0, 65.0, 235.0);
            world.cut_off(&[worker, other], 900.0, 1200.0, REFUSED);
        },
        |world, _| world.outage(900.0, 900.0, "etcdserver: leader changed"),
        |world, _| world.cut_off(&world.masters.clone(), 900.0, 1200.0, "leases is forbidden"),
    ];
    for story in stories {
        let (mut world, worker) = working(Provider::Gcp);
        story(&mut world, worker);
        assert_eq!(verdicts(&open(world.into_files()), Severity::Info), "");
    }
}

#[test]
fn a_quoted_loss_of_a_lease_is_none() {
    let (mut world, _) = working(Provider::Gcp);
    for (at, host) in world.masters.clone().iter().cycle().take(9).enumerate() {
        let words = "Status changed: the pod said \"failed to renew lease a/b: timed out\"";
        world.operator_dies(&format!("quoting-{at}"), host, 900.0 + at as f64 * 9.0, words);
    }
    assert_eq!(verdicts(&open(world.into_files()), Severity::Info), "");
}
