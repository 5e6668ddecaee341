// The picture and the tables all show one selection: a search, a vertex, a community or a set.
const data = JSON.parse(document.getElementById("data").textContent);
const SIDES = ["the rest", "split off", "outside the analysed component"];
const STYLES = ["", "split", "outside"]; // of a node on each side
const HUBS = 5; // so many are named before the ends of the cut's edges
const NAMED_CUT_EDGES = 12; // the heaviest; the ends of many more would crowd out all other names
const DRAWN_CUT_EDGES = 100; // of an opened community, whose layout takes time quadratic in their ends
// Letters whose accent Unicode does not take apart.
const BASES = { ø: "o", ł: "l", đ: "d", ð: "d", ħ: "h", ı: "i", æ: "ae", œ: "oe", ß: "ss", ς: "σ" };
const UNSPLIT = new RegExp(`[${Object.keys(BASES).join("")}]`, "g");

const upTo = (n) => Array.from({ length: n }, (_, at) => at);
const counted = (n, one, many) => `${number(n)} ${n === 1 ? one : many}`;
const plain = (text) =>
  text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(UNSPLIT, (letter) => BASES[letter]);
const everyone = upTo(data.names.length); // by falling weight
const weights = data.weight ?? data.degree;
const cutEdges = data.cut.inner.map((u, at) => [u, data.cut.outer[at], data.cut.weight[at]]);
const drawable = new Set(data.drawn);
const members = data.conductance.map(() => []);
for (const vertex of everyone) members[data.community[vertex]].push(vertex);
const leaders = (vertices) => vertices.slice(0, 4).map((vertex) => data.names[vertex]).join(", ");
const endsOf = (edges) => edges.flatMap(([u, v]) => [u, v]);
const hasOutside = data.side.includes(2);
const colourOf = (community) => data.palette[community % data.palette.length];
const searchBox = document.getElementById("search");
const picture = new Picture(document.getElementById("picture"));
const scenes = new Map();
let plainNames;

// Draw some vertices, heaviest first, and some edges of the cut with both their ends.
function sceneOfVertices(inner, cut) {
  const vertices = [...new Set([...inner, ...endsOf(cut)])];
  const place = new Map(vertices.map((vertex, at) => [vertex, at]));
  const named = new Set(endsOf(cut.slice(0, NAMED_CUT_EDGES)));
  const link = (u, v, kind) => ({
    from: place.get(u),
    to: place.get(v),
    kind,
    length: data.community[u] === data.community[v] ? 1 : 2,
  });
  const links = cut.map(([u, v]) => link(u, v, "edge cut"));
  for (let at = 0; at < data.links.length; at += 2) {
    const [u, v] = [data.links[at], data.links[at + 1]];
    if (place.has(u) && place.has(v) && data.side[u] === data.side[v]) links.push(link(u, v, "edge"));
  }
  const nodes = vertices.map((vertex, at) => ({
    vertex,
    name: data.names[vertex],
    colour: colourOf(data.community[vertex]),
    shape: data.community[vertex],
    size: 1 + Math.sqrt(Math.min(weights[vertex] / (weights[vertices[0]] || 1), 1)) / 2,
    side: STYLES[data.side[vertex]],
    rank: at + (at < HUBS ? -2e6 : named.has(vertex) ? -1e6 : 0),
    choose: () => select(ofVertex(vertex)),
  }));
  return { nodes, links };
}

