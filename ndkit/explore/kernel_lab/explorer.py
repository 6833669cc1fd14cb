"""The kernel lab's controls, and what they do."""

import inspect
import time
from typing import Any

import ipywidgets
import numpy as np

from ndkit.arguments import Array
from ndkit.errors import MXNetError
from ndkit.explore.kernel_lab.editor import MAX_SIZE, Edit, KernelEditor, as_kernel, resized
from ndkit.explore.kernel_lab.filtering import (
    BORDERS,
    COLOURS,
    SIGNED_REACH,
    Filtered,
    as_code,
    planes_of,
)
from ndkit.explore.kernel_lab.presets import PRESETS
from ndkit.explore.kernel_lab.recipes import RECIPES
from ndkit.explore.kernel_lab.zoom import Zoom
from ndkit.explore.parts import Canvas, Explorer, Panel, column, load_picture, row, shrink
from ndkit.explore.parts.picture_input import picture_code
from ndkit.explore.parts.still import montage, numbered
from ndkit.notation.numerals import numeral
from ndkit.viz.pixels import Pixels

LONGEST = 512
_CHANNELS = ["colour", "grey", *COLOURS]
_CAPTIONS = {
    "clipped": "",
    "signed": f", blue −{SIGNED_REACH}, red {SIGNED_REACH}",
    "absolute": ", without signs",
}


