// The frame around the views, and the choice of view by the address.

/**
 * `under` is the tab of a view that has none.
 * @type {{name: string, title: string, draw: (route: Route) => HTMLElement, under?: string,
 *   needsTime?: boolean}[]}
 */
const VIEWS = [
  { name: "summary", title: "Summary", draw: summaryView },
  { name: "loops", title: "Loops", draw: loopsView },
  { name: "functions", title: "Functions", draw: functionsView },
  { name: "flame", title: "Flame graph", draw: flameView, needsTime: true },
  { name: "time", title: "Over time", draw: timeView, needsTime: true },
  { name: "threads", title: "Threads", draw: threadsView, needsTime: true },
  { name: "mix", title: "Mix", draw: mixView },
  { name: "roofline", title: "Roofline", draw: rooflineView, needsTime: true },
  { name: "loop", title: "Loop", draw: loopView, under: "loops" },
  { name: "code", title: "Code", draw: codeView, under: "functions" },
];

function logo() {
  return svg(
    "svg",
    { viewBox: "0 0 24 24", width: 22, height: 22, "aria-hidden": true },
    svg("path", { d: "M19.5 9A8 8 0 1 0 20 13.5M20.5 3.5V9.5H14.5" }),
  );
}

function start() {
  const tabs = VIEWS.filter((view) => !view.under && (isTimed || !view.needsTime));
  const links = tabs.map((view) => el("a", { href: `#/${view.name}` }, view.title));
  const main = el("main", { tabindex: -1 });
  const show = () => {
    const route = currentRoute();
    const view = VIEWS.find(({ name }) => name === route.view) || VIEWS[0];
    links.forEach((link, i) =>
      link.setAttribute(
        "aria-current",
        tabs[i].name === (view.under || view.name) ? "page" : "false",
      ),
    );
    document.title = `${report.session.command} · ${view.title}${view.name === "loop" ? ` ${route.argument}` : ""} · perfd`;
    main.replaceChildren(view.draw(route));
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  };

  document.body.append(
    el(
      "header.bar",
      el("a.brand", { href: "#/summary" }, logo(), "perfd"),
      el("nav", links),
      button("◐", toggleTheme, { title: "Light or dark (t)", "aria-label": "Light or dark" }),
      button("?", showKeys, { title: "Keys (?)", "aria-label": "Keys" }),
    ),
    main,
    el(
      "footer",
      `Recorded ${data.started}. Written by perfd ${data.version}. `,
      data.holds_source ? "This file holds source code." : "This file holds no source code.",
    ),
  );
  addEventListener("hashchange", show);
  addEventListener("keydown", (event) =>
    followKey(
      event,
      tabs.map((view) => `#/${view.name}`),
    ),
  );
  show();
}

start();
