"""MXNet's data iterators. A loop over one gives an epoch of batches; `reset()` starts the next."""

from ndkit.io.arrays import NDArrayIter, SyntheticDataIter
from ndkit.io.picture_iter import MXDataIter
from ndkit.io.protocol import DataBatch, DataDesc, DataIter
from ndkit.io.records import ImageRecordIter
from ndkit.io.script import add_data_args, add_data_aug_args, get_rec_iter, set_data_aug_level

__all__ = [
    "DataBatch",
    "DataDesc",
    "DataIter",
    "ImageRecordIter",
    "MXDataIter",
    "NDArrayIter",
    "SyntheticDataIter",
    "add_data_args",
    "add_data_aug_args",
    "get_rec_iter",
    "set_data_aug_level",
]
