"use strict";
// What the page holds. Text from the bundle reaches the document only as text nodes, never as markup.

/** @typedef {[number, number, number, number, number[], number, number, number, number, number]} Row */
/** @typedef {[string, string, number, number, string]} Segment Phase, look, start, end and duration. */
/** @typedef {{segments: Segment[], endings: [string, number][]}} Lane */
/** @typedef {{order: number, stuck: boolean, cells: string[]}} Update */
/** @typedef {Lane & {name: string, short: string, state: string, severity: ?string, identities: string[],
 *   story: string, stages: string[], updates: Update[]}} Machine */
/** @typedef {Lane & {name: string, word: string, troubled: boolean, finding: ?string}} ClusterLane */

/** @param {string} id @returns {HTMLInputElement} */
const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @type {{origin: number, columns: string[], meanings: {name: string, meaning: string}[], updateColumns: string[],
 *   gather: number, isDated: boolean, clusterLanes: ClusterLane[], machines: Machine[], cited: number[][],
 *   machinesLeftOut: ?string, entriesLeftOut: ?string, urls: Record<number, number>, entries: Row[], strings: string[]}} */
const data = JSON.parse(byId("data").textContent ?? "");

const LEVELS = ["", "", "warning", "error"];
const FLAGS = { level: 3, key: 4, harmless: 8, undated: 16, progress: 32, failure: 64, cut: 128 };

/** @param {number} millis @returns {string} */
function clock(millis) {
  return new Date(data.origin + millis).toISOString().replace("T", " ").replace(/(\.000)?Z$/, "");
}

const entries = data.entries.map(([time, source, flags, message, links, others, label, file, line, record]) => ({
  time: flags & FLAGS.undated ? "undated" : clock(time),
  source: data.strings[source],
  level: LEVELS[flags & FLAGS.level],
  flags,
  message: data.strings[message],
  /** Machines counted from 1, and negative where only the time fits. */
  links,
  others,
  label: data.strings[label],
  place: `${data.strings[file]}:${line}`,
  url: data.strings[data.urls[file]],
  id: `${data.strings[file]}:${line}:${record}`,
}));

/** @param {string} tag @param {string} className @param {(Node|string)[]} children @returns {HTMLElement} */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/** Shows the element with this text, or hides it if there is none. @param {string} id @param {?string} text @returns {void} */
function say(id, text) {
  byId(id).textContent = text;
  byId(id).hidden = !text;
}

