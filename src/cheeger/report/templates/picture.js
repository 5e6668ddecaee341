// A drawing that zooms and pans, while its nodes and names keep their size on the screen.
const MARGIN = 18;
const LETTER = [7.3, 13]; // its width and height, in pixels
const NAME_LENGTH = 20;
const AROUND = [[0, -1], [0, 1], [1, 0], [-1, 0], [1, -1], [-1, -1], [1, 1], [-1, 1]]; // where a name may go
const LEADERS = [14, 28, 42]; // how far a line may lead to a name that finds no room beside its node
const SHAPES = [0, 4, 3]; // corners; 0 is a circle. Shape repeats what colour says

// Return the boxes in which a node's name could stand. A box `reach`es so far from its `spot`.
function placesAround({ spot, radius }, reach, leaders) {
  return [0, ...leaders].flatMap((leader) =>
    AROUND.map((way) => {
      const corner = spot.map((at, axis) => at + (way[axis] * (radius + 3 + leader)) / Math.hypot(...way));
      return { spot: corner.map((at, axis) => at + way[axis] * reach[axis]), reach, corner, leader };
    }),
  );
}

class Picture {
  constructor(svg) {
    this.svg = svg;
    svg.ondblclick = (event) => this.zoomBy(2, event);
    svg.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return; // a plain wheel scrolls the page
      event.preventDefault();
      this.zoomBy(Math.exp(-Math.sign(event.deltaY) / 5), event);
    };
    svg.onpointerdown = (event) => (this.grip = event);
    svg.onpointermove = (event) => {
      if (!event.buttons || !this.grip || this.zoom === 1) return;
      const moved = [event.clientX - this.grip.clientX, event.clientY - this.grip.clientY];
      if (Math.hypot(...moved) < 4) return; // a click that wobbles
      this.centre = this.centre.map((at, axis) => at - moved[axis] / this.scale());
      this.grip = event;
      this.draw();
    };
    new ResizeObserver(() => this.scene && this.draw()).observe(svg);
  }

  // A scene has `nodes` and `links`. `look` says of a node whether it is `marked` or `faded`.
  show(scene, look) {
    if (scene !== this.scene) Object.assign(this, { scene, zoom: 1, centre: [0.5, 0.5] });
    scene.points ??= layOut(scene.nodes.length, scene.links);
    this.look = look;
    const marked = scene.nodes.findIndex((node) => look(node).marked);
    if (marked >= 0 && this.zoom > 1) this.centre = scene.points[marked];
    this.draw();
  }

  scale() {
    return (Math.min(...this.size()) - 2 * MARGIN) * this.zoom;
  }

  size() {
    const { width, height } = this.svg.getBoundingClientRect();
    return [width, height];
  }

  zoomBy(factor, event) {
    const box = this.svg.getBoundingClientRect();
    const away = event ? [event.clientX - box.x - box.width / 2, event.clientY - box.y - box.height / 2] : [0, 0];
    const fixed = this.centre.map((at, axis) => at + away[axis] / this.scale());
    this.zoom = Math.min(Math.max(this.zoom * factor, 1), 64);
    this.centre = fixed.map((at, axis) => (this.zoom > 1 ? at - away[axis] / this.scale() : 0.5));
    this.draw();
  }

  add(tag, attributes, parent = this.svg) {
    const element = parent.appendChild(document.createElementNS(this.svg.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  }

  draw() {
    const [{ nodes, links, points }, size, scale] = [this.scene, this.size(), this.scale()];
    const spots = points.map((p) => p.map((at, axis) => size[axis] / 2 + (at - this.centre[axis]) * scale));
    const unit = Math.min(Math.max(scale / Math.sqrt(nodes.length) / 8, 2.5), 8);
    this.svg.replaceChildren();
    this.svg.setAttribute("viewBox", `0 0 ${size.join(" ")}`);
    this.svg.classList.toggle("zoomed", this.zoom > 1);
    for (const kind of new Set(links.map((link) => link.kind).sort())) {
      const lines = links.filter((link) => link.kind === kind).map((link) => `M${spots[link.from]}L${spots[link.to]}`);
      const opacity = Math.min(Math.max(scale / Math.sqrt(lines.length) / 50, 0.1), 0.6);
      this.add("path", { class: kind, d: lines.join(""), "stroke-opacity": opacity });
    }
    const drawn = nodes.map((node, at) => ({ node, spot: spots[at], radius: unit * node.size, ...this.look(node) }));
    for (const each of drawn) this.drawNode(each);
    for (const each of drawn.filter(({ marked }) => marked)) {
      each.radius += 5; // so that names keep clear of the ring
      this.add("circle", { class: "ring", cx: each.spot[0], cy: each.spot[1], r: each.radius });
    }
    this.drawNames(drawn, size);
  }

  drawNode({ node, spot: [x, y], radius, faded }) {
    const corners = SHAPES[node.shape % SHAPES.length];
    const outline = Array.from({ length: corners }, (_, at) => {
      const angle = (2 * Math.PI * (at + 0.5)) / corners;
      return [x + 1.3 * radius * Math.sin(angle), y + 1.3 * radius * Math.cos(angle)];
    });
    const style = { class: `node ${node.side}${faded ? " faded" : ""}`, style: `--colour: ${node.colour}` };
    const shape = corners
      ? this.add("polygon", { points: outline.join(" "), ...style })
      : this.add("circle", { cx: x, cy: y, r: radius, ...style });
    this.add("title", {}, shape).textContent = node.name;
    shape.onclick = node.choose;
  }

  // Name the nodes by rank, each where it covers no name and the fewest nodes. Those of negative
  // rank matter most: they may cover nodes, or stand further off at the end of a line.
  drawNames(drawn, size) {
    const rank = ({ node, marked }) => (marked ? -Infinity : node.rank);
    const fits = ({ spot, reach }) => spot.every((at, axis) => at >= reach[axis] && at <= size[axis] - reach[axis]);
    const meet = (a, b) => a.spot.every((at, axis) => Math.abs(at - b.spot[axis]) < a.reach[axis] + b.reach[axis]);
    const inSight = drawn.filter(({ spot, faded }) => !faded && fits({ spot, reach: [0, 0] }));
    const shapes = inSight.map(({ spot, radius }) => ({ spot, reach: [0.8 * radius, 0.8 * radius] }));
    const [taken, most] = [[], (size[0] * size[1]) / 4000];
    for (const each of inSight.sort((a, b) => rank(a) - rank(b))) {
      if (taken.length > most) break;
      const letters = [...each.node.name];
      const name = letters.length > NAME_LENGTH ? `${letters.slice(0, NAME_LENGTH).join("")}…` : each.node.name;
      const needed = rank(each) < 0;
      const [place] = placesAround(each, [((name.length + 0.5) * LETTER[0]) / 2, LETTER[1] / 2], needed ? LEADERS : [])
        .filter((box) => fits(box) && !taken.some((other) => meet(box, other)))
        .map((box) => ({ ...box, cost: shapes.filter((shape) => meet(box, shape)).length + box.leader / 5 }))
        .sort((a, b) => a.cost - b.cost);
      if (!place || (place.cost && !needed)) continue;
      taken.push(place);
      if (place.leader) this.add("path", { class: "leader", d: `M${each.spot}L${place.corner}` });
      this.add("text", { x: place.spot[0], y: place.spot[1] }).textContent = name;
    }
  }
}
