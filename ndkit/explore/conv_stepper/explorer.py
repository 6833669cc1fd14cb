"""The convolution stepper's controls, and the numbers that it works on."""

import os
from collections.abc import Iterator
from pathlib import Path

import ipywidgets
import numpy as np

from ndkit import transforms
from ndkit.arguments import Array
from ndkit.errors import MXNetError
from ndkit.explore.conv_stepper.arithmetic import Arithmetic
from ndkit.explore.conv_stepper.gif import animate
from ndkit.explore.conv_stepper.presets import PRESETS
from ndkit.explore.conv_stepper.step_scene import draw_step
from ndkit.explore.parts import Explorer, Panel, Stepper, column, load_picture, row
from ndkit.explore.parts.download import Download
from ndkit.explore.parts.expression import array_code
from ndkit.formats.atomic import replacing
from ndkit.viz.pixels import Pixels, as_numbers

MAX_SIDE, MAX_KERNEL, MAX_CHANNELS, MAX_FRAMES = 10, 5, 3, 200
_SLIDERS = {  # label, least, greatest
    "size": ("Input", 1, MAX_SIDE),
    "kernel": ("Kernel", 1, MAX_KERNEL),
    "pad": ("Padding", 0, 3),
    "stride": ("Stride", 1, 4),
    "dilate": ("Dilation", 1, 3),
    "channels": ("Channels", 1, MAX_CHANNELS),
    "filters": ("Filters", 1, MAX_CHANNELS),
}


