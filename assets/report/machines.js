// The chart and the tables, which have a row for each machine.

/** @type {Record<string, {sign: string, word: string}>} */
const ENDINGS = {
  ready: { sign: "●", word: "became Ready" },
  going: { sign: "▶", word: "still going" },
  stuck: { sign: "✕", word: "stuck or failed" },
  gone: { sign: "○", word: "gone" },
};
/** About how many pixels a character of a tick's label takes. */
const TICK_CHARACTER = 8;
const MOST_CUTS = 30;

/** For each machine, its rows in the chart and the tables. @type {HTMLElement[][]} */
const rowsOfMachine = data.machines.map(() => []);

/** The indexes of the machines that a search finds. A whole name or identity wins over a part of one.
 * @param {string} typed @returns {number[]} */
function findMachines(typed) {
  const whole = typed.trim().toLowerCase();
  // People paste provider ids, and names with their namespace.
  const lastPart = whole.split("/").pop() || whole;
  /** @type {((machine: Machine) => boolean)[]} */
  const tests = [
    (machine) => machine.name.toLowerCase() === whole,
    (machine) => machine.identities.some((name) => name.toLowerCase() === lastPart),
    (machine) => machine.identities.some((name) => name.toLowerCase().includes(lastPart)),
  ];
  for (const test of tests) {
    const found = [...data.machines.keys()].filter((index) => test(data.machines[index]));
    if (found.length) return found;
  }
  return [];
}

/** @param {Machine} machine @returns {string} */
function toneOf(machine) {
  if (machine.severity === "error" || machine.state === "failed") return "error";
  return machine.severity === "warning" ? "warning" : "";
}

/** @param {HTMLElement} element @param {number} from @param {number} [to] @returns {HTMLElement} */
function placed(element, from, to) {
  element.style.left = `${from}%`;
  if (to !== undefined) element.style.width = `${to - from}%`;
  return element;
}

/** @param {string} tag @param {string} className @param {string} look @returns {HTMLElement} */
function swatch(tag, className, look) {
  const element = make(tag, className);
  element.dataset.look = look;
  return element;
}

/** @param {Lane} lane @param {Axis} axis @returns {HTMLElement[]} */
function marksOf(lane, axis) {
  const marks = [];
  for (const [phase, look, from, to, took] of lane.segments) {
    const isPast = look === "crossed" && to < data.gather;
    const segment = placed(swatch("span", isPast ? "segment over" : "segment", look), axis.place(lane, from), axis.place(lane, to));
    segment.title = `${phase} ${took}`;
    marks.push(segment);
  }
  for (const [ending, at] of lane.endings) marks.push(placed(make("span", `ending ${ending}`, ENDINGS[ending].sign), axis.place(lane, at)));
  return marks;
}

/** @param {Node|string} name @param {string} className @returns {HTMLElement} */
function addLane(name, className) {
  const lane = make("div", `lane ${className}`, make("span", "name", make("bdi", "", name)), make("span", "state"), make("div", "track"));
  byId("lanes").append(lane);
  return lane;
}

/** Draws the lanes of these machines, and those of the cluster, on an axis that is fitted to the machines.
 * @param {number[]} shown @param {boolean} isSearch @returns {void} */
function fillLanes(shown, isSearch) {
  const machines = shown.map((index) => data.machines[index]);
  const axis = fitAxis(isSearch ? machines : [...data.clusterLanes, ...machines]);
  const [ruler, ...others] = byId("lanes").children;
  const fill = (/** @type {Element} */ row, /** @type {string} */ state, /** @type {HTMLElement[]} */ marks) => {
    row.children[1].textContent = state;
    row.children[2].replaceChildren(...marks, ...axis.cuts.slice(-MOST_CUTS).map((at) => placed(make("span", "cut"), at)));
  };
  const gather = data.isDated ? [make("span", "gather", "gather")] : [];
  fill(ruler, "", [...axis.ticks.map(([at, label]) => placed(make("span", "tick", label), at)), ...gather]);
  for (const [index, lane] of data.clusterLanes.entries()) fill(others[index], `${lane.word} ${axis.joined(lane)}`.trim(), marksOf(lane, axis));
  for (const [at, machine] of machines.entries()) {
    fill(rowsOfMachine[shown[at]][0], `${machine.state} ${axis.joined(machine)}`.trim(), marksOf(machine, axis));
  }
  byId("cut-legend").hidden = !axis.cuts.length;
}

