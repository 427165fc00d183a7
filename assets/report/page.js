// @ts-check
"use strict";
// Text from the bundle reaches the page only as text nodes, never as markup.

/** @typedef {[number, number, number, number, number[], number, number, number, number]} Row */
/** @typedef {{name: string, short: string, state: string, severity: ?string, identities: string[], key: number[], total: ?string,
 *   segments: Segment[], endings: [string, number][], stages: string[]}} Machine */
/** @typedef {[string, string, number, number, string]} Segment */
/** @typedef {{name: string, word: string, troubled: boolean, segments: Segment[], endings: [string, number][]}} ClusterLane */
/** @typedef {{title: string, severity: string, certain: boolean, summary: string, owner: string, steps: string[],
 *   because: string[],
 *   machines: number[], evidence: {row: number, quote: string}[]}} Finding */

/** @param {string} id @returns {HTMLInputElement} */
const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @type {{title: string, headline: string, noFindings: string, checked: string[],
 *  origin: number, columns: string[], ticks: [number, string][], cuts: number[],
 *   clusterLanes: ClusterLane[], machines: Machine[], findings: Finding[], problems: string[], leftOut: ?string,
 *   updateColumns: string[], updates: {machine: number, cells: string[]}[], entries: Row[], strings: string[],
 *   urls: Record<number, string>}} */
const data = JSON.parse(byId("data").textContent ?? "");
const PAGE_ROWS = 400;
const LEVELS = ["", "", "warning", "error"];
/** @type {Record<string, string>} */
const ENDINGS = { ready: "●", going: "▶", stuck: "✕", gone: "○" };

const entries = data.entries.map(([time, source, flags, message, links, label, file, line, record]) => ({
  time: flags & 16 ? "undated" : new Date(data.origin + time).toISOString().replace("T", " ").replace(/(\.000)?Z$/, ""),
  source: data.strings[source],
  level: LEVELS[flags & 3],
  isKey: Boolean(flags & 4),
  harmless: Boolean(flags & 8),
  message: data.strings[message],
  links,
  label: data.strings[label],
  place: `${data.strings[file]}:${line}`,
  url: data.urls[file],
  id: `${data.strings[file]}:${line}:${record}`,
}));

/** @param {string} tag @param {string} className @param {(Node|string)[]} children @returns {HTMLElement} */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/** @param {Record<string, string>} state @param {string} className @param {string} text @returns {HTMLElement} */
function link(state, className, text) {
  const anchor = make("a", className, text);
  anchor.setAttribute("href", `#${new URLSearchParams(state)}`);
  // Following the link that is already in the address bar fires no event.
  anchor.addEventListener("click", () => anchor.getAttribute("href") === location.hash && followAddress());
  return anchor;
}

