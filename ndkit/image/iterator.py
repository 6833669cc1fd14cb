"""ImageIter: batches from a .rec, or from a list and a folder, through your own augmenters."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ndkit.arguments import Array, argument_names, as_dtype, refuse_text, refuse_unknown
from ndkit.context import cpu
from ndkit.dataset.sources.folder import ImageListDataset
from ndkit.dataset.sources.loading import AnyPath
from ndkit.dataset.sources.records import RecordDataset
from ndkit.errors import MXNetError
from ndkit.formats.lst import Entry
from ndkit.image.augmenters import Aug, CreateAugmenter
from ndkit.io.epoch_iter import last_batch_rule
from ndkit.io.picture_iter import Joiner, MXDataIter, Pictures, labels_of, part_of
from ndkit.io.protocol import describe_data, describe_label
from ndkit.ndarray import NDArray
from ndkit.tape import to_numpy


class ImageIter(MXDataIter):
    """Float32 batches of shape (batch_size, C, H, W), from a .rec or from a list and a folder.

    Give `path_imgrec`, or `path_root` with `path_imglist` (a .lst file) or `imglist` (a list of
    [label, path]). Each picture goes through `aug_list` as a uint8 (H, W, C) NDArray, on the
    calling thread. Without that list, the remaining arguments go to `CreateAugmenter`. `dtype` is
    that of the labels. `last_batch_handle` is "pad", "discard" or "roll_over".
    """

    def __init__(
        self,
        batch_size: int,
        data_shape: Sequence[int],
        label_width: int = 1,
        path_imgrec: AnyPath | None = None,
        path_imglist: AnyPath | None = None,
        path_root: AnyPath | None = None,
        path_imgidx: AnyPath | None = None,
        shuffle: bool = False,
        part_index: int = 0,
        num_parts: int = 1,
        aug_list: Sequence[Aug] | Aug | None = None,
        imglist: Sequence[Sequence[Any]] | None = None,
        data_name: str = "data",
        label_name: str = "softmax_label",
        dtype: Any = "float32",
        last_batch_handle: str = "pad",
        **augmentation: Any,
    ) -> None:
        refuse_unknown("ImageIter", augmentation, argument_names(ImageIter, CreateAugmenter))
        refuse_text({"shuffle": shuffle, **augmentation})
        aug_list = [aug_list] if callable(aug_list) else aug_list
        if aug_list is not None and augmentation:
            raise MXNetError(
                f"aug_list takes the place of {list(augmentation)}. Add augmenters for those to "
                "the list, for example from CreateAugmenter, or leave them out."
            )
        data = describe_data(data_name, batch_size, data_shape, "float32")
        dtype = as_dtype(dtype, ("float32", "float64", "int32", "int64"))
        label = describe_label(label_name, batch_size, label_width, dtype)
        reading: dict[str, Any] = {"decode": True, "channels": data.shape[1], "shuffle": shuffle}
        source: Pictures
        if path_imgrec:
            source = RecordDataset(path_imgrec, path_imgidx or None, **reading)
        elif path_imglist or imglist:
            listed = path_imglist or _entries(imglist or [])
            source = ImageListDataset(listed, path_root, **reading)
        else:
            raise MXNetError("ImageIter needs path_imgrec, path_imglist or imglist.")
        self.auglist = CreateAugmenter(data_shape, **augmentation) if aug_list is None else aug_list
        self.data_shape, self.label_width = data.shape[1:], label_width
        part = part_of(source, num_parts, part_index)
        labels = labels_of(part, label_width, path_imglist if path_imgrec else None)
        join = Joiner(data, label, _store, labels, source.ids)
        super().__init__(part, [self._augment], join, last_batch_rule(last_batch_handle))
        self.num_image = len(part)

    def _augment(self, pixels: Array) -> Array:
        augmented = NDArray(pixels, cpu())
        for augmenter in self.auglist:
            augmented = augmenter(augmented)
        image, (channels, height, width) = to_numpy(augmented), self.data_shape
        if image.shape != (height, width, channels):
            advice = f"Add CenterCropAug(({width}, {height})) to aug_list."
            if image.shape[2:] != (channels,):
                advice = "Leave the channels last and their number as it is: ImageIter moves them."
            raise MXNetError(
                f"the augmenters gave shape {image.shape}, but data_shape {self.data_shape} needs "
                f"{(height, width, channels)}. {advice}"
            )
        return image


def _entries(imglist: Sequence[Sequence[Any]]) -> list[Entry]:
    entries = []
    for number, row in enumerate(imglist, start=1):
        try:
            *labels, path = row
            entries.append(Entry(number, tuple(np.hstack(labels).astype(float)), str(path)))
        except (TypeError, ValueError):
            raise MXNetError(f"Each row of imglist must be [label, path], not {row!r}.") from None
        if len(entries[-1].labels) != len(entries[0].labels):
            raise MXNetError(f"Each row of imglist needs as many labels as the first, not {row!r}.")
    return entries


def _store(image: Array, place: Array) -> None:
    place[...] = image.transpose(2, 0, 1)
