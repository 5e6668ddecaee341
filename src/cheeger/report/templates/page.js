"use strict";
const ROWS = 25;
const data = JSON.parse(document.getElementById("data").textContent);
const lowered = data.names.map((name) => name.toLowerCase());
const number = (value) => value.toLocaleString("en", { maximumSignificantDigits: 6 });

const leaders = data.sizes.map(() => []);
data.community.forEach((community, vertex) => {
  if (leaders[community].length < 4) leaders[community].push(data.names[vertex]);
});

// Cells get textContent, so no name is ever read as markup.
function fill(id, items, total, cells) {
  const table = document.getElementById(id);
  table.tBodies[0].replaceChildren();
  for (const item of items.slice(0, ROWS)) {
    const row = table.tBodies[0].insertRow();
    for (const cell of cells(item)) row.insertCell().textContent = cell;
  }
  const shown = Math.min(items.length, ROWS);
  table.querySelector(".count").textContent = `showing ${shown} of ${number(total)}`;
}

function search(text) {
  const query = text.trim().toLowerCase();
  const matches = (vertex) => lowered[vertex].includes(query);
  const found = [...lowered.keys()].filter(matches);
  const vertices = found.sort((a, b) => (lowered[b] === query) - (lowered[a] === query));
  fill("vertices", vertices, vertices.length, (v) => [
    data.names[v], data.community[v], number(data.degree[v]), data.inCut[v] ? "yes" : "no",
  ]);
  const communities = [...new Set(vertices.map((v) => data.community[v]))];
  if (!query) communities.sort((a, b) => a - b);
  fill("communities", communities, communities.length, (c) => [
    c, number(data.sizes[c]), data.conductance[c].toFixed(3), leaders[c].join(", "),
  ]);
  const edges = data.cut.filter(([u, v]) => matches(u) || matches(v));
  fill("cut", edges, query ? edges.length : data.cutSize, ([u, v, weight]) => [
    data.names[u], data.names[v], number(weight),
  ]);
}

document.getElementById("search").addEventListener("input", (event) => search(event.target.value));
search("");
