//! When each machine could have been asking for its config.

use rustc_hash::FxHashMap;

use super::machine::Identity;
use super::roster::Roster;
use crate::model::{Fact, FactKind as F, MachineId};
use crate::parse::boots::boot_rows;
use crate::time::{Period, Span, Timestamp};

/// How far before joining a host of unknown age could have asked.
const LONGEST_BOOT: Span = Span::hours(1);
/// A first sight of an instance that comes later than this after its Machine is not its launch.
const LAUNCHES_WITHIN: Span = Span::minutes(1);

#[derive(Clone, Copy)]
pub(super) struct BootWindow {
    pub(super) machine: MachineId,
    pub(super) period: Period,
}

pub(super) fn boot_windows(roster: &Roster, facts: &[Fact]) -> Vec<BootWindow> {
    let mut first_seen: FxHashMap<MachineId, Timestamp> = FxHashMap::default();
    for fact in facts {
        if matches!(fact.kind(), F::InstanceExists | F::InstancePending | F::CloudLaunched)
            && let Some(id) = roster.subject(fact)
        {
            first_seen.entry(id).or_insert(fact.time());
        }
    }
    let mut first_csr: FxHashMap<MachineId, Timestamp> = FxHashMap::default();
    for csr in &roster.csrs {
        if let (Some(id), Some(time)) = (csr.machine, csr.first_seen) {
            first_csr.entry(id).or_insert(time);
        }
    }
    let mut oldest_boot: FxHashMap<MachineId, Period> = FxHashMap::default();
    for fact in facts.iter().filter(|fact| fact.kind() == F::BootTable) {
        if let (Some(id), Some(row)) = (roster.subject(fact), boot_rows(fact.detail()).first()) {
            oldest_boot.entry(id).or_insert(row.period);
        }
    }
    let window = |machine| {
        let period =
            window_of(roster.get(machine), first_seen.get(&machine).copied(), first_csr.get(&machine).copied())?;
        // Ignition runs in the first boot, unless the journal has been rotated since.
        let first_boot = oldest_boot.get(&machine).filter(|boot| boot.until <= period.until);
        Some(BootWindow { machine, period: first_boot.and_then(|boot| boot.overlap(period)).unwrap_or(period) })
    };
    roster.ids().filter_map(window).collect()
}

fn window_of(machine: &Identity, instance_seen: Option<Timestamp>, first_csr: Option<Timestamp>) -> Option<Period> {
    let joined = [machine.registered, first_csr].into_iter().flatten().min();
    let has_instance = instance_seen.is_some() || !machine.instances.is_empty();
    if joined.is_none() && (machine.node.is_some() || !has_instance) {
        return None;
    }
    let from = match (machine.born, instance_seen) {
        (Some(born), Some(seen)) if seen.since(born) < LAUNCHES_WITHIN => seen,
        (Some(born), _) => born,
        (None, _) => joined? - LONGEST_BOOT,
    };
    Some(Period { from, until: joined.or(machine.gone).unwrap_or(Timestamp::MAX) })
}
