// The loop tree, and the list of functions.

/** @param {Measure | null} measure */
function measuredValue(measure) {
  return measure && measure.value;
}

/** @returns {Column<Loop>[]} */
function loopColumns() {
  return [
    { title: "Loop", key: (loop) => loop.id, cell: (loop) => loopLink(loop.id) },
    {
      title: "Self",
      kind: "number",
      help: `${WEIGHT} in its own code`,
      key: (loop) => loop.self,
      cell: (loop) => shareCell(loop.self),
    },
    {
      title: "Nest",
      kind: "number",
      help: "With the loops inside it",
      key: (loop) => loop.nest,
      cell: (loop) => formatShare(loop.nest),
    },
    {
      title: "Total",
      kind: "number",
      help: "With the functions that they call too",
      key: (loop) => loop.total,
      cell: (loop) => formatShare(loop.total),
    },
    {
      title: "Source",
      kind: "wide",
      key: (loop) => loop.place,
      cell: (loop) => el("span.name", { title: loop.place }, loop.place),
    },
    {
      title: "Function",
      kind: "wide",
      key: (loop) => loop.short_function,
      cell: (loop) => functionLink(loop.source_function, loop.short_function, loop.code),
    },
    {
      title: "Vector",
      kind: "number",
      help: "The part of its instructions that are vectorized",
      key: (loop) => loop.vectorization,
      cell: (loop) => formatRatio(loop.vectorization),
    },
    {
      title: "Trips",
      kind: "number",
      help: "Measured iterations for each entry",
      key: (loop) => measuredValue(loop.trips),
      cell: (loop) => isTelling(loop.trips) && loop.trips && formatFigure(loop.trips.value),
    },
    {
      title: "Cycles/iter",
      kind: "number",
      help: "Measured cycles for an iteration",
      key: (loop) => measuredValue(loop.cycles_per_iteration),
      cell: ({ cycles_per_iteration: cycles }) => isTelling(cycles) && measureCell(cycles),
    },
    {
      title: "Bound",
      help: "The modelled cycles below which an iteration cannot go, and what sets them",
      key: (loop) => loop.bound && loop.bound.cycles,
      cell: ({ bound }) =>
        bound && [el("span.cycles", bound.cycles.toFixed(1)), el("span.faint", bound.name)],
    },
  ];
}

/** @returns {Column<SampledFunction>[]} */
function functionColumns() {
  return [
    {
      title: "Function",
      kind: "wide",
      key: (item) => item.short_name,
      cell: (item) => functionLink(item.name, item.short_name, item.code),
    },
    {
      title: "Self",
      kind: "number",
      help: `${WEIGHT} in its own code`,
      key: (item) => item.self,
      cell: (item) => shareCell(item.self),
    },
    {
      title: "Total",
      kind: "number",
      help: "With the functions that it calls",
      key: (item) => item.total,
      cell: (item) => formatShare(item.total),
    },
    {
      title: "Source",
      key: (item) => item.file && formatLine(item.file, item.line),
      cell: (item) => el("span.name", { title: item.file }, formatLine(item.file, item.line)),
    },
    {
      title: "Module",
      key: (item) => fileName(item.module),
      cell: (item) => el("span.faint", { title: item.module }, fileName(item.module)),
    },
  ];
}

function loopsView() {
  return titled(
    "Loops",
    "Self is the share of a loop's own code. Nest adds the loops inside it, and Total what they call.",
    report.loops.length === 0
      ? nothing("No loops", "No sample fell in a known loop.")
      : browsableTable(loopColumns(), report.loops, {
          noun: "loop",
          sort: "Self",
          parent: (loop) => findLoop(loop.parent),
          text: (loop) =>
            `${loop.place} ${loop.source_function} ${loop.function} ${fileName(loop.module)} ${loop.bound ? loop.bound.name : ""}`,
        }),
  );
}

function functionsView() {
  return titled(
    "Functions",
    "The hot ones open as source beside assembly.",
    browsableTable(functionColumns(), report.functions, {
      noun: "function",
      sort: "Self",
      text: (item) => `${item.name} ${formatLine(item.file, null)} ${fileName(item.module)}`,
    }),
  );
}
