// The pieces that charts share.

/** @typedef {{label: Child | Child[], value: number, text: string, kind?: string}} Bar */

/**
 * Labelled bars on one scale.
 * @param {Bar[]} bars
 * @param {number} [full] The value that fills the width.
 */
function barChart(bars, full = Math.max(...bars.map((bar) => bar.value))) {
  return el(
    "dl.bars",
    bars.flatMap((bar) => [
      el("dt", bar.label),
      el(
        "dd",
        el("span.track", el("i", { class: bar.kind || null, "--share": bar.value / full || 0 })),
        el("span", bar.text),
      ),
    ]),
  );
}

/**
 * One bar, or column, cut into the loops' shares. What they leave shows as the rest.
 * @param {[loop: number, share: number][]} parts @param {string} context
 */
function stackedLoops(parts, context) {
  return el(
    "div.stack",
    parts
      .filter(([, share]) => share > 0)
      .map(([id, share]) =>
        el("a", {
          href: `#/loop/${id}`,
          tabindex: -1,
          "--share": share,
          "--colour": loopColour(id),
          "aria-label": describeLoop(id),
          title: `${describeLoop(id)}\n${formatShare(share)} ${context}`,
        }),
      ),
  );
}

/**
 * Round values from 0 to `end`.
 * @param {number} end
 * @param {number} most How many steps at most.
 */
function linearTicks(end, most) {
  const decade = 10 ** Math.floor(Math.log10(end / most));
  const step = decade * ([1, 2, 5].find((factor) => end / (decade * factor) <= most) || 10);
  return Array.from({ length: Math.floor(end / step + 1e-9) + 1 }, (_, i) => i * step);
}

/** @param {number} end @param {(value: number) => string} format */
function axis(end, format) {
  return el(
    "div.axis",
    linearTicks(end, 8).map((value) => el("span", { "--at": value / end }, format(value))),
  );
}
