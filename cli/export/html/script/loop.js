// One loop: what limits it, its bounds beside what was measured, its ports, graph and code.

/** A graph with no more takes the room of one chart. */
const FEW_NODES = 3;

/** @param {string} label @param {Measure | null} measure */
function measureTile(label, measure) {
  return measure
    ? tile(label, formatFigure(measure.value), describeMeasure(measure))
    : tile(label, "–", "not measured");
}

/** @param {Loop} loop @param {LoopPath} path */
function boundsCard(loop, path) {
  const { front_end: frontEnd, dispatch, divide, recurrence } = path.bounds;
  const bounds = Object.entries({
    "Front end": frontEnd,
    Ports: dispatch,
    Divider: divide,
    Recurrence: recurrence,
  });
  const greatest = Math.max(...Object.values(path.bounds));
  const measured = loop.cycles_per_iteration;
  const hasInnerLoops = loop.level === "outermost" || loop.level === "in-between";
  /** @type {(label: string, value: number, kind: string) => Bar} */
  const bar = (label, value, kind) => ({ label, value, kind, text: value.toFixed(2) });
  const remark = !measured
    ? "Its iterations were not counted, so there are no measured cycles."
    : hasInnerLoops
      ? "The measured cycles, above, include the inner loops; the model's do not."
      : `The model takes data to be in L1 and branches to be predicted. Measured: ${describeMeasure(measured)}.`;
  return card(
    "Cycles for an iteration",
    "Four lower bounds, the model, and the run",
    barChart([
      ...bounds.map(([label, value]) => bar(label, value, value === greatest ? "limit" : "muted")),
      bar("Modelled", path.cycles, "modelled"),
      ...(measured && !hasInnerLoops ? [bar("Measured", measured.value, "measured")] : []),
    ]),
    loop.beats_bound &&
      el("p.warning", "It ran faster than its bound, so the model is wrong here."),
    el("p.faint", remark),
  );
}

/** @param {LoopPath} path */
function portsCard(path) {
  const ports = Object.entries(path.ports);
  const greatest = Math.max(...Object.values(path.bounds));
  return card(
    "Port pressure",
    `Busy cycles, of the ${path.cycles.toFixed(2)} modelled for ${data.core}`,
    el(
      "div.ports",
      ports.map(([port, cycles]) =>
        el(
          "div",
          { title: `${port}: ${cycles.toFixed(2)} cycles` },
          el("small", cycles.toFixed(1)),
          el(
            "span.track",
            el("i", {
              class: cycles > 0.99 * greatest ? "limit" : "muted",
              "--share": cycles / path.cycles,
            }),
          ),
          el("small", port),
        ),
      ),
    ),
    el(
      "p.faint",
      `${formatPlural(path.instructions, "instruction")}, ${formatPlural(path.uops, "uop")}, ` +
        `${path.flop} flop, ${path.bytes_loaded} bytes loaded and ${path.bytes_stored} stored.`,
    ),
  );
}

/** @param {LoopPath} path */
function chainCard(path) {
  return (
    path.chain.length > 1 &&
    path.bounds.recurrence >= Math.max(...Object.values(path.bounds)) &&
    card(
      "Critical recurrence",
      "Each of these waits for the one before",
      plainTable(
        [
          { title: "Cycles", kind: "number", cell: (link) => String(link.latency) },
          { title: "Instruction", kind: "wide", cell: (link) => instructionText(link.text) },
          { title: "", cell: (link) => link.through_memory && el("span.faint", "through memory") },
        ],
        path.chain,
      ),
    )
  );
}

