// A loop's control-flow graph, drawn in layers from its header down. Back edges go round the left.

/** @typedef {{node: GraphNode | null, above: Spot[], x: number, y: number}} Spot */

const NODE_WIDTH = 150;
const NODE_HEIGHT = 42;
const LAYER_HEIGHT = 70;
const SPOT_GAP = 36;
const EDGE_LANE = 14;
/** The widest graph that fits beside the figures. */
const NARROW_GRAPH = 560;

/**
 * Each node's layer, such that only edges that close a cycle go up.
 * @param {GraphNode[]} nodes
 */
function rankNodes(nodes) {
  /** @type {number[]} */
  const order = [];
  const seen = new Set();
  const visit = (/** @type {number} */ at) => {
    if (seen.has(at)) return;
    seen.add(at);
    nodes[at].successors.forEach(visit);
    order.unshift(at);
  };
  nodes.forEach((_, at) => visit(at));
  const ranks = nodes.map((_, at) => Number(at > 0));
  for (const from of order) {
    for (const to of nodes[from].successors) {
      if (to > 0 && order.indexOf(to) > order.indexOf(from))
        ranks[to] = Math.max(ranks[to], ranks[from] + 1);
    }
  }
  return ranks;
}

/**
 * Puts each spot as nearly under those that lead to it as its neighbours allow.
 * @param {Spot[]} layer
 */
function placeLayer(layer) {
  const mean = (/** @type {number[]} */ values) =>
    values.reduce((a, b) => a + b, 0) / values.length || 0;
  const wanted = (/** @type {Spot} */ spot) => mean(spot.above.map(({ x }) => x));
  let edge = -Infinity;
  for (const spot of layer.sort((a, b) => wanted(a) - wanted(b))) {
    const half = (spot.node ? NODE_WIDTH + SPOT_GAP : EDGE_LANE) / 2;
    spot.x = Math.max(wanted(spot), edge + half);
    edge = spot.x + half;
  }
  const drift = mean(layer.map((spot) => spot.x - wanted(spot)));
  for (const spot of layer) spot.x -= drift;
}

/**
 * An edge that skips layers gets a spot in each, so that it passes between nodes.
 * @param {GraphNode[]} nodes
 */
function layOutGraph(nodes) {
  const ranks = rankNodes(nodes);
  /** @type {Spot[][]} */
  const layers = Array.from({ length: Math.max(...ranks) + 1 }, () => []);
  const addSpot = (/** @type {GraphNode | null} */ node, /** @type {number} */ rank) => {
    /** @type {Spot} */
    const spot = { node, above: [], x: 0, y: rank * LAYER_HEIGHT };
    layers[rank].push(spot);
    return spot;
  };
  const spots = nodes.map((node, at) => addSpot(node, ranks[at]));
  const edges = nodes.flatMap((node, from) =>
    node.successors.map((to) => {
      const route = [spots[from]];
      for (let rank = ranks[from] + 1; rank < ranks[to]; rank++) route.push(addSpot(null, rank));
      route.push(spots[to]);
      if (ranks[to] > ranks[from]) route.slice(1).forEach((spot, i) => spot.above.push(route[i]));
      return { from: node, to: nodes[to], route, goesBack: ranks[to] <= ranks[from] };
    }),
  );
  layers.forEach(placeLayer);
  return {
    spots,
    edges,
    xs: layers.flat().map(({ x }) => x),
    height: layers.length * LAYER_HEIGHT,
  };
}

/** @param {Spot[]} route */
function forwardEdge(route) {
  return `M${route[0].x} ${route[0].y + NODE_HEIGHT}${route
    .slice(1)
    .map(({ node, x, y }, i) => {
      const middle = y - (LAYER_HEIGHT - NODE_HEIGHT) / 2;
      return `C${route[i].x} ${middle} ${x} ${middle - 4} ${x} ${y - 4}V${node ? y - 1 : y + NODE_HEIGHT}`;
    })
    .join("")}`;
}

