//! Moving the time window that the lanes, the verdicts and the timeline share.

use super::keymap::Direction;
use crate::time::{Period, Span, Timestamp};

const NARROWEST: Span = Span::seconds(2);
/// A window around a finding or an episode has this share of its length on either side, and at least `LEAST_MARGIN`.
const MARGIN_DIVISOR: i64 = 10;
const LEAST_MARGIN: Span = Span::seconds(30);

fn part(span: Span, divisor: i64) -> Span {
    Span::seconds(span.as_nanos() / Span::seconds(1).as_nanos() / divisor)
}

/// Outwards to whole seconds, which is how the window is shown and typed.
fn rounded(from: Timestamp, until: Timestamp) -> Period {
    let fraction = |time: Timestamp| Span::nanos(time.unix_nanos().rem_euclid(Span::seconds(1).as_nanos()));
    let last = until + Span::seconds(1) - Span::nanos(1);
    Period { from: from - fraction(from), until: last - fraction(last) }
}

/// Half or twice as long, about `centre`. `None` once it would cover `whole`.
pub(crate) fn zoomed(window: Period, centre: Timestamp, direction: Direction, whole: Period) -> Option<Period> {
    let length = match direction {
        Direction::Forward => part(window.length(), 2).max(NARROWEST),
        Direction::Back => window.length().max(NARROWEST) * 2,
    };
    if length >= whole.length() {
        return None;
    }
    let from = (centre - part(length, 2)).min(whole.until - length).max(whole.from);
    Some(rounded(from, from + length))
}

/// By half its length, and no further than the ends of `whole`.
pub(crate) fn panned(window: Period, direction: Direction, whole: Period) -> Period {
    let step = part(window.length(), 2).max(Span::seconds(1));
    let by = match direction {
        Direction::Forward => step.min(whole.until.since(window.until).max(Span::ZERO)),
        Direction::Back => Span::ZERO - step.min(window.from.since(whole.from).max(Span::ZERO)),
    };
    let from = rounded(window.from + by, window.until).from;
    Period { from, until: from + window.length() }
}

pub(crate) fn around(period: Period) -> Period {
    let margin = part(period.length(), MARGIN_DIVISOR).max(LEAST_MARGIN);
    rounded(period.from - margin, period.until + margin)
}

/// Most of it lies before the moment, where its causes are.
pub(crate) fn of_moment(time: Timestamp, reach: Span) -> Period {
    rounded(time - reach, time + part(reach, 4))
}
