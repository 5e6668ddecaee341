"""Check a stored result in exact fractions, with the standard library alone.

    python check.py GRAPH.csv[.gz] RESULT.json

This follows docs/proofs/format.md and docs/proofs/modularity-format.md, and shares no code with
cheeger. It covers routing, draining, connectivity, second-moment and linear modularity
certificates. The graph has a header, and then a row `source,target[,weight]` for each edge; a
weight of 0 only names vertices.
The exit status is 0 if the result is valid, 1 if it is not, and 2 if its kind is not covered.
"""

import base64
import csv
import gzip
import hashlib
import json
import math
import struct
import sys
import zlib
from collections import Counter, defaultdict
from fractions import Fraction
from graphlib import TopologicalSorter
from itertools import accumulate, combinations
from pathlib import Path


def require(condition, complaint):
    if not condition:
        raise ValueError(complaint)


def number(record, field):
    return Fraction(record.get(f"{field}_fraction", record[field]))


def unpack(text, code):
    data = zlib.decompress(base64.b64decode(text, validate=True))
    return [item for (item,) in struct.iter_unpack(f"<{code}", data)]


def parts_of(labels):
    """The places that hold each label, in the order of the first."""
    parts = defaultdict(list)
    for place, label in enumerate(labels):
        parts[label].append(place)
    return list(parts.values())


class Graph:
    """`rows[v]` maps each neighbour of v, in increasing order, to the weight of the edge."""

    def __init__(self, labels, weight_of_pair):
        self.labels = sorted(labels, key=lambda text: (len(text), text))
        self.index = {text: v for v, text in enumerate(self.labels)}
        self.n = len(self.labels)
        self.weight_of_pair = weight_of_pair
        rows = [{} for _ in self.labels]
        for (a, b), w in weight_of_pair.items():
            rows[self.index[a]][self.index[b]] = rows[self.index[b]][self.index[a]] = w
        self.loops = [row.pop(v, 0) for v, row in enumerate(rows)]
        self.rows = [dict(sorted(row.items())) for row in rows]
        self.edges = [(u, v, w) for u, row in enumerate(self.rows) for v, w in row.items() if u < v]
        self.degrees = [sum(row.values()) + 2 * self.loops[v] for v, row in enumerate(rows)]
        self.weights = list(weight_of_pair.values())
        self.whole = all(w.denominator == 1 for w in self.weights)

    def induced(self, vertices):
        kept = {self.labels[v] for v in vertices}
        return Graph(kept, {p: w for p, w in self.weight_of_pair.items() if kept.issuperset(p)})

    def vertices(self, labels):
        return [self.index[str(label)] for label in labels]

    def components(self):
        """For each vertex, the first vertex of its component."""
        first = [None] * self.n
        for start in range(self.n):
            stack = [start]
            while stack:
                if first[v := stack.pop()] is None:
                    first[v] = start
                    stack.extend(self.rows[v])
        return first

    def fingerprint(self):
        weights = [w for row in self.rows for w in row.values()]
        integers = [0, *accumulate(map(len, self.rows)), *(v for row in self.rows for v in row)]
        data = json.dumps(self.labels).encode() + struct.pack(f"<{len(integers)}i", *integers)
        data += struct.pack(f"<{len(weights) + self.n}d", *weights, *self.loops)
        if self.whole and sum(self.weights) >= 2**52:
            data += json.dumps([list(map(int, weights)), list(map(int, self.loops))]).encode()
        return hashlib.sha256(data).hexdigest()[:32]


