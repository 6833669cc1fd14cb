"""Batches from a Gluon dataset, made on the pipeline's worker threads."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ndkit import nd, rng
from ndkit.arguments import one_of, whole, worker_count
from ndkit.dataset.pipeline.workers import ordered_map
from ndkit.dataset.stages import batch
from ndkit.errors import MXNetError, ShapeError
from ndkit.ndarray import NDArray


def batchify(samples: list[Any]) -> Any:
    """Stack samples along a new first axis, keeping their dtype. Tuples give a list of batches."""
    if isinstance(samples[0], tuple):
        return [batchify(list(column)) for column in zip(*samples, strict=True)]
    shapes = {x.shape if hasattr(x, "shape") else np.shape(x) for x in samples}
    if len(shapes) > 1:
        raise ShapeError(
            f"A batch needs samples of one shape, but got {sorted(shapes)[:3]}. For pictures, "
            "use dataset.transform_first(transforms.Resize((width, height)))."
        )
    if isinstance(samples[0], NDArray):
        return nd.stack(*samples)
    values = np.asarray(samples)
    return nd.array(values, dtype=values.dtype)


class DataLoader:
    """Loops over a dataset in batches, each a list such as [pictures, labels].

    A short last batch is kept, unless `last_batch` is 'discard' or 'rollover' (to the next epoch).
    `sampler` gives the positions to read, or `batch_sampler` a list of them for each batch. Workers
    are threads, and their number never changes the batches. `pin_memory` and `thread_pool` have
    no effect.

    >>> from ndkit.gluon.data import ArrayDataset
    >>> data = ArrayDataset(nd.ones((5, 3)), nd.arange(5))
    >>> [(x.shape, y.shape) for x, y in DataLoader(data, batch_size=3)]
    [((3, 3), (3,)), ((2, 3), (2,))]
    """

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = None,
        shuffle: bool = False,
        sampler: Any = None,
        last_batch: str | None = None,
        batch_sampler: Any = None,
        batchify_fn: Callable[[list[Any]], Any] | None = None,
        num_workers: int = 0,
        pin_memory: bool = False,
        *,
        prefetch: int | None = None,
        thread_pool: bool = False,
    ) -> None:
        if not hasattr(dataset, "__getitem__"):
            raise MXNetError(
                f"DataLoader needs a dataset that can be indexed, not {type(dataset).__name__}. "
                "An ndkit pipeline makes its own batches: data.batch(32)."
            )
        one_of("last_batch", last_batch, (None, "keep", "discard", "rollover"))
        if shuffle and sampler is not None:
            raise MXNetError("A sampler decides the order, so leave out shuffle=True.")
        if batch_sampler is None:
            batch_size = whole("batch_size", batch_size, 1)
        elif batch_size or shuffle or last_batch or sampler is not None:
            raise MXNetError("A batch_sampler decides the batches, so give no other way to.")
        self._dataset, self._batchify = dataset, batchify_fn or batchify
        self._sampler = range(len(dataset)) if sampler is None else sampler
        self._batch_size, self._batch_sampler = batch_size or 1, batch_sampler
        self._shuffle, self._last_batch = shuffle, last_batch or "keep"
        self._workers, self._prefetch = worker_count("num_workers", num_workers), prefetch
        self._left_over: list[int] = []

    def __len__(self) -> int:
        if self._batch_sampler is not None:
            return len(self._batch_sampler)
        full, rest = divmod(len(self._left_over) + len(self._sampler), self._batch_size)
        return full + (rest > 0 and self._last_batch == "keep")

    def __iter__(self) -> Iterator[Any]:
        seed = int(rng.current().integers(2**63))

        def load(task: tuple[int, list[int]]) -> Any:
            number, positions = task
            with rng.keyed(seed, number):  # the same draws, whichever thread gets this batch
                return self._batchify([self._dataset[position] for position in positions])

        groups = self._groups() if self._batch_sampler is None else self._batch_sampler
        return ordered_map(load, enumerate(groups), self._workers, self._prefetch)

    def _groups(self) -> list[list[int]]:
        """The positions in each batch of one epoch."""
        order = list(self._sampler)
        if self._shuffle:
            order = rng.current().permutation(order).tolist()
        order = self._left_over + order
        if self._last_batch == "rollover":
            self._left_over = order[len(order) - len(order) % self._batch_size :]
        return list(batch(order, self._batch_size, self._last_batch != "keep"))
