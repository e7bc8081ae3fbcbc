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
            label: el("code", { title: formatFigure(value) }, label),
            value,
            text: formatShare(value / total),
          })),
      ),
    )
  );
}

function mixView() {
  const mix = data.mix;
  if (!mix || !mix.instructions) {
    return titled(
      "Instruction mix",
      null,
      nothing(
        "No counts",
        "The mix needs the number of times that code ran, and none could be measured. A longer run may help.",
      ),
    );
  }
  const total = mix.instructions.value;
  const counters = Object.entries(mix.counters);
  /** @param {RegExp} pattern Its group is the label. @returns {[string, number][]} */
  const select = (pattern) =>
    counters.flatMap(([name, count]) => {
      const found = pattern.exec(name.replace(/^\*/, ""));
      return found ? [[found[1], count]] : [];
    });
  return titled(
    "Instruction mix",
    "Shares are of the instructions that ran, in the code whose counts are known.",
    el(
      "div.tiles",
      measureTile("Instructions", mix.instructions),
      tile("Covered", formatShare(mix.covered), "of the time is in counted code"),
    ),
    el(
      "div.columns",
      el(
        "div.rows",
        mixCard("Opcodes", Object.entries(mix.opcodes), total, 2 * MIX_BARS),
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
          { title: "Counter", kind: "wide", cell: ([name]) => el("code", name) },
          { title: "Count", kind: "number", cell: ([, count]) => formatCount(count) },
        ],
        counters,
      ),
    ),
  );
}
