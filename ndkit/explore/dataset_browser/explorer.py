"""Paged thumbnails of a dataset, with its class balance and its problem files."""

import json
import math
import os
from collections import Counter
from functools import lru_cache
from html import escape
from pathlib import PurePath
from typing import Any

import ipywidgets
import numpy as np

from ndkit.arguments import Array
from ndkit.dataset import Source, fitting
from ndkit.dataset.packing.inspection import stored_image
from ndkit.dataset.pipeline.workers import ordered_map
from ndkit.dataset.sources.encoded import DECODING_THREADS, EncodedSource
from ndkit.dataset.sources.folder import FileSource
from ndkit.errors import MXNetError
from ndkit.explore.dataset_browser.shelf import Shelf
from ndkit.explore.parts import Explorer, Gallery, Panel, Preset, Stepper, column, row, shrink
from ndkit.notation.numerals import numeral, percent
from ndkit.viz.pixels import Pixels

COLUMNS, ROWS = 6, 3
PAGE = COLUMNS * ROWS
SIDE = 128  # of a thumbnail


class DatasetBrowser(Explorer):
    """Page through a dataset, filter it by class, and see its balance and its problem files.

    `data` is anything that `dataset.load` opens, a dataset, or a pair (images, labels). A pipeline
    shows its first 1,000 pictures. `positions` holds the positions of the pictures on the page.
    """

    title = "Dataset browser"
    hint = "Click a class to see only its pictures, and a picture to see its file, shape and label."
    takes = ("folder",)
    css = """
        .nd-balance { display: flex; gap: .5em; justify-content: space-between; margin: 0 2px .2em;
            padding: .2em .5em; border-radius: .3em; white-space: nowrap;
            background: linear-gradient(to right, color-mix(in srgb, var(--nd-accent) 32%,
                var(--nd-page)) var(--share), var(--nd-tint) var(--share)); }
        .nd-balance span { overflow: hidden; text-overflow: ellipsis; }
        .nd-balance[aria-current="true"] { font-weight: 650;
            box-shadow: inset 0 0 0 2px var(--nd-mark); }
        .nd-details { box-sizing: border-box; height: 3.5em; overflow: auto;
            overflow-wrap: anywhere; }
        .nd-problem { color: var(--nd-bad); font-weight: 650; }
    """

    def __init__(self, data: Any = None) -> None:
        self.shelf, self._built_in = Shelf(data), data is None
        self._read = lru_cache(4 * PAGE)(self.shelf.preview)
        self.positions: list[int] = []
        parts = list(self.shelf.parts)
        first = "train" if "train" in parts else parts[0]
        self.part = ipywidgets.Dropdown(options=parts, value=first, description="Split")
        self.part.layout.display = None if len(parts) > 1 else "none"
        self.show = ipywidgets.ToggleButtons(options=["all", "problems"])
        self.fit = ipywidgets.ToggleButtons(options=["as is", *fitting.MODES])
        self.balance = Panel(pick=True, fill=True)
        self.gallery = Gallery(COLUMNS, rows=ROWS, pick=True)
        self.page = Stepper("Page", first=1, interval=1500)
        self.details = Panel()
        for control in (self.part, self.show, self.balance):
            control.observe(lambda _: self.set(page=0, picked=None), "value")
        self.page.observe(lambda _: self.set(picked=None), "value")
        self.presets = _presets(self._counts())
        body = row(
            column(self.part, self.show, self.fit, self.balance, width=17),
            column(self.gallery, self.page, self.details),
        )
        controls = {"part": self.part, "show": self.show, "class_name": self.balance}
        super().__init__(
            body, controls | {"fit": self.fit, "page": self.page, "picked": self.gallery}
        )

    def draw(self) -> None:
        counts, wanted = self._counts(), self.balance.value
        if wanted is not None and wanted not in counts:
            self.balance.value = None
            self.draw()
            raise MXNetError(f"There is no class {wanted!r}. Choose from {list(counts)[:20]}.")
        self.balance.html = _balance_html(counts, len(self._names), wanted)

        chosen = np.arange(len(self._names))
        if self.show.value == "problems":
            if "problems" not in vars(self.shelf):  # the first look takes a while
                self.details.html = '<div class="nd-card nd-details">Reading every picture…</div>'
            chosen = np.array(sorted(self.shelf.problems[self.part.value]), int)
        if wanted is not None:
            chosen = chosen[self._names[chosen] == wanted]
        page = self.page.up_to(math.ceil(len(chosen) / PAGE) - 1)
        self.positions = chosen[page * PAGE : (page + 1) * PAGE].tolist()

        pictures = list(ordered_map(self._tile, self.positions, DECODING_THREADS))
        picked = self.gallery.value
        if picked is None and self.show.value == "problems":
            picked = 0
        picked = picked if picked in range(len(self.positions)) else None
        captions = [self._caption(position) for position in self.positions]
        self.gallery.show(pictures, captions, highlight=[] if picked is None else [picked])
        text = (
            self._summary(len(chosen)) if picked is None else self._describe(self.positions[picked])
        )
        self.details.html = f'<div class="nd-card nd-details">{text}</div>'

    def code(self) -> str:
        shelf, fit = self.shelf, self.fit.value
        origin = "samples.folder(messy=True)" if self._built_in else repr(str(shelf.path))
        usage = f", usage={self.part.value!r}" if len(shelf.parts) > 1 else ""
        lines = [f"data = ds.load({origin}{usage})"]
        if shelf.path is None:
            origin = "data"
            lines = ["data = explore.DatasetBrowser(data).dataset  # yours, readable in any order"]
        if self.show.value == "problems":
            lines.append(f"print(ds.inspect({origin}))")
        readable = [p for p in self.positions if not self._read(self.part.value, p).problem]
        image = "data[i][0]"
        if isinstance(self.dataset, EncodedSource) and not self.dataset.decode:
            image = f"transforms.Decode()({image})"
        if fit != "as is":
            image = f"fitting.{fit}({image}, {SIDE}, {SIDE})"
        if readable:
            lines += [
                f"positions = {readable}",
                f"pictures = [{image} for i in positions]",
                f"viz.grid(pictures, {self._names[readable].tolist()}, columns={COLUMNS})",
            ]
        body = "\n".join(lines)
        used = [name for name in ("explore", "samples", "transforms", "viz") if f"{name}." in body]
        imports = ["import ndkit.dataset as ds"]
        imports += [f"from ndkit import {', '.join(used)}"] if used else []
        imports += ["from ndkit.dataset import fitting"] if fit != "as is" else []
        return "\n".join([*imports, "", body])

    @property
    def dataset(self) -> Source:
        """The part that is on show."""
        return self.shelf.parts[self.part.value]

    @property
    def _names(self) -> Array:
        return self.shelf.names[self.part.value]

    def _counts(self) -> dict[str, int]:
        counts = Counter(self._names.tolist())
        unnamed = sorted(counts, key=lambda name: (len(name), name))  # numbers, in their order
        return {name: counts[name] for name in [*(self.dataset.classes or []), *unnamed] if name}

    def _tile(self, position: int) -> Pixels:
        pixels, fit = (
            self._read(self.part.value, position).pixels,
            fitting.MODES.get(self.fit.value),
        )
        return fit(pixels, SIDE, SIDE) if fit else shrink(pixels, SIDE)

    def _caption(self, position: int) -> str:
        if self.show.value == "problems" and isinstance(self.dataset, FileSource):
            return PurePath(self._name(position)).name
        return self._names[position] or f"#{position}"

    def _name(self, position: int) -> str:
        return self.dataset.name(self.dataset.indices[position])

    def _summary(self, shown: int) -> str:
        if self.show.value == "problems":
            return "No problems here: every picture can be read, and none has a twin."
        counts = self._counts()
        text = f"{shown:,} of {len(self._names):,} pictures."
        if counts and min(counts.values()) == max(counts.values()):
            text += " Every class has equally many."
        elif counts:
            name, most = Counter(counts).most_common(1)[0]
            share = most / len(self._names)
            text += (
                f" Always answering “{name}” would be right for {percent(share)} of this dataset."
            )
        return "<br>".join(map(escape, [text, *self.shelf.notes]))

    def _describe(self, position: int) -> str:
        source, part = self.dataset, self.part.value
        facts = ""
        if not (problem := self._read(part, position).problem):
            image = stored_image(source, source.indices[position])
            label = "none" if source.labels is None else source.labels[position]
            values = f"{image.dtype} from {numeral(image.min())} to {numeral(image.max())}"
            facts = f"{self._name(position)}: shape {image.shape}, {values}, label {label}."
            if self.show.value == "problems":
                problem = self.shelf.problems[part][position]
        text = f'{escape(facts)} <span class="nd-problem">{escape(problem)}</span>'
        return text.replace(escape(f"{self.shelf.path}{os.sep}"), "")  # paths, from the root on


