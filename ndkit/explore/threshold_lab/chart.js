// A histogram whose setting is a curve's [before, after] points, or one threshold.
// The pointer takes the nearest handle. Arrow keys move a handle by 1, or by 10 with Shift.
function render({ model, el }) {
  el.classList.add("nd-fill");
  el.innerHTML = `<figure class="nd-figure nd-histogram"><figcaption></figcaption>
    <div class="nd-plot">
      <svg viewBox="0 0 256 255" preserveAspectRatio="none" aria-hidden="true">
        <path class="nd-bars"/><path class="nd-bars nd-above"/><polyline/>
      </svg><div></div>
    </div>
    <div class="nd-levels"><span>0</span><span>255</span></div></figure>`;
  const [caption, plot] = el.firstChild.children;
  const [svg, handles] = plot.children;
  const [below, above, line] = svg.children;
  const { current, change } = editing(model, draw);
  const isCurve = () => Array.isArray(current());
  const points = () => (isCurve() ? current() : [[current(), 0]]);
  let held = null;

  function move(index, x, y) {
    const all = points();
    if (!all[index]) return;
    const left = index ? all[index - 1][0] + 1 : 0;
    const right = all[index + 1] ? all[index + 1][0] - 1 : 255;
    all[index] = [clamp(Math.round(x), left, right), clamp(Math.round(y), 0, 255)];
    change(isCurve() ? all : all[0][0]);
  }

  function makeHandle(index) {
    const handle = document.createElement("div");
    handle.className = isCurve() ? "nd-curve-point" : "nd-threshold";
    handle.tabIndex = 0;
    handle.setAttribute("role", "slider");
    handle.setAttribute("aria-label", isCurve() ? `Curve point ${index + 1}` : "Threshold");
    handle.setAttribute("aria-valuemax", 255);
    handle.append(document.createElement("span"));
    handle.onkeydown = (event) => {
      if (!ARROWS[event.key]) return;
      event.preventDefault();
      const [down, right] = ARROWS[event.key].map((step) => step * (event.shiftKey ? 10 : 1));
      const [x, y] = points()[index];
      move(index, x + (isCurve() ? right : right - down), y - down);
    };
    return handle;
  }

  function draw() {
    const shown = model.get("shown");
    if (!shown.bars) return;
    const all = points();
    const split = isCurve() ? 256 : current() + 1;
    const bars = shown.bars.map((height, level) => `M${level} 255v${-height}h1V255z`);
    caption.textContent = caption.title = shown.caption;
    below.setAttribute("d", bars.slice(0, split).join(""));
    above.setAttribute("d", bars.slice(split).join(""));
    line.setAttribute("points", shown.line.map((y, level) => `${level + 0.5},${255 - y}`).join(" "));
    while (handles.children.length > all.length) {
      if (handles.lastChild === document.activeElement) handles.firstChild.focus();
      handles.lastChild.remove();
    }
    all.forEach(([x, y], index) => {
      const handle = handles.children[index] ?? handles.appendChild(makeHandle(index));
      const words = isCurve() ? `${x} → ${y}` : `${x}`;
      handle.style.left = `${(x + 0.5) / 2.56}%`;
      handle.style.bottom = `${y / 2.55}%`;
      handle.classList.toggle("nd-leftwards", x > 160);
      handle.firstChild.textContent = words;
      handle.setAttribute("aria-valuenow", isCurve() ? y : x);
      handle.setAttribute("aria-valuetext", words);
    });
  }

  function place({ clientX, clientY }) {
    const { left, bottom, width, height } = svg.getBoundingClientRect();
    return [(256 * (clientX - left)) / width - 0.5, (255 * (bottom - clientY)) / height];
  }

  plot.onmousedown = (event) => event.preventDefault(); // which would take the focus away again
  plot.onpointerdown = (event) => {
    if (event.button !== 0) return;
    const [x, y] = place(event);
    const distances = points().map((point) => Math.hypot(point[0] - x, (point[1] - y) / 2));
    held = distances.indexOf(Math.min(...distances));
    plot.setPointerCapture(event.pointerId);
    handles.children[held].focus({ preventScroll: true });
    if (event.target !== handles.children[held]) move(held, x, y);
  };
  plot.onpointermove = (event) => held !== null && move(held, ...place(event));
  plot.onlostpointercapture = () => (held = null);
  draw();
}

export default part(render);
