"""What a code cell displayed, as HTML. Of several forms, it takes the one that JupyterLab would."""

import base64
import json
from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

from nbconvert.filters.ansi import strip_ansi
from nbformat import NotebookNode

from ndkit.formats.data_uri import data_uri
from ndkit.prose.markdown import Markdown

WIDGET = "application/vnd.jupyter.widget-view+json"
_WIDGETS = "application/vnd.jupyter.widget-state+json"
_STAND_IN = '<div class="nd-still"'  # an explorer's second picture, for a reopened notebook

Stored = Mapping[str, Any]


class Outputs:
    """The outputs of one notebook that has been run."""

    def __init__(self, notebook: NotebookNode, prose: Markdown) -> None:
        self._prose = prose
        self._widgets = notebook.metadata.get("widgets", {}).get(_WIDGETS, {}).get("state", {})

    def as_html(self, outputs: Iterable[Stored]) -> str:
        return "".join(map(self._output, outputs))

    def _output(self, output: Stored) -> str:
        data = output.get("data", {})
        if output["output_type"] == "error":  # in a cell that is tagged to raise one
            return _plain(f"{output['ename']}: {output['evalue']}")
        if WIDGET in data:
            still = _picture(output) or self._widget(data[WIDGET]["model_id"])
            caption = "<figcaption>This is live in JupyterLab.</figcaption>"
            return still and f"<figure>{still}{caption}</figure>"
        if "text/html" in data:
            source = data["text/html"]
            return "" if _STAND_IN in source else self._prose.from_html(source)
        if "text/markdown" in data:
            return self._prose.as_html(data["text/markdown"])
        if "text/latex" in data:
            return f"<p>{self._prose.from_html(escape(data['text/latex']))}</p>"
        if "application/json" in data:
            return _plain(json.dumps(data["application/json"], indent=2, ensure_ascii=False))
        return _picture(output) or _plain(output.get("text") or data.get("text/plain", ""))

    def _widget(self, model: str) -> str:
        """A widget that has no picture of itself, such as `interact`'s: its settings and output."""
        state = self._widgets.get(model.removeprefix("IPY_MODEL_"), {}).get("state", {})
        kind, value = state.get("_model_name"), state.get("value")
        if kind == "OutputModel":
            return self.as_html(state["outputs"])
        if kind in ("HTMLModel", "HTMLMathModel"):
            return f"<div>{self._prose.from_html(state['value'])}</div>"
        if isinstance(state.get("index"), int) and state.get("_options_labels"):
            value = state["_options_labels"][state["index"]]
        words = [str(part) for part in (state.get("description"), value) if part not in ("", None)]
        return _plain(": ".join(words)) + "".join(map(self._widget, state.get("children", ())))


def _picture(output: Stored) -> str:
    data = output.get("data", {})
    kinds = sorted(kind for kind in data if kind.startswith("image/"))
    if not kinds:
        return ""
    kind = kinds[-1]  # SVG before PNG, and PNG before JPEG
    is_text = kind == "image/svg+xml"  # a notebook stores every other kind in base64
    source = data_uri(data[kind].encode() if is_text else base64.b64decode(data[kind]), kind)
    shown = output.get("metadata", {}).get(kind, {})
    size = "".join(f' {k}="{escape(str(shown[k]))}"' for k in ("width", "height") if k in shown)
    return f'<img alt="{escape(data.get("text/plain", "picture"))}" src="{source}"{size}>'


def _plain(text: str) -> str:
    """A carriage return starts the line again, as a progress bar expects."""
    lines = (line.rstrip("\r").rpartition("\r")[2] for line in strip_ansi(text).split("\n"))
    text = "\n".join(lines)
    return f"<pre>{escape(text)}</pre>" if text.strip() else ""
