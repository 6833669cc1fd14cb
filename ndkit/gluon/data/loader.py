"""Batches from a Gluon dataset, made by the pipeline's engine."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ndkit import nd, rng
from ndkit.arguments import one_of, whole, worker_count
from ndkit.dataset.pipeline.batcher import Batcher, Items, as_jobs
from ndkit.dataset.pipeline.epochs import Run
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
        items, stack = Items(dataset, sampler, shuffle), batchify_fn or batchify
        self._sampler, self._batch_sampler = items if sampler is None else sampler, batch_sampler
        self._batcher = Batcher(
            source=items,
            pipeline=items,
            join=lambda _, samples: stack([sample.values[0] for sample in samples]),
            batch_size=batch_size or 1,
            last="roll_over" if last_batch == "rollover" else last_batch or "keep",
            workers=worker_count("num_workers", num_workers),
            ahead=None if prefetch is None else whole("prefetch", prefetch),
        )

    def __len__(self) -> int:
        if self._batch_sampler is not None:
            return len(self._batch_sampler)
        batcher = self._batcher
        full, rest = divmod(len(batcher.carried) + len(self._sampler), batcher.batch_size)
        return full + (rest > 0 and batcher.last == "keep")

    def __iter__(self) -> Iterator[Any]:
        run = Run(int(rng.current().integers(2**63)), epoch=0)
        if self._batch_sampler is None:
            return self._batcher.load_all(self._batcher.plan(run))
        return self._batcher.load_all(as_jobs(run, self._batch_sampler))
