"""The device explorer's controls."""

import os
from dataclasses import replace
from html import escape

import ipywidgets
import numpy as np

from ndkit import context, transforms
from ndkit.arguments import Array
from ndkit.errors import MXNetError
from ndkit.explore.device_explorer.device_map import draw_moment
from ndkit.explore.device_explorer.presets import PRESETS
from ndkit.explore.device_explorer.program import (
    DEVICES,
    GPUS,
    MAX_PICTURES,
    PREPARATION,
    Moment,
    Program,
    run,
)
from ndkit.explore.parts import Canvas, Explorer, Panel, Stepper, column, load_picture, row
from ndkit.explore.parts.picture_input import picture_code
from ndkit.explore.parts.stepper import END
from ndkit.viz.highlighting import highlight
from ndkit.viz.pixels import Pixels, as_numbers

MAX_ELEMENTS = 2_000_000
_TILING = """photo = transforms.Resize((128, 128), transforms.Inter.AREA)({}) / 255
tiles = photo.reshape(4, 32, 4, 32, 3).transpose(0, 2, 4, 1, 3)
pictures = nd.array(tiles.reshape(16, 3, 32, 32))"""


class DeviceExplorer(Explorer):
    """Run a filtering loop line by line, and see where each array is and what has been copied.

    `pictures` is a batch of up to 64, (N, C, H, W), or one picture (a path, or any array that
    `viz.show` takes) to cut into 16 tiles. Missing GPUs are simulated while it works, and the
    simulation is then put back as it was. It reports no speeds. Afterwards, `transfers` has the
    `count`, `bytes` and `log` up to the step shown, and `stopped` is the error met there, if any.

    >>> explorer = DeviceExplorer()
    >>> explorer.set(batch_size=16)
    >>> explorer.transfers
    3 transfers, 254,316 bytes
    """

    title = "Device explorer"
    hint = (
        "Press play to watch the loop run line by line. Choose where each array goes, and drag "
        "the batch size."
    )
    takes = ("picture",)
    presets = PRESETS
    css = """
    .nd-program pre { margin: 0; padding: 0.15em 0.4em; font-size: 0.88em; white-space: pre; }
    .nd-program [aria-current=true] { background: color-mix(in srgb, var(--nd-mark) 35%, #0000); }
    .nd-stopped { border-left: 0.25em solid var(--nd-bad); }
    """

    def __init__(self, pictures: object = None) -> None:
        self._size = ipywidgets.IntSlider(4, min=1, description="Batch size")
        self._start_with(pictures)
        self._menus = [
            ipywidgets.Dropdown(options=[*DEVICES], value="gpu(0)", description=label)
            for label in ("Batch to", "Kernel to")
        ]
        for control in (*self._menus, self._size):
            control.style.description_width = "initial"
        self._resend = ipywidgets.Checkbox(description="Send the kernel in the loop", indent=False)
        self._stepper = Stepper(interval=900)
        self._stepper.value = END
        self._listing, self._message = Panel().add_class("nd-program"), Panel()
        self._picture, self._results = Panel(fill=True), Canvas("Results back on the CPU")
        settings = row(*self._menus, self._size, self._resend, grow=0)
        program = column(self._listing, self._message, self._results, width=27)
        controls = {
            "batch_on": self._menus[0],
            "kernel_on": self._menus[1],
            "batch_size": self._size,
            "resend": self._resend,
            "step": self._stepper,
        }
        super().__init__(column(settings, row(program, self._picture), self._stepper), controls)

    def use_picture(self, picture: Pixels, name: str) -> None:
        photo = transforms.Resize((128, 128), transforms.Inter.AREA)(picture) / 255
        tiles = photo.reshape(4, 32, 4, 32, 3).transpose(0, 2, 4, 1, 3).reshape(16, 3, 32, 32)
        self._use_batch(tiles, _TILING.format(picture_code(name)))

    def draw(self) -> None:
        self._run_if_changed()
        moment = self._moments[self._stepper.up_to(len(self._moments) - 1)]
        self.transfers, self.stopped = context.Transfers(moment.log), moment.error
        with context.with_gpus(GPUS):
            devices = [context.resolve(device) for device in DEVICES.values()]
        self._scene = draw_moment(moment, devices, {"So far": self.transfers} | self._extremes)
        self._picture.html = self._scene.svg()
        self._listing.html = "".join(
            f'<pre aria-current="{str(number == moment.line).lower()}">{highlight(line)}</pre>'
            for number, line in enumerate(self._program().lines)
        )
        message = f'<div class="nd-card nd-stopped"><b>MXNetError</b>: {escape(moment.error)}</div>'
        self._message.html = message if moment.error else ""
        self._results.layout.display = "none" if moment.error else None
        self._results.show(self._mosaic(moment), limits=(-1, 1))

    def code(self) -> str:
        lines = ["import ndkit as mx", "from ndkit import explore, image, nd, samples, transforms"]
        lines += ["", self._loading, PREPARATION]
        counting = "mx.count_transfers() as transfers"
        if context.probe_cuda()[0] < GPUS:
            lines.append("# Inside this block, the GPUs that you lack are simulated.")
            counting = f"mx.context.with_gpus({GPUS}), {counting}"
        lines += [f"with {counting}:", *(f"    {line}" for line in self._program().lines)]
        return self.as_function("\n".join([*lines, "print(transfers)"]), "transfers, pictures")

    def still(self) -> str:
        return self._scene.svg()

    def _start_with(self, pictures: object) -> None:
        is_array = not (pictures is None or isinstance(pictures, str | os.PathLike))
        own = "pictures = nd.array(explore.DeviceExplorer.latest().pictures)"
        if is_array and as_numbers(pictures).ndim == 4:
            self._use_batch(as_numbers(pictures), own)
            return
        self.use_picture(load_picture(pictures), "")
        self._loading = own if is_array else _TILING.format(picture_code(pictures))

    def _use_batch(self, batch: Array, loading: str) -> None:
        if not 0 < batch.size <= MAX_ELEMENTS or len(batch) > MAX_PICTURES:
            corner = "x[:8]" if batch[:8].size <= MAX_ELEMENTS else "x[:8, :8, :128, :128]"
            raise MXNetError(
                f"A batch here has 1 to {MAX_PICTURES} pictures and at most {MAX_ELEMENTS:,} "
                f"numbers, but got shape {batch.shape}. Take a slice, such as {corner}."
            )
        if batch.shape[3] <= 4 < batch.shape[1] or min(batch.shape[2:]) < 3:
            raise MXNetError(
                "A batch is (pictures, channels, height, width), with sides of 3 or more, but got "
                f"{batch.shape}. If the channels are last, use x.transpose((0, 3, 1, 2))."
            )
        self.pictures, self._loading = batch.astype(np.float32), loading
        self._ran: Program | None = None
        self._size.max = len(batch)

    def _program(self) -> Program:
        batch_on, kernel_on = (menu.value for menu in self._menus)
        count = len(self.pictures)
        return Program(count, self._size.value, batch_on, kernel_on, self._resend.value)

    def _run_if_changed(self) -> None:
        program = self._program()
        if program == self._ran:
            return
        self._stepper.stay_at_the_end()
        self._moments, self._ran = run(program, self.pictures), program
        mended = replace(program, kernel_on=program.batch_on)
        self._extremes = {
            name: context.Transfers(run(replace(mended, batch_size=size), self.pictures)[-1].log)
            for name, size in (("All, one by one", 1), ("All in one batch", program.count))
        }

    def _mosaic(self, moment: Moment) -> Array:
        """The results in a square, blank where they have not come back."""
        height, width = (length - 2 for length in self.pictures.shape[2:])
        side = int(np.ceil(np.sqrt(len(self.pictures))))
        tiles = np.zeros((side * side, 1, height, width), np.float32)
        if moment.results:
            done = np.concatenate(moment.results)
            tiles[: len(done)] = done / (np.abs(self.pictures).max() or 1)
        tiles = np.pad(tiles[:, 0], [(0, 0), (0, 1), (0, 1)]).reshape(side, side, height + 1, -1)
        return np.block([[*line] for line in tiles])
