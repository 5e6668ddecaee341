// A table that can be sorted, seen whole and saved. Cells get textContent, so no name is markup.
const FIRST_ROWS = 25;
const MORE_ROWS = 5000; // a browser takes seconds over many more at once

function number(value) {
  const size = Math.abs(value);
  if (size >= 1e10 || (size > 0 && size < 1e-4)) return value.toExponential(3);
  return value.toLocaleString("en", size < 1000 ? { maximumSignificantDigits: 4 } : { maximumFractionDigits: 0 });
}

function csvCell(value) {
  const formula = /^['\s]*[=+\-@]|^'*[\t\r]/.test(value);
  const plainNumber = /^[+-](\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(value);
  const text = formula && !plainNumber ? `'${value}` : `${value}`;
  return /[",\n\r]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

class Table {
  // `columns` maps each heading to the value of an item, and `choose` is told of a click on one.
  // `colourOf` gives an item's colour in the picture, and `texts` what a column shows for its value.
  constructor(id, columns, total, choose, { colourOf, texts = {} } = {}) {
    Object.assign(this, { id, columns: Object.entries(columns), total, choose, colourOf, texts });
    this.root = document.getElementById(id);
    for (const [heading, valueOf] of this.columns) {
      const cell = this.root.querySelector("thead tr").appendChild(document.createElement("th"));
      const button = cell.appendChild(document.createElement("button"));
      button.textContent = heading;
      button.onclick = () => this.sortBy(cell, valueOf);
    }
    this.root.querySelector(".more").onclick = () => this.draw(this.shown + MORE_ROWS);
    this.root.querySelector(".save").onclick = () => this.save();
  }

  show(items, isMarked, filter) {
    Object.assign(this, { items, isMarked, filter });
    this.clearSorting();
    this.draw(FIRST_ROWS);
    this.root.querySelector(".scroll").scrollTop = 0;
  }

  clearSorting() {
    for (const cell of this.root.querySelectorAll("th")) cell.ariaSort = null;
  }

  sortBy(cell, valueOf) {
    const sign = cell.ariaSort === "ascending" ? -1 : 1;
    const { compare } = new Intl.Collator("en", { numeric: true });
    const keyed = this.items.map((item) => [valueOf(item), item]);
    keyed.sort(([a], [b]) => sign * (typeof a === "number" ? a - b : compare(a, b)));
    this.items = keyed.map(([, item]) => item);
    this.clearSorting();
    cell.ariaSort = sign > 0 ? "ascending" : "descending";
    this.draw(this.shown);
  }

  draw(most) {
    const body = document.createElement("tbody");
    this.shown = Math.min(most, this.items.length);
    for (const item of this.items.slice(0, most)) {
      const row = body.appendChild(document.createElement("tr"));
      row.classList.toggle("marked", this.isMarked(item));
      if (this.colourOf) row.style.setProperty("--colour", this.colourOf(item));
      row.tabIndex = 0;
      row.onclick = () => this.choose(item);
      row.onkeydown = (event) => event.key === "Enter" && this.choose(item);
      for (const [heading, valueOf] of this.columns) {
        const [cell, value] = [row.insertCell(), (this.texts[heading] ?? valueOf)(item)];
        cell.classList.toggle("number", typeof value === "number");
        cell.textContent = typeof value === "number" ? number(value) : value;
      }
    }
    this.root.querySelector("tbody").replaceWith(body);
    const [more, left] = [this.root.querySelector(".more"), this.items.length - this.shown];
    more.hidden = !left;
    more.textContent = left > MORE_ROWS ? `Show ${number(MORE_ROWS)} more` : "Show all";
    const count = `${number(this.items.length)} of ${number(this.total)}${this.filter}`;
    this.root.querySelector(".count").textContent = left ? `${count}; the first ${number(this.shown)}` : count;
  }

  save() {
    const rows = this.items.map((item) => this.columns.map(([, valueOf]) => valueOf(item)));
    const lines = [this.columns.map(([heading]) => heading), ...rows].map((row) => row.map(csvCell).join());
    // The byte-order mark tells a spreadsheet that the text is UTF-8.
    const file = new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv" });
    const link = document.createElement("a");
    Object.assign(link, { href: URL.createObjectURL(file), download: `${this.id}.csv` });
    link.click();
  }
}
