// The picture and the tables all show one selection: a search, a vertex, a community or a set.
const data = JSON.parse(document.getElementById("data").textContent);
const SIDES = ["the rest", "split off", "outside the analysed component"];
const HUBS = 8; // so many are named before the ends of the cut's edges

const upTo = (n) => Array.from({ length: n }, (_, at) => at);
const counted = (n, one, many) => `${number(n)} ${n === 1 ? one : many}`;
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const everyone = upTo(data.names.length); // by falling weight
const members = data.conductance.map(() => []);
for (const vertex of everyone) members[data.community[vertex]].push(vertex);
const leaders = (vertices) => vertices.slice(0, 4).map((vertex) => data.names[vertex]).join(", ");
const cutEnds = new Set(data.cut.flatMap(([u, v]) => [u, v]));
const colourOf = (community) => data.palette[community % data.palette.length];
const searchBox = document.getElementById("search");
const picture = new Picture(document.getElementById("picture"));
const scenes = new Map();
let plainNames;

function sceneOfVertices(vertices) {
  const place = new Map(vertices.map((vertex, at) => [vertex, at]));
  const links = upTo(data.links.length / 2).flatMap((at) => {
    const [u, v] = [data.links[2 * at], data.links[2 * at + 1]];
    if (!place.has(u) || !place.has(v)) return [];
    const kind = data.side[u] === data.side[v] ? "edge" : "edge cut";
    return { from: place.get(u), to: place.get(v), kind, length: data.community[u] === data.community[v] ? 1 : 2 };
  });
  const nodes = vertices.map((vertex, at) => ({
    vertex,
    name: data.names[vertex],
    colour: colourOf(data.community[vertex]),
    shape: data.community[vertex],
    size: 1 + Math.sqrt(data.weight[vertex] / (data.weight[vertices[0]] || 1)) / 2,
    split: data.side[vertex] === 1,
    rank: at + (at < HUBS ? -2e6 : cutEnds.has(vertex) ? -1e6 : 0),
    choose: () => select(ofVertex(vertex)),
  }));
  return { nodes, links };
}

function sceneOfCommunities() {
  const { shown, ties } = data.overview;
  const nodes = shown.map((community, rank) => ({
    community,
    rank,
    name: `${community}: ${data.names[members[community][0]]}`,
    colour: colourOf(community),
    shape: 0,
    size: 1 + 1.5 * Math.sqrt(members[community].length / members[0].length),
    split: members[community].some((vertex) => data.side[vertex] === 1),
    choose: () => select(ofCommunity(community)),
  }));
  if (shown.length < members.length) {
    nodes.push({ name: `${number(members.length - shown.length)} others`, colour: "#bbb", shape: 0, size: 1.5, rank: -1 });
  }
  const links = ties.map(([from, to], at) => ({ from, to, kind: "edge", length: at < ties.length / 5 ? 2 : 3 }));
  return { nodes, links };
}

// Return the scene that shows a selection, and its caption.
function sceneFor({ vertex, community }) {
  const kept = (key, make) => scenes.get(key) ?? scenes.set(key, make()).get(key);
  const cut = "Outlined vertices are split off by the weakest cut, whose edges are dashed.";
  if (!data.overview) {
    return [kept("all", () => sceneOfVertices(everyone)), `Colour and shape show the communities. ${cut}`];
  }
  if (community === undefined) {
    const caption = "Each circle is a community, named for its hub: click to open it. Outlined ones hold vertices that the weakest cut splits off.";
    return [kept("overview", sceneOfCommunities), caption];
  }
  const extra = vertex === undefined || data.drawn[vertex] ? -1 : vertex;
  const drawn = members[community].filter((each) => data.drawn[each] || each === extra);
  const part = drawn.length < members[community].length ? `the ${number(drawn.length)} nearest its hub` : "all";
  const alone = extra < 0 ? "" : ` ${data.names[extra]} lies further out, and is drawn without its edges.`;
  const edges = data.allLinks ? "" : ", with some of their edges";
  const caption = `Community ${community}: ${part} of its ${counted(members[community].length, "vertex", "vertices")}${edges}.${alone} ${cut}`;
  return [kept(`${community} ${extra}`, () => sceneOfVertices(drawn)), caption];
}

// A selection has the `vertices` to list, words for the `filter`, and a `text` that describes it.
const nothing = { vertices: everyone, filter: "", text: "" };

function ofCommunity(community) {
  const size = counted(members[community].length, "vertex", "vertices");
  const text = `Community ${community} has ${size} and conductance ${number(data.conductance[community])}.`;
  return { community, vertices: members[community], filter: `, for community ${community}`, text };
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
      ...(data.weighted && { "Total weight": (v) => data.weight[v] }),
      "Side of the cut": (v) => SIDES[data.side[v]],
    },
    everyone.length,
    (v) => chooseRow(ofVertex(v)),
  ),
  communities: new Table(
    "communities",
    {
      Community: (c) => c,
      Size: (c) => members[c].length,
      Conductance: (c) => data.conductance[c],
      ...(data.side.includes(2) && { Component: (c) => (data.side[members[c][0]] === 2 ? "another" : "analysed") }),
      Hubs: (c) => leaders(members[c]),
    },
    members.length,
    (c) => chooseRow(ofCommunity(c)),
  ),
  cut: new Table(
    "cut",
    { "Side split off": ([u]) => data.names[u], "Other side": ([, v]) => data.names[v], Weight: (edge) => edge[2] },
    data.cut.length,
    ([u]) => chooseRow(ofVertex(u)),
  ),
  sets: new Table(
    "sets",
    {
      Sizes: (set) => set.sizes,
      Size: (set) => set.members.length,
      Conductance: (set) => set.conductance,
      "Lower bound": (set) => set.lower,
      Hubs: (set) => leaders(set.members),
    },
    data.sets.length,
    (set) => chooseRow(ofSet(set)),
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
  tables.cut.show(data.cut.filter((edge) => listed.has(edge[0]) || listed.has(edge[1])), () => false, filter);
  tables.sets.show(data.sets, (each) => each === set, "");
  const isListed = (node) =>
    "vertex" in node ? listed.has(node.vertex) || data.community[node.vertex] === community : among.has(node.community);
  picture.show(scene, (node) => ({
    marked: vertex !== undefined && node.vertex === vertex,
    faded: Boolean(filter) && !isListed(node),
  }));
}

searchBox.oninput = () => select(ofSearch(searchBox.value), searchBox.value);
document.getElementById("clear").onclick = document.getElementById("overview").onclick = () => select(nothing);
document.getElementById("zoom-in").onclick = () => picture.zoomBy(1.6);
document.getElementById("zoom-out").onclick = () => picture.zoomBy(1 / 1.6);
select(nothing);