function sceneOfCommunities() {
  const { shown, ties } = data.overview;
  const place = members.map(() => shown.length); // one last node stands for all that are not shown
  shown.forEach((community, at) => (place[community] = at));
  const others = upTo(members.length).filter((community) => place[community] === shown.length);
  const sideOf = (communities) => {
    const sides = new Set(communities.flatMap((community) => members[community].map((v) => data.side[v])));
    return STYLES[[1, 0, 2].find((side) => sides.has(side))];
  };
  const nodes = shown.map((community, at) => ({
    communities: [community],
    rank: at - HUBS,
    name: `${community}: ${data.names[members[community][0]]}`,
    colour: colourOf(community),
    shape: 0,
    size: 1 + 1.2 * Math.sqrt(members[community].length / members[0].length),
    side: sideOf([community]),
    choose: () => select(ofCommunity(community)),
  }));
  if (others.length) {
    const [name, choose] = [counted(others.length, "other", "others"), () => select(ofOthers(others))];
    nodes.push({ communities: others, rank: -1, name, colour: "#bbb", shape: 0, size: 1.5, side: sideOf(others), choose });
  }
  const pair = (a, b) => `${Math.min(a, b)} ${Math.max(a, b)}`;
  const cut = new Set(cutEdges.map(([u, v]) => pair(place[data.community[u]], place[data.community[v]])));
  const links = ties.map(([from, to], at) => ({
    from,
    to,
    kind: cut.has(pair(from, to)) ? "edge cut" : "edge",
    length: at < ties.length / 5 ? 2 : 3,
  }));
  return { nodes, links };
}

// Return the scene that shows a selection, and its caption.
function sceneFor({ vertex, community }) {
  const kept = (key, make) => scenes.get(key) ?? scenes.set(key, make()).get(key);
  const hollow = hasOutside ? ` Hollow ones are ${SIDES[2]}.` : "";
  const key = `Outlined vertices are split off by the weakest cut, whose edges are dashed.${hollow}`;
  if (!data.overview) {
    return [kept("all", () => sceneOfVertices(everyone, cutEdges)), `Colour and shape show the communities. ${key}`];
  }
  if (community === undefined) {
    const outlined = "Outlined ones hold vertices that the weakest cut splits off, and dashed lines hold its edges.";
    const caption = `Each circle is a community, with its number and its hub: click to open it. ${outlined}${hollow}`;
    return [kept("overview", sceneOfCommunities), caption];
  }
  const touching = cutEdges.filter(([u, v]) => data.community[u] === community || data.community[v] === community);
  const cut = touching.slice(0, DRAWN_CUT_EDGES);
  const extra = vertex === undefined || drawable.has(vertex) ? -1 : vertex;
  const drawn = members[community].filter((each) => drawable.has(each) || each === extra);
  const part = drawn.length < members[community].length ? ` The ${number(drawn.length)} nearest its hub are drawn.` : "";
  const edges = data.allLinks && cut.length === touching.length ? "" : " Some edges are left out.";
  const ends = cut.length ? " The ends of the cut's edges are drawn too." : "";
  const alone = extra < 0 ? "" : ` ${data.names[extra]} lies further out, and its other edges are not drawn.`;
  const size = counted(members[community].length, "vertex", "vertices");
  const caption = `Community ${community}, with ${size}.${part}${ends}${edges}${alone} ${key}`;
  return [kept(`${community} ${extra}`, () => sceneOfVertices(drawn, cut)), caption];
}

// A selection has the `vertices` to list, words for the `filter`, and a `text` that describes it.
const nothing = { vertices: everyone, filter: "", text: "" };

function ofCommunity(community) {
  const size = counted(members[community].length, "vertex", "vertices");
  const text = `Community ${community} has ${size} and conductance ${number(data.conductance[community])}.`;
  return { community, vertices: members[community], filter: `, for community ${community}`, text };
}

function ofOthers(communities) {
  const name = `the ${counted(communities.length, "community", "communities")} with no circle`;
  const vertices = communities.flatMap((community) => members[community]);
  return { vertices, filter: `, for ${name}`, text: `These are the vertices of ${name}.` };
}

function ofVertex(vertex) {
  const group = ofCommunity(data.community[vertex]);
  const side = ["", ", and is split off by the weakest cut", `, ${SIDES[2]}`][data.side[vertex]];
  const text = `${data.names[vertex]} is in community ${group.community}${side}. ${group.text}`;
  return { ...group, vertex, text, vertices: [vertex, ...group.vertices.filter((each) => each !== vertex)] };
}

function ofSet(set) {
  const name = `the tightest set of ${set.sizes} vertices`;
  return { set, vertices: set.members, filter: `, for ${name}`, text: `These are ${name}.` };
}

