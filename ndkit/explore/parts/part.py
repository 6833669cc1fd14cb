"""What the custom widgets share."""

from contextvars import ContextVar
from pathlib import Path

from anywidget import AnyWidget

from ndkit.viz.pixels import Pixels

dragging = ContextVar("dragging", default=False)
"""True while a redraw answers a slider, when another is likely to follow at once."""


def asset(name: str, beside: str = __file__) -> str:
    """The text of a file in this folder, or in that of another module."""
    return Path(beside).with_name(name).read_text(encoding="utf-8")


def script(name: str, beside: str = __file__) -> str:
    """A widget's JavaScript, after what they all share."""
    return asset("part.js") + asset(name, beside)


class Part(AnyWidget):
    """A widget that may send a quick JPEG draft during a drag, and may add to the still picture."""

    is_draft = False
    only_looks = False  # its value says where to look, such as a step or a pin, and not at what

    def settle(self) -> None:
        """Replace the draft by a lossless picture."""

    def stills(self) -> list[tuple[str, Pixels]]:
        """What it shows, as captions and pictures."""
        return []
