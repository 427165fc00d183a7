// Ties the controls and the address to what is shown.

const FIELDS = /** @type {const} */ (["machine", "source", "text"]);
const sources = [...new Set(entries.map((entry) => entry.source))].sort();
let view = viewInAddress();
/** The field in which the reader is typing. One Back undoes all that was typed in one go. @type {?EventTarget} */
let typingIn = null;

/** @returns {?number[]} */
const machinesInView = () => (view.machine.trim() ? findMachines(view.machine) : null);
/** @returns {?HTMLElement} */
const targetElement = () => document.querySelector(".entry.target");

/** What the view names that this page does not have. @param {?number[]} machines @returns {string} */
function unknownInView(machines) {
  const sentences = [];
  if (machines?.length === 0) sentences.push(`No machine on this page matches “${view.machine}”.`);
  if (view.source && !sources.includes(view.source)) sentences.push(`This page has no source “${view.source}”.`);
  if (view.entry && !targetElement()) sentences.push(`The entry ${view.entry} is not on this page.`);
  return sentences.join(" ");
}

/** @returns {void} */
function show() {
  for (const name of FIELDS) {
    if (byId(name).value !== view[name]) byId(name).value = view[name];
  }
  byId("key").checked = view.key;
  const machines = machinesInView();
  showMachines(machines);
  showTimeline(view, machines);
  say("unknown", unknownInView(machines));
}

/** @param {Partial<View>} changes @param {?EventTarget} [field] @returns {void} */
function change(changes, field = null) {
  view = { ...view, finding: "", ...changes };
  if (field && field === typingIn) {
    history.replaceState(null, "", addressOf(view));
  } else {
    rememberPlace();
    history.pushState(null, "", addressOf(view));
  }
  typingIn = field;
  show();
}

/** @param {HTMLElement} element @param {ScrollLogicalPosition} block @returns {void} */
function goTo(element, block) {
  element.scrollIntoView({ block });
  element.focus({ preventScroll: true });
}

/** @returns {void} */
function followAddress() {
  view = viewInAddress();
  typingIn = null;
  show();
  if (returnToPlace()) return;
  const [target, finding] = [targetElement(), document.getElementById(`finding-${view.finding}`)];
  finding?.closest("details")?.toggleAttribute("open", true);
  if (finding) goTo(finding, "center");
  else if (!byId("unknown").hidden) goTo(byId("unknown"), "center");
  else if (target) goTo(target, "center");
  else if (view.machine && !view.source && !view.text) goTo(byId("machines-heading"), "start");
  else if (location.hash) goTo(byId("timeline-heading"), "start");
}

/** @param {Event} event @returns {void} */
function onFilterInput(event) {
  const filters = { machine: byId("machine").value, source: byId("source").value, text: byId("text").value, key: byId("key").checked };
  view = { ...view, ...filters, earlier: 0, later: 0 };
  // The entry that was asked for stays while the filters let it, and always among the key events.
  const target = targetElement();
  const stays = event.target === byId("key") || rowsPassing(view, machinesInView()).includes(Number(target?.dataset.row));
  const field = event.target === byId("machine") || event.target === byId("text") ? event.target : null;
  if (target && stays) return keepingInPlace(target, () => change({}, field));
  change({ entry: "" }, field);
  // The filters stay in sight by sticking, but what they found may now be above.
  const section = byId(event.target === byId("machine") ? "explorer" : "timeline-section");
  if (section.getBoundingClientRect().top < 0) section.scrollIntoView();
}

/** @param {"earlier"|"later"} end @returns {void} */
function turnPage(end) {
  const timeline = byId("timeline");
  const edge = /** @type {?HTMLElement} */ (end === "earlier" ? timeline.firstElementChild : timeline.lastElementChild);
  keepingInPlace(edge, () => change({ [end]: view[end] + 1 }));
  // The button has moved a page away, so the keyboard goes on from the first new entry.
  const same = elementOfRow(edge?.dataset.row);
  /** @type {?HTMLElement} */ (end === "earlier" ? same?.previousElementSibling : same?.nextElementSibling)?.focus({ preventScroll: true });
}

/** @param {MouseEvent} event @returns {void} */
function onClick(event) {
  const clicked = /** @type {HTMLElement} */ (event.target);
  // Following the link that is already in the address bar fires no event.
  const href = clicked.closest("a")?.getAttribute("href");
  if (href === location.hash) {
    history.replaceState(null, "");
    followAddress();
  } else if (href) {
    rememberPlace();
  }
  if (clicked.matches(".around")) {
    keepingInPlace(targetElement(), () => change({ key: false, source: "", text: "", earlier: 0, later: 0 }));
    targetElement()?.focus({ preventScroll: true });
  }
}

/** @returns {void} */
function switchTheme() {
  const style = document.documentElement.style;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

/** The timeline's filters stick below the search, whose height depends on the window. @returns {void} */
function fitToWindow() {
  document.documentElement.style.setProperty("--search-height", `${byId("filters").offsetHeight}px`);
  thinTicks();
}

history.scrollRestoration = "manual";
byId("no-script").remove();
byId("explorer").hidden = false;
byId("theme").hidden = false;
byId("unknown").tabIndex = -1;
byId("source").append(...sources.map((source) => new Option(source)));
say("machines-left-out", data.machinesLeftOut);
say("left-out", data.entriesLeftOut);
drawChart();
drawTables();
fitToWindow();
followAddress();

addEventListener("hashchange", followAddress);
addEventListener("resize", fitToWindow);
addEventListener("click", onClick);
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
for (const form of document.forms) {
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", onFilterInput);
}
byId("earlier").addEventListener("click", () => turnPage("earlier"));
byId("later").addEventListener("click", () => turnPage("later"));
byId("to-timeline").addEventListener("click", () => goTo(byId("timeline-heading"), "start"));
byId("theme").addEventListener("click", switchTheme);
