// Source beside assembly. Choosing a row on one side marks the rows that go with it on the other.

/** @param {Code} code @param {number | null} place */
function inlineChain(code, place) {
  const chain = [];
  for (let at = place; at !== null; at = code.places[at][2]) chain.push(code.places[at]);
  return chain;
}

/** Stands for rows that are left out. */
function gap() {
  return el("div.gap", "⋯");
}

/** @param {string} text */
function instructionText(text) {
  const [mnemonic] = text.split(" ", 1);
  return el("code", el("b", mnemonic), text.slice(mnemonic.length).trimStart());
}

/** @param {Code} code @returns {Row[]} */
function assemblyRows(code) {
  const parents = new Map(code.loops.map((loop) => [loop.id, loop.parent]));
  return code.instructions.map(([address, text, place, loop, self, total, followsGap]) => {
    const chain = inlineChain(code, place);
    const [file, line] = chain[0] || [null, 0];
    const loops = [];
    for (let id = loop; id; id = parents.get(id) || null) loops.unshift(id);
    return {
      key: address,
      label: address.slice(2),
      self,
      total,
      loops,
      lines: chain.map((frame) => `${frame[0]}-${frame[1]}`),
      before: followsGap && gap(),
      content: [
        instructionText(text || "(not decoded)"),
        file !== null && line > 0 && el("small", formatLine(code.files[file].path, line)),
      ],
    };
  });
}

/**
 * Versions of a loop span the same lines; the hottest stands for them.
 * @param {CodeLoop[]} loops
 */
function distinctSpans(loops) {
  const sorted = [...loops].sort(
    (a, b) => a.first_line - b.first_line || b.last_line - a.last_line || a.id - b.id,
  );
  return sorted.filter(
    (loop, i) =>
      i === 0 ||
      loop.first_line !== sorted[i - 1].first_line ||
      loop.last_line !== sorted[i - 1].last_line,
  );
}

/**
 * @param {Code} code @param {(loop: CodeLoop) => boolean} hasLoop
 * @param {(file: number, line: number) => boolean} hasLine @returns {Row[]}
 */
function sourceRows(code, hasLoop, hasLine) {
  return code.files.flatMap(({ path, note, lines: allLines }, file) => {
    const lines = allLines.filter(([line]) => hasLine(file, line));
    const loops = distinctSpans(code.loops.filter((loop) => loop.file === file && hasLoop(loop)));
    const heading = el(
      "div.file",
      el("strong", { title: path }, fileName(path)),
      note && el("span", { title: note }, note),
    );
    return lines.map(([line, self, total, text], i) => ({
      key: `${file}-${line}`,
      lines: [`${file}-${line}`],
      label: line ? String(line) : "",
      self,
      total,
      loops: loops
        .filter((loop) => loop.first_line <= line && line <= loop.last_line)
        .map((loop) => loop.id),
      before: i === 0 ? heading : text !== null && lines[i - 1][0] !== line - 1 && gap(),
      content: [line ? el("code", text) : el("code.faint", "(code that has no line)")],
    }));
  });
}

/** @param {Row[]} source @param {Row[]} assembly */
function linkedPanes(source, assembly) {
  /** @type {Pane} */
  const left = new Pane("Source", source, ({ key }) => {
    const isFromLine = (/** @type {Row} */ row) => row.lines.includes(key);
    right.mark(isFromLine, "linked");
    right.reveal(right.findHottest(isFromLine), true);
    remember({ at: key });
  });
  /** @type {Pane} */
  const right = new Pane("Assembly", assembly, ({ key, lines }) => {
    const found = lines.map((line) => source.findIndex((row) => row.key === line));
    left.mark((row) => lines.includes(row.key), "linked");
    left.reveal(Math.min(...found.filter((at) => at >= 0), source.length - 1), true);
    remember({ at: key });
  });
  const element = el("div.panes", source.length > 0 && left.element, right.element);
  // Rows have no position until the view is in the document.
  queueMicrotask(() => {
    for (const pane of [left, right])
      pane.reveal(
        pane.findHottest(() => true),
        true,
      );
    for (const pane of [left, right]) {
      const at = pane.rows.findIndex((row) => row.key === setting("at"));
      pane.reveal(at, true);
      if (at >= 0) pane.choose(at);
    }
  });
  return element;
}

/** @param {Code} code @param {number} id */
function loopCode(code, id) {
  const all = assemblyRows(code);
  const assembly = all.filter((row) => row.loops.includes(id));
  all.forEach((row, i) => {
    if (row === assembly[0]) row.before = false;
    else if (i > 0 && row.loops.includes(id) && !all[i - 1].loops.includes(id)) row.before = gap();
  });
  const inside = new Set(assembly.flatMap((row) => row.loops.slice(row.loops.indexOf(id))));
  const used = new Set(assembly.flatMap((row) => row.lines));
  const span = code.loops.find((loop) => loop.id === id);
  for (const row of assembly) row.loops = row.loops.filter((loop) => inside.has(loop));
  return linkedPanes(
    sourceRows(
      code,
      (loop) => inside.has(loop.id),
      (file, line) =>
        used.has(`${file}-${line}`) ||
        (span !== undefined &&
          span.file === file &&
          span.first_line - 2 <= line &&
          line <= span.last_line + 2),
    ),
    assembly,
  );
}

/** @param {Route} route */
function codeView({ argument }) {
  const code = data.code[Number(argument)];
  if (!code) return nothing("No such function", "This page does not hold its code.");
  const item = report.functions[code.function];
  const source = sourceRows(
    code,
    (loop) => loopsById.has(loop.id),
    () => true,
  );
  const facts = [
    `${formatShare(item.self)} ${OF_THE_WHOLE}`,
    item.total !== null && `${formatShare(item.total)} with what it calls`,
    fileName(item.module),
    source.length === 0 && "no line information",
    item.name !== item.short_name && item.name,
  ];
  return fill(
    titled(
      item.short_name,
      facts.filter(Boolean).join(" · "),
      el("section.card.flush", linkedPanes(source, assemblyRows(code))),
    ),
    ["tall"],
    [],
  );
}
