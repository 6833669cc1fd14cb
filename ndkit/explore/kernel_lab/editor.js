// A grid of text boxes. Up and down arrows add and take away 1, or 0.1 with Shift.
const STEPS = { ArrowUp: 1, ArrowDown: -1 };

function render({ model, el }) {
  el.classList.add("nd-fill", "nd-editor");
  let typing = null;

  function send(row, column, cell) {
    const weights = structuredClone(model.get("value"));
    weights[row][column] = cell;
    model.set("value", weights);
    model.save_changes();
  }

  function makeCell(row, column) {
    const cell = Object.assign(document.createElement("input"), { type: "text", size: 1 });
    cell.ariaLabel = `weight ${row}, ${column}`;
    cell.onfocus = () => cell.select();
    cell.oninput = () => {
      typing = cell;
      if (cell.value.trim() && Math.abs(cell.value) <= 1000) send(row, column, Number(cell.value));
    };
    cell.onchange = () => {
      if (cell !== typing) return; // what it shows may be rounded
      typing = null;
      send(row, column, cell.value);
    };
    cell.onkeydown = (event) => {
      if (!STEPS[event.key]) return;
      event.preventDefault();
      typing = null;
      const step = STEPS[event.key] * (event.shiftKey ? 0.1 : 1);
      send(row, column, Number(model.get("value")[row][column]) + step);
    };
    return cell;
  }

  function draw() {
    const cells = model.get("cells");
    const size = Math.sqrt(cells.length);
    if (!model.get("value").flat().every(Number.isFinite)) return;
    if (el.children.length !== cells.length) {
      el.replaceChildren(...cells.map((_, i) => makeCell(Math.floor(i / size), i % size)));
      el.style.setProperty("--size", size);
    }
    cells.forEach(({ text, fill }, index) => {
      const cell = el.children[index];
      cell.style.background = fill;
      cell.style.setProperty("--length", text.length);
      if (cell !== typing) cell.value = text.replaceAll("−", "-");
    });
  }

  model.on("change:value", draw); // typing "2/2" over a 1 changes no cell, yet must be tidied
  model.on("change:cells", draw);
  draw();
}

export default { render };