/** @param {Machine} machine @returns {HTMLElement} */
function machineLink(machine) {
  const anchor = link({ machine: machine.name, key: "1" }, "", machine.short);
  anchor.title = [machine.name, ...machine.identities].join("\n");
  return anchor;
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

/** @returns {void} */
function showFindings() {
  for (const finding of data.findings) {
    const machines = [...new Set(finding.machines)].map((number) => machineLink(data.machines[number]));
    const more = machines.length > 12 ? [`and ${machines.length - 12} more`] : [];
    const evidence = finding.evidence.map(({ row, quote }) => link({ entry: entries[row].id, key: "1" }, "evidence", `${entries[row].time.padEnd(24)} ${quote}`));
    const details = make("details", "", make("summary", "", `Evidence (${evidence.length})`), ...evidence);
    details.toggleAttribute("open", finding === data.findings[0]);
    byId("findings").append(make("article", `finding ${finding.severity}`,
      make("h3", "", make("span", "severity", finding.severity), finding.title, finding.certain ? "" : ", not certain"),
      make("p", "", finding.summary),
      make("p", "", ...machines.slice(0, 12), ...more),
      ...finding.because.map((cause) => make("p", "quiet", `Because of: ${cause}`)),
      make("p", "quiet", `Owner: ${finding.owner}`),
      ...finding.steps.map((step) => make("p", "quiet", `Next: ${step}`)),
      evidence.length ? details : ""));
  }
  if (!data.findings.length) byId("findings").append(data.noFindings);
  byId("checked").textContent = data.checked.join(" ");
}

/** @returns {void} */
function showLanes() {
  /** @type {(name: Node|string, state: string, tone: string, marks: Node[]) => void} */
  const lane = (name, state, tone, marks) => byId("lanes").append(make("div", `lane ${tone}`,
    make("span", "", name), make("span", "state", state), make("div", "track", ...marks, ...data.cuts.map((at) => placed(make("span", "cut"), at)))));
  /** The look of each phase that is drawn. @type {Map<string, string>} */
  const phases = new Map();
  /** @type {(segment: Segment) => HTMLElement} */
  const segment = ([phase, look, from, to, took]) => {
    phases.set(phase, look);
    return Object.assign(placed(swatch("span", "segment", look), from, to), { title: `${phase} ${took}` });
  };
  let room = -1;
  const ticks = data.ticks.filter(([at, label]) => at >= room && (room = at + label.length + 1));
  lane("UTC", "", "axis", ticks.map(([at, label]) => placed(make("span", "tick", label), at)));
  for (const each of data.clusterLanes) lane(each.name, each.word, each.troubled ? "error" : "", each.segments.map(segment));
  for (const machine of data.machines) {
    const endings = machine.endings.map(([ending, at]) => placed(make("span", `ending ${ending}`, ENDINGS[ending]), at));
    lane(machineLink(machine), machine.state, machine.severity === "info" ? "" : machine.severity ?? "", [...machine.segments.map(segment), ...endings]);
  }
  byId("legend").append(...[...phases].map(([phase, look]) => make("span", "", swatch("i", "", look), phase)),
    ...Object.entries(ENDINGS).map(([ending, sign]) => make("span", "", `${sign} ${ending}`)), data.cuts.length ? make("span", "", "‖ time left out") : "");
}

/** @returns {void} */
function showStages() {
  byId("stages").append(make("tr", "", ...["machine", ...data.columns, "to Ready"].map((title) => make("th", "", title))));
  for (const machine of data.machines) {
    byId("stages").append(make("tr", "", ...[machineLink(machine), ...machine.stages, machine.total ?? "-"].map((cell) => make("td", "", cell))));
  }
  byId("updates-section").hidden = !data.updates.length;
  byId("updates").append(make("tr", "", ...["machine", ...data.updateColumns].map((title) => make("th", "", title))));
  for (const { machine, cells } of data.updates) {
    byId("updates").append(make("tr", "", ...[machineLink(data.machines[machine]), ...cells].map((cell) => make("td", "", cell))));
  }
}

/** The rows that pass the filters, and the part of them that is in the document. @type {{rows: number[], from: number, to: number, target: number}} */
const view = { rows: [], from: 0, to: 0, target: -1 };

/** @returns {void} */
function drawRows() {
  byId("timeline").replaceChildren(...view.rows.slice(view.from, view.to).map((row) => {
    const entry = entries[row];
    const names = entry.links.slice(0, 3).map((number) => (number < 0 ? "~" : "") + data.machines[Math.abs(number) - 1].short);
    const who = make("span", "quiet", names.join(" ") + (entry.links.length > 3 ? ` +${entry.links.length - 3}` : ""));
    if (entry.links.some((number) => number < 0)) who.title = "~ inferred from timing";
    return make("div", `entry ${entry.level}${entry.harmless ? " harmless" : ""}${row === view.target ? " target" : ""}`,
      link({ ...filters(), entry: entry.id }, "", entry.time),
      make("span", "quiet", `${entry.source} ${entry.level.slice(0, 1).toUpperCase()}`), who,
      make("span", "", entry.label ? make("b", "milestone", `◆ ${entry.label}`) : "", make("span", "message", entry.message), entry.url ? Object.assign(make("a", "place", entry.place), { href: entry.url, rel: "noreferrer" }) : make("span", "place", entry.place)));
  }));
  byId("earlier").hidden = view.from === 0;
  byId("later").hidden = view.to >= view.rows.length;
}

/** The filters that are set. @returns {Record<string, string>} */
function filters() {
  const all = { machine: byId("machine").value, source: byId("source").value, text: byId("text").value, key: byId("key").checked ? "1" : "" };
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value));
}

/** @param {number} target @returns {void} */
function applyFilters(target) {
  const { machine, source, text, key } = filters();
  const number = data.machines.findIndex((each) => each.name === machine) + 1;
  const evidence = new Set(data.machines[number - 1]?.key);
  const needle = text?.toLowerCase();
  view.rows = entries.map((_, row) => row).filter((row) => {
    const entry = entries[row];
    return row === target || ((!number || entry.links.includes(number) || entry.links.includes(-number) || evidence.has(row))
      && (!source || entry.source === source) && (!key || entry.isKey) && (!needle || `${entry.label} ${entry.message}`.toLowerCase().includes(needle)));
  });
  view.from = Math.max(0, view.rows.indexOf(target) - PAGE_ROWS / 4);
  Object.assign(view, { to: view.from + PAGE_ROWS, target });
  const hint = !view.rows.length && key ? "; untick “Key events only” to search the rest" : "";
  byId("count").textContent = `${view.rows.length} of ${entries.length} entries${hint}`;
  drawRows();
}

/** @returns {void} */
function followAddress() {
  const state = new URLSearchParams(location.hash.slice(1));
  for (const name of ["machine", "source", "text"]) byId(name).value = state.get(name) ?? "";
  byId("key").checked = state.has("key") || !location.hash;
  applyFilters(entries.findIndex((entry) => entry.id === state.get("entry")));
  if (view.target >= 0) document.querySelector(".target")?.scrollIntoView({ block: "center" });
  else if (location.hash) byId("timeline-section").scrollIntoView();
}

document.title = `machline: ${data.title}`;
byId("headline").textContent = data.headline;
byId("left-out").textContent = data.leftOut;
byId("problems").append(...data.problems.map((problem) => make("li", "", problem)));
byId("problems-section").hidden = !data.problems.length;
byId("machine").append(...data.machines.map((machine) => new Option(machine.short, machine.name)));
byId("source").append(...[...new Set(entries.map((entry) => entry.source))].sort().map((source) => new Option(source)));
showFindings();
showLanes();
showStages();
followAddress();

window.addEventListener("hashchange", followAddress);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("filters").addEventListener("input", () => {
  history.replaceState(null, "", `#${new URLSearchParams(filters())}`);
  applyFilters(-1);
});
byId("earlier").addEventListener("click", () => { view.from = Math.max(0, view.from - PAGE_ROWS); drawRows(); });
byId("later").addEventListener("click", () => { view.to += PAGE_ROWS; drawRows(); });
byId("theme").addEventListener("click", () => {
  const style = document.documentElement.style;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});
