// The timeline. Only some pages of it are in the document at a time.

const PAGE_ROWS = 400;
/** So many rows above the one that was asked for are shown at first. */
const ROWS_ABOVE = 100;
const NAMES_SHOWN = 3;
/** A message with more lines or characters than this is folded. */
const FOLDED = { lines: 3, characters: 400 };

/** The entries whose messages the reader has unfolded. @type {Set<number>} */
const unfolded = new Set();

/** The indexes of the entries that pass a view's filters.
 * @param {View} view @param {?number[]} machines @returns {number[]} */
function rowsPassing(view, machines) {
  const wanted = new Set(machines);
  const cited = new Set(machines?.flatMap((index) => data.cited[index]));
  const words = view.text.toLowerCase();
  return [...entries.keys()].filter((row) => {
    const entry = entries[row];
    const isAboutThem = !machines || cited.has(row) || entry.links.some((number) => wanted.has(Math.abs(number) - 1));
    return isAboutThem
      && (!view.source || entry.source === view.source)
      && (!view.key || entry.flags & FLAGS.key)
      && (!words || `${entry.time} ${entry.label} ${entry.message} ${entry.place}`.toLowerCase().includes(words));
  });
}

/** @param {typeof entries[0]} entry @returns {HTMLElement} */
function machinesOf(entry) {
  const names = entry.links.slice(0, NAMES_SHOWN).map((number) => (number < 0 ? "~" : "") + data.machines[Math.abs(number) - 1].short);
  const more = entry.links.length - names.length + entry.others;
  const cell = make("span", "who", names.join(" ") + (more ? ` +${more}` : ""));
  if (entry.links.some((number) => number < 0)) cell.title = "~ inferred from timing";
  return cell;
}

/** @param {string} className @param {string} label @param {() => void} act @returns {HTMLElement} */
function button(className, label, act) {
  const element = make("button", className, label);
  element.addEventListener("click", act);
  return element;
}

/** The message, and the button that unfolds it if it is long. @param {number} row @returns {HTMLElement[]} */
function messageOf(row) {
  const { message, flags } = entries[row];
  const opening = message.split("\n", FOLDED.lines).join("\n").slice(0, FOLDED.characters);
  const text = make("span", "message", message);
  if (opening === message) return [text];
  const whole = flags & FLAGS.cut ? `${message}\n(The rest is in the file.)` : message;
  const show = () => {
    text.textContent = unfolded.has(row) ? whole : `${opening}…`;
    toggle.textContent = unfolded.has(row) ? "Show less" : "Show more";
    toggle.setAttribute("aria-expanded", String(unfolded.has(row)));
  };
  const toggle = button("more", "", () => {
    if (!unfolded.delete(row)) unfolded.add(row);
    show();
  });
  show();
  return [text, toggle];
}

/** @param {number} row @param {View} view @returns {HTMLElement} */
function entryElement(row, view) {
  const entry = entries[row];
  const body = make("span", "body");
  if (entry.label) {
    const tone = entry.flags & FLAGS.failure ? "failure" : entry.flags & FLAGS.progress ? "progress" : "";
    body.append(make("b", `milestone ${tone}`, `◆ ${entry.label}`), " ");
  }
  const place = make(entry.url ? "a" : "span", "place", entry.place);
  if (entry.url) Object.assign(place, { href: entry.url, rel: "noreferrer" });
  body.append(...messageOf(row), place);

  const isTarget = entry.id === view.entry;
  if (isTarget && (view.key || view.source || view.text)) body.append(make("button", "around", "Show the lines around it"));
  const element = make("div", `entry ${entry.flags & FLAGS.harmless ? "harmless" : entry.level}${isTarget ? " target" : ""}`,
    viewLink({ ...view, entry: entry.id, earlier: 0, later: 0 }, entry.time),
    make("span", "quiet", `${entry.source} ${entry.level.slice(0, 1).toUpperCase()}`),
    machinesOf(entry),
    body);
  element.dataset.row = String(row);
  element.tabIndex = -1;
  return element;
}

/** @param {View} view @param {?number[]} machines @returns {void} */
function showTimeline(view, machines) {
  const rows = rowsPassing(view, machines);
  const target = view.entry ? entries.findIndex((entry) => entry.id === view.entry) : -1;
  if (target >= 0 && !rows.includes(target)) {
    rows.push(target);
    rows.sort((one, other) => one - other);
  }
  const start = Math.max(0, rows.indexOf(target) - ROWS_ABOVE);
  const from = Math.max(0, start - view.earlier * PAGE_ROWS);
  const to = Math.min(rows.length, start + (1 + view.later) * PAGE_ROWS);
  const elements = document.createDocumentFragment();
  for (const row of rows.slice(from, to)) elements.append(entryElement(row, view));
  byId("timeline").replaceChildren(elements);
  byId("earlier").hidden = from === 0;
  byId("later").hidden = to === rows.length;

  const part = to - from < rows.length ? `, of which ${from + 1} to ${to} are shown` : "";
  const hidden = view.text ? rowsPassing({ ...view, key: false, source: "" }, null).length - rows.length : 0;
  const filters = [view.key && "“Key events only”", view.source && "the source", machines && "the machine"].filter(Boolean).join(" or ");
  const hint = hidden > 0 ? `; ${hidden} more ${hidden === 1 ? "match is" : "matches are"} hidden by ${filters}` : "";
  byId("count").textContent = `${rows.length} of ${entries.length} entries${part}${hint}`;
}

/** @param {string|undefined} row @returns {?HTMLElement} */
function elementOfRow(row) {
  return document.querySelector(`.entry[data-row="${row}"]`);
}

/** Redraws, and scrolls so that the entry stays where it was on the screen.
 * @param {?HTMLElement} entry @param {() => void} redraw @returns {void} */
function keepingInPlace(entry, redraw) {
  const top = entry?.getBoundingClientRect().top ?? 0;
  redraw();
  const same = elementOfRow(entry?.dataset.row);
  if (same) scrollBy(0, same.getBoundingClientRect().top - top);
}

