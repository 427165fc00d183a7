//! Reading one machine's dossier.

use super::csrs::CsrStory;
use super::dossier::{Dossier, Filed};
use crate::identity::Identity;
use crate::load::Objects;
use crate::model::{Basis, Entry, Fact, FactKind, Moment, Statement};
use crate::parse::objects::{Machine, Node};
use crate::time::{Period, Timestamp};
use crate::vocab::{Cause, Source};

/// A fact, as it bears on one machine.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Clue<'a> {
    pub(crate) entry: Entry,
    pub(crate) kind: FactKind,
    pub(crate) says: &'a Statement,
    /// It may be about another machine.
    pub(crate) is_guess: bool,
}

impl<'a> Clue<'a> {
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

    /// As the moment that it states.
    pub(crate) fn stated(self) -> Moment {
        Moment::new(self.entry, if self.is_guess { Basis::Guessed } else { Basis::Stated })
    }

    /// As a moment that it only suggests.
    pub(crate) fn deduced(self) -> Moment {
        Moment::new(self.entry, if self.is_guess { Basis::Guessed } else { Basis::Deduced })
    }
}

/// One machine's names, objects and facts. It holds no conclusions.
#[derive(Clone, Copy)]
pub(super) struct Clues<'a> {
    pub(super) identity: &'a Identity,
    pub(super) dossier: &'a Dossier,
    pub(super) facts: &'a [Fact],
    pub(super) objects: &'a Objects,
    pub(super) now: Timestamp,
}

impl<'a> Clues<'a> {
    pub(super) fn machine(self) -> Option<&'a Machine> {
        self.objects.machine(self.identity.machine_object?)
    }

    pub(super) fn node(self) -> Option<&'a Node> {
        self.objects.node(self.identity.node_object?)
    }

    pub(super) fn csrs(self) -> &'a [CsrStory] {
        &self.dossier.csrs
    }

    pub(super) fn all(self, kinds: &'a [FactKind]) -> impl DoubleEndedIterator<Item = Clue<'a>> + Clone {
        self.pick(&self.dossier.own, kinds)
    }

    pub(super) fn within(
        self,
        kinds: &'a [FactKind],
        period: Period,
    ) -> impl DoubleEndedIterator<Item = Clue<'a>> + Clone {
        let time = |filed: &Filed| self.facts[filed.fact.index()].time();
        let begun = &self.dossier.own[self.dossier.own.partition_point(|filed| time(filed) < period.from)..];
        self.pick(&begun[..begun.partition_point(|filed| time(filed) <= period.until)], kinds)
    }

    pub(super) fn possible(self, kinds: &'a [FactKind]) -> impl DoubleEndedIterator<Item = Clue<'a>> + Clone {
        self.pick(&self.dossier.possible, kinds)
    }

    pub(super) fn first(self, kinds: &'a [FactKind]) -> Option<Clue<'a>> {
        self.all(kinds).next()
    }

    /// The last before the gather.
    pub(super) fn last(self, kinds: &'a [FactKind]) -> Option<Clue<'a>> {
        self.all(kinds).rfind(|clue| clue.time() <= self.now)
    }

    /// The first from the first of `sources` that has any.
    pub(super) fn first_from(self, sources: &[Source], kinds: &'a [FactKind]) -> Option<Clue<'a>> {
        sources.iter().find_map(|&source| self.all(kinds).find(|clue| clue.source() == source))
    }

    fn pick(self, list: &'a [Filed], kinds: &'a [FactKind]) -> impl DoubleEndedIterator<Item = Clue<'a>> + Clone {
        let clue = move |filed: &Filed| Clue {
            kind: filed.kind,
            is_guess: filed.is_guess,
            ..Clue::of(&self.facts[filed.fact.index()])
        };
        list.iter().filter(|filed| kinds.contains(&filed.kind)).map(clue)
    }
}
