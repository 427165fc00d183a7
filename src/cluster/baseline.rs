//! Choosing the rows that show what is usual, to hold a view against.

use super::opened::Cluster;
use super::summary::Trouble;
use crate::lifecycle::Subject;
use crate::model::MachineId;
use crate::patterns::Baseline;
use crate::text::count;
use crate::time::{Span, Timestamp};
use crate::timeline::{Filter, Rows, Stale};
use crate::vocab::Scope;

/// More siblings would only take longer to read.
const MOST_SIBLINGS: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Against {
    Machines(Vec<MachineId>),
    Siblings,
    /// All that precedes the view's window, or only this much of it.
    Before(Option<Span>),
}

impl Cluster {
    /// `rows` are those of `filter`. The error says what the view lacks to be compared so.
    pub(crate) fn baseline(
        &self,
        scope: Scope,
        filter: &Filter,
        rows: &Rows,
        against: &Against,
        stale: Stale<'_>,
    ) -> Result<Baseline, String> {
        let own = filter.on.as_ref().or(filter.machines.as_ref());
        let (others, name) = match (against, own) {
            (Against::Before(reach), _) => return self.before(scope, filter, rows, *reach, stale),
            (_, None) => return Err("choose a machine to compare".to_owned()),
            (Against::Machines(others), _) => {
                let names: Vec<&str> =
                    others.iter().map(|&id| self.names.short(self.history.subject(id).name())).collect();
                (others.clone(), names.join(", "))
            }
            (Against::Siblings, Some(own)) => self.healthiest_siblings(own)?,
        };
        // The others went through the same steps at other times.
        let theirs = Filter {
            machines: filter.machines.as_ref().filter(|_| filter.on.is_none()).map(|_| others.clone()),
            on: filter.on.as_ref().map(|_| others.clone()),
            since: None,
            until: None,
            ..filter.clone()
        };
        let scale = others.len() as f64 / own.map_or(1, Vec::len).max(1) as f64;
        Ok(Baseline { rows: self.rows(scope, &theirs, stale), scale, name })
    }

    fn before(
        &self,
        scope: Scope,
        filter: &Filter,
        rows: &Rows,
        reach: Option<Span>,
        stale: Stale<'_>,
    ) -> Result<Baseline, String> {
        let since = filter.since.ok_or("choose a time from which to compare")?;
        let earlier =
            Filter { since: reach.map(|reach| since - reach), until: Some(since - Span::nanos(1)), ..filter.clone() };
        let before = self.rows(scope, &earlier, stale);
        let seconds = |from: Timestamp, until: Timestamp| until.since(from).as_secs_f64().max(1.0);
        let (start, end) =
            (before.first().map_or(since, |first| first.time()), rows.last().map_or(since, |last| last.time()));
        let name = format!("the {} before", since.since(start).rounded());
        Ok(Baseline { rows: before, scale: seconds(start, since) / seconds(since, end), name })
    }

    /// The healthy ones. Where every sibling is in trouble, the one that was Ready soonest.
    fn healthiest_siblings(&self, own: &[MachineId]) -> Result<(Vec<MachineId>, String), String> {
        let class = self.history.subject(*own.first().ok_or("choose a machine to compare")?).sibling_key();
        let is_sibling = |other: &Subject<'_>| other.sibling_key() == class && !own.contains(&other.id);
        let mut siblings: Vec<Subject<'_>> = self.history.subjects().filter(is_sibling).collect();
        let is_healthy = |other: &Subject<'_>| self.trouble(*other) <= Trouble::Ready;
        let mut healthy: Vec<MachineId> = siblings.iter().copied().filter(is_healthy).map(|other| other.id).collect();
        healthy.truncate(MOST_SIBLINGS);
        if !healthy.is_empty() {
            let name = count(healthy.len(), "healthy sibling");
            return Ok((healthy, name));
        }
        siblings.sort_by_key(|other| (other.time_to_ready().is_none(), other.time_to_ready()));
        let fastest = siblings.first().ok_or("it has no sibling to compare with")?;
        Ok((vec![fastest.id], format!("{}, the fastest sibling", self.names.short(fastest.name()))))
    }
}
