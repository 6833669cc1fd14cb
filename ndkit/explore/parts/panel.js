// Shows HTML, and reports which of its [data-pick] elements was chosen.

// The closest item in the direction of an arrow key, favouring the same row or column.
function neighbour(items, from, [down, right]) {
  const origin = from.getBoundingClientRect();
  let best = from;
  let least = Infinity;
  for (const item of items) {
    const { x, y } = item.getBoundingClientRect();
    const along = (y - origin.y) * down + (x - origin.x) * right;
    const aside = Math.abs((y - origin.y) * right + (x - origin.x) * down);
    if (along > 1 && along + 10 * aside < least) [best, least] = [item, along + 10 * aside];
  }
  return best;
}

function render({ model, el }) {
  const draw = () => (el.innerHTML = model.get("html"));
  model.on("change:html", afterPictures(draw));
  draw();
  if (!model.get("pick")) return;

  function choose(item) {
    if (!item) return;
    model.set("value", JSON.parse(item.dataset.pick));
    model.save_changes();
  }

  el.tabIndex = 0;
  // Not a click, which is lost if a redraw replaces the element before the button comes up.
  el.onmousedown = ({ button, target }) => {
    if (button === 0) choose(target.closest("[data-pick]"));
  };
  el.onkeydown = (event) => {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    const items = [...el.querySelectorAll("[data-pick]")];
    const chosen = JSON.stringify(model.get("value"));
    const from = items.find((item) => JSON.stringify(JSON.parse(item.dataset.pick)) === chosen);
    choose(from ? neighbour(items, from, ARROWS[event.key]) : items[0]);
  };
}

export default part(render);
