//! Which machine held a name at a given time. Node names and addresses pass from one machine to the next.

use std::collections::BTreeSet;

use super::roster::Identity;
use crate::model::{Link, MachineId};
use crate::time::{Span, Timestamp};
use crate::vocab::Via;

/// Controllers go on naming a Node for a while after its machine is gone.
const AFTERLIFE: Span = Span::minutes(10);
/// Objects and cloud records have whole seconds.
const CLOCK_SLACK: Span = Span::seconds(2);
const INSTANT: Span = Span::nanos(1);
/// Going through this many claims is as fast as a search.
const FEW_CLAIMS: usize = 8;

/// The machines that have had one name.
#[derive(Default)]
pub(super) struct Claims {
    links: Vec<Link>,
    /// In order of time. Empty unless `index` has found many claims, and none was added since.
    tenures: Box<[Tenure]>,
}

/// Lasts until the next begins.
struct Tenure {
    from: Timestamp,
    /// A position in `links`.
    holder: Option<usize>,
}

/// How good a machine's claim to a reusable name is at some time. Greater is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Standing {
    presence: Presence,
    born: Option<Timestamp>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Presence {
    JustGone,
    /// Nothing says that it has ended.
    Presumed,
    /// It is known to have ended only later.
    Proved,
}

impl Standing {
    /// `None` before the machine was born, and long after it went.
    fn of(machine: &Identity, time: Timestamp) -> Option<Self> {
        if machine.born.is_some_and(|born| time < born - CLOCK_SLACK) {
            return None;
        }
        let presence = match machine.gone {
            None => Presence::Presumed,
            Some(gone) if time <= gone => Presence::Proved,
            Some(gone) if time <= gone + AFTERLIFE => Presence::JustGone,
            Some(_) => return None,
        };
        Some(Self { presence, born: machine.born })
    }

    /// The only moments at which the machine's standing can change.
    fn changes(machine: &Identity) -> impl Iterator<Item = Timestamp> {
        let start = machine.born.map_or(Timestamp::MIN, |born| born - CLOCK_SLACK);
        let ends = machine.gone.map(|gone| [gone + INSTANT, gone + AFTERLIFE + INSTANT]);
        [start].into_iter().chain(ends.into_iter().flatten())
    }
}

impl Claims {
    pub(super) fn links(&self) -> &[Link] {
        &self.links
    }

    /// A machine's first claim stands.
    pub(super) fn add(&mut self, claim: Link) {
        if !self.links.iter().any(|other| other.machine == claim.machine) {
            self.links.push(claim);
            self.tenures = Box::default();
        }
    }

    pub(super) fn renumber(&mut self, renumber: impl Fn(&mut MachineId)) {
        for link in &mut self.links {
            renumber(&mut link.machine);
        }
    }

    /// The claim that holds at `time`. `None` if none does, or two are as good.
    #[inline]
    pub(super) fn holder(&self, machines: &[Identity], time: Timestamp) -> Option<Link> {
        if !self.tenures.is_empty() {
            let begun = self.tenures.partition_point(|tenure| tenure.from <= time);
            return Some(self.links[self.tenures[begun.checked_sub(1)?].holder?]);
        }
        let (mut best, mut holder) = (None, None);
        for claim in &self.links {
            let standing = match claim.via {
                Via::Timing => continue,
                Via::Node | Via::Address => Standing::of(&machines[claim.machine.index()], time),
                // Other names are never given out twice.
                _ => return Some(*claim),
            };
            if standing > best {
                (best, holder) = (standing, Some(*claim));
            } else if standing == best {
                holder = None;
            }
        }
        holder
    }

    /// Makes `holder` fast for a name that many have had. The machines' lifespans must not change afterwards.
    pub(super) fn index(&mut self, machines: &[Identity]) {
        let is_reusable = |claim: &Link| matches!(claim.via, Via::Node | Via::Address);
        if self.links.len() <= FEW_CLAIMS || !self.tenures.is_empty() || !self.links.iter().all(is_reusable) {
            return;
        }
        let machine_of = |claim: usize| &machines[self.links[claim].machine.index()];
        let mut changes = Vec::new();
        for claim in 0..self.links.len() {
            changes.extend(Standing::changes(machine_of(claim)).map(|time| (time, claim)));
        }
        changes.sort_unstable();

        let (mut standings, mut ranking) = (vec![None; self.links.len()], BTreeSet::new());
        let mut tenures = Vec::new();
        for (from, claim) in changes {
            ranking.remove(&(standings[claim], claim));
            standings[claim] = Standing::of(machine_of(claim), from);
            ranking.insert((standings[claim], claim));
            let mut best_first = ranking.iter().rev();
            let (best, second) = (best_first.next(), best_first.next().and_then(|&(standing, _)| standing));
            tenures.push(Tenure {
                from,
                holder: best.filter(|(standing, _)| *standing > second).map(|&(_, claim)| claim),
            });
        }
        self.tenures = tenures.into();
    }
}

#[cfg(test)]
mod tests {
    use proptest::option::weighted;
    use proptest::prelude::*;

    use super::*;

    fn minute(number: i64) -> Timestamp {
        Timestamp::EPOCH + Span::minutes(number)
    }

    proptest! {
        #![proptest_config(crate::seeded(48))]

        #[test]
        fn the_index_changes_no_answer(lives in prop::collection::vec((weighted(0.9, 0..90_i64), weighted(0.9, 0..90_i64)), 9..30)) {
            let identity = |&(born, gone): &(Option<i64>, Option<i64>)| {
                Identity { born: born.map(minute), gone: gone.map(minute), ..Identity::default() }
            };
            let machines: Vec<Identity> = lives.iter().map(identity).collect();
            let (mut plain, mut indexed) = (Claims::default(), Claims::default());
            for machine in (0..machines.len() as u32).map(MachineId) {
                plain.add(Link { machine, via: Via::Node });
                indexed.add(Link { machine, via: Via::Node });
            }
            indexed.index(&machines);
            prop_assert!(!indexed.tenures.is_empty());
            for whole in (-1..102).map(minute) {
                for time in [whole - CLOCK_SLACK - INSTANT, whole - CLOCK_SLACK, whole, whole + INSTANT] {
                    prop_assert_eq!(indexed.holder(&machines, time), plain.holder(&machines, time));
                }
            }
        }
    }
}
