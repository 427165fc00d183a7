//! One machine's objects and facts, before anything is concluded from them.

use super::csrs::CsrStatus;
use super::fact_index::{FactIndex, IndexedFact};
use crate::identity::Identity;
use crate::load::Objects;
use crate::model::{Basis, Entry, Fact, FactKind, Flavours, Moment, Statement};
use crate::parse::objects::{Machine, Node};
use crate::time::{Period, Timestamp};
use crate::vocab::{Cause, Source};

/// A fact, as it bears on one machine.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MachineFact<'a> {
    pub(crate) entry: Entry,
    pub(crate) kind: FactKind,
    pub(crate) says: &'a Statement,
    /// It may be about another machine.
    pub(crate) is_guess: bool,
}

impl<'a> MachineFact<'a> {
    /// For a fact that is about no machine in particular, or whose machine is not in doubt.
    pub(crate) fn of(fact: &'a Fact) -> Self {
        Self { entry: fact.entry, kind: fact.kind(), says: &fact.says, is_guess: false }
    }

    pub(crate) fn time(self) -> Timestamp {
        self.entry.time()
    }

    pub(crate) fn source(self) -> Source {
        self.entry.source()
    }

    pub(crate) fn cause(self) -> Option<Cause> {
        self.says.cause
    }

    pub(crate) fn detail(self) -> &'a str {
        self.says.detail.as_deref().unwrap_or_default()
    }

    /// The last part of its instance's id, in lower case.
    pub(crate) fn instance(self) -> Option<String> {
        self.says.instance.as_deref()?.rsplit('/').next().map(str::to_ascii_lowercase)
    }

    /// As the moment that it states.
    pub(crate) fn stated(self) -> Moment {
        Moment::new(self.entry, if self.is_guess { Basis::Guessed } else { Basis::Stated })
    }

    /// As a moment that it only suggests.
    pub(crate) fn deduced(self) -> Moment {
        Moment::new(self.entry, if self.is_guess { Basis::Guessed } else { Basis::Deduced })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Records<'a> {
    pub(crate) identity: &'a Identity,
    pub(super) index: &'a FactIndex,
    pub(super) facts: &'a [Fact],
    pub(super) objects: &'a Objects,
    pub(super) now: Timestamp,
}

impl<'a> Records<'a> {
    /// Its Machine object, if the files hold that.
    pub(crate) fn machine(self) -> Option<&'a Machine> {
        self.objects.machine(self.identity.machine_object.filter(|&id| !self.objects.get(id).is_deleted)?)
    }

    pub(crate) fn flavours(self) -> Flavours {
        self.index.flavours
    }

    /// What the assisted installer said last of it. A failed validation is no change of its status.
    pub(crate) fn install_status(self) -> Option<MachineFact<'a>> {
        use FactKind as F;
        const STATUSES: &[F] = &[
            F::InstallStatus,
            F::InstallBlocked,
            F::InstallFailed,
            F::InstallAbandoned,
            F::InstallBegan,
            F::InstallRebooted,
            F::InstallConfiguring,
            F::InstallJoined,
            F::InstallDone,
        ];
        self.facts(STATUSES).next_back()
    }

    pub(crate) fn node(self) -> Option<&'a Node> {
        self.objects.node(self.identity.node_object.filter(|&id| !self.objects.get(id).is_deleted)?)
    }

    /// Oldest first.
    pub(crate) fn csrs(self) -> &'a [CsrStatus] {
        &self.index.csrs
    }

    /// The facts of these kinds that are surely or probably about it, in order.
    pub(crate) fn facts(self, kinds: &'a [FactKind]) -> impl DoubleEndedIterator<Item = MachineFact<'a>> + Clone {
        self.pick(&self.index.own, kinds)
    }

    pub(crate) fn facts_within(
        self,
        kinds: &'a [FactKind],
        period: Period,
    ) -> impl DoubleEndedIterator<Item = MachineFact<'a>> + Clone {
        let time = |indexed: &IndexedFact| self.facts[indexed.fact.index()].time();
        let begun = &self.index.own[self.index.own.partition_point(|indexed| time(indexed) < period.from)..];
        self.pick(&begun[..begun.partition_point(|indexed| time(indexed) <= period.until)], kinds)
    }

    /// Those whose time fits other machines as well.
    pub(crate) fn possible_facts(
        self,
        kinds: &'a [FactKind],
    ) -> impl DoubleEndedIterator<Item = MachineFact<'a>> + Clone {
        self.pick(&self.index.possible, kinds)
    }

    pub(crate) fn first(self, kinds: &'a [FactKind]) -> Option<MachineFact<'a>> {
        self.facts(kinds).next()
    }

    /// The last before the gather.
    pub(crate) fn last(self, kinds: &'a [FactKind]) -> Option<MachineFact<'a>> {
        self.facts(kinds).rfind(|fact| fact.time() <= self.now)
    }

    /// The first from the first of `sources` that has any.
    pub(crate) fn first_from(self, sources: &[Source], kinds: &'a [FactKind]) -> Option<MachineFact<'a>> {
        sources.iter().find_map(|&source| self.facts(kinds).find(|fact| fact.source() == source))
    }

    fn pick(
        self,
        list: &'a [IndexedFact],
        kinds: &'a [FactKind],
    ) -> impl DoubleEndedIterator<Item = MachineFact<'a>> + Clone {
        let fact = move |indexed: &IndexedFact| MachineFact {
            kind: indexed.kind,
            is_guess: indexed.is_guess,
            ..MachineFact::of(&self.facts[indexed.fact.index()])
        };
        list.iter().filter(|indexed| kinds.contains(&indexed.kind)).map(fact)
    }
}
