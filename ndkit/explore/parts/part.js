// Every part's script starts with this one.

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const clamp = (number, low, high) => Math.max(low, Math.min(high, number));

// If a script takes over two seconds to load, as on a busy laptop, anywidget draws the widget but
// refuses all its later messages. Then hand them straight to ipywidgets, and ask for what was missed.
function initialize({ model }) {
  const widget = model.set({}); // `model` is only a front for it
  widget?._handle_comm_msg?.({ content: { data: {} } }).catch(() => {
    const receive = Object.getPrototypeOf(widget.constructor).prototype._handle_comm_msg;
    widget.comm?.on_msg(receive.bind(widget));
    const queues = widget.comm?.kernel?.comm_manager?.comms; // the classic notebook's has jammed
    if (queues) queues[widget.model_id] = Promise.resolve(widget.comm);
    widget.comm?.send({ method: "request_state" }, {});
  });
}

// While a slider's draft picture is being decoded, the numbers beside it wait: laying them out would
// hold the picture up. Each part has its own copy of this script, so they meet on the window.
const DECODING = Symbol.for("ndkit.decoding");
const afterPictures = (draw) => () => (window[DECODING] ? window[DECODING].then(draw) : draw());
function holdingOthers(decoding) {
  const done = decoding.catch(() => {}).then(() => window[DECODING] === done && delete window[DECODING]);
  window[DECODING] = done;
  return decoding;
}

// What a script exports. anywidget misses a class that arrives after the widget is on the page.
function part(draw) {
  function render({ model, el }) {
    const addClasses = () => el.classList.add(...model.get("_dom_classes"));
    model.on("change:_dom_classes", addClasses);
    addClasses();
    return draw({ model, el });
  }
  return { initialize, render };
}

