// The call tree as a flame graph, callers above callees, with loops as frames.

/**
 * @typedef {object} Flame
 * @property {StackFrame} frame
 * @property {number} start The share of the time that is drawn to its left.
 * @property {number} depth
 * @property {Flame | null} parent
 * @property {Flame[]} children
 */

/** Narrower frames than this part of the width are left out. */
const LEAST_FLAME = 0.001;

/** By id. The frames come in preorder. */
function buildFlames() {
  const whole = {
    id: 0,
    parent: null,
    kind: "mark",
    name: "all",
    module: null,
    loop: null,
    self: 0,
    total: 1,
  };
  /** @type {Flame[]} */
  const flames = [{ frame: whole, start: 0, depth: 0, parent: null, children: [] }];
  for (const frame of data.stacks) {
    const parent = flames[frame.parent || 0];
    const before = parent.children[parent.children.length - 1];
    const start = before ? before.start + before.frame.total : parent.start;
    flames[frame.id] = { frame, start, depth: parent.depth + 1, parent, children: [] };
    parent.children.push(flames[frame.id]);
  }
  return flames;
}

/**
 * The frames to draw: the zoomed one, with those above and below it.
 * @param {Flame} zoomed
 */
function visibleFlames(zoomed) {
  const shown = [zoomed];
  for (const flame of shown) {
    shown.push(
      ...flame.children.filter(({ frame }) => frame.total >= LEAST_FLAME * zoomed.frame.total),
    );
  }
  for (let above = zoomed.parent; above; above = above.parent) shown.unshift(above);
  return shown;
}

/** @param {StackFrame} frame */
function describeFrame(frame) {
  return (
    `${formatShare(frame.total)} ${OF_THE_WHOLE}` +
    (frame.self > 0 ? `, ${formatShare(frame.self)} in itself` : "") +
    (frame.module ? ` · ${fileName(frame.module)}` : "")
  );
}

/** @param {Flame} flame @param {Flame} zoomed */
function drawFlame({ frame, start, depth }, zoomed) {
  const isAbove = depth < zoomed.depth;
  const width = isAbove ? 1 : frame.total / zoomed.frame.total;
  return el(
    "a",
    {
      class: `${frame.kind} ${isAbove ? "above" : ""}`,
      title: `${frame.name}\n${describeFrame(frame)}`,
      href: `#/flame/${frame.id}`,
      tabindex: frame === zoomed.frame ? 0 : -1,
      "aria-label": frame.name,
      "--at": isAbove ? 0 : (start - zoomed.start) / zoomed.frame.total,
      "--share": width,
      "--depth": depth,
    },
    width > 0.02 && [el("span", frame.name), width > 0.12 && el("small", formatShare(frame.total))],
  );
}

/** @param {Flame} flame @param {string} key @param {Flame[]} shown */
function neighbourFlame(flame, key, shown) {
  const level = shown
    .filter((other) => other.depth === flame.depth)
    .sort((a, b) => a.start - b.start);
  return new Map([
    ["ArrowUp", flame.parent],
    ["ArrowDown", flame.children.find((child) => shown.includes(child))],
    ["ArrowLeft", level[level.indexOf(flame) - 1]],
    ["ArrowRight", level[level.indexOf(flame) + 1]],
  ]).get(key);
}

/** @param {Route} route */
function flameView({ argument }) {
  const flames = buildFlames();
  const zoomed = flames[Number(argument)] || flames[0];
  const shown = visibleFlames(zoomed);
  const elements = shown.map((flame) => drawFlame(flame, zoomed));
  const status = el("p.where.status");
  const describe = (/** @type {Flame} */ { frame }) =>
    status.replaceChildren(
      frame.loop === null ? "" : loopLink(frame.loop),
      el("span.name", frame.name),
      el("span.faint", describeFrame(frame)),
    );
  const search = (/** @type {string} */ query) =>
    shown.forEach(({ frame }, i) =>
      elements[i].classList.toggle("dimmed", !matches(frame.name, query)),
    );

  shown.forEach((flame, i) => {
    elements[i].addEventListener("focus", () => describe(flame));
    elements[i].addEventListener("keydown", (event) => {
      const next = !hasModifier(event) && neighbourFlame(flame, event.key, shown);
      if (next) elements[shown.indexOf(next)].focus();
      if (!hasModifier(event) && event.key.startsWith("Arrow")) event.preventDefault();
    });
  });
  describe(zoomed);
  search(setting("q"));
  if (argument)
    queueMicrotask(() => elements[shown.indexOf(zoomed)].focus({ preventScroll: true }));
  return titled(
    "Flame graph",
    "Callers are above what they call, and width is time. Choose a frame to zoom in.",
    el(
      "section.card",
      el(
        "div.toolbar",
        searchBox("Search frames", setting("q"), (q) => {
          remember({ q });
          search(q);
        }),
        el(
          "ul.legend",
          [
            ["function", "Function"],
            ["inlined", "Inlined call"],
            ["loop", "Loop"],
          ].map(([kind, label]) =>
            el("li", el("i.swatch", { "--colour": `var(--flame-${kind})` }), label),
          ),
        ),
      ),
      status,
      el(
        "div.flames",
        { "--depth": shown.reduce((most, flame) => Math.max(most, flame.depth), 0) },
        elements,
      ),
    ),
  );
}
