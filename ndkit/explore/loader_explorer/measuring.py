"""Timing the real loader: each stage by itself, and all of it with its threads."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

import numpy as np

from ndkit import rng
from ndkit.dataset.pipeline.epochs import Run
from ndkit.dataset.pipeline.workers import ordered_map
from ndkit.formats import picture
from ndkit.io.epochs import Job
from ndkit.io.pictures import Loader
from ndkit.transforms import Compose

STAGE_PICTURES = 9
BATCH_PICTURES = 96

_NAMES = {
    "Resize": "resize",
    "WarpAndCrop": "warp, crop",
    "CenterCrop": "crop",
    "RandomCrop": "crop",
    "RandomHLS": "colour",
    "RandomHorizontalFlip": "mirror",
}


class Timings(NamedTuple):
    """Milliseconds for one batch: in each stage on one thread, and from the loader as a whole."""

    stages: dict[str, float]
    loader: float


def measure(loader: Loader, transform: Compose, threads: int) -> Timings:
    batch_size = loader.data.shape[0]
    seconds = defaultdict(list)
    with rng.keyed(0):  # so that timing leaves the user's random numbers alone
        for index in _spread(loader, STAGE_PICTURES):
            start = time.perf_counter()
            for stage in _stages(loader, transform, index):
                seconds[stage].append(time.perf_counter() - start)
                start = time.perf_counter()
    stages = {stage: 1000 * batch_size * median(times) for stage, times in seconds.items()}

    # Equally many batches for each thread, as in the middle of a long epoch.
    lanes = max(threads, 1)
    count = lanes * math.ceil(BATCH_PICTURES / batch_size / lanes)
    job = Job(np.array(_spread(loader, batch_size)), 0, Run(0, 0), 0)
    start = time.perf_counter()
    for _ in ordered_map(loader.load, [job] * count, threads):
        pass
    return Timings(stages, 1000 * (time.perf_counter() - start) / count)


def _spread(loader: Loader, count: int) -> list[int]:
    return np.linspace(0, len(loader.source) - 1, count, dtype=int).tolist()


def _stages(loader: Loader, transform: Compose, index: int) -> Iterator[str]:
    """Load one picture, yielding the name of each stage as it ends."""
    encoded, _ = loader.source.encoded(index)
    yield "read"
    image = picture.decode(encoded, name=loader.source.name(index))
    yield "decode"
    for step in transform.transforms:
        image = step(image)
        yield _NAMES[type(step).__name__]
    loader.store(image, np.empty(loader.data.shape[1:], loader.data.dtype))
    yield "normalise"
