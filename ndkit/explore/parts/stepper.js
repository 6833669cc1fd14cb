// Back, play, forward and scrub. The header presses a button when its data-key is typed.
const icon = (path) => `<svg viewBox="0 0 16 16" aria-hidden="true"><path d="${path}"/></svg>`;
const PLAY = icon("M4 2l10 6-10 6z");
const PAUSE = icon("M3 2h4v12H3zM9 2h4v12H9z");
const button = (key, title, content) =>
  `<button class="nd-button" data-key="${key}" title="${title}">${content}</button>`;

function render({ model, el }) {
  el.innerHTML = [
    button("Home", "First step (Home)", icon("M2 3h2v10H2zM14 3v10L5 8z")),
    button("ArrowLeft", "Back (left arrow)", icon("M10 2l2 2-4 4 4 4-2 2-6-6z")),
    button("p", "Play or pause (P)", PLAY),
    button("ArrowRight", "Forward (right arrow)", icon("M6 2L4 4l4 4-4 4 2 2 6-6z")),
    button("End", "Last step (End)", icon("M12 3h2v10h-2zM2 3v10l9-5z")),
    '<input type="range" min="0"><output></output>',
  ].join("");
  const [first, back, play, forward, end, scrub, readout] = el.children;
  let timer = null;

  function go(step) {
    model.set("value", Math.max(0, Math.min(model.get("last"), step)));
    model.save_changes();
  }

  function pause() {
    clearInterval(timer);
    timer = null;
    play.innerHTML = PLAY;
  }

  function start() {
    if (model.get("value") >= model.get("last")) go(0);
    play.innerHTML = PAUSE;
    timer = setInterval(() => {
      go(model.get("value") + 1);
      if (model.get("value") >= model.get("last")) pause();
    }, model.get("interval"));
  }

  function draw() {
    scrub.max = model.get("last");
    scrub.value = model.get("value");
    scrub.ariaLabel = model.get("label");
    const [step, last] = ["value", "last"].map((name) => model.get(name) + model.get("first"));
    readout.textContent = `${model.get("label")} ${step} of ${last}`;
  }

  const jump = (target) => () => {
    pause();
    go(target());
  };
  first.onclick = jump(() => 0);
  back.onclick = jump(() => model.get("value") - 1);
  forward.onclick = jump(() => model.get("value") + 1);
  end.onclick = jump(() => model.get("last"));
  scrub.oninput = jump(() => scrub.valueAsNumber);
  play.onclick = () => (timer ? pause() : start());
  el.addEventListener("nd-pause", pause);
  for (const name of ["value", "last", "label"]) model.on(`change:${name}`, draw);
  draw();
  return pause;
}

export default part(render);
