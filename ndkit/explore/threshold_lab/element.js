// A square of cells. A click or Space switches one, a drag paints, and arrow keys move about.
function render({ model, el }) {
  el.classList.add("nd-element");
  el.setAttribute("role", "group");
  el.setAttribute("aria-label", "Structuring element");
  const { current, change } = editing(model, draw);
  let paint = null;

  function put([row, column], value) {
    const rows = current();
    if (rows[row][column] === value) return;
    rows[row][column] = value;
    change(rows);
  }

  function makeCell(row, column, side) {
    const cell = document.createElement("button");
    const opposite = () => 1 - current()[row][column];
    cell.setAttribute("aria-label", `cell ${row}, ${column}`);
    cell.tabIndex = row === side >> 1 && column === side >> 1 ? 0 : -1;
    cell.onpointerdown = (event) => {
      if (event.button !== 0) return;
      cell.releasePointerCapture(event.pointerId); // so that a finger can paint too
      put([row, column], (paint = opposite()));
    };
    cell.onpointerenter = ({ buttons }) => {
      if (!buttons) paint = null;
      if (paint !== null) put([row, column], paint);
    };
    cell.onclick = ({ detail }) => detail === 0 && put([row, column], opposite()); // by a key
    cell.onkeydown = (event) => {
      if (!ARROWS[event.key]) return;
      event.preventDefault();
      const [down, right] = ARROWS[event.key];
      el.children[side * clamp(row + down, 0, side - 1) + clamp(column + right, 0, side - 1)].focus();
    };
    return cell;
  }

  function draw() {
    const rows = current() ?? [];
    const isUsed = model.get("shown").is_used;
    el.classList.toggle("nd-unused", !isUsed);
    el.title = isUsed ? "Structuring element" : "Choose an operation to use this structuring element";
    rows.flat().forEach((value, index) => {
      const side = rows.length;
      const cell = el.children[index] ?? el.appendChild(makeCell(Math.floor(index / side), index % side, side));
      cell.setAttribute("aria-pressed", Boolean(value));
    });
  }

  el.onpointerup = el.onpointerleave = () => (paint = null);
  draw();
}

export default part(render);
