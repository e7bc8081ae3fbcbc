// Builds elements. Strings only ever become text nodes or attribute values, never markup.

/** @typedef {Record<string, string | number | boolean | null>} Attributes */
/** @typedef {Node | string | null | false} Child */
/** @typedef {Child | Child[] | Attributes} Part */

/**
 * An attribute named `--x` sets that custom property, since the page's policy forbids `style`.
 * @template {HTMLElement | SVGElement} T
 * @param {T} element @param {string[]} classes @param {Part[]} parts
 */
function fill(element, classes, parts) {
  element.classList.add(...classes);
  for (const part of parts.flat()) {
    if (typeof part === "string" || part instanceof Node) {
      element.append(part);
    } else if (part) {
      for (const [key, value] of Object.entries(part)) {
        if (key.startsWith("--")) element.style.setProperty(key, String(value));
        else if (value !== null) element.setAttribute(key, String(value));
      }
    }
  }
  return element;
}

/** @param {string} selector A tag and its classes, as in "div.card". @param {Part[]} parts */
function el(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag), classes, parts);
}

/** @param {string} selector @param {Part[]} parts */
function svg(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, parts);
}

/** @param {string} label @param {() => void} act @param {Part[]} parts */
function button(label, act, ...parts) {
  const element = el("button", { type: "button" }, label, ...parts);
  element.addEventListener("click", act);
  return element;
}

/**
 * @param {Attributes} attributes @param {string} value @param {(value: string) => void} changed
 */
function field(attributes, value, changed) {
  const input = fill(document.createElement("input"), [], [attributes]);
  input.value = value;
  input.addEventListener("input", () => changed(input.value));
  return input;
}

/** @param {string} label @param {string} value @param {(value: string) => void} changed */
function searchBox(label, value, changed) {
  return field(
    { type: "search", placeholder: `${label}  ( / )`, "aria-label": label },
    value,
    changed,
  );
}

/**
 * Search ignores letter case.
 * @param {string} text
 * @param {string} query
 */
function matches(text, query) {
  const folded = text.toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((word) => folded.includes(word));
}

/** @param {string} title @param {Child} caption @param {Part[]} parts */
function card(title, caption, ...parts) {
  return el("section.card", el("header", el("h2", title), caption && el("p", caption)), ...parts);
}

/** @param {string} title @param {Child} caption @param {Part[]} parts */
function titled(title, caption, ...parts) {
  return el("div.view", el("header", el("h1", title), caption && el("p", caption)), ...parts);
}

/**
 * Says why there is nothing to show.
 * @param {string} title
 * @param {string} reason
 */
function nothing(title, reason) {
  return el("div.nothing", el("strong", title), el("p", reason));
}

/** @param {string} label @param {string} value @param {Child} detail */
function tile(label, value, detail) {
  return el("div.tile", el("span", label), el("strong", value), el("small", detail));
}

/**
 * Lines of a text page, in their styles.
 * @param {Recording} lines
 */
function recorded(lines) {
  return el(
    "pre.recorded",
    { tabindex: 0 },
    lines.flatMap((runs) => [
      ...runs.map(([style, text]) => el("span", { class: style }, text)),
      "\n",
    ]),
  );
}
