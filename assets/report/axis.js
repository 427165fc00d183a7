// The time axis of the lanes in view. It is even, except where a long stretch in which nothing changes is cut short.

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;
const LONGEST = { drawn: 40 * MINUTE, idle: 8 * MINUTE, idleDrawn: 2 * MINUTE, joining: 6 * 60 * MINUTE };
const TICK_STEPS = [1 / 6, 0.5, 1, 2, 5, 10, 15, 30, 60, 180, 360, 1440].map((minutes) => minutes * MINUTE);
const TICKS = 8;
/** Machines that joined on more days than this would each get a sliver, so their joins are drawn from one start. */
const MOST_DAYS = 3;

/** `place` gives a percentage of the width. `joined` is the date of a lane whose join is not at its own time.
 * @typedef {{place: (lane: Lane, time: number) => number, joined: (lane: Lane) => string,
 *   ticks: [number, string][], cuts: number[]}} Axis */

/** @param {Lane} lane @returns {number} */
const startOf = (lane) => Math.min(...lane.segments.map((segment) => segment[2]), ...lane.endings.map((ending) => ending[1]));

/** @param {Lane[]} lanes @returns {Axis} */
function fitAxis(lanes) {
  const starts = new Map(lanes.map((lane) => [lane, startOf(lane)]));
  const old = [...starts.values()].filter((start) => start < data.gather - DAY);
  const isAligned = new Set(old.map((start) => Math.floor(start / DAY))).size > MOST_DAYS;
  const first = Math.min(...old);
  const isMoved = (/** @type {Lane} */ lane) => isAligned && (starts.get(lane) ?? Infinity) < data.gather - DAY;
  const moved = (/** @type {Lane} */ lane, /** @type {number} */ time) => {
    const since = time - (starts.get(lane) ?? 0);
    return isMoved(lane) && since < LONGEST.joining ? first + since : time;
  };

  /** Times, each with how many more lanes are busy from then on. @type {[number, number][]} */
  const changes = [[data.gather, 0]];
  for (const lane of lanes) {
    for (const [, look, from, to] of lane.segments) {
      const busy = Number(look !== "level");
      changes.push([moved(lane, from), busy], [moved(lane, to), -busy]);
    }
    for (const [, time] of lane.endings) changes.push([moved(lane, time), 0]);
  }
  const knots = knotsOf(changes);
  const position = (/** @type {number} */ time) => positionAmong(knots, time);
  const label = (/** @type {number} */ time) => (isAligned && time < first + LONGEST.joining ? `+${Math.round((time - first) / MINUTE)}m` : "");
  return {
    place: (lane, time) => position(moved(lane, time)),
    joined: (lane) => (isMoved(lane) ? clock(starts.get(lane) ?? 0).slice(0, 10) : ""),
    ticks: data.isDated ? ticksOf(knots, isAligned ? first : 0, label).map(([time, text]) => [position(time), text]) : [],
    cuts: knots.flatMap((knot, at) => (knot.followsCut ? [(position(knots[at - 1].time) + position(knot.time)) / 2] : [])),
  };
}

/** A time at which some lane changes, and the length of the axis up to it.
 * @typedef {{time: number, length: number, followsCut: boolean}} Knot */

/** @param {[number, number][]} changes @returns {Knot[]} */
function knotsOf(changes) {
  /** @type {Knot[]} */
  const knots = [];
  let busy = 0;
  for (const [time, more] of changes.sort(([one], [other]) => one - other)) {
    const last = knots.at(-1);
    const real = last ? time - last.time : 0;
    const drawn = !busy && real > LONGEST.idle ? LONGEST.idleDrawn : Math.min(real, LONGEST.drawn);
    if (!last || real) knots.push({ time, length: (last?.length ?? 0) + drawn, followsCut: drawn < real });
    busy += more;
  }
  return knots;
}

/** @param {Knot[]} knots @param {number} time @returns {number} */
function positionAmong(knots, time) {
  let [low, high] = [0, knots.length - 1];
  if (time <= knots[low].time) return 0;
  if (time >= knots[high].time) return 100;
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (knots[middle].time <= time) low = middle;
    else high = middle;
  }
  const [from, to] = [knots[low], knots[high]];
  return (100 * (from.length + ((to.length - from.length) * (time - from.time)) / (to.time - from.time))) / knots[knots.length - 1].length;
}

/** Round times. Where the axis spans days, the first of each day has its date.
 * @param {Knot[]} knots @param {number} origin @param {(time: number) => string} ownLabel @returns {[number, string][]} */
function ticksOf(knots, origin, ownLabel) {
  const last = knots[knots.length - 1];
  const step = TICK_STEPS.find((each) => each >= last.length / TICKS) ?? DAY;
  /** @type {[number, string][]} */
  const ticks = [];
  let [from, day] = [knots[0].time, Math.floor(knots[0].time / DAY) === Math.floor(last.time / DAY) ? Math.floor(last.time / DAY) : NaN];
  for (const [at, knot] of knots.entries()) {
    if (knot.followsCut) from = knot.time;
    if (knots[at + 1]?.followsCut === false) continue;
    const zero = ownLabel(from) ? origin : 0;
    const round = zero + Math.ceil((from - zero) / step) * step;
    for (let time = round > knot.time ? from : round; time <= knot.time; time += step) {
      const text = clock(time).slice(Math.floor(time / DAY) === day ? 11 : 5, step < MINUTE ? 19 : 16);
      ticks.push([time, ownLabel(time) || text]);
      day = Math.floor(time / DAY);
    }
  }
  return ticks;
}

