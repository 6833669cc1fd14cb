// A grid of text boxes. Up and down arrows add and take away 1, or 0.1 with Shift.
// Each edit is a numbered message about one box. The box keeps what was typed until Python has
// answered that number, so a slow answer to an earlier edit cannot undo a later one.
const STEPS = { ArrowUp: 1, ArrowDown: -1 };
let sent = 0;

function render({ model, el }) {
  el.classList.add("nd-fill", "nd-editor");
  const awaited = new WeakMap(); // for a box, the number of its last edit
  const isWaiting = (box) => awaited.get(box) > model.get("answered");
  let typing = null;

  function makeBox(row, column, size) {
    const box = Object.assign(document.createElement("input"), { type: "text", size: 1 });
    const place = [row, column].map((index) => index - (size >> 1));
    function send(action, entry) {
      sent = Math.max(sent, model.get("answered")) + 1;
      awaited.set(box, sent);
      model.send({ number: sent, action, place, entry });
    }
    function finish() {
      if (typing !== box) return; // what it shows may be rounded
      typing = null;
      send("finish", box.value);
    }
    box.ariaLabel = `weight ${row}, ${column}`;
    box.onfocus = () => box.select();
    box.oninput = () => {
      send(typing === box ? "type" : "start", box.value);
      typing = box;
    };
    box.onblur = finish;
    box.onkeydown = (event) => {
      if (event.key === "Enter" && !event.isComposing) finish();
      if (!STEPS[event.key]) return;
      event.preventDefault();
      if (event.repeat && isWaiting(box)) return;
      finish();
      send("add", STEPS[event.key] * (event.shiftKey ? 0.1 : 1));
    };
    return box;
  }

  function draw() {
    const cells = model.get("cells");
    const size = Math.sqrt(cells.length);
    if (el.children.length !== cells.length) {
      if (el.contains(document.activeElement)) el.closest(".nd-explorer").focus();
      el.replaceChildren(...cells.map((_, i) => makeBox(Math.floor(i / size), i % size, size)));
      el.style.setProperty("--size", size);
    }
    cells.forEach(({ text, fill }, index) => {
      const box = el.children[index];
      const shown = text.replaceAll("−", "-");
      box.style.background = fill;
      box.style.setProperty("--length", text.length);
      if (box === typing || isWaiting(box) || box.value === shown) return;
      const isSelected = box.selectionEnd - box.selectionStart === box.value.length;
      box.value = shown;
      if (isSelected && box === document.activeElement) box.select(); // so that typing replaces it
    });
  }

  model.on("change:answered", draw);
  model.on("change:cells", draw);
  draw();
}

export default part(render);
