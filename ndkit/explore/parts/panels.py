"""Parts made of HTML: any markup, a grid of numbers, and a gallery of thumbnails."""

import math
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import traitlets

from ndkit.explore.parts.part import Part, dragging, script
from ndkit.explore.parts.picture_input import shrink
from ndkit.explore.parts.still import numbered
from ndkit.notation.grids import Limits
from ndkit.viz.numbers import as_table, numbers_html
from ndkit.viz.pixels import Pixels, picture_uri, to_pixels


class Panel(Part):
    """Any HTML or SVG, in `html`. Escape the user's text.

    With `pick=True`, a click on an element with a `data-pick` attribute sets `value` to that
    attribute, read as JSON, and the arrow keys move among those elements. With `fill=True` the
    panel takes a share of the spare space, and an SVG in it is scaled to fit.
    """

    _esm = script("panel.js")
    only_looks = True

    html = traitlets.Unicode().tag(sync=True)
    pick = traitlets.Bool(False).tag(sync=True)
    value = traitlets.Any(None).tag(sync=True)

    def __init__(self, html: str = "", *, pick: bool = False, fill: bool = False) -> None:
        super().__init__(html=html, pick=pick)
        self.add_class("nd-panel")
        if fill:
            self.add_class("nd-fill")


class NumberGrid(Panel):
    """A captioned grid of numbers that fills its space. A pick is [row, column]."""

    def __init__(self, caption: str = "", *, pick: bool = False) -> None:
        super().__init__(pick=pick, fill=True)
        self.caption = caption
        self.values = as_table([[]])
        self._options: dict[str, Any] = {}

    def show(self, values: object, caption: str | None = None, **options: Any) -> None:
        """Show a 1-D or 2-D array. `options` are those of `numbers_html`."""
        self.values, self._options = as_table(values), options
        self.caption = self.caption if caption is None else caption
        rows, columns = (max(side, 1) for side in self.values.shape)
        cell = f"--cell:min(99cqw/{columns},99cqh/{rows},3.6*var(--nd-em))"
        grid = numbers_html(values, **options)
        self.html = (
            f'<figure class="nd-figure"><figcaption>{escape(self.caption)}</figcaption>'
            f'<div class="nd-space"><div style="{cell}">{grid}</div></div></figure>'
        )

    def stills(self) -> list[tuple[str, Pixels]]:
        return [(self.caption, numbered(self.values, **self._options))] if self.values.size else []


class Gallery(Panel):
    """Labelled thumbnails that fill their space. A pick is the thumbnail's index."""

    def __init__(self, columns: int = 8, *, rows: int = 1, pick: bool = False) -> None:
        super().__init__(pick=pick, fill=True)
        self.columns, self.rows = columns, rows
        self.pictures: list[Pixels] = []
        self.labels: list[str] = []
        self._highlight: set[int] = set()

    def show(
        self,
        pictures: Iterable[object],
        labels: Sequence[object] | None = None,
        *,
        highlight: Iterable[int] = (),
        limits: Limits | None = None,
    ) -> None:
        """Show pictures in at least `rows` rows. A label may have several lines."""
        longest = min(256, 1024 // self.columns)
        self.pictures = [shrink(to_pixels(picture, limits), longest) for picture in pictures]
        self.labels = [""] * len(self.pictures) if labels is None else [*map(str, labels)]
        self._highlight = set(highlight)
        self._render(draft=dragging.get())

    def settle(self) -> None:
        self._render(draft=False)

    def stills(self) -> list[tuple[str, Pixels]]:
        return list(zip(self.labels, self.pictures, strict=True))

    def _render(self, draft: bool) -> None:
        self.is_draft = draft
        tiles = []
        for index, (label, pixels) in enumerate(self.stills()):
            source = picture_uri(pixels, "jpeg" if draft else "png")
            marks = "nd-marked" if index in self._highlight else ""
            sharp = "nd-sharp" if max(pixels.shape) <= 64 else ""
            tiles.append(
                f'<figure class="{marks} {sharp}" data-pick="{index}" title="{escape(label)}">'
                f'<img src="{source}" alt="" decoding="sync">'
                f"<figcaption>{escape(label)}</figcaption></figure>"
            )
        rows = max(self.rows, math.ceil(len(tiles) / self.columns))
        tracks = f"repeat({rows},minmax(0,1fr))/repeat({self.columns},minmax(0,1fr))"
        self.html = f'<div class="nd-gallery" style="grid-template:{tracks}">{"".join(tiles)}</div>'
