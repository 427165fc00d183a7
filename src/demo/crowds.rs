//! Clusters of any size, in the shapes that are hardest on time and memory.

use super::world::{Log, Provider, World};

/// Long enough for a waiting machine to count as stalled.
const AFTERMATH: f64 = 1800.0;
const HOUR: f64 = 3600.0;
/// Ignition's longest pause between two requests.
const RETRY: f64 = 5.0;
const ADDRESSES_TO_REUSE: usize = 8;

fn zones() -> impl Iterator<Item = char> {
    ['a', 'b', 'c'].into_iter().cycle()
}

/// A control plane, then a worker a minute. One in fifty never joins.
#[cfg(feature = "internals")]
pub(crate) fn mostly_healthy(machines: u32) -> World {
    let mut world = World::new(Provider::Aws, "4.18.3", f64::from(machines) * 60.0 + AFTERMATH);
    for (number, zone) in (3..machines).zip(zones()) {
        let (at, spread) = (f64::from(number) * 60.0, f64::from(number % 7) * 5.0);
        match number % 50 {
            49 => world.booted(zone, at, 60.0, 900.0),
            _ => world.healthy(zone, at, 60.0 + spread, 220.0 + spread),
        };
    }
    world
}

/// A worker a second asks for its config through a load balancer, and none joins.
pub(crate) fn stuck(machines: u32) -> World {
    let mut world = World::new(Provider::Aws, "4.18.3", f64::from(machines) + AFTERMATH);
    for (number, zone) in (0..machines).zip(zones()) {
        world.booted(zone, f64::from(number), 60.0, 30.0);
    }
    world
}

/// For an hour, the server fails every request that the hosts make through a load balancer.
pub(crate) fn retrying(machines: u32) -> World {
    let mut world = World::new(Provider::Aws, "4.18.3", HOUR);
    for (number, zone) in (0..machines).zip(zones()) {
        let born = f64::from(number) * 60.0 / f64::from(machines);
        let host = world.booted(zone, born, 60.0, 30.0);
        let mut at = born + 60.0 + RETRY;
        while at < HOUR {
            world.ignite(&host, at);
            let failure =
                "couldn't get config for req: {worker 0xc000123450}, error: could not fetch config rendered-worker-7f";
            world.log(Log::Server, at + 0.001, 'E', failure);
            at += RETRY;
        }
    }
    world
}

/// No two machines fail to launch for the same reason, and between their failures the API server is lost.
#[cfg(feature = "internals")]
pub(crate) fn all_different(machines: u32) -> World {
    let mut world = World::new(Provider::Aws, "4.18.3", f64::from(machines) * 300.0 + AFTERMATH);
    for (number, zone) in (0..machines).zip(zones()) {
        let at = f64::from(number) * 300.0;
        let host = world.worker(zone, at);
        let [code, thing] = [9, 7].map(|len| world.token(len, "ghijklmnopqrstuvwxyz"));
        let error = format!("error launching instance: Invalid{code}: the {thing} setting is not accepted");
        world.refuse(&host, at + 2.0, &error);
        world.fail(&host, at + 4.0, &error);
        world.cut_off(
            &world.masters.clone(),
            at + 100.0,
            at + 140.0,
            "dial tcp 192.0.2.5:6443: connect: connection refused",
        );
    }
    world
}

/// Workers join and are deleted again, and a few addresses and Node names go from one to the next.
pub(crate) fn short_lived(machines: u32) -> World {
    let mut world = World::new(Provider::Aws, "4.18.3", f64::from(machines) * 240.0 + AFTERMATH);
    let slots: Vec<_> = (0..ADDRESSES_TO_REUSE).map(|_| world.host("unused", None)).collect();
    for ((number, zone), slot) in (0..machines).zip(zones()).zip(slots.iter().cycle()) {
        let at = f64::from(number) * 240.0;
        let mut host = world.worker(zone, at);
        (host.address, host.node) = (slot.address.clone(), slot.node.clone());
        world.launch(&host, at + 2.0);
        world.ignite(&host, at + 60.0);
        world.join(&host, at + 220.0, None);
        world.delete_pass(&host, at + 600.0);
        world.finish_deleting(&host, at + 620.0);
    }
    world
}