def read_graph(path, fingerprint):
    """The graph in the file, or that graph without its weights, as the fingerprint says."""
    opened = gzip.open if path.endswith(".gz") else open
    with opened(path, "rt", encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file)
    labels, weights = set(), {}
    for row in rows:
        a, b, text = [*row, "1"][:3]
        labels |= {a, b}
        pair, weight = (min(a, b), max(a, b)), Fraction(text)
        require(pair not in weights and weight >= 0, f"the edge {pair} is repeated or negative")
        if weight:
            weights[pair] = weight
    if any(w.denominator > 1 for w in weights.values()):
        weights = {pair: Fraction(float(w)) for pair, w in weights.items()}
    graph = Graph(labels, weights)
    if graph.fingerprint() != fingerprint:
        graph = Graph(labels, dict.fromkeys(weights, Fraction(1)))
    require(graph.fingerprint() == fingerprint, "the result is for another graph")
    return graph


def routing(graph, mass, certificate):
    """The numbers b and c."""
    n, rows = graph.n, [list(row) for row in graph.rows]
    longest = max(map(len, rows))
    code = "B" if longest < 2**8 else "H" if longest < 2**16 else "I"
    items = [item for batch in certificate["batches"] for item in unpack(batch, code)]
    amounts = [Fraction(amount) for amount in certificate["amounts"]]
    require(len(items) == n * len(amounts) and min(amounts) >= 0, "the amounts do not fit")
    # Sums of integers are far quicker than sums of fractions, so clear the denominators.
    scale = math.lcm(*(m.denominator for m in mass))
    unit = math.lcm(*(a.denominator for a in amounts))
    masses, amounts = [int(m * scale) for m in mass], [int(a * unit) for a in amounts]
    load, rooted = Counter(), Counter()
    for t, amount in enumerate(amounts):
        tree = items[t * n : (t + 1) * n]
        parent = [rows[v][place - 1] if place else None for v, place in enumerate(tree)]
        children = defaultdict(list)
        for v in range(n):
            children[parent[v]].append(v)
        order = children[None][:1]
        for v in order:
            order.extend(children[v])
        require(len(order) == n, "a tree does not span the graph")
        rooted[order[0]] += amount
        below = masses.copy()
        for v in reversed(order[1:]):
            below[parent[v]] += below[v]
            load[v, parent[v]] += amount * below[v]
    congestion = max(Fraction(load[u, v] + load[v, u], scale) / w for u, v, w in graph.edges)
    if congestion == 0:
        return 0, 0
    theta = min(Fraction(rooted[v]) / m for v, m in enumerate(mass) if m)
    return sum(amounts) / congestion, theta * sum(mass) / congestion


