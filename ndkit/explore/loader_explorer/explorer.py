"""The loader explorer's controls, presets and code."""

import os
import warnings
from html import escape
from typing import Any

import ipywidgets
import numpy as np

from ndkit.arguments import Array
from ndkit.dataset.sources import notes
from ndkit.explore.loader_explorer import charts
from ndkit.explore.loader_explorer.measuring import Timings, measure
from ndkit.explore.loader_explorer.presets import presets_for
from ndkit.explore.loader_explorer.rec_file import Records
from ndkit.explore.parts import Explorer, Gallery, Panel, Stepper, column, row
from ndkit.io import DataBatch, ImageRecordIter
from ndkit.io.picture_iter import part_of
from ndkit.io.script import level_arguments
from ndkit.notation.numerals import numeral, percent
from ndkit.transforms.levels import GREY

MEAN = {"mean_r": 123.68, "mean_g": 116.779, "mean_b": 103.939}


class LoaderExplorer(Explorer):
    """Set up ImageRecordIter; see its batches, the records of each part, and where the time goes.

    `data` is a .rec file, which is read as it is. From a folder, another packed file or a dataset,
    up to 240 pictures are packed into a temporary .rec first. `batch` is the DataBatch shown,
    `parts` holds the ids of each part's records, and `timings` the measured milliseconds. A picture
    is shown with its id, as in `batch.index`.
    """

    title = "Loader explorer"
    hint = (
        "Step through the batches with the arrows. Raise the level and see which stage gets slow; "
        "then add threads until the training step no longer waits."
    )
    takes = ("folder",)
    css = charts.CSS

    def __init__(self, data: object = None) -> None:
        self.data, self._records = data, Records(data)
        self.presets = presets_for(self._records)
        self._measured: dict[tuple[int, ...], Timings] = {}
        self.batch: DataBatch | None = None
        self.parts: list[Any] = []
        self._gallery, self._stepper = Gallery(), Stepper("Batch", first=1, interval=900)
        self._file, self._stages, self._loop = Panel(), Panel(), Panel()
        self._stages.layout.height = "8.3em"  # room for six, so that the pictures keep still
        self._verdict = Panel().add_class("nd-card")
        has_index = self._records.has_index
        settings = {
            "batch_size": _slider("Batch size", 16, 1, 32),
            "level": _slider("Level", 1, 0, 3),
            "threads": _slider("Threads", 2, 0, 8),
            "step_ms": _slider("Step (ms)", 10, 1, 100),
            "parts": _slider("Parts", 1, 1, 8),
            "part": _slider("This part", 0, 0, 7),
            "shuffle": ipywidgets.Checkbox(True, description="Shuffle", indent=False),
            "indexed": ipywidgets.Checkbox(
                has_index, description="Use the .idx", indent=False, disabled=not has_index
            ),
        }
        again = self.button("Measure again", self._measured.clear)
        left = column(*settings.values(), again, self._verdict, width=18)
        times = row(column(self._stages), column(self._loop), grow=0)
        right = column(self._stepper, self._gallery, self._file, times, *self._notes())
        super().__init__(row(left, right), {**settings, "batch": self._stepper})

    @property
    def timings(self) -> Timings:
        """Milliseconds for a batch: `.stages` on one thread, and `.loader` with the threads."""
        return self._measured[self._timed_settings()]

    def draw(self) -> None:
        part = self.controls["part"]
        part.value = min(part.value, self.state["parts"] - 1)
        with warnings.catch_warnings(action="ignore"), notes.collected():  # both are on show
            batches = ImageRecordIter(**self._arguments())
            source, count = self._records.source, self.state["parts"]
            by_bytes = "path_imgidx" not in self._arguments()
            parts = [part_of(source, count, i, by_bytes).indices for i in range(count)]
        self.parts = [source.ids[indices] for indices in parts]
        self._draw_batch(batches, parts)
        key = self._timed_settings()
        if key not in self._measured:
            self._measured[key] = measure(batches.batcher, len(source))
        self._draw_times()

    def code(self) -> str:
        arguments = [f"    {name}={value!r}," for name, value in self._arguments(True).items()]
        packing = ["import ndkit.dataset as ds", "", *self._records.code]
        body = "\n".join(
            [
                "import ndkit as mx",
                *(packing if self._records.code else []),
                "",
                "explored = mx.io.ImageRecordIter(",
                *arguments,
                ")",
                "for batch_number, shown in enumerate(explored):",
                f"    if batch_number == {self._stepper.value}:",
                "        print(shown.index, shown.pad)",
                "        break",
            ]
        )
        return self.as_function(body, "None" if self.batch is None else "shown")

    def _arguments(self, shown: bool = False) -> dict[str, Any]:
        state = self.state
        arguments = self._records.arguments(state["indexed"], shown)
        arguments |= {"batch_size": state["batch_size"], "shuffle": state["shuffle"], "seed": 0}
        arguments |= {"preprocess_threads": state["threads"], **MEAN}
        arguments |= level_arguments(state["level"])
        if state["level"] == 3:
            arguments["fill_value"] = GREY
        if state["parts"] > 1:
            arguments |= {"num_parts": state["parts"], "part_index": state["part"]}
        return arguments

    def _notes(self) -> list[Panel]:
        if not (noted := self._records.notes):
            return []
        style = "font-size:0.85em;max-height:2.8em;overflow:auto;overflow-wrap:anywhere"
        return [Panel(f'<div class="nd-soft" style="{style}">{escape(" ".join(noted))}</div>')]

    def _timed_settings(self) -> tuple[int, ...]:
        return tuple(self.state[name] for name in ("batch_size", "level", "threads"))

    def _draw_batch(self, batches: ImageRecordIter, parts: list[Array]) -> None:
        source, jobs = self._records.source, batches.jobs
        number = self._stepper.up_to(max(len(jobs) - 1, 0))
        indices, pad = (jobs[number].indices, jobs[number].pad) if jobs else ([], 0)
        part = self.state["part"]
        self._file.html = charts.file_html(source, parts, part, indices, pad)
        self.batch = batches.batcher.load(jobs[number]) if jobs else None
        pictures = [] if self.batch is None else self.batch.data[0].asnumpy().transpose(0, 2, 3, 1)
        mean = np.array(list(MEAN.values()), np.float32) + 0.5  # the half rounds
        real = len(indices) - pad
        names = [charts.label(source, index) for index in indices[:real]] + ["(pad)"] * pad
        roomy = len(indices) <= 16
        ids = source.ids[indices].tolist()
        labels = [f"{i} {name}" if roomy else i for i, name in zip(ids, names, strict=True)]
        self._gallery.columns = min(max(len(indices), 4), 8) if roomy else 11
        pixels = [(picture + mean).astype(np.uint8) for picture in pictures]
        self._gallery.show(pixels, labels, highlight=range(real, len(indices)))

    def _draw_times(self) -> None:
        stages, loading = self.timings
        step, threads = self.state["step_ms"], self.state["threads"]
        loop = max(loading, step) if threads else loading + step
        slowest = max(stages, key=stages.__getitem__)
        self._stages.html = charts.bars_html("Stages", "ms a batch, on one thread", stages, slowest)
        whole = {"loader": loading, "training step": step, "both": loop}
        bottleneck = "loader" if loading > step else "training step"
        self._loop.html = charts.bars_html("Loop", "ms a batch", whole, bottleneck) + (
            f'<div class="nd-soft" style="font-size:0.85em;margin-top:0.3em">The loader is timed '
            f"with {threads} thread{'s' * (threads != 1)}, on {os.cpu_count()} cores. “Both” is "
            f"not timed: it is {'the longer of the two' if threads else 'their sum'}.</div>"
        )
        rate = numeral(1000 * self.state["batch_size"] / loop, 3)
        self._verdict.html = (
            f"The bottleneck is the <b>{bottleneck}</b>. The loop would get "
            f"<b>{rate}</b> pictures a second, and wait for "
            f"data <b>{percent(1 - step / loop)}</b> of the time."
        )


def _slider(label: str, value: int, least: int, most: int) -> ipywidgets.IntSlider:
    return ipywidgets.IntSlider(value, min=least, max=most, description=label)