def _balance_html(counts: dict[str, int], total: int, chosen: str | None) -> str:
    """A bar for each class, under a row that clears the filter."""
    most = max([1, *counts.values()])
    rows = [(None, total, 0.0), *((name, count, count / most) for name, count in counts.items())]
    return "".join(
        f'<div class="nd-balance" style="--share:{share:.1%}" '
        f'data-pick="{escape(json.dumps(name))}" aria-current="{json.dumps(name == chosen)}">'
        f"<span>{escape(name or 'All classes')}</span>{count:,}</div>"
        for name, count, share in rows
    )


def _presets(counts: dict[str, int]) -> dict[str, Preset]:
    return {
        "Smallest class": Preset(
            "A network sees a small class less often, and loses little by never predicting it.",
            class_name=min(filter(counts.get, counts), key=counts.__getitem__, default=None),
        ),
        "Stretch": Preset("Stretching keeps everything, but circles turn oval.", fit="stretch"),
        "Crop": Preset("Cropping keeps shapes true, but loses the picture's ends.", fit="crop"),
        "Pad": Preset("Padding keeps shapes and ends, but spends pixels on bars.", fit="pad"),
        "Problem files": Preset(
            "A bad file stops training halfway. A picture in both train and test flatters the "
            "score. Click one for the reason.",
            show="problems",
        ),
    }
