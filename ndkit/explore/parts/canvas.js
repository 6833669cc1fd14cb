// Draws numbered frames. Reports the pixel under the pointer or the arrow keys, and what is painted.
const decode = (data, format) => createImageBitmap(new Blob([data], { type: `image/${format}` }));

// A Blob goes by way of the browser's other processes, which takes longer than the decoding.
async function decodeDraft(data) {
  if (!window.ImageDecoder) return decode(data, "jpeg");
  const decoder = new ImageDecoder({ data, type: "image/jpeg" });
  try {
    return (await decoder.decode()).image;
  } finally {
    decoder.close();
  }
}

function render({ model, el }) {
  el.innerHTML = `<figure class="nd-figure nd-canvas"><figcaption></figcaption>
    <div class="nd-space"><div class="nd-picture"><canvas role="img"></canvas><div></div></div></div>
    </figure>`;
  const caption = el.querySelector("figcaption");
  const picture = el.querySelector(".nd-picture");
  const [canvas, boxes] = picture.children;
  let shown = 0;

  async function drawFrame() {
    const { number, format, data } = model.get("frame");
    picture.hidden = !data;
    if (!data) return;
    const bitmap = await (format === "jpeg" ? holdingOthers(decodeDraft(data)) : decode(data, format));
    const [width, height] = [bitmap.displayWidth ?? bitmap.width, bitmap.displayHeight ?? bitmap.height];
    if (number > shown) {
      shown = number;
      if (canvas.width !== width || canvas.height !== height || !canvas.dataset.frame) {
        Object.assign(canvas, { width, height });
        picture.style.setProperty("--aspect", width / height);
        drawBoxes();
        chooseRendering();
      }
      canvas.getContext("2d").drawImage(bitmap, 0, 0);
      Object.assign(canvas.dataset, { frame: number, format });
    }
    bitmap.close();
  }

  function chooseRendering() {
    canvas.style.imageRendering = canvas.clientWidth >= 2 * canvas.width ? "pixelated" : "auto";
  }

  function drawBoxes() {
    boxes.replaceChildren(...model.get("boxes").map(([top, left, height, width]) => {
      const box = document.createElement("div");
      box.className = "nd-box";
      box.style.top = `${(100 * (top + height / 2)) / canvas.height}%`;
      box.style.left = `${(100 * (left + width / 2)) / canvas.width}%`;
      box.style.height = `${(100 * height) / canvas.height}%`;
      box.style.width = `${(100 * width) / canvas.width}%`;
      return box;
    }));
  }

  function drawCaption() {
    caption.textContent = caption.title = canvas.ariaLabel = model.get("caption");
  }

  function pixelAt(event) {
    const { top, left, height, width } = canvas.getBoundingClientRect();
    return [
      clamp(Math.floor(((event.clientY - top) / height) * canvas.height), 0, canvas.height - 1),
      clamp(Math.floor(((event.clientX - left) / width) * canvas.width), 0, canvas.width - 1),
    ];
  }

  function report(changes) {
    for (const [name, value] of Object.entries(changes)) model.set(name, value);
    model.save_changes();
  }

  const pinned = () => model.get("value") ?? [canvas.height >> 1, canvas.width >> 1];

  function trailTo(pixel, starts) {
    const taken = model.get("taken");
    const waiting = model.get("trail").filter(([number]) => number > taken);
    return [...waiting, [(waiting.at(-1)?.[0] ?? taken) + 1, ...pixel, starts]];
  }

  if (model.get("pick")) {
    canvas.tabIndex = 0;
    canvas.onpointermove = (event) => report({ hover: pixelAt(event) });
    canvas.onpointerleave = () => report({ hover: null });
    let released; // a click's own position is rounded down, and may be in another pixel
    canvas.addEventListener("pointerup", (event) => (released = pixelAt(event)));
    canvas.onclick = (event) => report({ value: released ?? pixelAt(event) });
    canvas.onkeydown = (event) => {
      if (!ARROWS[event.key]) return;
      event.preventDefault();
      const [down, right] = ARROWS[event.key].map((move) => move * (event.shiftKey ? 10 : 1));
      const [row, column] = pinned();
      const value = [clamp(row + down, 0, canvas.height - 1), clamp(column + right, 0, canvas.width - 1)];
      report({ value, hover: null });
    };
  }

  if (model.get("paint")) {
    let last; // the pixel that the stroke has reached
    canvas.style.touchAction = "none"; // or a finger would scroll the page
    canvas.onpointerdown = (event) => {
      if (event.button !== 0 || !event.isPrimary) return;
      canvas.setPointerCapture(event.pointerId);
      last = pixelAt(event);
      report({ hover: last, trail: trailTo(last, true) });
    };
    canvas.onpointermove = (event) => {
      if (!event.isPrimary) return;
      const hover = pixelAt(event);
      if (!last || String(hover) === String(last)) return report({ hover });
      last = hover;
      report({ hover, trail: trailTo(hover, false) });
    };
    canvas.onpointerup = canvas.onpointercancel = canvas.onlostpointercapture = () => (last = null);
    canvas.addEventListener("keydown", (event) => {
      const isJupyters = event.shiftKey || event.ctrlKey || event.metaKey || event.altKey;
      if (isJupyters || !["Enter", " "].includes(event.key)) return;
      event.preventDefault();
      if (!event.repeat) report({ hover: null, trail: trailTo(pinned(), true) });
    });
  }

  const resizes = new ResizeObserver(chooseRendering);
  resizes.observe(canvas);
  model.on("change:frame", drawFrame);
  model.on("change:boxes", drawBoxes);
  model.on("change:caption", drawCaption);
  drawCaption();
  drawFrame();
  return () => resizes.disconnect();
}

export default part(render);