/** @param {Spot[]} route @param {number} lane */
function backEdge([from, to], lane) {
  const [bottom, top] = [from.y + NODE_HEIGHT, to.y + NODE_HEIGHT / 2];
  return (
    `M${from.x - NODE_WIDTH / 3} ${bottom}q0 10 -10 10H${lane + 8}q-8 0 -8 -8V${top + 8}` +
    `q0 -8 8 -8H${to.x - NODE_WIDTH / 2 - 1}`
  );
}

/**
 * @param {GraphNode} node
 * @param {Spot} spot
 * @param {Loop} loop
 * @param {number} heat
 * @param {boolean} isOnPath
 */
function drawNode(node, { x, y }, loop, heat, isOnPath) {
  const box = { width: NODE_WIDTH, height: NODE_HEIGHT, rx: node.loop ? 16 : 6 };
  const code = loop.code === null ? null : `#/code/${loop.code}?at=${node.address}`;
  return svg(
    "a.node",
    {
      href: node.loop ? `#/loop/${node.loop}` : code,
      transform: `translate(${x - NODE_WIDTH / 2} ${y})`,
    },
    isOnPath && { class: "node taken" },
    svg("title", `${node.address}, ${formatShare(node.self)} ${OF_THE_WHOLE}`),
    svg("rect.base", box),
    svg("rect.heat", box, { "--heat": heat }),
    svg(
      "text.strong",
      { x: 10, y: 17 },
      node.loop ? `Loop ${node.loop}` : node.line ? `line ${node.line}` : node.address,
    ),
    svg(
      "text.strong",
      { x: NODE_WIDTH - 10, y: 17, "text-anchor": "end" },
      node.self > 0 && formatShare(node.self),
    ),
    svg("text", { x: 10, y: 33 }, formatPlural(node.instructions, "instruction")),
    node.exits && svg("path.edge.exit", { d: `M${NODE_WIDTH} ${NODE_HEIGHT / 2}h20` }),
  );
}

/** @param {Loop} loop @param {GraphNode[]} nodes @param {number} path The one to stress. */
function flowGraph(loop, nodes, path) {
  const { spots, edges, xs, height } = layOutGraph(nodes);
  const hottest = Math.max(...nodes.map((node) => node.self));
  const lane = Math.min(...xs) - NODE_WIDTH / 2 - 26;
  const width = Math.max(...xs) + NODE_WIDTH / 2 + 30 - lane;
  const isOnPath = (/** @type {GraphNode} */ node) => node.paths.includes(path);
  const onPath = spots.filter((spot) => spot.node && isOnPath(spot.node)).sort((a, b) => a.y - b.y);
  const isTaken = (/** @type {Spot[]} */ route) =>
    onPath.includes(route[0]) &&
    onPath[(onPath.indexOf(route[0]) + 1) % onPath.length] === route[route.length - 1];
  return el(
    width > NARROW_GRAPH ? "div.graph.wide" : "div.graph",
    { tabindex: 0 },
    svg(
      "svg",
      {
        width: width + 4,
        height: height + 4,
        viewBox: `${lane - 4} -22 ${width + 4} ${height + 14}`,
        role: "group",
        "aria-label": `Control flow of loop ${loop.id}`,
      },
      svg(
        "marker",
        {
          id: "arrow",
          viewBox: "0 0 8 8",
          refX: 7,
          refY: 4,
          markerWidth: 8,
          markerHeight: 8,
          markerUnits: "userSpaceOnUse",
          orient: "auto",
        },
        svg("path", { d: "M0 0L8 4L0 8z" }),
      ),
      svg("path.edge", { d: `M${spots[0].x} -20V-1` }),
      edges
        .sort((a, b) => Number(isTaken(a.route)) - Number(isTaken(b.route)))
        .map(({ route, goesBack }) =>
          svg(isTaken(route) ? "path.edge.taken" : "path.edge", {
            d: goesBack ? backEdge(route, lane) : forwardEdge(route),
          }),
        ),
      nodes.map((node, at) =>
        drawNode(node, spots[at], loop, Math.sqrt(node.self / hottest) || 0, isOnPath(node)),
      ),
    ),
  );
}
