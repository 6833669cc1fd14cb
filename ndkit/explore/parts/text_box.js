// One line of text, sent on Enter or on leaving the box. Python never overwrites what is being typed.
function render({ model, el }) {
  el.innerHTML = '<label><span></span><input type="text" spellcheck="false"></label>';
  const [label, box] = el.firstChild.children;
  let isTyping = false;

  function draw() {
    if (isTyping || box.value === model.get("value")) return;
    const isSelected = box.selectionEnd - box.selectionStart === box.value.length;
    box.value = model.get("value");
    if (isSelected && document.activeElement === box) box.select();
  }

  function send() {
    if (!isTyping) return;
    isTyping = false;
    model.set("value", box.value);
    model.save_changes();
  }

  label.textContent = model.get("label");
  box.oninput = () => (isTyping = true);
  box.onblur = send;
  box.onkeydown = ({ key, isComposing }) => {
    if (key === "Enter" && !isComposing) send();
  };
  model.on("change:value", draw);
  draw();
}

export default part(render);
