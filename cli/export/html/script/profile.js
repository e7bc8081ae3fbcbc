// The profile's data, and the links and labels by which views refer to its parts.

const data = /** @type {PageData} */ (
  JSON.parse(String(/** @type {HTMLElement} */ (document.getElementById("data")).textContent))
);
const report = data.report;
const loopsById = new Map(report.loops.map((loop) => [loop.id, loop]));

/** So many of the hottest loops have a colour of their own, the same in every view. */
const COLOURED_LOOPS = 8;
const colouredLoops = report.loops
  .filter((loop) => loop.self > 0 && !loop.waits)
  .slice(0, COLOURED_LOOPS);

/** What shares are of. Exact counts have no time. */
const isTimed = report.cpu_seconds !== null;
const OF_THE_WHOLE = isTimed ? "of the time" : "of the instructions";
const WEIGHT = isTimed ? "Time" : "Instructions";

/** @param {number | null} id */
function findLoop(id) {
  return loopsById.get(id || 0) || null;
}

/** @param {number} id */
function loopColour(id) {
  const rank = colouredLoops.findIndex((loop) => loop.id === id);
  return rank < 0 ? "var(--series-other)" : `var(--series-${rank + 1})`;
}

/** @param {number} id */
function describeLoop(id) {
  const loop = findLoop(id);
  return loop ? `Loop ${id}, ${loop.place}, in ${loop.short_function}` : `Loop ${id}`;
}

/** @param {number} id */
function loopLink(id) {
  const label = [el("i.swatch", { "--colour": loopColour(id) }), `Loop ${id}`];
  return loopsById.has(id)
    ? el("a.loop", { href: `#/loop/${id}`, title: describeLoop(id) }, label)
    : el("span.loop", label);
}

/** @param {string} name @param {string} shortName @param {number | null} code */
function functionLink(name, shortName, code) {
  return code === null
    ? el("span.name", { title: name }, shortName)
    : el("a.name", { title: name, href: `#/code/${code}` }, shortName);
}

/** @param {number[]} ids @param {Child} [rest] */
function loopLegend(ids, rest = "Everything else") {
  return el(
    "ul.legend",
    ids.map((id) =>
      el("li", loopLink(id), el("span.faint", (findLoop(id) || { place: "" }).place)),
    ),
    rest && el("li", el("span.loop", el("i.swatch", { "--colour": "var(--series-rest)" }), rest)),
  );
}
