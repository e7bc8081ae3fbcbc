// A view's address, such as #/loop/3?path=2, holds all of its state.

/** @typedef {{view: string, argument: string, query: URLSearchParams}} Route */

/** @returns {Route} */
function currentRoute() {
  const [path, query = ""] = location.hash.replace(/^#\/?/, "").split("?");
  const [view, argument = ""] = path.split("/");
  return { view: view || "summary", argument, query: new URLSearchParams(query) };
}

/** @param {string} key */
function setting(key) {
  return currentRoute().query.get(key) || "";
}

/**
 * The current address with some settings changed; "" drops one.
 * @param {Record<string, string>} changes
 */
function addressWith(changes) {
  const { view, argument, query } = currentRoute();
  for (const [key, value] of Object.entries(changes)) {
    if (value) query.set(key, value);
    else query.delete(key);
  }
  return `#/${view}${argument && `/${argument}`}${String(query) && `?${query}`}`;
}

/**
 * Notes a small change in the address, with no step for Back.
 * @param {Record<string, string>} changes
 */
function remember(changes) {
  history.replaceState(null, "", addressWith(changes));
}
