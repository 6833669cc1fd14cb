"""Timing the real loader: each stage by itself, and all of it with its threads."""

import math
import time
from collections import defaultdict
from statistics import median
from typing import NamedTuple

import numpy as np

import ndkit.dataset as ds
from ndkit.dataset.pipeline.batcher import Batcher, Job
from ndkit.dataset.pipeline.epochs import Run

STAGE_PICTURES = 9
BATCH_PICTURES = 96
_NAMES = {
    "Resize": "resize",
    "WarpAndCrop": "warp, crop",
    "CenterCrop": "crop",
    "RandomCrop": "crop",
    "RandomHLS": "colour",
    "RandomHorizontalFlip": "mirror",
    "batch": "normalise",  # ImageRecordIter does this as it copies each picture into the batch
}


class Timings(NamedTuple):
    """Milliseconds for one batch: in each stage on one thread, and from the loader as a whole."""

    stages: dict[str, float]
    loader: float


def measure(batcher: Batcher, records: int) -> Timings:
    """Load a batch of pictures from all over a file of this many `records`, several times."""
    size = batcher.batch_size
    job = Job(Run(0, 0), np.linspace(0, records - 1, size, dtype=int).tolist(), first=0)
    with ds.watch() as steps:
        for _ in range(math.ceil(STAGE_PICTURES / size)):
            batcher.load(job)
    seconds = defaultdict(list)
    for step in steps:
        seconds[_NAMES.get(step.name, step.name)].append(step.seconds)
    stages = {name: 1000 * size * median(times) for name, times in seconds.items()}

    # Equally many batches for each thread, as in the middle of a long epoch.
    lanes = max(batcher.workers, 1)
    count = lanes * math.ceil(BATCH_PICTURES / size / lanes)
    start = time.perf_counter()
    for _ in batcher.load_all([job] * count):
        pass
    return Timings(stages, 1000 * (time.perf_counter() - start) / count)
