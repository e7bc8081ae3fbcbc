// The hot loops' shares over time, and across threads.

const FIRST_THREADS = 16;

/** @param {LoopSeries[]} series */
function colouredSeries(series) {
  return series.filter(({ loop }) => colouredLoops.some(({ id }) => id === loop));
}

/** @param {number[]} values @param {string} colour @param {(at: number) => string} describe */
function smallColumns(values, colour, describe) {
  const most = Math.max(...values);
  return el(
    "div.spark",
    { "--colour": colour },
    values.map((value, at) => el("i", { "--share": value / most || 0, title: describe(at) })),
  );
}

/**
 * @param {string} title
 * @param {(series: LoopSeries) => Child} chart
 * @param {LoopSeries[]} series
 */
function seriesTable(title, chart, series) {
  const loopOf = (/** @type {LoopSeries} */ { loop }) => /** @type {Loop} */ (findLoop(loop));
  return plainTable(
    [
      { title: "Loop", cell: ({ loop }) => loopLink(loop) },
      { title: "Source", cell: (row) => el("span.name", loopOf(row).place) },
      { title: "Self", kind: "number", cell: (row) => formatShare(loopOf(row).self) },
      { title: "Least", kind: "number", cell: ({ shares }) => formatShare(Math.min(...shares)) },
      { title: "Most", kind: "number", cell: ({ shares }) => formatShare(Math.max(...shares)) },
      { title, kind: "wide", cell: chart },
    ],
    series,
  );
}

function timeView() {
  const time = data.time;
  if (!time || time.cpu_seconds.length === 0) {
    return titled(
      "Over time",
      null,
      nothing("No history", "It is kept for all the threads of one sampled session together."),
    );
  }
  const width = time.bucket_seconds;
  const when = (/** @type {number} */ at) =>
    `from ${formatSeconds(at * width)} to ${formatSeconds((at + 1) * width)}`;
  const timeAxis = () =>
    axis(time.cpu_seconds.length * width, (value) => `${formatFigure(value)} s`);
  const series = colouredSeries(time.loops);
  return titled(
    "Over time",
    `Each column is ${formatSeconds(width)} of the run.`,
    card(
      "Share of the CPU time",
      null,
      el(
        "div.timeline",
        el(
          "div.scale",
          ["100%", "75%", "50%", "25%", "0%"].map((text) => el("span", text)),
        ),
        el(
          "div.buckets",
          time.cpu_seconds.map((seconds, at) =>
            seconds === 0
              ? el("div")
              : stackedLoops(
                  series.map(({ loop, shares }) => [loop, shares[at]]),
                  when(at),
                ),
          ),
        ),
        el("span"),
        timeAxis(),
      ),
      loopLegend(series.map(({ loop }) => loop)),
    ),
    card(
      "CPU time sampled",
      `At most ${formatSeconds(Math.max(...time.cpu_seconds))} in a column`,
      el(
        "div.timeline",
        el("span"),
        smallColumns(
          time.cpu_seconds,
          "var(--accent)",
          (at) => `${formatSeconds(time.cpu_seconds[at])} ${when(at)}`,
        ),
        el("span"),
        timeAxis(),
      ),
    ),
    time.loops.length > 0 &&
      card(
        "Each loop",
        "On its own scale",
        seriesTable(
          "Share over time",
          ({ loop, shares }) =>
            smallColumns(
              shares,
              loopColour(loop),
              (at) => `${formatShare(shares[at])} ${when(at)}`,
            ),
          time.loops,
        ),
      ),
  );
}

/** @param {number} from @param {number} to */
function threadBars(from, to) {
  const { cpu_seconds: seconds, loops } = data.threads;
  const series = colouredSeries(loops);
  return el(
    "dl.bars",
    seconds.slice(from, to).flatMap((own, i) => {
      const thread = report.threads[from + i];
      const stack = stackedLoops(
        series.map(({ loop, shares }) => [loop, shares[from + i]]),
        "of this thread's time",
      );
      return [
        el(
          "dt",
          { title: `process ${thread.pid}` },
          thread.name,
          " ",
          el("span.faint", String(thread.tid || "")),
        ),
        el(
          "dd",
          el(
            "div",
            el("div.sized", { "--share": thread.self / report.threads[0].self || 0 }, stack),
          ),
          el("span", report.cpu_seconds === null ? formatShare(thread.self) : formatSeconds(own)),
        ),
      ];
    }),
  );
}

function threadsView() {
  const { cpu_seconds: seconds, loops } = data.threads;
  const label = (/** @type {number} */ at) =>
    `${report.threads[at].name} ${report.threads[at].tid || ""}`;
  const others = report.threads.length - seconds.length;
  return titled(
    "Threads",
    others > 0
      ? `The busiest ${seconds.length}; ${formatCount(others)} more are left out.`
      : "Where each thread spent its time on a CPU.",
    card(
      "CPU time",
      null,
      threadBars(0, FIRST_THREADS),
      seconds.length > FIRST_THREADS &&
        el(
          "details",
          el("summary", `${seconds.length - FIRST_THREADS} more`),
          threadBars(FIRST_THREADS, Infinity),
        ),
      loopLegend(colouredSeries(loops).map(({ loop }) => loop)),
    ),
    loops.length > 0 &&
      seconds.length > 1 &&
      card(
        "Each loop",
        "Its share of each thread's time, the busiest thread first",
        seriesTable(
          "Share across threads",
          ({ loop, shares }) =>
            smallColumns(
              shares,
              loopColour(loop),
              (at) => `${formatShare(shares[at])} of ${label(at)}`,
            ),
          loops,
        ),
      ),
  );
}
