// The view that the page shows, which is all in its address.

/** `earlier` and `later` count the pages that were added at each end of the timeline.
 * @typedef {{machine: string, source: string, text: string, key: boolean, entry: string, finding: string,
 *   earlier: number, later: number}} View */

/** @returns {View} */
function viewInAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const text = (/** @type {string} */ name) => fields.get(name) ?? "";
  const pages = (/** @type {string} */ name) => Math.max(0, Math.floor(Number(text(name))) || 0);
  return {
    machine: text("machine"),
    source: text("source"),
    text: text("text"),
    key: fields.has("key") ? text("key") !== "0" : !location.hash && entries.some((entry) => entry.flags & FLAGS.key),
    entry: text("entry"),
    finding: text("finding"),
    earlier: pages("earlier"),
    later: pages("later"),
  };
}

/** @param {Partial<View>} view @returns {string} */
function addressOf(view) {
  const fields = new URLSearchParams();
  for (const [name, value] of Object.entries(view)) {
    if (name === "key") fields.set(name, value ? "1" : "0");
    else if (value) fields.set(name, String(value));
  }
  return `#${fields}`;
}

/** @param {Partial<View>} view @param {string} text @returns {HTMLElement} */
function viewLink(view, text) {
  const anchor = make("a", "", text);
  anchor.setAttribute("href", addressOf(view));
  return anchor;
}

/** Saves how far the page is scrolled and what has the focus, for the Back button. @returns {void} */
function rememberPlace() {
  const active = document.activeElement;
  const href = active?.getAttribute("href");
  const row = active?.getAttribute("data-row");
  const selector = active?.id ? `#${CSS.escape(active.id)}` : href ? `a[href="${CSS.escape(href)}"]` : row && `.entry[data-row="${row}"]`;
  const index = selector && active ? [...document.querySelectorAll(selector)].indexOf(active) : 0;
  history.replaceState({ top: scrollY, lanesTop: byId("lanes").scrollTop, selector, index }, "");
}

/** @returns {boolean} Whether the reader has been at this address before. */
function returnToPlace() {
  if (!history.state) return false;
  const { top, lanesTop, selector, index } = history.state;
  /** @type {?HTMLElement} */ (selector && document.querySelectorAll(selector)[index])?.focus({ preventScroll: true });
  byId("lanes").scrollTop = lanesTop;
  scrollTo(0, top);
  return true;
}

/** As a click on a link does. @param {Partial<View>} view @returns {void} */
function goToAddress(view) {
  rememberPlace();
  location.hash = addressOf(view);
}

