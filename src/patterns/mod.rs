//! Grouping entries by the template of their messages, which is learned from the text.
//!
//! Each message is first reduced to its shape, by the look of its words alone. Shapes that differ in one word are then
//! joined, where enough different words stand there. Invariant: the result does not depend on the order in which
//! entries are read, and so not on the number of threads.

mod joining;
mod tally;
mod template;

use std::cmp::Reverse;

use joining::Group;
pub(crate) use tally::Census;
use tally::Tally;

use crate::rules::has_error_word;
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
        !self.tally.is_harmless && (self.tally.level >= Level::Warning || has_error_word(self.text().as_bytes()))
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

    pub(crate) fn sorted(self, patterns: Vec<Pattern>) -> Vec<Pattern> {
        let order = self.arrange(&patterns);
        let mut patterns = Vec::from_iter(patterns.into_iter().map(Some));
        order.into_iter().filter_map(|at| patterns[at].take()).collect()
    }
}

/// In no particular order.
pub(crate) fn learn(census: &Census) -> Vec<Pattern> {
    learn_beside(census, None)
}

/// The patterns of `own`. The templates are learned from both, so that they can be compared.
fn learn_beside(own: &Census, other: Option<&Census>) -> Vec<Pattern> {
    let (own, other) = (&own.0, other.map(|other| &other.0));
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

/// A pattern that both have counts if it is this many times as frequent here, and has this many entries.
const FAR_MORE: f64 = 5.0;
const FAR_MORE_FAILURES: f64 = 3.0;
const FEWEST_IF_KNOWN: usize = 5;

/// The rows that show what is usual.
pub(crate) struct Baseline {
    pub(crate) rows: Rows,
    /// How many times as many machines, or how many times as long a time, they cover.
    pub(crate) scale: f64,
    /// Such as `its 2 healthy siblings`.
    pub(crate) name: String,
}

/// The patterns of `rows` that are new or far more frequent, and with `failing_too` all that tell of a failure.
pub(crate) fn contrast(rows: &Rows, baseline: &Baseline, failing_too: bool, stale: Stale<'_>) -> Vec<Pattern> {
    contrast_counted(&Census::of(rows, stale), &Census::of(&baseline.rows, stale), baseline.scale, failing_too)
}

/// `scale` is that of a `Baseline`.
pub(crate) fn contrast_counted(own: &Census, usual: &Census, scale: f64, failing_too: bool) -> Vec<Pattern> {
    let mut patterns = learn_beside(own, Some(usual));
    for pattern in &mut patterns {
        let (here, there) = (pattern.tally.count, pattern.elsewhere.unwrap_or(0));
        let far_more = if pattern.is_failing() { FAR_MORE_FAILURES } else { FAR_MORE };
        pattern.is_usual = there > 0 && (here < FEWEST_IF_KNOWN || here as f64 * scale < there as f64 * far_more);
    }
    patterns.retain(|pattern| !pattern.is_usual || (failing_too && pattern.is_failing()));
    patterns
}