/** @param {Loop} loop @param {LoopPage} page */
function analysisCards(loop, page) {
  const holder = el("div.rows");
  const choices = page.paths.map((path, i) =>
    button(
      `Path ${i + 1}${path.share === undefined ? "" : ` · ${formatRatio(path.share)}`}`,
      () => {
        remember({ path: String(i + 1) });
        draw(i);
      },
    ),
  );
  /** @param {number} chosen */
  function draw(chosen) {
    const path = page.paths[chosen];
    choices.forEach((choice, i) => choice.setAttribute("aria-pressed", String(i === chosen)));
    const figures = path ? [boundsCard(loop, path), portsCard(path), chainCard(path)] : [];
    const graph = page.graph.length > 0 && flowGraph(loop, page.graph, chosen);
    const graphCard =
      graph &&
      card(
        "Control flow",
        page.graph_is_partial ? "Only the blocks of its hot paths" : "Dashed arrows leave the loop",
        graph,
      );
    if (graph && graph.classList.contains("wide")) {
      holder.replaceChildren(el("div.rows", el("div.columns", figures), graphCard));
    } else {
      const isTall = page.graph.length > FEW_NODES && figures.length > 0;
      holder.replaceChildren(
        el("div.columns", isTall ? el("div.rows", figures) : figures, graphCard),
      );
    }
  }
  const asked = Number(setting("path")) - 1;
  draw(page.paths[asked] ? asked : 0);
  return [
    loop.path_count > 1 &&
      choices.length > 0 &&
      el(
        "div.toolbar",
        choices,
        el("span.faint", `of ${formatFigure(loop.path_count)} paths; shares are estimated`),
      ),
    holder,
  ];
}

/** @param {Loop} loop */
function relativesLine(loop) {
  const inner = report.loops.filter((other) => other.parent === loop.id).slice(0, COLOURED_LOOPS);
  const { role, main } = loop.version;
  return el(
    "p.where",
    loop.place,
    el("span.faint", "in"),
    functionLink(loop.source_function, loop.short_function, loop.code),
    el("span.chip", loop.level),
    loop.parent !== null && [el("span.faint", "inside"), loopLink(loop.parent)],
    inner.length > 0 && [el("span.faint", "around"), ...inner.map((other) => loopLink(other.id))],
    main !== null && main !== loop.id && [el("span.faint", `${role} of`), loopLink(main)],
  );
}

/** @param {Route} route */
function loopView({ argument }) {
  const loop = findLoop(Number(argument));
  if (!loop)
    return nothing("No such loop", "This page has only the loops that were seen to run.");
  const view = titled(
    `Loop ${loop.id}`,
    null,
    el(
      "div.tiles",
      tile(
        "Self",
        formatShare(loop.self),
        `nest ${formatShare(loop.nest)}` +
          (loop.total === null ? "" : `, total ${formatShare(loop.total)}`),
      ),
      measureTile("Cycles/iteration", loop.cycles_per_iteration),
      loop.bound && tile("Bound", loop.bound.cycles.toFixed(1), `${loop.bound.name}, modelled`),
      measureTile("Trips", loop.trips),
      Boolean(measuredValue(loop.gflop_per_second)) &&
        measureTile("GFLOP/s on a core", loop.gflop_per_second),
      loop.vectorization !== null &&
        tile("Vectorized", formatRatio(loop.vectorization), "of its instructions"),
    ),
    Boolean(loop.verdict) &&
      card(
        "What limits it",
        null,
        el("p", loop.verdict),
        loop.advice.length > 0 &&
          el(
            "ol.advice",
            loop.advice.map((advice) =>
              el("li", gainBadge(advice.gain, advice, "this loop"), el("p", advice.text)),
            ),
          ),
      ),
    loop.code !== null && el("section.card.flush", loopCode(data.code[loop.code], loop.id)),
    loop.page
      ? analysisCards(loop, loop.page)
      : el(
          "p.faint",
          `Only the hottest loops are analysed in this page; "perfd loop ${loop.id}" shows this one.`,
        ),
    loop.page &&
      loop.page.text.length > 0 &&
      el("details.card", el("summary", "Every figure of the analysis"), recorded(loop.page.text)),
  );
  view.children[0].append(relativesLine(loop));
  return view;
}
