"""Showing a run as it goes: live curves in a notebook, and plain lines anywhere else."""

import math
import time
from itertools import pairwise

import numpy as np
from IPython import get_ipython
from IPython.display import DisplayHandle
from tqdm import tqdm

from ndkit.training.history import History, Score
from ndkit.viz.curves import curves_svg
from ndkit.viz.embedding import embedded

REDRAW_SECONDS = 0.3
CURVE_POINTS = 60
KEPT = "The network keeps what it has learnt. For the history so far, call training.last_history()."


class Progress:
    """Follows a History as it grows. This base class shows nothing."""

    def __init__(self, history: History, epochs: int, epoch_steps: int | None) -> None:
        self.history, self.epochs, self.epoch_steps = history, epochs, epoch_steps

    def after_step(self) -> None:
        """A batch has been learnt from."""

    def after_epoch(self) -> None:
        """An epoch and its validation are over."""
        self.epoch_steps = round(len(self.history.steps) / self.history.epochs)

    def close(self) -> None:
        """The run is over, for whatever reason."""

    def status(self) -> str:
        history = self.history
        done = f"{history.epochs} of {self.epochs} epochs, {history.seconds:.0f} s"
        if history.interrupted:
            done = f"Interrupted after {done}"
        if history.epochs or not history.steps:
            return f"{done}: {history.latest()}".removesuffix(": ")
        return f"{done}: training {Score.of(history.steps[-20:])}"


class TextProgress(Progress):
    """A line for each epoch and, in a terminal, a bar for the epoch in hand."""

    def __init__(self, history: History, epochs: int, epoch_steps: int | None) -> None:
        super().__init__(history, epochs, epoch_steps)
        self.bar = tqdm(total=epoch_steps, unit=" batches", leave=False, disable=None)

    def after_step(self) -> None:
        self.bar.update()

    def after_epoch(self) -> None:
        super().after_epoch()
        self.bar.reset(self.epoch_steps)
        tqdm.write(self.status())

    def close(self) -> None:
        self.bar.close()
        if self.history.interrupted:
            print(self.status())


class NotebookProgress(Progress):
    """One output, redrawn in place. It is plain HTML, so a saved notebook keeps the last frame."""

    def __init__(self, history: History, epochs: int, epoch_steps: int | None) -> None:
        super().__init__(history, epochs, epoch_steps)
        self.handle = DisplayHandle()
        self.handle.display(self.frame(), raw=True)
        self.drawn = time.monotonic()

    def after_step(self) -> None:
        if time.monotonic() - self.drawn > REDRAW_SECONDS:
            self.redraw()

    def close(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        self.handle.update(self.frame(), raw=True)
        self.drawn = time.monotonic()

    def frame(self) -> dict[str, str]:
        history = self.history
        charts = [self.chart("loss", history.valid_loss)]
        if not history.steps or not math.isnan(history.steps[0].accuracy):
            charts.append(self.chart("accuracy", history.valid_accuracy))
        share = len(history.steps) / (self.epochs * self.epoch_steps) if self.epoch_steps else 0
        html = (
            f'<div><progress value="{share:.3f}" aria-label="training"></progress> {self.status()}'
            f'</div><div style="display:flex;flex-wrap:wrap;gap:8px">{"".join(charts)}</div>'
        )
        html += f"<div>{KEPT}</div>" if history.interrupted else ""
        return {"text/html": html, "text/plain": self.status()}

    def chart(self, name: str, validation: list[float]) -> str:
        """Each training point is the average of a run of steps. Validation has one an epoch."""
        steps = self.history.steps
        epoch_steps = self.epoch_steps or max(len(steps), 1)
        per_epoch = min(epoch_steps, max(CURVE_POINTS // self.epochs, 1))
        x = np.arange(self.epochs * per_epoch + 1) / per_epoch
        ends = [end for end in np.rint(x * epoch_steps).astype(int) if end <= len(steps)]
        points = [getattr(Score.of(steps[a:b]), name) for a, b in pairwise(ends)]
        series = {"training": np.array([math.nan, *points])}
        if validation:
            series["validation"] = np.full(len(validation) * per_epoch + 1, math.nan)
            series["validation"][per_epoch::per_epoch] = validation
        return embedded(curves_svg(series, x=x, xlabel="epoch", ylabel=name, size=(250, 400)))


def progress_for_here() -> type[Progress]:
    """The kind of display that suits where Python is running."""
    return NotebookProgress if hasattr(get_ipython(), "kernel") else TextProgress
