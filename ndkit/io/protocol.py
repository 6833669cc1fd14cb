"""What every iterator is, and what it hands out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from ndkit.arguments import whole
from ndkit.errors import MXNetError

MAX_BATCH_BYTES = 2**32
BATCH_DTYPES = ("float16", "float32", "float64", "uint8")


class _NameAndShape(NamedTuple):
    name: str
    shape: tuple[int, ...]


class DataDesc(_NameAndShape):
    """The name, shape, dtype and layout of one array of a batch. It unpacks as (name, shape)."""

    dtype: Any
    layout: str

    def __new__(
        cls, name: str, shape: tuple[int, ...], dtype: Any = np.float32, layout: str = "NCHW"
    ) -> Self:
        description = super().__new__(cls, name, shape)
        description.dtype, description.layout = dtype, layout
        return description

    def __repr__(self) -> str:
        return f"DataDesc[{self.name},{self.shape},{self.dtype},{self.layout}]"


def describe_data(name: str, batch_size: int, data_shape: Sequence[int], dtype: Any) -> DataDesc:
    if np.shape(data_shape) != (3,) or data_shape[0] not in (1, 3, 4):
        raise MXNetError(
            f"data_shape must be (channels, height, width) with 1, 3 or 4 channels, such as "
            f"(3, 224, 224), not {data_shape!r}."
        )
    sides = (whole("Each number in data_shape", side, 1) for side in data_shape)
    shape = (whole("batch_size", batch_size, 1), *sides)
    check_batch_bytes(shape, dtype)
    return DataDesc(name, shape, np.dtype(dtype).type)


def describe_label(name: str, batch_size: int, label_width: int, dtype: Any) -> DataDesc:
    rows, width = whole("batch_size", batch_size, 1), whole("label_width", label_width, 1, 2**20)
    return DataDesc(name, (rows,) if width == 1 else (rows, width), np.dtype(dtype).type)


def check_batch_bytes(shape: tuple[int, ...], dtype: Any) -> None:
    if math.prod(shape) * np.dtype(dtype).itemsize > MAX_BATCH_BYTES:
        raise MXNetError(f"A batch of shape {shape} is past the limit of 4 GiB. Make it smaller.")


@dataclass(eq=False, repr=False)
class DataBatch:
    """One batch. `data` and `label` are lists of NDArrays, usually with one in each.

    The last `pad` samples only fill the batch up: leave them out when you measure accuracy.
    `index` holds the samples' ids, if they have any.
    """

    data: Any
    label: Any = None
    pad: int | None = None
    index: Any = None
    bucket_key: Any = None
    provide_data: Sequence[DataDesc] | None = None
    provide_label: Sequence[DataDesc] | None = None

    def __post_init__(self) -> None:
        if not all(isinstance(part, list | tuple | None) for part in (self.data, self.label)):
            raise MXNetError("A DataBatch holds lists of arrays: DataBatch([data], [label]).")

    def __repr__(self) -> str:
        data = [array.shape for array in self.data or []]
        label = [array.shape for array in self.label] if self.label else None
        return f"DataBatch: data shapes: {data} label shapes: {label}"


class DataIter:
    """The base of all iterators. A loop over one gives an epoch; `reset()` starts the next.

    A subclass writes `next`, or else `iter_next` and the `get` methods.
    """

    def __init__(self, batch_size: int = 0) -> None:
        self.batch_size = batch_size

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> DataBatch:
        return self.next()

    def next(self) -> DataBatch:
        """The next batch. Raises StopIteration at the end of the epoch."""
        if not self.iter_next():
            raise StopIteration
        return DataBatch(self.getdata(), self.getlabel(), self.getpad(), self.getindex())

    def reset(self) -> None:
        """Start the next epoch."""

    def iter_next(self) -> bool:
        """Move to the next batch, and say whether there was one."""
        return False

    def getdata(self) -> Any:
        """The current batch's data."""

    def getlabel(self) -> Any:
        """The current batch's labels."""

    def getpad(self) -> Any:
        """How many samples at the end of the current batch only fill it up."""

    def getindex(self) -> Any:
        """The current batch's ids."""
