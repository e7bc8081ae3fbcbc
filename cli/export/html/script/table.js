// Tables, plain or with sorting, search and nesting.

/**
 * @template T
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: T) => Child | Child[]} cell
 * @property {(row: T) => number | string | null} [key] What it is sorted by.
 * @property {string} [kind] "number" or "wide".
 * @property {string} [help]
 */

/**
 * @template T
 * @typedef {object} Browsing
 * @property {string} noun
 * @property {string} sort The title of the column that it begins sorted by.
 * @property {(row: T) => string} text What search looks in.
 * @property {(row: T) => T | null} [parent]
 */

const FIRST_ROWS = 200;

/**
 * A share, over a bar of that length.
 * @param {number | null} share
 */
function shareCell(share) {
  return share === null
    ? null
    : el(share > 0 ? "span.share" : "span.share.faint", { "--share": share }, formatShare(share));
}

/** @param {Measure | null} measure */
function measureCell(measure) {
  return (
    measure &&
    el(
      "span",
      { title: describeMeasure(measure) },
      formatFigure(measure.value),
      " ",
      el("small.faint", formatError(measure)),
    )
  );
}

/** @template T @param {Column<T>[]} columns @param {T} row @param {number} [depth] */
function tableRow(columns, row, depth = 0) {
  return el(
    "tr",
    { "--depth": Math.min(depth, 8) },
    depth > 0 && { class: "nested" },
    columns.map((column) => el("td", { class: column.kind || null }, column.cell(row))),
  );
}

/** @template T @param {Column<T>} column @param {Part[]} parts */
function tableHeading(column, ...parts) {
  return el(
    "th",
    { scope: "col", class: column.kind || null, title: column.help || null },
    ...parts,
  );
}

/**
 * Drops the columns that can be sorted and hold nothing.
 * @template T
 * @param {Column<T>[]} columns
 * @param {T[]} rows
 */
function filledColumns(columns, rows) {
  return columns.filter(
    ({ key }) => !key || rows.length === 0 || rows.some((row) => key(row) !== null),
  );
}

/** @template T @param {Column<T>[]} allColumns @param {T[]} rows */
function plainTable(allColumns, rows) {
  const columns = filledColumns(allColumns, rows);
  return el(
    "div.scroller",
    el(
      "table",
      el(
        "thead",
        el(
          "tr",
          columns.map((column) => tableHeading(column, column.title)),
        ),
      ),
      el(
        "tbody",
        rows.map((row) => tableRow(columns, row)),
      ),
    ),
  );
}

/**
 * What is unknown comes last either way.
 * @template T
 * @param {Column<T>} column
 * @param {boolean} ascending
 */
function rowOrder({ key = () => null }, ascending) {
  return (/** @type {T} */ a, /** @type {T} */ b) => {
    const [left, right] = [key(a), key(b)];
    if (left === null || right === null) return Number(left === null) - Number(right === null);
    const order =
      typeof left === "number"
        ? left - Number(right)
        : left.localeCompare(String(right), "en", { numeric: true });
    return ascending ? order : -order;
  };
}

/**
 * Puts sorted rows under their ancestors, which are added. A nest stands where its first row did.
 * @template T @param {T[]} rows @param {(row: T) => T | null} parent
 */
function nestRows(rows, parent) {
  /** @type {Map<T | null, T[]>} */
  const children = new Map();
  const seen = new Set();
  for (const first of rows) {
    for (let /** @type {T | null} */ row = first; row && !seen.has(row); row = parent(row)) {
      const siblings = children.get(parent(row)) || [];
      seen.add(row);
      siblings.push(row);
      children.set(parent(row), siblings);
    }
  }
  /** @param {T | null} owner @param {number} depth @returns {[T, number][]} */
  const below = (owner, depth) =>
    (children.get(owner) || []).flatMap((row) => [
      /** @type {[T, number]} */ ([row, depth]),
      ...below(row, depth + 1),
    ]);
  return below(null, 0);
}

/**
 * @template T
 * @param {Column<T>[]} allColumns
 * @param {T[]} rows
 * @param {Browsing<T>} browsing
 */
function browsableTable(allColumns, rows, browsing) {
  const columns = filledColumns(allColumns, rows);
  const titleIs = (/** @type {string} */ title) => columns.find((column) => column.title === title);
  let sorted = titleIs(setting("sort")) || titleIs(browsing.sort) || columns[0];
  let ascending = setting("order") === "up";
  let limit = FIRST_ROWS;
  const body = el("tbody");
  const count = el("span.faint", { role: "status" });
  const more = button("Show all", () => {
    limit = Infinity;
    draw();
  });
  const headings = columns.map((column) =>
    tableHeading(column, column.key ? button(column.title, () => sortBy(column)) : column.title),
  );

  /** @param {Column<T>} column */
  function sortBy(column) {
    ascending = column === sorted ? !ascending : column.kind !== "number";
    sorted = column;
    remember({ sort: column.title, order: ascending ? "up" : "" });
    draw();
  }

  function draw() {
    const query = setting("q");
    const found = rows.filter((row) => matches(browsing.text(row), query));
    const parent = (!setting("flat") && browsing.parent) || (() => null);
    const shown = nestRows(found.sort(rowOrder(sorted, ascending)), parent);
    const order = ascending ? "ascending" : "descending";
    headings.forEach((heading, i) =>
      heading.setAttribute("aria-sort", columns[i] === sorted ? order : "none"),
    );
    body.replaceChildren(
      ...shown.slice(0, limit).map(([row, depth]) => tableRow(columns, row, depth)),
    );
    count.textContent =
      (query && `${formatCount(found.length)} of `) + formatPlural(rows.length, browsing.noun);
    more.hidden = shown.length <= limit;
  }

  const nests = button(
    "Nest",
    () => {
      remember({ flat: setting("flat") ? "" : "1" });
      nests.setAttribute("aria-pressed", String(!setting("flat")));
      draw();
    },
    { "aria-pressed": !setting("flat"), title: "Show each loop under the loops around it" },
  );
  draw();
  return el(
    "section.card",
    el(
      "div.toolbar",
      searchBox(`Search ${browsing.noun}s`, setting("q"), (q) => {
        remember({ q });
        draw();
      }),
      Boolean(browsing.parent) && nests,
      count,
    ),
    el("div.scroller", el("table", el("thead", el("tr", headings)), body)),
    more,
  );
}
