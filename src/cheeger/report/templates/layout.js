// Points whose distances follow those in a graph, by stochastic descent on their stress (Zheng,
// Pawar and Goodman, 2019). It runs here because a community is laid out only when it is opened.
const EPOCHS = 20;
const ROOM = 0.45; // the least distance between points, as a share of that in an even grid

function pathLengths(n, links) {
  const around = Array.from({ length: n }, () => []);
  for (const { from, to, length } of links) {
    around[from].push([to, length]);
    around[to].push([from, length]);
  }
  return around.map((_, root) => {
    const lengths = new Float64Array(n).fill(Infinity);
    const rings = [[root]]; // lengths are small integers, so Dijkstra's queue is a list of rings
    lengths[root] = 0;
    for (let reach = 0; reach < rings.length; reach++) {
      for (const v of rings[reach] ?? []) {
        if (lengths[v] < reach) continue;
        for (const [u, length] of around[v]) {
          if (reach + length < lengths[u]) (rings[(lengths[u] = reach + length)] ??= []).push(u);
        }
      }
    }
    return lengths;
  });
}

// Return a point in the unit square for each of n nodes.
function layOut(n, links) {
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const lengths = pathLengths(n, links);
  const apart = 1 + Math.max(0, ...lengths.map((row) => Math.max(...row.filter(Number.isFinite))));
  const points = lengths.map(() => [random(), random()]);
  const pairs = Int32Array.from({ length: n * n }, (_, at) => at).filter((at) => at % n < (at - (at % n)) / n);
  for (let epoch = 0; epoch < EPOCHS; epoch++) {
    const step = apart ** 2 * (0.05 / apart ** 2) ** (epoch / (EPOCHS - 1));
    for (let left = pairs.length; left > 0; left--) {
      const at = Math.floor(random() * left);
      const pair = pairs[at];
      [pairs[at], pairs[left - 1]] = [pairs[left - 1], pair];
      const [u, v] = [Math.floor(pair / n), pair % n];
      const wanted = Math.min(lengths[u][v], apart);
      relax(points[u], points[v], wanted, Math.min(step / wanted ** 2, 1));
    }
  }
  return fitted(separated(fitted(points)));
}

// Push apart the points that would hide one another.
function separated(points) {
  const least = ROOM / Math.sqrt(points.length);
  for (let epoch = 0; epoch < EPOCHS; epoch++) {
    points.forEach((p, at) => {
      for (let other = 0; other < at; other++) {
        const q = points[other];
        if (Math.abs(p[0] - q[0]) < least && Math.hypot(p[0] - q[0], p[1] - q[1]) < least) relax(p, q, least, 1);
      }
    });
  }
  return points;
}

// Move two points a share of the way to the wanted distance.
function relax(p, q, wanted, share) {
  const [dx, dy] = [p[0] - q[0], p[1] - q[1]];
  const move = (share * (1 - wanted / (Math.hypot(dx, dy) || 1))) / 2;
  p[0] -= move * dx;
  p[1] -= move * dy;
  q[0] += move * dx;
  q[1] += move * dy;
}

// Scale points into the unit square.
function fitted(points) {
  const ranges = [0, 1].map((axis) => [Math.min, Math.max].map((end) => end(...points.map((p) => p[axis]))));
  const span = Math.max(...ranges.map(([low, high]) => high - low)) || 1;
  return points.map((p) => ranges.map(([low, high], axis) => 0.5 + (p[axis] - (low + high) / 2) / span));
}
