// The roofline: each counted loop's speed on one core, under what that core can do.

const PLOT = { width: 1000, height: 470, left: 56, right: 16, top: 14, bottom: 46 };

/**
 * A scale over whole powers of two.
 * @param {number[]} values
 * @param {number} from
 * @param {number} to
 */
function logScale(values, from, to) {
  const low = Math.floor(Math.log2(Math.min(...values)) - 0.5);
  const high = Math.ceil(Math.log2(Math.max(...values)) + 0.5);
  const step = Math.ceil((high - low) / 12);
  return {
    low: 2 ** low,
    ticks: Array.from(
      { length: Math.floor((high - low) / step) + 1 },
      (_, i) => 2 ** (low + i * step),
    ),
    at: (/** @type {number} */ value) =>
      from + ((to - from) * (Math.log2(value) - low)) / (high - low),
  };
}

/** @typedef {ReturnType<typeof logScale>} Scale */

/** @param {Scale} x @param {Scale} y */
function rooflineGrid(x, y) {
  const [right, bottom] = [PLOT.width - PLOT.right, PLOT.height - PLOT.bottom];
  const label = (/** @type {number} */ value) => (value < 1 ? `1/${1 / value}` : String(value));
  return [
    ...x.ticks.flatMap((value) => [
      svg("path.grid", { d: `M${x.at(value)} ${PLOT.top}V${bottom}` }),
      svg("text", { x: x.at(value), y: bottom + 18, "text-anchor": "middle" }, label(value)),
    ]),
    ...y.ticks.flatMap((value) => [
      svg("path.grid", { d: `M${PLOT.left} ${y.at(value)}H${right}` }),
      svg("text", { x: PLOT.left - 8, y: y.at(value) + 4, "text-anchor": "end" }, label(value)),
    ]),
    svg(
      "text",
      { x: PLOT.width / 2, y: PLOT.height - 6, "text-anchor": "middle" },
      "Flop for each byte loaded or stored",
    ),
    svg(
      "text",
      { transform: `translate(12 ${bottom / 2}) rotate(-90)`, "text-anchor": "middle" },
      "GFLOP/s on one core",
    ),
  ];
}

/** @param {Ceiling} ceiling */
function formatCeiling(ceiling) {
  return `${formatFigure(ceiling.value)} ${ceiling.is_bandwidth ? "GB/s" : "GFLOP/s"}`;
}

/**
 * @param {Ceiling} ceiling
 * @param {number} peak
 * @param {number} bandwidth
 * @param {Scale} x
 * @param {Scale} y
 */
function drawCeiling(ceiling, peak, bandwidth, x, y) {
  const { value } = ceiling;
  const text = `${ceiling.name}, ${formatCeiling(ceiling)}`;
  if (!ceiling.is_bandwidth) {
    const right = PLOT.width - PLOT.right;
    return svg(
      "g",
      svg("title", ceiling.origin),
      svg("path.roof", {
        d: `M${x.at(Math.max(value / bandwidth, x.low))} ${y.at(value)}H${right}`,
      }),
      svg("text.strong", { x: right - 6, y: y.at(value) - 7, "text-anchor": "end" }, text),
    );
  }
  const first = Math.max(x.low, y.low / value);
  const [x1, y1, x2, y2] = [x.at(first), y.at(first * value), x.at(peak / value), y.at(peak)];
  const degrees = (Math.atan2(y2 - y1, x2 - x1) * 180) / Math.PI;
  return svg(
    "g",
    svg("title", ceiling.origin),
    svg("path.roof", { d: `M${x1} ${y1}L${x2} ${y2}` }),
    svg(
      "text.strong",
      { transform: `translate(${x1} ${y1}) rotate(${degrees})`, x: 24, y: -7 },
      text,
    ),
  );
}