/** Shows as many of the axis's labels as have room. @returns {void} */
function thinTicks() {
  let freeFrom = 0;
  for (const tick of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".tick"))) {
    const room = tick.parentElement?.clientWidth ?? 0;
    const start = (parseFloat(tick.style.left) / 100) * room;
    const end = start + (tick.textContent ?? "").length * TICK_CHARACTER;
    tick.hidden = start < freeFrom || end > room - "gather".length * TICK_CHARACTER;
    if (!tick.hidden) freeFrom = end;
  }
}

/** @returns {void} */
function drawChart() {
  addLane("UTC", "axis");
  for (const { name, finding, troubled } of data.clusterLanes) {
    addLane(finding ? button("to-finding", name, () => goToAddress({ finding, key: true })) : name, troubled ? "part error" : "part");
  }
  for (const [index, machine] of data.machines.entries()) {
    const link = viewLink({ machine: machine.name, key: true }, machine.short);
    link.title = [...new Set(machine.identities)].join("\n");
    rowsOfMachine[index].push(addLane(link, toneOf(machine)));
  }

  const lanes = [...data.machines, ...data.clusterLanes];
  const looks = new Map(lanes.flatMap((lane) => lane.segments).map(([phase, look]) => [phase, look]));
  const order = (/** @type {string} */ phase) => (data.columns.includes(phase) ? data.columns.indexOf(phase) : data.columns.length);
  for (const [phase, look] of [...looks].sort(([one], [other]) => order(one) - order(other))) {
    byId("legend").append(make("span", "", swatch("i", "", look), phase));
  }
  for (const ending of new Set(lanes.flatMap((lane) => lane.endings).map(([ending]) => ending))) {
    byId("legend").append(make("span", "", make("b", `ending ${ending}`, ENDINGS[ending].sign), ` ${ENDINGS[ending].word}`));
  }
  byId("legend").append(Object.assign(make("span", "", "‖ time left out"), { id: "cut-legend" }));
}

/** Gives a table its heading, and returns its body. @param {string} id @param {string[]} titles @returns {HTMLElement} */
function startTable(id, titles) {
  const body = make("tbody", "");
  byId(id).append(make("thead", "", make("tr", "", ...["machine", ...titles].map((title) => make("th", "", title)))), body);
  return body;
}

/** @param {number} index @param {string} tone @param {string[]} cells @returns {HTMLElement} */
function tableRow(index, tone, cells) {
  const name = make("th", "", make("bdi", "", data.machines[index].short));
  name.setAttribute("scope", "row");
  const row = make("tr", tone, name, ...cells.map((cell) => make("td", /^(>|stuck|failed)/.test(cell) ? "waiting" : "", cell)));
  rowsOfMachine[index].push(row);
  return row;
}

/** @returns {void} */
function drawTables() {
  const stages = startTable("stages", ["state", ...data.columns]);
  for (const [index, machine] of data.machines.entries()) {
    stages.append(tableRow(index, toneOf(machine), [machine.state, ...machine.stages]));
  }
  for (const { name, meaning } of data.meanings) byId("meanings").append(make("dt", "", name), make("dd", "", meaning));

  const body = startTable("updates", data.updateColumns);
  const updates = data.machines.flatMap((machine, index) => machine.updates.map((update) => ({ index, ...update })));
  for (const { index, stuck, cells } of updates.sort((one, other) => one.order - other.order)) {
    body.append(tableRow(index, stuck ? "error" : "", cells));
  }
}

/** @param {?number[]} found The machines that were searched for, if any were. @returns {void} */
function showMachines(found) {
  const shown = new Set(found ?? data.machines.keys());
  for (const [index, rows] of rowsOfMachine.entries()) {
    for (const row of rows) row.hidden = !shown.has(index);
  }
  fillLanes([...shown], Boolean(found?.length));
  say("story", found?.length === 1 ? data.machines[found[0]].story : null);
  const all = data.machines.length;
  byId("found").textContent = `${found ? `${found.length} of ` : ""}${all} ${all === 1 ? "machine" : "machines"}`;
  byId("machines-section").hidden = !shown.size && !data.clusterLanes.length;
  byId("stages-section").hidden = !shown.size;
  byId("updates-section").hidden = ![...shown].some((index) => data.machines[index].updates.length);
  byId("explanation").toggleAttribute("open", !found);
  thinTicks();
}

