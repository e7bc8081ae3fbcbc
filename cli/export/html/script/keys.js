// The keys that work in every view, and the dialog that lists them.

/** How many rows a key moves by. */
const KEY_STEPS = new Map([
  ["ArrowDown", 1],
  ["j", 1],
  ["ArrowUp", -1],
  ["k", -1],
  ["PageDown", 20],
  ["PageUp", -20],
  ["End", Infinity],
  ["Home", -Infinity],
]);

const KEY_HELP = [
  ["1 … 8", "Go to a view"],
  ["j  k", "Next and previous row, or line of code"],
  ["Enter", "Open it"],
  ["[  ]", "Previous and next loop, on a loop's page"],
  ["/", "Search"],
  ["Tab", "Next control, or from source to assembly"],
  ["← ↑ ↓ →", "Move about the flame graph"],
  ["t", "Light or dark"],
  ["?", "This list"],
];

/**
 * Such keys are the browser's.
 * @param {KeyboardEvent} event
 */
function hasModifier(event) {
  return event.ctrlKey || event.metaKey || event.altKey;
}

function toggleTheme() {
  const root = document.documentElement;
  root.dataset.theme = getComputedStyle(root).colorScheme === "dark" ? "light" : "dark";
}

function showKeys() {
  const dialog = document.createElement("dialog");
  fill(
    dialog,
    [],
    [
      el("h2", "Keys"),
      el(
        "dl",
        KEY_HELP.flatMap(([keys, meaning]) => [el("dt", el("kbd", keys)), el("dd", meaning)]),
      ),
      button("Close", () => dialog.close()),
    ],
  );
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

/** @param {Element | null | undefined} element */
function focusOn(element) {
  if (element instanceof HTMLElement) element.focus();
}

/** @param {number} step */
function stepRows(step) {
  const rows = [...document.querySelectorAll("main tbody tr, main .advice li")].filter((row) =>
    row.querySelector("a"),
  );
  const at = rows.findIndex((row) => row.contains(document.activeElement));
  const next = rows[Math.max(0, Math.min(at + step, rows.length - 1))];
  focusOn(
    next
      ? next.querySelector("a")
      : document.querySelector("main .pane, main .flames [tabindex='0']"),
  );
}

/** @param {number} step */
function stepLoops(step) {
  const { view, argument } = currentRoute();
  const next = report.loops[report.loops.findIndex(({ id }) => String(id) === argument) + step];
  if (view === "loop" && next) location.hash = `#/loop/${next.id}`;
}

/** @param {KeyboardEvent} event @param {string[]} tabs Their addresses. */
function followKey(event, tabs) {
  if (event.defaultPrevented || hasModifier(event) || document.querySelector("dialog")) return;
  if (event.target instanceof HTMLInputElement) {
    if (event.key === "Escape") event.target.blur();
    if (event.key !== "Enter" || event.target.type !== "search") return;
    event.preventDefault();
    stepRows(1);
    return;
  }
  const tab = tabs[Number(event.key) - 1];
  const action = tab
    ? () => {
        location.hash = tab;
      }
    : new Map([
        ["j", () => stepRows(1)],
        ["k", () => stepRows(-1)],
        ["]", () => stepLoops(1)],
        ["[", () => stepLoops(-1)],
        ["/", () => focusOn(document.querySelector("main input"))],
        ["t", toggleTheme],
        ["?", showKeys],
      ]).get(event.key);
  if (!action) return;
  event.preventDefault();
  action();
}
