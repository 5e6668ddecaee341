// A drawing that zooms and pans, while its nodes and names keep their size on the screen.
const MARGIN = 24;
const LETTER = [7, 13]; // its width and height, in pixels
const NAME_LENGTH = 20;
const SHAPES = [0, 4, 3]; // corners; 0 is a circle. Shape repeats what colour says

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
    const unit = Math.min(Math.max(scale / Math.sqrt(nodes.length) / 7, 2.5), 8);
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
    for (const { spot, radius } of drawn.filter((each) => each.marked)) {
      this.add("circle", { class: "ring", cx: spot[0], cy: spot[1], r: radius + 4 });
    }
    this.drawNames(drawn, size);
  }

  drawNode({ node, spot: [x, y], radius, faded }) {
    const corners = SHAPES[node.shape % SHAPES.length];
    const outline = Array.from({ length: corners }, (_, at) => {
      const angle = (2 * Math.PI * (at + 0.5)) / corners;
      return [x + 1.3 * radius * Math.sin(angle), y + 1.3 * radius * Math.cos(angle)];
    });
    const style = { class: `node${node.split ? " split" : ""}${faded ? " faded" : ""}`, fill: node.colour };
    const shape = corners
      ? this.add("polygon", { points: outline.join(" "), ...style })
      : this.add("circle", { cx: x, cy: y, r: radius, ...style });
    this.add("title", {}, shape).textContent = node.name;
    shape.onclick = node.choose;
  }

  // Name the nodes by importance, each above or below itself, unless that would cover a name.
  drawNames(drawn, [width, height]) {
    const rank = ({ node, marked, faded }) => (marked ? -Infinity : faded * 1e9 + node.rank);
    const [taken, most] = [[], (width * height) / 5000];
    for (const { node, spot: [x, y], radius, faded } of drawn.sort((a, b) => rank(a) - rank(b))) {
      if (faded || taken.length > most || x < 0 || x > width || y < 0 || y > height) continue;
      const letters = [...node.name];
      const name = letters.length > NAME_LENGTH ? `${letters.slice(0, NAME_LENGTH).join("")}…` : node.name;
      const reach = (name.length * LETTER[0]) / 2;
      const middle = Math.min(Math.max(x, reach), width - reach);
      const isFree = (level) =>
        level >= LETTER[1] &&
        level <= height &&
        taken.every(([u, v, other]) => Math.abs(middle - u) > reach + other || Math.abs(level - v) > LETTER[1]);
      const level = [y - radius - 5, y + radius + LETTER[1]].find(isFree);
      if (level === undefined) continue;
      taken.push([middle, level, reach]);
      this.add("text", { x: middle, y: level }).textContent = name;
    }
  }
}