class KernelLab(Explorer):
    """Filter a picture with a kernel that you edit, and see the arithmetic for any pixel.

    `picture` is a path or any array that `viz.show` takes; one over 512 pixels a side is shrunk.
    `kernel` is up to 7x7 weights, or a name from the Kernel menu. Afterwards, `picture` is the
    uint8 (H, W, 3) array in use, `kernel` the weights, and `result` the float32 (H, W, C) output.

    >>> lab = KernelLab(kernel="Prewitt")
    >>> lab.kernel[0].tolist(), lab.result.shape
    ([-1.0, 0.0, 1.0], (300, 451, 1))
    """

    title = "Kernel lab"
    hint = (
        "Drag a slider, or type in the kernel. Point at a picture to see the arithmetic for one "
        "pixel. Click to pin that pixel, and move the pin with the arrow keys."
    )
    presets = PRESETS
    takes = ("picture",)

    def __init__(self, picture: object = None, kernel: object = "Sharpen") -> None:
        self.before, self.after = Canvas(pick=True), Canvas(pick=True)
        self._editor, self._sum, self._zoom = KernelEditor(), Panel(), Zoom()
        self._kind = ipywidgets.Dropdown(options=[*RECIPES, "Custom"], description="Kernel")
        self._sliders = {
            "size": ipywidgets.IntSlider(3, min=3, max=MAX_SIZE, step=2, description="Size"),
            "strength": ipywidgets.FloatSlider(1, max=4, step=0.05, description="Strength"),
            "sigma": ipywidgets.FloatSlider(1, min=0.2, max=3, step=0.05, description="Sigma"),
            "angle": ipywidgets.IntSlider(0, max=360, step=5, description="Angle"),
        }
        self._menus = {
            "border": ipywidgets.Dropdown(options=[*BORDERS], description="Border"),
            "channel": ipywidgets.Dropdown(options=_CHANNELS, description="Channel"),
            "view": ipywidgets.Dropdown(options=["automatic", *_CAPTIONS], description="Show"),
        }
        self._drawn: tuple[object, ...] = ()
        self._start_with(picture, kernel)
        self._before_typing = self._kind.value, self.kernel
        self._refused: tuple[list[int], MXNetError] | None = None
        self._editor.on_msg(self._on_typing)
        self._editor.observe(self._on_weights, "value")
        self._kind.observe(self._on_kind, "value")
        self.after.observe(self._pin_from_after, "value")

        buttons = self.button("Sum to 1", self._normalise), self.button("Flip", self._flip)
        settings = column(
            self._kind,
            *self._sliders.values(),
            self._editor,
            row(self._sum, *buttons, grow=0).add_class("nd-spread"),
            *self._menus.values(),
            width=18,
        )
        body = row(settings, column(row(self.before, self.after), self._zoom.box))
        controls = {"weights": self._editor, "kind": self._kind, **self._sliders, **self._menus}
        super().__init__(body, controls | {"pin": self.before})
        self.watch(self.before, "hover")
        self.watch(self.after, "hover")

    @property
    def result(self) -> Array:
        """The filtered picture, float32 (H, W, 1 or 3), on the 0-255 scale and not clipped."""
        return self._filtered.result

    def use_picture(self, picture: Pixels, name: str) -> None:
        self.picture, self._full_shape = shrink(picture, LONGEST), picture.shape
        self._source = picture_code(name)
        self._planes: dict[str, Pixels] = {}
        self._drawn = ()
        self.before.set_trait("value", None)

    def draw(self) -> None:
        self._update_kernel()
        channel, view = self._channel_and_view()
        settings = self.kernel.tobytes(), self._menus["border"].value, channel, view
        try:
            if settings != self._drawn:  # pointing at a pixel does not filter again
                self._drawn = ()
                self._draw_pictures(channel, view)
                self._drawn = settings
        finally:  # after the pictures, which have furthest to go
            self._editor.show(self.kernel)
            self._sum.html = f"Sum: <b>{numeral(self.kernel.sum().round(9))}</b>"
            self._zoom.box.layout.visibility = None if self._drawn else "hidden"
        y, x = self._filtered.nearest(*self._pointed_at())
        size, trim = len(self.kernel), self._filtered.trim
        self.before.boxes = [(y - size // 2, x - size // 2, size, size)]
        self.after.boxes = [(y - trim, x - trim, 1, 1)]
        pin = self.before.value and self._filtered.nearest(*self.before.value)
        self.after.set_trait("value", pin and (pin[0] - trim, pin[1] - trim))
        self._zoom.show(self._filtered, y, x, channel, view)

    def code(self) -> str:
        loading = f"picture = {self._source}"
        if self.picture.shape != self._full_shape:
            resize = f"transforms.Resize({self.picture.shape[:2]}, transforms.Inter.AREA)"
            loading += f"\npicture = {resize}(picture)"
        channel, view = self._channel_and_view()
        border = self._menus["border"].value
        return self.as_function(as_code(loading, self.kernel, channel, border, view), "result")

    def still(self) -> Pixels:
        kernel = ("Kernel", numbered(self.kernel))
        return montage(self.title, [*self.before.stills(), kernel, *self.after.stills()])

    def _start_with(self, picture: object, kernel: object) -> None:
        self.use_picture(load_picture(picture), "")
        self._source = picture_code(picture, "explore.KernelLab.latest().picture")
        if isinstance(kernel, str) and kernel not in RECIPES:
            raise MXNetError(f"No kernel is named {kernel!r}. Give weights or one of {[*RECIPES]}.")
        self._kind.value = kernel if isinstance(kernel, str) else "Custom"
        self.kernel = as_kernel([[1]] if isinstance(kernel, str) else kernel)
        self._custom, self._sliders["size"].value = self.kernel, len(self.kernel)
        self._editor.value = self.kernel.tolist()
        self._typed = None if isinstance(kernel, str) else self.kernel

    def _on_typing(self, _editor: object, message: dict[str, Any], _buffers: object) -> None:
        """Show each number as it is typed. Anything else leaves the weight that was there."""
        edit = Edit(**message)
        is_on_show = self._refused and self.error is self._refused[1]
        with self._editor.hold_sync(), self.changing():
            self._editor.answered = edit.number
            if edit.action in ("start", "add"):
                self._before_typing = self._kind.value, self.kernel
            if self._refused and (self._refused[0] == edit.place or not is_on_show):
                self._refused = None
            kind, kernel = self._before_typing
            try:
                if edit.action == "finish" or str(edit.entry).strip():
                    kind, kernel = "Custom", edit.applied_to(kernel)
            except MXNetError as error:
                if edit.action in ("finish", "add"):
                    self._refused = edit.place, MXNetError(f"The old weight stays. {error}")
            self._use(kind, kernel)
            if edit.action in ("finish", "add") and kind == "Custom":
                self._typed = kernel
            if self._refused:  # typing on in the next box does not clear the message
                raise self._refused[1]

    def _use(self, kind: str, kernel: Array) -> None:
        self.kernel = self._custom = kernel
        self._kind.value, self._sliders["size"].value = kind, len(kernel)

    def _on_kind(self, _change: object) -> None:
        """Choosing Custom in the menu brings back the kernel that was last typed."""
        if self._kind.value == "Custom" and not self._changing:
            with self.changing():
                self._use("Custom", self.kernel if self._typed is None else self._typed)

    def _on_weights(self, _change: object) -> None:
        """Weights that did not come from `draw` are the user's own."""
        if self._editor.value != self.kernel.tolist():
            with self.changing():
                try:
                    self._use("Custom", as_kernel(self._editor.value))
                except MXNetError:
                    self._editor.value = self.kernel.tolist()
                    raise

    def _update_kernel(self) -> None:
        recipe = RECIPES.get(self._kind.value)
        used = inspect.signature(recipe).parameters if recipe else ["size"]
        values = {name: self._sliders[name].value for name in used}
        values["size"] = self._sliders["size"].value = values["size"] | 1
        if recipe:
            self._custom = recipe(**values)
        kernel = resized(self._custom, values["size"])  # weights that Size cuts off come back
        self.kernel = kernel.round(12) + 0.0  # or the cosine of 90° would not be 0
        for name, slider in self._sliders.items():
            slider.layout.display = None if name in used else "none"

    def _channel_and_view(self) -> tuple[str, str]:
        """Kernels that sum to 0 are signed by default, and signed colours need one channel."""
        channel, view = self._menus["channel"].value, self._menus["view"].value
        if view == "automatic":
            is_blank = self._kind.value == "Custom" and not self.kernel.any()  # expected: black
            view = "signed" if abs(self.kernel.sum()) < 1e-4 and not is_blank else "clipped"
        return "grey" if (channel, view) == ("colour", "signed") else channel, view

    def _draw_pictures(self, channel: str, view: str) -> None:
        if channel not in self._planes:
            self._planes[channel] = planes_of(self.picture, channel)
        try:
            border = self._menus["border"].value
            self._filtered = Filtered(self._planes[channel], self.kernel, border)
            after = "After: {} × {}".format(*self.result.shape)
            self.after.show(self._filtered.shown(view), after + _CAPTIONS[view])
            if self.after.is_draft:  # the browser draws it sooner with no grids on their way
                time.sleep(0.012)
        except MXNetError:
            self.after.clear()
            raise
        finally:
            self._draw_before(channel)

    def _draw_before(self, channel: str) -> None:
        before = "Before" if channel == self._menus["channel"].value else "Made grey"
        caption = "{}: {} × {}".format(before, *self.picture.shape)
        if self.picture.shape != self._full_shape:
            caption += ", from {} × {}".format(*self._full_shape)
        self.before.show(self._planes[channel], caption)

    def _pointed_at(self) -> tuple[int, int]:
        if self.after.hover:
            return self._from_after(self.after.hover)
        height, width = self.picture.shape[:2]
        y, x = self.before.hover or self.before.value or (height // 2, width // 2)
        return y, x

    def _from_after(self, pixel: tuple[int, int]) -> tuple[int, int]:
        return pixel[0] + self._filtered.trim, pixel[1] + self._filtered.trim

    def _pin_from_after(self, _change: object) -> None:
        if self.after.value and not self._changing:
            self.before.value = self._from_after(self.after.value)

    def _normalise(self) -> None:
        if abs(self.kernel.sum()) < 1e-4:
            raise MXNetError(
                "These weights add up to 0, so no scaling makes them add up to 1. Add 1 to the "
                "middle one instead."
            )
        self._rework(self.kernel / self.kernel.sum())

    def _flip(self) -> None:
        self._rework(np.flip(self.kernel))

    def _rework(self, kernel: Array) -> None:
        is_typed = self._typed is not None and np.array_equal(self._typed, self.kernel)
        self._use("Custom", as_kernel(kernel))
        self._typed = self.kernel if is_typed else self._typed