function ofSearch(typed) {
  const query = plain(typed.trim());
  if (!query) return nothing;
  plainNames ??= data.names.map(plain);
  const fit = (v) => (data.names[v] === typed.trim()) + (plainNames[v] === query) + plainNames[v].startsWith(query);
  const vertices = everyone.filter((v) => plainNames[v].includes(query)).sort((a, b) => fit(b) - fit(a));
  const filter = `, for the search “${typed.trim()}”`;
  if (vertices.length === 1) return ofVertex(vertices[0]);
  return { ...(vertices.length ? ofVertex(vertices[0]) : { text: "No vertex has such a name." }), vertices, filter };
}

function chooseRow(selection) {
  select(selection);
  picture.svg.scrollIntoView({ block: "nearest" });
}

const tables = {
  vertices: new Table(
    "vertices",
    {
      Name: (v) => data.names[v],
      Community: (v) => data.community[v],
      Degree: (v) => data.degree[v],
      ...(data.weight && { "Total weight": (v) => data.weight[v] }),
      "Side of the cut": (v) => SIDES[data.side[v]],
    },
    everyone.length,
    (v) => chooseRow(ofVertex(v)),
    { colourOf: (v) => colourOf(data.community[v]) },
  ),
  communities: new Table(
    "communities",
    {
      Community: (c) => c,
      Size: (c) => members[c].length,
      Conductance: (c) => data.conductance[c],
      ...(hasOutside && { Component: (c) => (data.side[members[c][0]] === 2 ? "another" : "analysed") }),
      Hubs: (c) => leaders(members[c]),
    },
    members.length,
    (c) => chooseRow(ofCommunity(c)),
    { colourOf },
  ),
  cut: new Table(
    "cut",
    { "Side split off": ([u]) => data.names[u], "Other side": ([, v]) => data.names[v], Weight: (edge) => edge[2] },
    cutEdges.length,
    ([u]) => chooseRow(ofVertex(u)),
  ),
  sets: new Table(
    "sets",
    {
      Sizes: (set) => set.sizes,
      Size: (set) => set.members.length,
      Conductance: (set) => set.conductance,
      "Lower bound": (set) => (set.lower === "the same" ? set.conductance : Number(set.lower)),
      Hubs: (set) => leaders(set.members),
    },
    data.sets.length,
    (set) => chooseRow(ofSet(set)),
    { texts: { "Lower bound": (set) => set.lower } }, // as it was rounded, which is down
  ),
};

function select(selection, typed = "") {
  const { vertex, community, set, vertices, filter, text } = selection;
  const listed = filter ? new Set(vertices) : { has: () => true };
  const among = filter ? new Set(vertices.map((v) => data.community[v])) : new Set(members.keys());
  const [scene, caption] = sceneFor(selection);
  searchBox.value = typed;
  document.getElementById("selection").textContent = text;
  document.getElementById("clear").hidden = !filter;
  document.getElementById("overview").hidden = !data.overview || community === undefined;
  document.querySelector("figcaption").textContent = caption;
  tables.vertices.show(vertices, (v) => v === vertex, filter);
  tables.communities.show([...among], (c) => c === community, filter);
  tables.cut.show(cutEdges.filter((edge) => listed.has(edge[0]) || listed.has(edge[1])), () => false, filter);
  tables.sets.show(data.sets, (each) => each === set, "");
  // A selected community stays in view as a whole, and so do the far ends of its cut edges once opened.
  const isListed = (node) =>
    node.communities?.some((each) => among.has(each)) ??
    (Boolean(data.overview) || listed.has(node.vertex) || data.community[node.vertex] === community);
  picture.show(scene, (node) => ({
    marked: vertex !== undefined && node.vertex === vertex,
    faded: Boolean(filter) && !isListed(node),
  }));
}

searchBox.oninput = () => select(ofSearch(searchBox.value), searchBox.value);
searchBox.onkeydown = (event) => {
  const vertex = event.key === "Enter" ? ofSearch(searchBox.value).vertex : undefined;
  if (vertex !== undefined) select(ofVertex(vertex), searchBox.value);
};
document.getElementById("clear").onclick = document.getElementById("overview").onclick = () => select(nothing);
document.getElementById("zoom-in").onclick = () => picture.zoomBy(1.6);
document.getElementById("zoom-out").onclick = () => picture.zoomBy(1 / 1.6);
select(nothing);
