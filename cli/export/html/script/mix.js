// The instruction mix: how often each kind of instruction ran.

const MIX_BARS = 12;

/**
 * @param {string} title
 * @param {[string, number][]} counts
 * @param {number} total
 * @param {number} [limit]
 */
function mixCard(title, counts, total, limit = MIX_BARS) {
  return (
    counts.length > 0 &&
    card(
      title,
      counts.length > limit && `The commonest ${limit} of ${counts.length}`,
      barChart(
        counts
          .sort((a, b) => b[1] - a[1])
          .slice(0, limit)
          .map(([label, value]) => ({
            label: el("code", label),
            value,
            text: formatShare(value / total),
          })),
      ),
    )
  );
}

/** @param {MixTables} tables @param {number} total @param {(value: number) => string} format */
function mixCards(tables, total, format) {
  const counters = Object.entries(tables.counters);
  /**
   * @param {RegExp} pattern Its group is the label.
   * @returns {[string, number][]}
   */
  const select = (pattern) =>
    counters.flatMap(([name, count]) => {
      const found = pattern.exec(name.replace(/^\*/, ""));
      return found ? [[found[1], count]] : [];
    });
  return [
    el(
      "div.columns",
      el(
        "div.rows",
        mixCard("Opcodes", Object.entries(tables.opcodes), total, 2 * MIX_BARS),
        mixCard("Memory accesses, by size in bytes", select(/^mem-((?:read|write)-\d+)$/), total),
      ),
      el(
        "div.rows",
        mixCard("Categories", select(/^category-(.*)/), total),
        mixCard("Instruction sets", select(/^isa-ext-(.*)/), total),
        mixCard("SIMD operations, by type and lanes", select(/^elements_(.*)/), total),
      ),
    ),
    el(
      "details.card",
      el("summary", "Every counter"),
      plainTable(
        [
          { title: "Counter", cell: ([name]) => el("code", name) },
          { title: "Value", kind: "number", cell: ([, value]) => format(value) },
        ],
        counters,
      ),
    ),
  ];
}

function mixView() {
  const mix = data.mix;
  const hasRest = Object.keys(mix.by_time.opcodes).length > 0;
  const by = setting("by") || (mix.covered < 0.5 ? "time" : "count");
  const counted = !(hasRest && by === "time") && mix.instructions;
  if (!counted && !hasRest) {
    return titled(
      "Instruction mix",
      null,
      nothing("No instructions", "No sample fell in code that could be decoded."),
    );
  }
  const choice = (/** @type {string} */ label, /** @type {string} */ kind) =>
    button(
      label,
      () => {
        location.hash = addressWith({ by: kind });
      },
      { "aria-pressed": kind === by },
    );
  return titled(
    "Instruction mix",
    counted
      ? "Shares of the instructions that ran, in the code whose counts are known."
      : "For code with no counts: shares of the job's time, each block's spread evenly over its instructions.",
    mix.instructions &&
      hasRest &&
      el(
        "div.toolbar",
        choice(`Counted code, ${formatShare(mix.covered)} ${OF_THE_WHOLE}`, "count"),
        choice("The rest, by time", "time"),
      ),
    counted &&
      el(
        "div.tiles",
        measureTile("Instructions", counted),
        tile("Covered", formatShare(mix.covered), `${OF_THE_WHOLE}, in counted code`),
      ),
    counted ? mixCards(mix, counted.value, formatCount) : mixCards(mix.by_time, 1, formatShare),
  );
}
