"""`ds.zip`, in a module of its own because its name hides Python's `zip`."""

from collections.abc import Sequence

from ndkit.dataset.pipeline.dataset import Dataset
from ndkit.errors import MXNetError


def zip(datasets: Sequence[Dataset]) -> Dataset:
    """Put datasets' columns side by side, until the shortest ends. Column names must differ."""
    if not (isinstance(datasets, list | tuple) and datasets and isinstance(datasets[0], Dataset)):
        raise MXNetError(f"zip takes a tuple of datasets, as in zip((a, b)), not {datasets!r}.")
    return datasets[0].zip(datasets[1:])
