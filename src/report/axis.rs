//! The time axis that lanes share. It maps times to positions from 0 to 1, evenly except where it is cut short.

use crate::cluster::view::{Drawing, Look};
use crate::time::{Period, Span, Timestamp};

/// A longer stretch in which nothing changes is drawn only this long, so that one old machine cannot flatten the rest.
const LONGEST_DRAWN: Span = Span::minutes(40);
/// A stretch in which no lane does anything is drawn this long, once it is longer than `LONGEST_IDLE`.
const IDLE_DRAWN: Span = Span::minutes(2);
const LONGEST_IDLE: Span = Span::minutes(8);
/// What came before a pause this long is the past, and all of that gets at most this share of the rest's room.
const LONG_PAUSE: Span = Span::hours(6);
const ROOM_OF_THE_PAST: f64 = 0.4;
/// The gaps between ticks that read well, in seconds.
const TICK_STEPS: [i64; 14] = [5, 10, 15, 30, 60, 120, 180, 300, 600, 900, 1800, 3600, 10_800, 21_600];
const DAY: Span = Span::hours(24);

/// A time at which some lane changes.
#[derive(Clone, Copy)]
struct Knot {
    time: Timestamp,
    /// The length of the axis up to here, in nanoseconds as drawn.
    length: f64,
    /// Time is left out just before it.
    follows_cut: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Change {
    time: Timestamp,
    /// How many more lanes are busy from then on.
    busy: i32,
}

pub(crate) struct Tick {
    pub(crate) position: f64,
    pub(crate) label: String,
}

pub(crate) struct Axis {
    knots: Vec<Knot>,
}

impl Axis {
    /// It runs to `gather`, if anything is on it.
    pub(crate) fn of<'a>(lanes: impl Iterator<Item = &'a Drawing>, gather: Timestamp) -> Self {
        let mut changes = Vec::new();
        for lane in lanes {
            for stretch in &lane.stretches {
                let busy = i32::from(stretch.phase.look != Look::Level);
                changes.push(Change { time: stretch.period.from, busy });
                changes.push(Change { time: stretch.period.until, busy: -busy });
            }
            changes.extend(lane.signs.iter().map(|sign| Change { time: sign.time, busy: 0 }));
        }
        if !changes.is_empty() {
            changes.push(Change { time: gather, busy: 0 });
        }
        changes.sort_unstable();

        let mut knots: Vec<Knot> = Vec::new();
        let mut busy_lanes = 0;
        for Change { time, busy } in changes {
            match knots.last() {
                None => knots.push(Knot { time, length: 0.0, follows_cut: false }),
                Some(last) if last.time < time => {
                    let real = time.since(last.time);
                    let drawn =
                        if busy_lanes == 0 && real > LONGEST_IDLE { IDLE_DRAWN } else { real.min(LONGEST_DRAWN) };
                    knots.push(Knot { time, length: last.length + drawn.as_nanos() as f64, follows_cut: drawn < real });
                }
                Some(_) => {}
            }
            busy_lanes += busy;
        }
        shrink_the_past(&mut knots);
        Self { knots }
    }

    /// Evenly over one period.
    pub(crate) fn over(period: Period) -> Self {
        let knot =
            |time: Timestamp| Knot { time, length: time.since(period.from).as_nanos() as f64, follows_cut: false };
        Self { knots: vec![knot(period.from), knot(period.until)] }
    }

    /// `None` if there is nothing on it.
    pub(crate) fn period(&self) -> Option<Period> {
        Some(Period { from: self.knots.first()?.time, until: self.knots.last()?.time })
    }

    fn length(&self) -> f64 {
        self.knots.last().map_or(0.0, |knot| knot.length).max(1.0)
    }

    pub(crate) fn position(&self, time: Timestamp) -> f64 {
        let (before, after) = self.knots.split_at(self.knots.partition_point(|knot| knot.time <= time));
        let length = match (before.last(), after.first()) {
            (Some(from), Some(to)) => {
                let (gone, whole) =
                    (time.since(from.time).as_nanos() as f64, to.time.since(from.time).as_nanos() as f64);
                from.length + (to.length - from.length) * gone / whole
            }
            (Some(last), None) => last.length,
            (None, _) => 0.0,
        };
        length / self.length()
    }

    /// The positions at which time is left out.
    pub(crate) fn cuts(&self) -> impl Iterator<Item = f64> {
        let cuts = self.knots.windows(2).filter(|pair| pair[1].follows_cut);
        cuts.map(|pair| (pair[0].length + pair[1].length) / 2.0 / self.length())
    }

    /// About `most` round times. The first after a change of day has its date.
    pub(crate) fn ticks(&self, most: usize) -> Vec<Tick> {
        let wanted = self.length() / most.max(1) as f64;
        let step =
            TICK_STEPS.map(Span::seconds).into_iter().find(|step| step.as_nanos() as f64 >= wanted).unwrap_or(DAY);
        let mut ticks = Vec::new();
        if self.knots.last().is_some_and(|knot| knot.time.is_nominal()) {
            return ticks;
        }
        // On an axis of several days, the first tick has its date too.
        let mut day = self.period().filter(|period| period.from.is_on_day_of(period.until)).map(|period| period.from);
        for uncut in self.knots.chunk_by(|_, next| !next.follows_cut) {
            let (Some(first), Some(last)) = (uncut.first(), uncut.last()) else { continue };
            let round = first.time + Span::nanos((-first.time.on_the_wall().unix_nanos()).rem_euclid(step.as_nanos()));
            let mut time = if round > last.time { first.time } else { round };
            while time <= last.time {
                let mut label = if step < Span::minutes(1) { time.clock() } else { time.layout("%H:%M") };
                if day.replace(time).is_none_or(|day| !day.is_on_day_of(time)) {
                    label = format!("{} {label}", time.layout("%m-%d"));
                }
                ticks.push(Tick { position: self.position(time), label });
                time = time + step;
            }
        }
        ticks
    }
}

/// Machines that joined on many days would leave today's update a sliver.
fn shrink_the_past(knots: &mut [Knot]) {
    let Some(end) = knots.last().map(|knot| knot.length) else { return };
    let is_last_pause = |pair: &[Knot]| pair[1].time.since(pair[0].time) > LONG_PAUSE && pair[1].length < end;
    let Some(past) = knots.windows(2).rposition(is_last_pause).map(|at| knots[at + 1].length) else { return };
    let shrunk = past.min((end - past).max(LONGEST_IDLE.as_nanos() as f64) * ROOM_OF_THE_PAST);
    for knot in knots {
        knot.length = if knot.length <= past { knot.length / past * shrunk } else { knot.length - past + shrunk };
    }
}