def staged_routing(graph, mass, certificate):
    """The number b, for a constant. Masses are rounded up, to keep their fractions short."""
    depths, stored = certificate["depths"], list(map(Fraction, certificate["amounts"]))
    require(len(depths) == len(stored) and min(stored) >= 0, "the amounts do not fit")
    final = [after <= depth for depth, after in zip(depths, [*depths[1:], 0], strict=True)]
    load, stage, grain = Counter(), 0, Fraction(min(m for m in mass if m)) / 2**100
    for batch in certificate["batches"]:
        bits = [byte >> (7 - place) & 1 for byte in unpack(batch, "B") for place in range(8)]
        regions, at = [{v: math.ceil(m / grain) for v, m in enumerate(mass)}], 0
        while at < len(bits):
            held, kept, ways = dict(regions[depths[stage]]), [], {}
            for v in held:
                kept += [v] * bits[at]
                ways[v] = {
                    u: w for at, (u, w) in enumerate(graph.rows[v].items(), at + 1) if bits[at]
                }
                at += 1 + len(graph.rows[v])
            end = next(
                (s for s in range(stage + 1, len(depths)) if depths[s] <= depths[stage]), None
            )
            amount = sum(
                a
                for a, is_final in zip(stored[stage:end], final[stage:end], strict=True)
                if is_final
            )
            for v in reversed(list(TopologicalSorter(ways).static_order())):
                for u, w in ways[v].items():
                    part = math.ceil(Fraction(held[v] * w) / sum(ways[v].values()))
                    held[u] += part
                    load[v, u] += amount * part
                held[v] *= not ways[v]
            require(len(kept) == 1 or not final[stage], "a final stage has no single root")
            regions[depths[stage] + 1 :] = [{v: held.pop(v) for v in kept}]
            require(not (amount and any(held.values())), "mass is lost")
            stage, at = stage + 1, -(-at // 8) * 8
    require(stage == len(depths), "the amounts do not fit")
    congestion = max((load[u, v] + load[v, u]) * grain / w for u, v, w in graph.edges)
    return (
        congestion
        and sum(a for a, is_final in zip(stored, final, strict=True) if is_final) / congestion
    )


def from_b_and_c(graph, mass, b, c):
    total = Fraction(sum(mass))
    half = total // 2 if all(m.denominator == 1 for m in mass) else total / 2

    def rate(s):
        return b + c * (1 - 2 * s / total)

    if not graph.whole:
        return rate(half)
    at = [sum(row.values()) for row in graph.rows]
    even = all(e % 2 == 0 for e in at)
    as_mass = all((e - m) % 2 == 0 for e, m in zip(at, mass, strict=True))
    values = [rate(half - 200)] if half > 200 else []
    for s in range(half, max(half - 200, 0), -1):
        cost = math.ceil(s * rate(s))
        cost += cost % 2 if even else (cost - s) % 2 if as_mass else 0
        values.append(Fraction(cost, s))
    return min(values)


def draining(graph, mass, certificate):
    in_core, flows = unpack(certificate["core"], "B"), unpack(certificate["flows"], "d")
    require(len(in_core) == graph.n, "the core does not fit the graph")
    out, overload = [Fraction(0)] * graph.n, 1
    for (u, v, w), flow in zip(graph.edges, map(Fraction, flows), strict=True):
        require(abs(flow) <= (0 if in_core[u] and in_core[v] else float(w)), "a flow is too great")
        out[u] += flow
        out[v] -= flow
        overload = max(overload, abs(flow) / w)
    core = [v for v in range(graph.n) if in_core[v]]
    rest = [v for v in range(graph.n) if not in_core[v]]
    alpha = min((out[v] / mass[v] for v in rest if mass[v]), default=0)
    if alpha <= 0:
        return 0
    deficit = sum((max(0, -out[v]) for v in rest if not mass[v]), Fraction(0))
    gathered, inner = [max(0, mass[v] - out[v] / alpha) for v in core], certificate["inner"]
    if len(core) == 1:
        beta = math.inf
    elif inner is None or not any(gathered):
        beta = 0
    elif inner["kind"] == "routing":
        beta, _ = routing(graph.induced(core), gathered, inner)
    elif inner["kind"] == "staged-routing":
        beta = staged_routing(graph.induced(core), gathered, inner)
    else:
        raise NotImplementedError(inner["kind"])
    return max(0, min(alpha, beta) - deficit / min(m for m in mass if m)) / overload


def is_definite(graph, sign, diagonal, everywhere):
    """Sylvester's test of sign·L + diagonal·I + everywhere·J, by Bareiss's elimination."""
    scale, last = math.lcm(diagonal.denominator, everywhere.denominator), 1
    rows = [[everywhere - sign * row.get(u, 0) for u in range(graph.n)] for row in graph.rows]
    for v, row in enumerate(graph.rows):
        rows[v][v] += diagonal + sign * sum(row.values())
    rows = [[int(scale * item) for item in row] for row in rows]
    while rows and rows[0][0] > 0:
        (pivot, *top), *below = rows
        rows = [
            [(pivot * x - first * y) // last for x, y in zip(rest, top, strict=True)]
            for first, *rest in below
        ]
        last = pivot
    return not rows


def least_squares(total, count):
    return sum(((total + i) // count) ** 2 for i in range(count))


def second_moment(graph, mass, certificate):
    n, second, largest = graph.n, certificate["second"], number(certificate, "largest")
    if not graph.whole or len(set(mass)) > 1 or n > 4500:
        return 0
    at = [sum(row.values()) for row in graph.rows]
    lows = (Fraction(second * (1 - d)) for d in (1e-11, 1e-8, 1e-6, 1e-3, 0.05, 0.5, 0.95))
    a = next((a for a in lows if is_definite(graph, 1, -a, 2 * a / n)), 0)
    highs = (largest * (1 + Fraction(1, 2**k)) for k in (49, 46, 43, 40, 30, 20, 10, 0))
    b = next((b for b in highs if is_definite(graph, -1, b, 0)), 2 * max(at))
    step, values = 2 if len({e % 2 for e in at}) == 1 else 1, []
    for s in range(1, n // 2 + 1):
        p = Fraction(s * (n - s), n)
        c = math.ceil(a * p)
        c += (c - s * at[0]) % step
        for _ in range(1000):
            if least_squares(c, s) + least_squares(c, n - s) <= (a + b) * c - a * b * p:
                break
            c += step
        values.append(Fraction(c) / (s * mass[0]))
    return min(values)


def rounded_up(bound, limit):
    """The least fraction that is at least `bound`, with a denominator of at most `limit`."""
    nearest = Fraction(bound).limit_denominator(limit)
    if nearest >= bound:
        return nearest
    # After p/q in a Farey sequence comes the r/s with rq - ps = 1 and the greatest s.
    p, q = nearest.as_integer_ratio()
    s = limit - (limit + pow(p, -1, q)) % q
    return Fraction(1 + p * s, q * s)


def expansion_bound(graph, mass, certificate):
    if len(set(graph.components())) > 1:
        return 0
    if certificate["kind"] == "connectivity":
        bound = 2 * min(w for _, _, w in graph.edges) / sum(mass)
    elif certificate["kind"] == "routing":
        bound = from_b_and_c(graph, mass, *routing(graph, mass, certificate))
    elif certificate["kind"] == "staged-routing":  # a constant's search gives no use for c
        bound = from_b_and_c(graph, mass, staged_routing(graph, mass, certificate), 0)
    elif certificate["kind"] == "draining":
        bound = draining(graph, mass, certificate)
    elif certificate["kind"] == "second-moment":
        bound = second_moment(graph, mass, certificate)
    else:
        raise NotImplementedError(certificate["kind"])
    return rounded_up(bound, sum(mass) // 2) if graph.whole else bound


def check_constant(graph, result):
    if result["measure"] not in ("edge", "conductance"):
        raise NotImplementedError(result["measure"])
    if result.get("masses") or result.get("failures"):
        raise NotImplementedError("masses and failures")
    listed = result["terminals"]
    terminals = set(graph.labels if listed is None else map(str, listed))
    first = graph.components()
    held = {first[v] for v in graph.vertices(terminals)}
    graph = graph.induced(v for v in range(graph.n) if first[v] in held)
    mass = graph.degrees if result["measure"] == "conductance" else [1] * graph.n
    mass = [m if text in terminals else 0 for text, m in zip(graph.labels, mass, strict=True)]
    side = set(graph.vertices(result["cut"]))
    require(0 < len(side) == len(result["cut"]) < graph.n, "the cut is no set of vertices")
    cost = sum(w for u, v, w in graph.edges if (u in side) != (v in side))
    size = sum(mass[v] for v in side)
    require(2 * size <= sum(mass), "the cut holds more than half of the mass")
    require(float(cost) == result["boundary"], "the boundary is not that of the cut")
    value = Fraction(cost) / size if cost else 0
    lower, upper = number(result, "lower"), number(result, "upper")
    require(value <= upper, "the cut does not reach the upper bound")
    bound = expansion_bound(graph, mass, result["certificate"])
    require(lower <= bound, "the certificate does not reach the lower bound")
    if result["result"] == "Decision" and result["holds"] is not None:
        threshold = number(result, "threshold")
        require(threshold <= bound if result["holds"] else value < threshold, "it is not decided")
    return f"{lower} <= {result['measure']} constant <= {upper}"


def modularity(graph, gamma, parts):
    total = sum(graph.degrees)
    if total == 0:
        return 0
    label = {v: c for c, part in enumerate(parts) for v in part}
    cut = sum(w for u, v, w in graph.edges if label[u] != label[v])
    squares = sum(sum(graph.degrees[v] for v in part) ** 2 for part in parts)
    return 1 - 2 * cut / total - gamma * squares / total**2


def groups_of(graph, gamma, limit):
    total, leader = sum(graph.degrees), list(range(graph.n))
    for v, row in enumerate(graph.rows):
        if gamma <= 1 and len(row) == 1 and not graph.loops[v]:
            leader[v] = leader[min(row)]
        if limit and graph.degrees[v] == 0:
            leader[v] = None
    heaviest = leader[graph.degrees.index(max(graph.degrees))]
    leader = [heaviest if v is None else v for v in leader]
    for part in [] if limit else parts_of(graph.components()):
        lightest = min((w for v in part for w in graph.rows[v].values()), default=math.inf)
        share = sum(graph.degrees[v] for v in part) / total
        if lightest / total > Fraction(1001, 4000) * gamma * share**2 + Fraction(1, 10**300):
            for v in part:
                leader[v] = part[0]
    return parts_of(leader)


def linear_excess(proof, size, gain, together, limit, delta):
    """`gain` and `together` map each pair of a block of `size` groups, in order, to c and a."""
    pairs = list(gain)
    nudged = {pair: c + delta * (1 - 2 * together[pair]) for pair, c in gain.items()}
    pending, cases = [{}], []
    for split in proof["splits"]:
        fixed = pending.pop()
        require(split >= -1, "a split is no pair")
        if split == -1:
            cases.append(fixed)
        else:
            pending += [fixed | {pairs[split]: 1}, fixed | {pairs[split]: 0}]
    require(not pending, "the tree leaves out a case")
    values = []
    for fixed, leaf in zip(cases, proof["leaves"], strict=True):
        left, value = nudged.copy(), 0
        for row, weight in zip(leaf["rows"], leaf["weights"], strict=True):
            y, (centre, *tips) = max(0, Fraction(weight)), proof["stars"][row]
            tips, z = [tip for tip in tips if tip != -1], int(centre != -1)
            star = tips + [centre] * z
            require(len(set(star) & set(range(size))) == len(star), "a star is malformed")
            q, e = divmod(abs(len(tips) - z), limit or 1)
            limited = Fraction(len(star) - (limit or 0) * q * q - e * (2 * q + 1), 2)
            value += y * (limited if limit else min(len(tips), z))
            for pair in combinations(sorted(star), 2):
                left[pair] += -y if centre in pair else y
        values.append(
            value + sum(h * fixed[p] if p in fixed else max(h, 0) for p, h in left.items())
        )
    return max(values) - sum(nudged[pair] for pair in pairs if together[pair]) - delta


def modularity_bound(graph, gamma, limit, certificate):
    total = sum(graph.degrees)
    if total == 0:
        return 0
    groups, first, anchor = (
        groups_of(graph, gamma, limit),
        graph.components(),
        certificate["anchor"],
    )
    if not anchor and not certificate["proofs"]:
        return 1
    require(len(anchor) == len(groups), "the anchor does not fit the reduced graph")
    blocks = parts_of(0 if limit else first[group[0]] for group in groups)
    require(all(0 <= block < len(blocks) for block, _ in certificate["proofs"]), "no such block")
    scale = math.lcm(*(w.denominator for w in graph.weights))
    arcs = [w for row in graph.rows for w in row.values()] + [2 * w for w in graph.loops]
    unit = Fraction(math.gcd(*(int(w * scale) for w in arcs)), scale)
    step = 2 * unit**2 / (gamma.denominator * total**2)
    sums = 0 if graph.whole and sum(graph.weights) < 2**52 else 2 * len(graph.edges) + graph.n
    excesses, anchored = 0, defaultdict(list)
    for index, block in enumerate(blocks):
        proofs = [proof for named, proof in certificate["proofs"] if named == index]
        if other := {proof["kind"] for proof in proofs} - {"modularity-linear"}:
            raise NotImplementedError(*other)
        place = {v: i for i, g in enumerate(block) for v in groups[g]}
        volume = [sum(graph.degrees[v] for v in groups[g]) / total for g in block]
        pairs = list(combinations(range(len(block)), 2))
        gain = {(i, j): -2 * gamma * volume[i] * volume[j] for i, j in pairs}
        together = {(i, j): anchor[block[i]] == anchor[block[j]] for i, j in pairs}
        edges = [(i, place[v], w) for u, i in place.items() for v, w in graph.rows[u].items()]
        edges = [(i, j, w) for i, j, w in edges if i < j]
        for i, j, w in edges:
            gain[i, j] += 2 * w / total
        terms = 8 + len(block) + 2 * len(edges) + sums
        error = Fraction(8, 2**52) * terms * sum(volume) * (1 + gamma) + Fraction(1, 10**300)
        delta = 0 if total / unit < 10**9 and step > 100 * error else 100 * error
        excess = sum(max(c, 0) - c * together[pair] for pair, c in gain.items())
        for proof in proofs:
            nudge = delta if proof["nudged"] else 0
            excess = min(excess, linear_excess(proof, len(block), gain, together, limit, nudge))
        excesses += max(excess, 0) // step * step
        for g in block:
            anchored[index, anchor[g]] += groups[g]
    return modularity(graph, gamma, list(anchored.values())) + excesses


def check_communities(graph, result):
    gamma, limit = Fraction(result["resolution_fraction"]), result["max_communities"]
    require(gamma >= 0 and (limit is None or limit >= 1), "the question is malformed")
    limit = limit if limit and limit < graph.n else None
    require(result["weighted"] == any(w != 1 for w in graph.weights), "`weighted` is wrong")
    parts = [graph.vertices(part) for part in result["communities"]]
    members = sorted(v for part in parts for v in part)
    require(all(parts) and members == list(range(graph.n)), "the communities are no partition")
    require(result["n_communities"] == len(parts) <= (limit or graph.n), "the count is wrong")
    value, stated = modularity(graph, gamma, parts), number(result, "modularity")
    require(abs(value - stated) * 10**11 <= 1 + abs(stated), "the modularity is wrong")
    if result["upper"] is None:
        raise NotImplementedError("a partition without a bound")
    bound = modularity_bound(graph, gamma, limit, result["certificate"])
    require(bound <= number(result, "upper"), "the certificate does not reach the upper bound")
    exact = result["upper"] == result["modularity"] and result["guarantee"] == "proved"
    require(result["exact"] == exact and (value == bound or not exact), "it is not shown optimal")
    return f"{result['modularity']} <= greatest modularity <= {result['upper']}"


CHECKS = {"Constant": check_constant, "Decision": check_constant, "Communities": check_communities}


def check(graph_path, result_path):
    """The exit status, and a line that explains it."""
    try:
        result = json.loads(Path(result_path).read_bytes())
        require(result["format"] == "cheeger-result", "this is no stored result")
        if result["version"] not in (1, 2) or result["result"] not in CHECKS:
            raise NotImplementedError(f"{result['result']}, version {result['version']}")
        graph = read_graph(str(graph_path), result["fingerprint"])
        return 0, f"valid: {CHECKS[result['result']](graph, result)}"
    except NotImplementedError as kind:
        return 2, f"not covered: {kind}"
    except (ValueError, LookupError, TypeError, ArithmeticError, struct.error, zlib.error) as error:
        return 1, f"not valid: {error}"


if __name__ == "__main__":
    status, line = check(*sys.argv[1:]) if len(sys.argv) == 3 else (2, __doc__)
    sys.stdout.write(f"{line}\n")
    sys.exit(status)
