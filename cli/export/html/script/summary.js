// The first view: what was profiled, what to change, and where the time went.

const SUMMARY_ROWS = 8;

/** @param {Recording} lines */
function recordedNotes(lines) {
  return lines
    .filter((runs) => runs.length > 0)
    .map((runs) =>
      el(
        "p",
        { class: runs[0][0] === "warm" ? "warning" : "faint" },
        runs.map(([, text]) => text),
      ),
    );
}

/** @param {number | null} gain @param {Advice} advice @param {string} whose */
function gainBadge(gain, advice, whose) {
  const lead = { model: "about", ceiling: "at most", guess: "perhaps" }[advice.gain_basis || "model"];
  return gain
    ? el(
        "div.gain",
        el("small", lead),
        el("strong", `${gain.toFixed(gain < 2 ? 2 : 1)}×`),
        el("small", whose),
      )
    : el("div.gain.unknown", el("strong", "?"), el("small", "gain unknown"));
}

function adviceCard() {
  const items = report.advice.map((advice) => {
    const loop = findLoop(advice.loop);
    return el(
      "li",
      gainBadge(advice.job_gain, advice, "whole job"),
      el(
        "div",
        loop &&
          el(
            "p.where",
            loopLink(loop.id),
            el(
              "span.faint",
              `${loop.place} in ${loop.short_function}, ${formatShare(loop.nest)} ${OF_THE_WHOLE}`,
            ),
          ),
        el("p", advice.text),
      ),
    );
  });
  return card(
    "What to change",
    items.length > 0 && "Each gain is an estimate, for that change alone.",
    items.length > 0
      ? el("ol.advice", items)
      : el(
          "p.faint",
          "No change was found that would gain much. Each loop's page says what limits it.",
        ),
  );
}

function hotLoopsCard() {
  const verdict = colouredLoops.length > 0 && colouredLoops[0].verdict;
  return card(
    "Hot loops",
    el("a", { href: "#/loops" }, "All loops"),
    stackedLoops(
      colouredLoops.map((loop) => [loop.id, loop.self]),
      OF_THE_WHOLE,
    ),
    plainTable(
      loopColumns().filter(({ title }) => title !== "Total"),
      colouredLoops,
    ),
    verdict &&
      el("p.verdict", loopLink(colouredLoops[0].id), " ", verdict.replace(/^The loop /, "")),
  );
}

function categoriesCard() {
  const titles = new Map(
    Object.entries({
      binary: "The program",
      mpi: "MPI",
      openmp: "OpenMP",
      pthread: "pthreads",
      math: "Math library",
      memory: "Allocation",
      string: "String functions",
      io: "I/O",
      system: "System",
      others: "Other libraries",
    }),
  );
  return card(
    `${WEIGHT} by kind of code`,
    null,
    barChart(
      Object.entries(report.summary.categories)
        .filter(([, share]) => share > 0)
        .sort((a, b) => b[1] - a[1])
        .map(([kind, value]) => ({
          label: titles.get(kind) || kind,
          value,
          text: formatShare(value),
        })),
      1,
    ),
  );
}

function potentialCard() {
  const titles = new Map(
    Object.entries({
      no_scalar_integer: "Without scalar integer work",
      fp_vectorized: "Floating point vectorized",
      fully_vectorized: "Fully vectorized",
    }),
  );
  const potential = report.summary.potential;
  return (
    potential &&
    card(
      "If the loops were rewritten",
      "Modelled, for the whole job",
      plainTable(
        [
          { title: "Rewrite", cell: ([kind]) => titles.get(kind) || kind },
          { title: "Gain", kind: "number", cell: ([, { gain }]) => `${gain.toFixed(2)}×` },
          {
            title: "Loops for 80% of it",
            kind: "number",
            cell: ([, item]) => String(item.loops_for_80_percent || "–"),
          },
        ],
        Object.entries(potential),
      ),
    )
  );
}

function libraryCallsCard() {
  const calls = report.library_calls.filter((call) => call.total >= 0.005).slice(0, SUMMARY_ROWS);
  return (
    calls.length > 0 &&
    card(
      "Calls into libraries",
      "The lines that cause time elsewhere",
      plainTable(
        [
          { title: "Total", kind: "number", cell: (call) => shareCell(call.total) },
          {
            title: "Callee",
            kind: "wide",
            cell: (call) => el("span.name", { title: call.callee }, call.callee),
          },
          {
            title: "From",
            kind: "wide",
            cell: (call) => formatLine(call.file, call.line) || call.function,
          },
          {
            title: "In",
            key: (call) => call.loop,
            cell: (call) => call.loop !== null && loopLink(call.loop),
          },
        ],
        calls,
      ),
    )
  );
}

function summaryView() {
  const [title, sampling, ...warnings] = data.heading.map((runs) =>
    runs.map(([, text]) => text).join(""),
  );
  const view = titled(
    report.session.command,
    `${title}. ${sampling.replace(/\.$/, "")}.`,
    warnings.map((text) => el("p.warning", text)),
  );
  if (report.samples === 0) return view;
  const functionTitles = ["Function", "Self", "Total"];
  return fill(
    view,
    [],
    [
      el(
        "div.tiles",
        report.cpu_seconds === null
          ? tile("Instructions", formatFigure(report.samples), "counted exactly")
          : tile(
              "CPU time",
              formatSeconds(report.cpu_seconds),
              `${formatPlural(report.threads.length, "thread")}, in ${formatSeconds(report.session.elapsed_seconds)}`,
            ),
        tile("In loops", formatShare(report.in_loops), OF_THE_WHOLE),
        tile("In innermost loops", formatShare(report.in_innermost_loops), OF_THE_WHOLE),
        tile("Vectorized", formatRatio(report.vectorized), `${OF_THE_WHOLE} in innermost loops`),
      ),
      adviceCard(),
      colouredLoops.length > 0 && hotLoopsCard(),
      el(
        "div.columns",
        card(
          "Hot functions",
          el("a", { href: "#/functions" }, "All functions"),
          plainTable(
            functionColumns().filter((column) => functionTitles.includes(column.title)),
            report.functions.filter((item) => item.self > 0).slice(0, SUMMARY_ROWS),
          ),
        ),
        card(
          "Modules",
          null,
          barChart(
            report.modules.slice(0, SUMMARY_ROWS).map((module) => ({
              label: el("span", { title: module.path }, fileName(module.path)),
              value: module.self,
              text: formatShare(module.self),
            })),
            1,
          ),
        ),
        categoriesCard(),
        potentialCard(),
      ),
      data.ranks.length > 0 && card("Ranks", null, recorded(data.ranks)),
      libraryCallsCard(),
      data.notes.length > 0 && card("Notes", null, recordedNotes(data.notes)),
    ],
  );
}
