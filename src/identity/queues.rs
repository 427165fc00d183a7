//! When each machine could have been asking for its config, and so who was waiting at any moment.

use rustc_hash::FxHashMap;

use super::roster::{Identity, Roster};
use crate::model::{Fact, FactKind as F, MOST_CANDIDATES, MachineId, Queue, Waiting, Whose};
use crate::parse::boots::boot_rows;
use crate::time::{Period, Span, Timestamp};

/// A search passes over this many stays at once when all of them are over.
const STAYS_A_STRIDE: usize = 64;

/// One for each `Queue`.
#[derive(Default)]
pub(crate) struct Queues([Stays; Queue::ALL.len()]);

#[derive(Default)]
struct Stays {
    /// In the order of their beginnings.
    stays: Vec<Stay>,
    /// In order.
    ends: Vec<Timestamp>,
    /// For each stride of `stays`, the greatest `leaves_as`.
    last_to_leave: Vec<usize>,
    by_machine: FxHashMap<MachineId, usize>,
}

/// One machine's time in a queue.
struct Stay {
    machine: MachineId,
    period: Period,
    /// How many leave before it.
    leaves_as: usize,
}

impl Queues {
    /// A machine has at most one of `windows`.
    pub(super) fn fill(&mut self, queue: Queue, windows: impl Iterator<Item = BootWindow>) {
        let stay = |BootWindow { machine, period }| Stay { machine, period, leaves_as: 0 };
        let mut stays: Vec<Stay> =
            windows.filter(|window| window.period.from <= window.period.until).map(stay).collect();
        stays.sort_unstable_by_key(|stay| (stay.period.until, stay.machine));
        let ends = stays.iter().map(|stay| stay.period.until).collect();
        for (number, stay) in stays.iter_mut().enumerate() {
            stay.leaves_as = number;
        }
        stays.sort_unstable_by_key(|stay| (stay.period.from, stay.machine));
        let last_of = |stride: &[Stay]| stride.iter().map(|stay| stay.leaves_as).max().unwrap_or_default();
        let last_to_leave = stays.chunks(STAYS_A_STRIDE).map(last_of).collect();
        let by_machine = stays.iter().enumerate().map(|(number, stay)| (stay.machine, number)).collect();
        self.0[queue as usize] = Stays { stays, ends, last_to_leave, by_machine };
    }

    /// Whoever was in the queue at that time.
    pub(super) fn at(&self, queue: Queue, time: Timestamp) -> Whose {
        let Stays { stays, ends, .. } = &self.0[queue as usize];
        let entered = stays.partition_point(|stay| stay.period.from <= time);
        let waiting = Waiting { queue, entered, left: ends.partition_point(|&end| end < time) };
        if waiting.size() > MOST_CANDIDATES {
            return Whose::AnyOf(waiting);
        }
        let mut machines: Vec<MachineId> = self.newest_first(waiting).collect();
        machines.sort_unstable();
        Whose::OneOf(machines)
    }

    /// The machines that were waiting, beginning with the last to enter. A host asks soon after it starts.
    pub(crate) fn newest_first(&self, waiting: Waiting) -> impl Iterator<Item = MachineId> {
        let Stays { stays, last_to_leave, .. } = &self.0[waiting.queue as usize];
        let strides = stays[..waiting.entered].chunks(STAYS_A_STRIDE).zip(last_to_leave).rev();
        let open = strides.filter(move |(_, last)| **last >= waiting.left).flat_map(|(stride, _)| stride.iter().rev());
        open.filter(move |stay| stay.leaves_as >= waiting.left).map(|stay| stay.machine).take(waiting.size())
    }

    pub(crate) fn is_in(&self, waiting: Waiting, machine: MachineId) -> bool {
        let Stays { stays, by_machine, .. } = &self.0[waiting.queue as usize];
        by_machine
            .get(&machine)
            .is_some_and(|&number| number < waiting.entered && stays[number].leaves_as >= waiting.left)
    }

    /// When the machine was in the queue, if it ever was.
    pub(crate) fn stay_of(&self, queue: Queue, machine: MachineId) -> Option<Period> {
        let Stays { stays, by_machine, .. } = &self.0[queue as usize];
        Some(stays[*by_machine.get(&machine)?].period)
    }
}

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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::time::Span;

    fn second(number: i64) -> Timestamp {
        Timestamp::EPOCH + Span::seconds(number)
    }

    /// Most are short, some end before they begin, and a few last to the end.
    fn any_period() -> impl Strategy<Value = Period> {
        let length = prop_oneof![20 => -2..40_i64, 1 => Just(400)];
        (0..200_i64, length).prop_map(|(from, length)| Period { from: second(from), until: second(from + length) })
    }

    proptest! {
        #![proptest_config(crate::seeded(16))]

        #[test]
        fn a_queue_holds_exactly_those_whose_window_has_the_moment(periods in prop::collection::vec(any_period(), 0..400)) {
            let windows = || (0..).map(MachineId).zip(&periods).map(|(machine, &period)| BootWindow { machine, period });
            let mut queues = Queues::default();
            queues.fill(Queue::Workers, windows());
            for time in (0..250).map(second) {
                let waiting: Vec<MachineId> =
                    windows().filter(|window| window.period.contains(time)).map(|window| window.machine).collect();
                let whose = queues.at(Queue::Workers, time);
                let Whose::AnyOf(many) = whose else {
                    prop_assert_eq!(whose, Whose::OneOf(waiting));
                    continue;
                };
                let mut listed: Vec<MachineId> = queues.newest_first(many).collect();
                listed.sort_unstable();
                prop_assert_eq!(&listed, &waiting);
                prop_assert!(windows().all(|each| queues.is_in(many, each.machine) == waiting.contains(&each.machine)));
            }
        }
    }
}