/** @param {RoofPoint} point @param {Scale} x @param {Scale} y */
function drawPoint({ loop, intensity, gflops }, x, y) {
  const radius = 5 + 10 * Math.sqrt((findLoop(loop) || { self: 0 }).self);
  return svg(
    "a.point",
    { href: `#/loop/${loop}`, transform: `translate(${x.at(intensity)} ${y.at(gflops.value)})` },
    svg(
      "title",
      `${describeLoop(loop)}\n${formatFigure(gflops.value)} GFLOP/s at ${formatFigure(intensity)} flop/byte`,
    ),
    svg("circle", { r: radius, "--colour": loopColour(loop) }),
    svg("text.strong", { x: radius + 4, y: 4 }, String(loop)),
  );
}

/** @param {Ceiling[]} ceilings @param {RoofPoint[]} points */
function rooflineChart(ceilings, points) {
  const values = (/** @type {boolean} */ isBandwidth) =>
    ceilings.filter((ceiling) => ceiling.is_bandwidth === isBandwidth).map(({ value }) => value);
  const [peak, bandwidth] = [Math.max(...values(false)), Math.max(...values(true))];
  const x = logScale(
    [
      1 / 16,
      ...values(true).map((value) => (4 * peak) / value),
      ...points.map((point) => point.intensity),
    ],
    PLOT.left,
    PLOT.width - PLOT.right,
  );
  const y = logScale(
    [peak / 32, ...values(false), ...points.map((point) => point.gflops.value)],
    PLOT.height - PLOT.bottom,
    PLOT.top,
  );
  return svg(
    "svg.roofline",
    { viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "group", "aria-label": "Roofline" },
    rooflineGrid(x, y),
    ceilings.map((ceiling) => drawCeiling(ceiling, peak, bandwidth, x, y)),
    points.map((point) => drawPoint(point, x, y)),
  );
}

function rooflineView() {
  const { ceilings, points } = data.roofline;
  if (ceilings.length === 0) {
    return titled(
      "Roofline",
      null,
      nothing("No ceilings", "They need a model of the core, and its clock rate."),
    );
  }
  const [chart, origins] = [el("div"), el("div")];
  const draw = () => {
    const memory = Number(setting("memory"));
    const all =
      memory >= 0.01 && memory <= 1e5
        ? [
            ...ceilings,
            { name: "Memory", value: memory, is_bandwidth: true, origin: "Entered on this page." },
          ]
        : ceilings;
    chart.replaceChildren(rooflineChart(all, points));
    origins.replaceChildren(
      plainTable(
        [
          { title: "Ceiling", cell: (ceiling) => ceiling.name },
          { title: "For one core", kind: "number", cell: formatCeiling },
          { title: "Where it comes from", kind: "wide", cell: (ceiling) => ceiling.origin },
        ],
        all,
      ),
    );
  };
  draw();
  return titled(
    "Roofline",
    "Each point is a counted loop, sized by its time. Bytes are those that its instructions load and store, from whichever level.",
    el(
      "section.card",
      points.length === 0 &&
        el("p.warning", "There are no points: no loop with floating-point work could be counted."),
      chart,
    ),
    card(
      "Ceilings",
      null,
      origins,
      el(
        "label.toolbar",
        el(
          "span.faint",
          "perfd does not measure memory's bandwidth. To draw it, enter GB/s for one core:",
        ),
        field({ type: "number", min: 0, step: "any" }, setting("memory"), (memory) => {
          remember({ memory });
          draw();
        }),
      ),
    ),
    points.length > 0 &&
      card(
        "Loops",
        "From measured iterations",
        plainTable(
          [
            { title: "Loop", cell: (point) => loopLink(point.loop) },
            {
              title: "Source",
              kind: "wide",
              cell: (point) => el("span.name", (findLoop(point.loop) || { place: "" }).place),
            },
            { title: "Flop/byte", kind: "number", cell: (point) => formatFigure(point.intensity) },
            { title: "GFLOP/s", kind: "number", cell: (point) => measureCell(point.gflops) },
            { title: "GB/s", kind: "number", cell: (point) => measureCell(point.gigabytes) },
          ],
          points,
        ),
      ),
  );
}
