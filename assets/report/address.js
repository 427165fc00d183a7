// The view that the page shows, which is all in its address.

/** `earlier` and `later` count the pages that were added at each end of the timeline.
 * @typedef {{machine: string, source: string, text: string, key: boolean, entry: string, earlier: number, later: number}} View */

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

