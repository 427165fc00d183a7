//! One lane a machine on a shared time axis, for the explorer and the HTML page alike.

use crate::lifecycle::Subject;
use crate::time::{Span, Timestamp};
use crate::vocab::{Milestone as M, State, vocabulary};

/// A longer stretch with no milestone is drawn only this long, so that one old machine cannot flatten the rest.
const LONGEST_DRAWN: Span = Span::minutes(40);
/// A stretch in which no lane does anything is cut down to this once it is four times as long.
const IDLE_DRAWN: Span = Span::minutes(2);

vocabulary! {
    /// Coarser than stages: as many as can be told apart without colour.
    pub(crate) enum Phase {
        Launch = "launch",
        Boot = "boot",
        FirstBoot = "first boot",
        Join = "join",
        ServingWait = "serving CSR",
        Delete = "delete",
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ending {
    Ready,
    /// Still on its way at the gather.
    Going,
    Stuck,
    Gone,
}

pub(crate) struct Lane {
    pub(crate) segments: Vec<(Phase, Timestamp, Timestamp)>,
    pub(crate) endings: Vec<(Ending, Timestamp)>,
}

impl Lane {
    pub(crate) fn of(s: Subject<'_>) -> Self {
        let (now, state) = (s.history.now, s.state());
        let starts = [
            (Phase::Launch, M::Created),
            (Phase::Boot, M::InstanceCreated),
            (Phase::FirstBoot, M::IgnitionRequested),
            (Phase::Join, M::ClientCsrCreated),
            (Phase::Join, M::NodeRegistered),
        ];
        let deleting = s.reached(M::DeleteRequested);
        let is_drawn = |&(phase, _): &(Phase, M)| phase > Phase::Boot || !s.was_adopted() || !s.has_joined();
        let mut starts: Vec<_> = starts
            .iter()
            .filter(|start| is_drawn(start))
            .filter_map(|&(phase, milestone)| Some((phase, s.reached(milestone)?)))
            .collect();
        starts.retain(|&(_, time)| deleting.is_none_or(|deleting| time < deleting));
        for at in (1..starts.len()).rev() {
            starts[at - 1].1 = starts[at - 1].1.min(starts[at].1);
        }

        let ready = s.moment(M::NodeReady).filter(|moment| !moment.inferred).map(|moment| moment.time());
        let last_start = starts.last().map(|&(_, time)| time);
        let ending = match state {
            _ if ready.is_some() => ready.map(|time| (Ending::Ready, time)),
            State::Ready => last_start.map(|time| (Ending::Ready, time)),
            _ if s.reached(M::Failed).is_some() => s.reached(M::Failed).map(|time| (Ending::Stuck, time)),
            State::Provisioning => Some((Ending::Going, now)),
            State::Stalled | State::NotReady => Some((Ending::Stuck, now)),
            _ => None,
        };
        let end = ending.map(|(_, time)| time).or(deleting.filter(|_| !s.has_joined())).or(last_start);
        let ends = starts.iter().skip(1).map(|&(_, time)| time).chain(end);
        let mut lane = Self {
            segments: starts.iter().zip(ends).map(|(&(phase, from), to)| (phase, from, to.max(from))).collect(),
            endings: ending.into_iter().collect(),
        };

        let serving = s.reached(M::ServingCsrApproved).or(s
            .at(M::ServingCsrCreated)
            .and(Some(now))
            .filter(|_| s.story.csrs.iter().any(|csr| csr.has_object && csr.approved.is_none())));
        lane.segments.extend(
            ready
                .zip(serving)
                .filter(|(ready, serving)| ready < serving)
                .map(|(from, to)| (Phase::ServingWait, from, to)),
        );
        if ready.is_some() && matches!(state, State::NotReady | State::Failed) {
            lane.endings.push((Ending::Stuck, s.reached(M::Failed).unwrap_or(now)));
        }
        if let Some(from) = deleting {
            let (ending, to) = match state {
                State::Deleting if now.since(from) > crate::lifecycle::STALLS_AFTER => (Ending::Stuck, now),
                State::Deleting => (Ending::Going, now),
                _ => (Ending::Gone, s.latest().map_or(from, |(_, moment)| moment.time())),
            };
            lane.segments.push((Phase::Delete, from, to));
            lane.endings.push((ending, to));
        }
        lane
    }
}

/// Maps times to positions from 0 to 1, evenly except where it is cut short.
pub(crate) struct Axis {
    /// Times, each with the drawn length up to it and whether the stretch before it is cut.
    knots: Vec<(Timestamp, f64, bool)>,
}

impl Axis {
    pub(crate) fn of<'a>(lanes: impl Iterator<Item = &'a Lane>) -> Self {
        // Each time, with the change in the number of busy lanes there.
        let mut changes: Vec<(Timestamp, i32)> = Vec::new();
        for lane in lanes {
            changes.extend(lane.segments.iter().flat_map(|&(_, from, to)| [(from, 1), (to, -1)]));
            changes.extend(lane.endings.iter().map(|&(_, time)| (time, 0)));
        }
        changes.sort_unstable();
        let (mut knots, mut busy) = (Vec::<(Timestamp, f64, bool)>::new(), 0);
        for (time, change) in changes {
            let (real, before) =
                knots.last().map_or((Span::ZERO, 0.0), |&(last, length, _)| (time.since(last), length));
            let drawn = if busy == 0 && real > IDLE_DRAWN * 4 { IDLE_DRAWN } else { real.min(LONGEST_DRAWN) };
            if knots.is_empty() || real > Span::ZERO {
                knots.push((time, before + drawn.as_nanos() as f64, drawn < real));
            }
            busy += change;
        }
        Self { knots }
    }

    fn length(&self) -> f64 {
        self.knots.last().map_or(0.0, |&(_, length, _)| length).max(1.0)
    }

    pub(crate) fn covers(&self, time: Timestamp) -> bool {
        self.knots.first().is_some_and(|knot| knot.0 <= time) && self.knots.last().is_some_and(|knot| time <= knot.0)
    }

    pub(crate) fn position(&self, time: Timestamp) -> f64 {
        let next = self.knots.partition_point(|knot| knot.0 <= time);
        match (next.checked_sub(1).map(|at| self.knots[at]), self.knots.get(next)) {
            (Some((from, start, _)), Some(&(to, end, _))) => {
                (start + (end - start) * time.since(from).as_nanos() as f64 / to.since(from).as_nanos() as f64)
                    / self.length()
            }
            (Some((_, end, _)), None) => end / self.length(),
            (None, _) => 0.0,
        }
    }

    /// The positions at which time is left out.
    pub(crate) fn cuts(&self) -> impl Iterator<Item = f64> {
        self.knots.windows(2).filter(|pair| pair[1].2).map(|pair| (pair[0].1 + pair[1].1) / 2.0 / self.length())
    }

    /// About `most` round times, with their positions. The first after a change of day has its date.
    pub(crate) fn ticks(&self, most: usize) -> Vec<(f64, String)> {
        const STEPS: [i64; 14] = [5, 10, 15, 30, 60, 120, 180, 300, 600, 900, 1800, 3600, 10_800, 21_600];
        let wanted = self.length() / 1e9 / most.max(1) as f64;
        let step = Span::seconds(STEPS.into_iter().find(|&step| step as f64 >= wanted).unwrap_or(86_400));
        let (mut ticks, mut day) = (Vec::new(), self.knots.first().map(|knot| knot.0.midnight()));
        for stretch in self.knots.chunk_by(|_, next| !next.2) {
            let (Some(first), Some(last)) = (stretch.first(), stretch.last()) else { continue };
            let round = first.0 + Span::nanos((-first.0.unix_nanos()).rem_euclid(step.as_nanos()));
            let times =
                std::iter::successors(Some(if round > last.0 { first.0 } else { round }), |&time| Some(time + step));
            for time in times.take_while(|&time| time <= last.0) {
                let clock = if step < Span::minutes(1) { time.clock() } else { time.clock()[..5].to_owned() };
                let new_day = day.replace(time.midnight()) != Some(time.midnight());
                ticks.push((
                    self.position(time),
                    if new_day { format!("{} {clock}", &time.date()[5..]) } else { clock },
                ));
            }
        }
        ticks
    }
}
