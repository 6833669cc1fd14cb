"""The feature-map explorer's controls, and what they do."""

import os
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any, Self

import cv2
import ipywidgets
import numpy as np

from ndkit.arguments import Array
from ndkit.explore.feature_maps.code import as_code
from ndkit.explore.feature_maps.preprocessing import Prepare
from ndkit.explore.feature_maps.presets import presets_for
from ndkit.explore.feature_maps.pruning import UNITS
from ndkit.explore.feature_maps.subject import Subject
from ndkit.explore.feature_maps.tracing import Layer, Trace
from ndkit.explore.parts import Canvas, Gallery, Panel, column, load_picture, row
from ndkit.explore.parts import classifier as shared
from ndkit.explore.parts.follower import Follower
from ndkit.explore.parts.still import montage
from ndkit.notation.grids import reach
from ndkit.notation.numerals import numeral, percent
from ndkit.viz.curves import curves_svg
from ndkit.viz.pixels import Pixels, to_pixels

COLUMNS, ROWS = 8, 2
PAGE = COLUMNS * ROWS
_STEP = 5  # per cent
_ENDS = ("smallest", "largest")


class FeatureMapExplorer(Follower):
    """See what each layer of a network makes of a picture, and prune it with a slider.

    `net` is a Gluon network, or any function written with nd's operators. It is left as it was,
    and followed if you train it further.

    `picture` is a path or an array. It is cropped, resized and scaled to suit the network, unless
    it is a float (C, H, W) sample already or you give `prepare`, a function from uint8 (H, W, 3) to
    one sample. `data` is what `MistakeBrowser` takes; it gives more pictures and the accuracy,
    measured on about two million input values' worth. In place of `net`, the path of a folder of
    classes trains a small network on it, and the path of a picture uses the built-in network.

    Afterwards `sample` is the input, `maps` the layer's (channel, height, width) output, `field`
    the receptive field as (top, left, height, width), and `accuracy` that of the pruned network.
    `removed` is True for each map whose filter is all zeros.

    >>> from ndkit.gluon import nn
    >>> net = nn.Conv2D(4, kernel_size=5, strides=2)
    >>> net.initialize()
    >>> explorer = FeatureMapExplorer(net, np.ones((1, 21, 21), "float32"))
    >>> explorer.set(pin=(1, 3))
    >>> explorer.maps.shape, explorer.field
    ((4, 9, 9), (2, 6, 5, 5))
    """

    title = "Feature map explorer"
    hint = (
        "Choose a layer, and one of its maps below: red is positive and blue negative. Click a "
        "value in the large map to see which part of the picture it depends on."
    )
    css = ".nd-layers select { text-overflow: ellipsis; }"
    takes = ("picture", "folder")

    def __init__(
        self,
        net: Any = None,
        picture: Any = None,
        *,
        data: Any = None,
        classes: Sequence[str] | None = None,
        prepare: Prepare | None = None,
    ) -> None:
        self._subject = subject = Subject(net, picture, data, classes, prepare)
        self.inputs = subject.data.inputs if subject.data else None
        self.labels = subject.data.labels if subject.data else None
        self.own_sample = subject.own
        self._opening = ".latest()  # it has your network and pictures"
        is_built_in = data is None and (net is None or isinstance(net, str | os.PathLike))
        if is_built_in and (subject.own is None or subject.own_path):
            self._opening = f"({os.fspath(net)!r})" if net and Path(net).is_dir() else "()"
        self._measured: dict[tuple[int, str, str], float] = {}
        self._read_network()

        controls = self._make_controls(subject)
        self._input, self._map = Canvas(), Canvas(pick=True)
        self._patch, self._slopes = Canvas(), Canvas("Gradient")
        self._gallery = Gallery(COLUMNS, rows=ROWS, pick=True)
        self._gallery.value = 0
        self._facts, self._answers, self._score = Panel(), Panel(), Panel()
        self._chart = Panel(fill=True)
        self._layer.observe(self._on_layer, "value")
        self._gallery.observe(self._on_channel, "value")

        settings = column(
            self._picture,
            self._layer,
            self._channel,
            self._answers,
            self._prune,
            row(self._unit, self._first, grow=0),
            self._score,
            self._chart,
            width=20,
        )
        views = row(self._input, self._map, column(self._patch, self._slopes, width=9), grow=3)
        body = row(settings, column(views, self._facts, column(self._gallery, grow=2.2)))
        super().__init__(body, controls | {"pin": self._map}, subject.original, subject.sample(0))

    @classmethod
    def on(cls, picture: str, folder: str) -> Self:
        """A network that is trained on the folder looks at the picture."""
        return cls(folder, picture)

    def prepare(self, picture: object) -> Array:
        """A path or an array as one sample for the network."""
        return self._subject.prepare(load_picture(picture))

    def look_again(self) -> None:
        self._subject.look_again()
        self._measured.clear()
        self._read_network()

    def use_picture(self, picture: Pixels, name: str) -> None:
        self._subject.own = self.own_sample = self.prepare(picture)
        self._subject.own_path = name
        self._picture.max, self._picture.value = len(self._subject) - 1, 0
        self._picture.layout.display = None if len(self._subject) > 1 else "none"
        if self._subject.data is None:
            self._measured.clear()

    def draw(self) -> None:
        self.catch_up()
        self.sample = self._subject.sample(self._picture.value)
        with self._subject.pruned(*self._pruning()):
            trace = Trace(self.net, self.sample)
            layer = trace.layers[self._layer.value]
            self.maps = layer.maps()
            self.removed = trace.removed(layer)
            self._draw_maps(layer)
            self._draw_field(trace, layer)
            self._draw_answers(trace)

    def code(self) -> str:
        self.refresh()
        subject, layer = self._subject, self._layers[self._layer.value]
        picture, channel = self._picture.value, self._channel.value
        body = as_code(subject, self._opening, picture, layer, channel, self._pruning())
        return self.as_function(body, "maps")

    def still(self) -> Pixels:
        tiles = [*self._input.stills(), *self._gallery.stills()[: PAGE - 1]]
        return montage(f"{self.title}: {self._layer.label}", tiles)

    def _read_network(self) -> None:
        self.net, self._layers = self._subject.net, self._subject.first.layers
        self.presets = presets_for(self._subject.first, bool(self._subject.weights("weights")))

    def _make_controls(self, subject: Subject) -> dict[str, ipywidgets.Widget]:
        labels = [(f"{n + 1}. {layer.label}", n) for n, layer in enumerate(self._layers)]
        self._picture = ipywidgets.IntSlider(max=len(subject) - 1, description="Picture")
        self._picture.layout.display = None if len(subject) > 1 else "none"
        self._layer = ipywidgets.Dropdown(options=labels, description="Layer")
        self._layer.add_class("nd-layers")
        channels = len(self._layers[0].maps())
        self._channel = ipywidgets.IntSlider(max=channels - 1, description="Channel")
        self._prune = ipywidgets.IntSlider(max=100, step=_STEP, description="Prune %")
        orders = [(f"{end} first", end) for end in _ENDS]
        self._first = ipywidgets.Dropdown(options=orders, tooltip="Which to remove")
        unit = "kernels" if subject.weights("kernels") else "weights"
        self._unit = ipywidgets.Dropdown(options=list(UNITS), value=unit, tooltip="What to remove")
        for control in (self._picture, self._layer, self._channel, self._prune):
            control.style.description_width = "4.3em"
        return {
            "picture": self._picture,
            "layer": self._layer,
            "channel": self._channel,
            "prune": self._prune,
            "first": self._first,
            "unit": self._unit,
        }

    def _pruning(self) -> tuple[int, str, str]:
        return self._prune.value, self._unit.value, self._first.value

    def _on_layer(self, _change: object) -> None:
        with self.changing():
            self._channel.max = len(self._layers[self._layer.value].maps()) - 1
            self._map.set_trait("value", None)

    def _on_channel(self, _change: object) -> None:
        self._channel.value = self._channel.value // PAGE * PAGE + self._gallery.value

    def _draw_maps(self, layer: Layer) -> None:
        channel = self._channel.value
        start = channel // PAGE * PAGE
        self._gallery.value = channel - start
        numbers = range(start, min(start + PAGE, len(self.maps)) if layer.is_spatial else 0)
        labels = ["removed" if self.removed[n] else n for n in numbers]
        self._gallery.show(map(self._pixels, numbers), labels, highlight=[channel - start])
        caption = f"Channel {channel} of {len(self.maps)}"
        if self.removed[channel]:
            caption = f"Channel {channel}: removed"
        if not layer.is_spatial:
            caption = f"All {layer.values.size:,} values"
        self._map.show(self._pixels(channel), caption)

    def _pixels(self, channel: int) -> Pixels:
        """A removed filter leaves its bias, which on its own scale would be solid colour."""
        if not self.removed[channel]:
            return _signed(self.maps[channel])
        is_stripe = np.indices(self.maps.shape[1:]).sum(axis=0) % 4 == 0
        return to_pixels(np.where(is_stripe, 120, 190).astype(np.uint8))

    def _draw_field(self, trace: Trace, layer: Layer) -> None:
        """Follow the pinned value, or else the map's strongest, back to the picture."""
        channel, (_, height, width) = self._channel.value, self.maps.shape
        strength = abs(self.maps[channel]) if layer.is_spatial else self.maps[channel]
        y, x = self._map.value or divmod(int(strength.argmax()), width)
        place = np.ravel_multi_index((channel, y, x), self.maps.shape, mode="clip")
        unit = min(int(place), layer.values.size - 1)
        y, x = divmod(unit % (height * width), width)
        self._map.boxes = [(y, x, 1, 1)]

        is_reached = shared.as_picture(trace.reach(layer, unit)).any(axis=2)
        left, top, columns, rows = cv2.boundingRect(np.asarray(is_reached, np.uint8))
        self.field = top, left, rows, columns
        inside = np.s_[top : top + max(rows, 1), left : left + max(columns, 1)]
        pixels = shared.pixels_of(self.sample)
        self._input.show(pixels, "Input: {} × {}".format(*pixels.shape))
        self._input.boxes = [self.field] if rows else []
        self._patch.show(pixels[inside], "Receptive field")
        slopes = shared.as_picture(trace.slopes(layer, unit)).sum(axis=2)
        self._slopes.show(_signed(np.nan_to_num(slopes[inside], posinf=0, neginf=0)))

        which = f"Row {y}, column {x}" if layer.is_spatial else f"Value {unit}"
        if layer is trace.layers[-1] and layer.values.size == len(self._subject.classes):
            which = f"The score for {escape(self._subject.classes[unit])}"
        value = f"<b>{numeral(self.maps[channel, y, x])}</b>"
        facts = f"{which} is {value}. Its receptive field is <b>{rows} × {columns}</b> pixels."
        if self.removed[channel]:
            facts = f"This filter is <b>removed</b>. Whatever the picture, its bias gives {value}."
        self._facts.html = f'<div class="nd-card">{facts}</div>'

    def _draw_answers(self, trace: Trace) -> None:
        subject, self.accuracy = self._subject, None
        if not subject.classes:
            self._score.html = '<span class="nd-soft">It gives no class scores to judge.</span>'
            return
        chances = shared.probabilities(trace.output.reshape(1, -1))[0]
        truth = subject.label(self._picture.value)
        self._answers.html = shared.bars_html(chances, subject.classes, truth, count=3)
        if truth is None:
            only = f"It can name only its {len(subject.classes):,} classes."
            self._answers.html += f'<div class="nd-soft">{only}</div>'
        now = self._pruning()
        if subject.data:
            if now not in self._measured:
                self._measured[now] = subject.accuracy()
            self.accuracy = self._measured[now]
            count = len(subject.data.labels)
            what = f"{round(self.accuracy * count):,} of {count:,} right"
        else:
            self._measured[now] = float(chances.max())
            what = "Top probability"
        self._score.html = f"{what}: <b>{percent(self._measured[now])}</b>"
        self._draw_chart()

    def _draw_chart(self) -> None:
        """Each position of the slider that has been tried adds a point."""
        series = {first: np.full(101, np.nan) for first in _ENDS}
        for (pruned, unit, first), value in self._measured.items():
            for name, values in series.items():
                if pruned == 0 or (unit, first) == (self._unit.value, name):
                    values[pruned] = 100 * value
        series["chance"] = np.full(101, 100 / len(self._subject.classes))
        xlabel = f"{self._unit.value} removed, %"
        if len(self._measured) == 1:
            xlabel = "Drag Prune % to draw the curve"
        self._chart.html = curves_svg(series, xlabel=xlabel, ylabel="%", size=(220, 340))


def _signed(values: Array) -> Pixels:
    """Blue, white and red, on the map's own scale."""
    return to_pixels(values[:, :, None], (-reach(values), reach(values)))
