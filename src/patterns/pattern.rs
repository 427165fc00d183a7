//! A template with its entries, and the orders in which a list of them is shown.

use std::cmp::Reverse;

use super::joining::{self, Group};
use super::tally::{self, ByShape, Tally};
use crate::rules::is_complaint;
use crate::timeline::{PatternChoice, Rows, Stale};
use crate::vocab::{Level, vocabulary};

/// What more components than this say is something that a library prints.
const WIDESPREAD: usize = 4;
const NEWS_WEIGHT: usize = 8;

#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub(crate) choice: PatternChoice,
    pub(crate) tally: Tally,
    /// How many entries it has in the rows that these were held against, if there were any.
    pub(crate) elsewhere: Option<usize>,
    /// It is about as frequent there.
    pub(crate) is_usual: bool,
}

vocabulary! {
    pub(crate) enum PatternOrder {
        Count = "count",
        Rarity = "rarity",
        First = "first",
        /// Failures first, and of those the ones that are new, widespread or lasting.
        Interest = "interest",
    }
}

impl Pattern {
    pub(crate) fn text(&self) -> &str {
        &self.choice.text
    }

    /// Many programs log their errors with no level, or as information.
    pub(crate) fn is_failing(&self) -> bool {
        !self.tally.is_harmless && (self.tally.level >= Level::Warning || is_complaint(self.text().as_bytes()))
    }

    /// What several components say at once, or what goes on and on, is more than one program's hiccup.
    fn weight(&self) -> usize {
        let Tally { count, level, components, histogram, .. } = &self.tally;
        let persistence = histogram.iter().filter(|&&count| count > 0).count();
        let gravity = if *level == Level::Error { 2 } else { 1 };
        let news = if self.is_usual { 1 } else { NEWS_WEIGHT };
        (count.max(&1).ilog2() as usize + 1) * persistence * components.len().min(WIDESPREAD) * gravity * news
    }

    /// The busiest first.
    pub(crate) fn components(&self) -> Vec<&str> {
        let mut components: Vec<_> = self.tally.components.iter().collect();
        components.sort_by_key(|&(_, count)| Reverse(count));
        components.into_iter().map(|(name, _)| &**name).collect()
    }
}

impl PatternOrder {
    /// The positions of `patterns` in this order.
    pub(crate) fn arrange(self, patterns: &[Pattern]) -> Vec<usize> {
        let mut order: Vec<usize> = (0..patterns.len()).collect();
        let tally = |&at: &usize| &patterns[at].tally;
        order.sort_unstable_by_key(|at| tally(at).first);
        match self {
            Self::First => {}
            Self::Count => order.sort_by_key(|at| Reverse(tally(at).count)),
            Self::Rarity => order.sort_by_key(|at| tally(at).count),
            Self::Interest => {
                order.sort_by_cached_key(|&at| Reverse((patterns[at].is_failing(), patterns[at].weight())))
            }
        }
        order
    }
}

/// In no particular order.
pub(crate) fn learn(rows: &Rows, stale: Stale<'_>) -> Vec<Pattern> {
    learn_beside(&tally::of(rows, stale), None)
}

/// The patterns of `own`. The templates are learned from both, so that they can be compared.
pub(super) fn learn_beside(own: &ByShape, other: Option<&ByShape>) -> Vec<Pattern> {
    let only_theirs = other.into_iter().flatten().filter(|(shape, _)| !own.contains_key(shape));
    let groups = own
        .iter()
        .chain(only_theirs)
        .map(|(&shape, seen)| Group { template: seen.template.clone(), shapes: vec![shape] });
    let mut patterns = Vec::new();
    for Group { mut shapes, template } in joining::join(groups.collect()) {
        shapes.sort_unstable();
        let mut seen = shapes.iter().filter_map(|shape| own.get(shape));
        let Some(first) = seen.next() else { continue };
        let mut tally = first.tally.clone();
        seen.for_each(|more| tally.add(&more.tally));
        // What only the others' messages vary in is worth seeing.
        let template = if tally.count == first.tally.count { &first.template } else { &template };
        let elsewhere =
            other.map(|other| shapes.iter().filter_map(|shape| other.get(shape)).map(|seen| seen.tally.count).sum());
        let choice = PatternChoice { text: template.text(), regex: template.regex(), shapes: shapes.into() };
        patterns.push(Pattern { choice, tally, elsewhere, is_usual: false });
    }
    patterns
}