class ConvStepper(Explorer):
    """Step a kernel over its input, with padding, stride, dilation and several channels.

    `data` is (H, W), (C, H, W) or (1, C, H, W), up to 3 channels of 10 x 10. A path, or a larger
    array that `viz.show` takes, is a picture, and is shrunk to fit. `weight` is (H, W) or
    (filters, C, H, W), up to 3 filters of 5 x 5. Afterwards, `data`, `weight` and `output` are the
    float32 NumPy arrays in use, with the four axes that nd.Convolution gives them.

    >>> stepper = ConvStepper([[1, 2, 3], [4, 5, 6]], [[1, -1]], pad=1)
    >>> stepper.output[0, 0, 1].tolist()
    [-1.0, -1.0, -1.0, 3.0]
    """

    title = "Convolution stepper"
    hint = (
        "Press play, or step with the arrow keys, and move the sliders to see the shape formula "
        "change. Click any output cell to see its window."
    )
    presets = PRESETS
    takes = ("picture",)
    css = ".nd-shapes { display: grid; grid-template-columns: auto auto; gap: 0.2em; }"

    def __init__(
        self,
        data: object = None,
        weight: object = None,
        *,
        stride: int = 1,
        pad: int = 0,
        dilate: int = 1,
    ) -> None:
        numbers = np.random.default_rng(5)
        self._numbers: Array = numbers.integers(0, 6, (MAX_CHANNELS, MAX_SIDE, MAX_SIDE))
        self._weights = numbers.choice([-1, 0, 1, 2], (MAX_CHANNELS,) * 2 + (MAX_KERNEL,) * 2)
        self._photo: Pixels | None = None
        self._own_weight: Array | None = None
        start = {"size": 5, "kernel": 3, "channels": 1, "filters": 1}
        start |= {"stride": stride, "pad": pad, "dilate": dilate}
        start |= {} if data is None else self._take_data(data)
        start |= {} if weight is None else self._take_weight(as_numbers(weight), data is None)
        self._sliders = {name: _slider(name, start[name]) for name in _SLIDERS}

        self._stepper = Stepper("Output", first=1, interval=700)
        self._picture, self._shapes = Panel(pick=True, fill=True), Panel()
        self._picture.observe(lambda change: self.set(step=change.new), "value")
        save = Download(self, "Save as GIF", "convolution.gif", self._gif)
        settings = column(*self._sliders.values(), self._shapes, save, width=15)
        body = column(row(settings, self._picture), self._stepper)
        super().__init__(body, self._sliders | {"step": self._stepper})

    def use_picture(self, picture: Pixels, name: str) -> None:
        square = transforms.CenterCrop(min(picture.shape[:2]))(picture)
        self._photo = transforms.Resize(240, transforms.Inter.AREA)(square)

    def draw(self) -> None:
        self._picture.html = self._shapes.html = ""
        conv = self._conv = self._arithmetic()
        self.data, self.weight, self.output = (
            array.astype(np.float32) for array in (conv.data[None], conv.weight, conv.output[None])
        )
        step = self._picture.value = self._stepper.up_to(self.output.size - 1)
        self._picture.html = draw_step(conv, step).svg()
        shapes = {"data": self.data, "weight": self.weight, "output": self.output}
        cells = "".join(f"<span>{name}</span><b>{x.shape}</b>" for name, x in shapes.items())
        self._shapes.html = f'<div class="nd-card nd-shapes">{cells}</div>'
        self._shapes.html += f'<div class="nd-soft">{" ".join(self._remarks())}</div>'

    def code(self) -> str:
        conv = self._arithmetic()
        settings = "".join(f"    {name}={value},\n" for name, value in conv.settings.items())
        body = (
            "from ndkit import nd\n\n"
            f"data = {array_code(conv.data[None])}\nweight = {array_code(conv.weight)}\n"
            f"output = nd.Convolution(\n    data,\n    weight,\n{settings}    no_bias=True,\n)\n"
            "print(output)"
        )
        return self.as_function(body, "output")

    def still(self) -> str:
        conv = self._arithmetic()
        return draw_step(conv, self._stepper.value or conv.output.size // 2).svg()

    def products(self, step: int) -> Array:
        """Each pixel under the kernel times its weight, (C, H, W). Their sum is a step's output."""
        return self._conv.products(step)

    def save_gif(self, path: str | os.PathLike[str], seconds: float = 0.7) -> Path:
        """Write all the steps, up to 200, as a looping GIF with `seconds` for each."""
        if not 0.02 <= seconds <= 60:
            raise MXNetError(f"Give each frame from 0.02 to 60 seconds, not {seconds}.")
        if Path(path).suffix.lower() != ".gif":
            raise MXNetError(f"{os.fspath(path)!r} is not a GIF's name. End it with .gif.")
        animation = self._gif(seconds)
        with replacing(path) as temporary:
            temporary.write_bytes(animation)
        return Path(path)

    def _remarks(self) -> Iterator[str]:
        """Where the numbers on show are not those that the user gave."""
        own = self._own_weight
        if self._photo is not None:
            yield "The input is a picture, shrunk."
        elif np.greater(self.data.shape[1:], self._numbers.shape).any():
            yield "Your input is repeated to fill this size."
        if own is not None and max(own.shape[2:]) != self._sliders["kernel"].value:
            yield f"Your weights are for Kernel {max(own.shape[2:])}; these are examples."

    def _gif(self, seconds: float = 0.7) -> bytes:
        conv = self._arithmetic()
        if conv.output.size > MAX_FRAMES:
            raise MXNetError(
                f"This would take {conv.output.size} frames, and a GIF holds {MAX_FRAMES}. "
                "Use a smaller input, less padding or fewer filters."
            )
        return animate([draw_step(conv, step) for step in range(conv.output.size)], seconds)

    def _take_data(self, data: object) -> dict[str, int]:
        """Keep the user's numbers or picture, and return the slider values that show them."""
        array = None if isinstance(data, str | os.PathLike) else as_numbers(data)
        if array is None or max(array.shape, default=0) > MAX_SIDE:
            self.use_picture(load_picture(data), "")
            return {"size": 8}
        self._numbers = _with_axes(array[0] if array.ndim == 4 and len(array) == 1 else array, 3)
        if self._numbers.ndim != 3 or not array.size or len(self._numbers) > MAX_CHANNELS:
            raise MXNetError(
                f"data has shape (height, width) or (channels, height, width), with at most "
                f"{MAX_CHANNELS} channels, but got {array.shape}. Take one picture of a batch with "
                "x[0], and move channels to the front with x.transpose((2, 0, 1))."
            )
        channels, *sides = self._numbers.shape
        return {"size": max(sides), "kernel": min(3, *sides), "channels": channels}

    def _take_weight(self, array: Array, any_channels: bool) -> dict[str, int]:
        weight = self._own_weight = _with_axes(array, 4)
        limits = (MAX_CHANNELS, MAX_CHANNELS, MAX_KERNEL, MAX_KERNEL)
        if weight.ndim != 4 or not weight.size or np.greater(weight.shape, limits).any():
            corner = ", ".join(["0"] * (array.ndim - 4) + [f":{n}" for n in limits[-array.ndim :]])
            raise MXNetError(
                "weight has shape (height, width) or (filters, channels, height, width), at most "
                f"{limits}, but got {array.shape}. Take a slice, such as weight[{corner}]."
            )
        values = {"kernel": max(weight.shape[2:]), "filters": len(weight)}
        if array.ndim <= 2:
            return values
        if not any_channels and self._photo is None and weight.shape[1] != len(self._numbers):
            raise MXNetError(
                f"The data has {len(self._numbers)} channel(s), but weight {array.shape} has "
                f"kernels for {weight.shape[1]}. Give each filter one kernel for each channel."
            )
        return values | {"channels": weight.shape[1]}

    def _arithmetic(self) -> Arithmetic:
        """Where the sliders ask for more than the user gave, what they gave is repeated."""
        size, side, pad, stride, dilate, channels, filters = (
            slider.value for slider in self._sliders.values()
        )
        numbers = self._numbers
        if self._photo is not None:
            numbers = transforms.Resize(size, transforms.Inter.AREA)(self._photo).transpose(2, 0, 1)
        is_whole = size == max(numbers.shape[1:])
        data = _repeated(numbers, channels, *(numbers.shape[1:] if is_whole else (size, size)))
        weight = self._own_weight
        if weight is None or side != max(weight.shape[2:]):
            weight = self._weights[:, :, :side, :side]
        weight = _repeated(weight.astype(np.float32), filters, channels, *weight.shape[2:])
        return Arithmetic(data, weight, stride, pad, dilate)


def _slider(name: str, value: int) -> ipywidgets.IntSlider:
    label, least, greatest = _SLIDERS[name]
    if value not in range(least, greatest + 1):
        raise MXNetError(f"{name} is one whole number from {least} to {greatest}, not {value!r}.")
    style = {"description_width": "5em"}
    return ipywidgets.IntSlider(value, min=least, max=greatest, description=label, style=style)


def _with_axes(array: Array, count: int) -> Array:
    return np.array(array, ndmin=count, dtype=np.uint8 if array.dtype == np.uint8 else np.float32)


def _repeated(array: Array, *shape: int) -> Array:
    """The array cut down, or repeated, to this shape."""
    positions = (np.arange(want) % have for want, have in zip(shape, array.shape, strict=True))
    return array[np.ix_(*positions)]
