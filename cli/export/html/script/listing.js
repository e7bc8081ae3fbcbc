// One pane of code: rows with their heat and loop brackets, of which one can be chosen.

/**
 * @typedef {object} Row
 * @property {string} key Its name in the address.
 * @property {string[]} lines The keys of the source lines that it came from, innermost first.
 * @property {string} label
 * @property {Child[]} content
 * @property {number} self
 * @property {number} total
 * @property {number[]} loops Those around it, outermost first.
 * @property {Child} before A heading, or a mark for rows that are left out.
 */

const MAX_LANES = 6;

/** @param {Row[]} rows @param {number} at @param {number} laneCount */
function brackets(rows, at, laneCount) {
  const loops = rows[at].loops;
  const continues = (/** @type {Row | undefined} */ other, /** @type {number} */ id) =>
    other !== undefined && other.loops.includes(id);
  const begun = loops.filter((id) => !continues(rows[at - 1], id) && loopsById.has(id)).pop();
  const lanes = loops.slice(0, MAX_LANES).map((id) =>
    el("i", {
      class: `${continues(rows[at - 1], id) ? "" : "first"} ${continues(rows[at + 1], id) ? "" : "last"}`,
      "--colour": loopColour(id),
    }),
  );
  return el(
    "span.lanes",
    { "--lanes": laneCount },
    lanes,
    begun !== undefined &&
      el("a", { href: `#/loop/${begun}`, title: describeLoop(begun), tabindex: -1 }, `L${begun}`),
  );
}

class Pane {
  /** @param {string} title @param {Row[]} rows @param {(row: Row) => void} chosen */
  constructor(title, rows, chosen) {
    const hottest = rows.reduce((most, row) => Math.max(most, row.total), 0);
    const laneCount = Math.min(
      rows.reduce((most, row) => Math.max(most, row.loops.length), 0),
      MAX_LANES,
    );
    const labelWidth = rows.reduce((most, row) => Math.max(most, row.label.length), 0);

    this.rows = rows;
    this.chosen = chosen;
    this.at = -1;
    this.elements = rows.map((row, i) =>
      el(
        "div.row",
        { role: "option", id: `${title}-${i}`, "--heat": Math.sqrt(row.total / hottest) || 0 },
        el(
          "span.time",
          row.total > row.self && { title: `${formatShare(row.self)} without what it calls` },
          row.total > 0 && formatShare(row.total),
        ),
        el("span.label", row.label),
        laneCount > 0 && brackets(rows, i, laneCount),
        row.content,
      ),
    );
    this.list = el(
      "div.pane",
      { role: "listbox", tabindex: 0, "aria-label": title, "--label": labelWidth },
      el(
        "div",
        rows.flatMap((row, i) => [row.before, this.elements[i]]),
      ),
    );
    this.element = el("div", el("h3", title), this.list);
    this.elements.forEach((element, i) => element.addEventListener("click", () => this.choose(i)));
    this.list.addEventListener("keydown", (event) => this.follow(event));
  }

  /** @param {KeyboardEvent} event */
  follow(event) {
    const step = KEY_STEPS.get(event.key);
    if (step === undefined || hasModifier(event)) return;
    event.preventDefault();
    this.choose(Math.max(0, Math.min(this.at + step, this.rows.length - 1)));
  }

  /** @param {number} at */
  choose(at) {
    this.mark((row) => row === this.rows[at], "chosen");
    this.reveal(at, false);
    this.chosen(this.rows[at]);
  }

  /** @param {(row: Row) => boolean} test @param {string} kind "chosen" or "linked". */
  mark(test, kind) {
    this.rows.forEach((row, i) => {
      const wanted = test(row) ? `row ${kind}` : "row";
      if (this.elements[i].className === wanted) return;
      this.elements[i].className = wanted;
      this.elements[i].setAttribute("aria-selected", String(wanted !== "row"));
    });
  }

  /**
   * The index of the row with the most time among those that pass, or -1.
   * @param {(row: Row) => boolean} test
   */
  findHottest(test) {
    return this.rows.reduce(
      (best, row, i) => (test(row) && (best < 0 || row.total > this.rows[best].total) ? i : best),
      -1,
    );
  }

  /**
   * Scrolls the pane, and not the page.
   * @param {number} at
   * @param {boolean} centres
   */
  reveal(at, centres) {
    if (at < 0) return;
    const { offsetTop, offsetHeight } = this.elements[at];
    const { scrollTop, clientHeight } = this.list;
    const [least, most] = [
      offsetTop + 2 * offsetHeight - clientHeight,
      offsetTop - 2 * offsetHeight,
    ];
    const nearest = Math.max(least, Math.min(scrollTop, most));
    this.at = at;
    this.list.setAttribute("aria-activedescendant", this.elements[at].id);
    this.list.scrollTop = centres && nearest !== scrollTop ? (least + most) / 2 : nearest;
  }
}
