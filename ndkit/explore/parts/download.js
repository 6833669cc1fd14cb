// A button that asks Python for a file, and hands it to the browser to save.
function render({ model, el }) {
  const button = document.createElement("button");
  Object.assign(button, { className: "nd-button", textContent: model.get("label") });
  button.dataset.key = "s";
  button.title = "Download (S)";
  let waiting = false; // so that only the view that asked saves the file
  button.onclick = () => {
    if (waiting) return;
    waiting = true;
    button.textContent = "Working…";
    model.send({});
  };
  model.on("msg:custom", ({ name }, buffers) => {
    if (!waiting) return;
    waiting = false;
    button.textContent = model.get("label");
    if (!buffers?.length) return;
    const href = URL.createObjectURL(new Blob(buffers));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  });
  el.append(button);
}

export default part(render);
