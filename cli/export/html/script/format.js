// How figures are written: as on the text pages.

/** @param {number | null} share */
function formatShare(share) {
  if (share === null) return "";
  return share > 0 && share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}

/** @param {number | null} ratio */
function formatRatio(ratio) {
  return ratio === null ? "" : `${(100 * ratio).toFixed(0)}%`;
}

/** @param {number} count */
function formatCount(count) {
  return Math.round(count).toLocaleString("en-US");
}

/**
 * Three digits, as in 0.125, 31.4 or 2.51 G.
 * @param {number} value
 * @returns {string}
 */
function formatFigure(value) {
  const units = [" M", " G", " T", " P"];
  const unit = Math.min(Math.floor(Math.log10(value) / 3) - 2, units.length - 1);
  if (unit >= 0) return formatFigure(value / 1000 ** (unit + 2)) + units[unit];
  return value >= 100 ? formatCount(value) : String(Number(value.toPrecision(3)));
}

/** @param {number} seconds */
function formatSeconds(seconds) {
  return seconds > 0 && seconds < 1
    ? `${formatFigure(1000 * seconds)} ms`
    : `${formatFigure(seconds)} s`;
}

/**
 * A figure that may be off by more than half is not worth showing.
 * @param {Measure | null} measure
 */
function isTelling(measure) {
  return measure !== null && measure.error <= 0.5;
}

/** @param {Measure} measure */
function formatError(measure) {
  return measure.error < 0.0005 ? "" : `±${formatShare(measure.error)}`;
}

/** @param {Measure} measure */
function describeMeasure(measure) {
  const how = measure.source === "exact" ? "counted exactly" : `from ${measure.source}`;
  return [formatError(measure), how].filter(Boolean).join(", ");
}

/** @param {number} count @param {string} noun */
function formatPlural(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} path */
function fileName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** @param {string | null} file @param {number | null} line */
function formatLine(file, line) {
  if (file === null) return "";
  const name = fileName(file) === "mod.rs" ? file.split("/").slice(-2).join("/") : fileName(file);
  return name + (line ? `:${line}` : "");
}
