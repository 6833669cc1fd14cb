"""ImageRecordIter: from a .rec file to batches that are ready for a network."""

from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np

from ndkit.arguments import (
    MAX_WORKERS,
    Array,
    argument_names,
    as_dtype,
    number,
    refuse_text,
    refuse_unknown,
    whole,
    worker_count,
)
from ndkit.context import Context, cpu
from ndkit.dataset.sources.loading import AnyPath
from ndkit.dataset.sources.records import RecordDataset
from ndkit.errors import MXNetError
from ndkit.io.picture_iter import Joiner, MXDataIter, labels_of, part_of
from ndkit.io.protocol import BATCH_DTYPES, describe_data, describe_label
from ndkit.io.record_steps import record_transform
from ndkit.transforms import Transform
from ndkit.transforms.ranges import are_for_unit_range

# MXNet's arguments that tune its own reader, and those for features that ndkit lacks.
_IGNORED = ["verbose", "device_id", "shuffle_chunk_size", "shuffle_chunk_seed"]
_UNSUPPORTED = {
    "mean_img": "mean_r, mean_g and mean_b",
    "min_crop_size": "random_resized_crop",
    "max_crop_size": "random_resized_crop",
    "min_img_size": "resize",
    "max_img_size": "resize",
    "max_random_contrast": "contrast",
    "max_random_illumination": "brightness",
    "aug_seq": "image.ImageIter with aug_list",
    "last_batch_handle": "image.ImageIter",
}


class ImageRecordIter(MXDataIter):
    """Batches of shape (batch_size, C, H, W) from a .rec file, decoded and augmented by threads.

    Each picture is decoded to RGB, resized, warped, padded, cropped to `data_shape`, shifted in
    colour and mirrored, as far as the arguments ask; `transform` shows those steps. Its 0-255
    values then become (value - mean) * scale / std, as float32 unless `dtype` says otherwise.

    The short last batch is filled up and `batch.pad` counts the extras. Every epoch is whole, so
    `round_batch` has no effect.

    The augmentation arguments are MXNet's:
    resize, inter_method; max_rotate_angle, rotate, max_shear_ratio, min_random_scale,
    max_random_scale, min_aspect_ratio, max_aspect_ratio; pad, fill_value; rand_crop,
    random_resized_crop, min_random_area, max_random_area; brightness, contrast, saturation,
    random_h, random_s, random_l, pca_noise; mirror, rand_mirror.
    """

    def __init__(
        self,
        path_imgrec: AnyPath | None = None,
        data_shape: Sequence[int] | None = None,
        batch_size: int | None = None,
        *,
        path_imgidx: AnyPath | None = None,
        path_imglist: AnyPath | None = None,
        label_width: int = 1,
        mean_r: float = 0,
        mean_g: float = 0,
        mean_b: float = 0,
        mean_a: float = 0,
        std_r: float = 1,
        std_g: float = 1,
        std_b: float = 1,
        std_a: float = 1,
        scale: float = 1,
        shuffle: bool = False,
        round_batch: bool = True,
        num_parts: int = 1,
        part_index: int = 0,
        seed: int | None = None,
        seed_aug: int | None = None,
        preprocess_threads: int = 4,
        prefetch_buffer: int = 4,
        ctx: Context | str | None = None,
        dtype: Any = None,
        data_name: str = "data",
        label_name: str = "softmax_label",
        **augmentation: Any,
    ) -> None:
        _check_arguments({"shuffle": shuffle, "round_batch": round_batch, **augmentation})
        if path_imgrec is None or data_shape is None or batch_size is None:
            raise MXNetError("ImageRecordIter needs path_imgrec, data_shape and batch_size.")
        dtype = as_dtype(dtype, BATCH_DTYPES).name
        data = describe_data(data_name, batch_size, data_shape, dtype)
        wanted = {name: value for name, value in augmentation.items() if name not in _IGNORED}
        self.transform = record_transform((data.shape[2], data.shape[3]), **wanted)
        mean, std = (mean_r, mean_g, mean_b, mean_a), (std_r, std_g, std_b, std_a)
        label = describe_label(label_name, batch_size, label_width, "float32")
        source = RecordDataset(
            path_imgrec, path_imgidx or None, True, shuffle=shuffle, channels=data.shape[1]
        )
        part = part_of(source, num_parts, part_index, by_bytes=not path_imgidx)
        labels, store = (
            labels_of(part, label_width, path_imglist),
            _normaliser(mean, std, scale, dtype),
        )
        threads = worker_count("preprocess_threads", preprocess_threads)
        super().__init__(
            part,
            list(map(_bare, self.transform.transforms)),
            Joiner(data, label, store, labels, source.ids, _context(ctx)),
            "pad",
            seed,
            seed_aug,
            workers=threads,
            ahead=max(threads, whole("prefetch_buffer", prefetch_buffer, 1, MAX_WORKERS)),
        )


def _bare(transform: Transform) -> Callable[[Array], Array]:
    """The transform with no checks or copies, for pictures that go straight into a batch."""

    def step(image: Array) -> Array:
        return np.atleast_3d(transform.apply(image, **transform.draw(image)))

    step.__name__ = type(transform).__name__
    return step


def _check_arguments(given: dict[str, Any]) -> None:
    for name in _UNSUPPORTED.keys() & given:
        raise MXNetError(f"ndkit's ImageRecordIter has no {name}. Use {_UNSUPPORTED[name]}.")
    known = argument_names(ImageRecordIter, record_transform) + _IGNORED
    refuse_unknown("ImageRecordIter", given, [name for name in known if name != "size"])
    refuse_text(given)


def _context(ctx: Context | str | None) -> Context:
    """Where batches go. MXNet's "cpu" and "gpu" are only hints: both leave them on the CPU."""
    if isinstance(ctx, Context):
        return ctx
    if ctx not in (None, "cpu", "gpu"):
        raise MXNetError(f"ctx must be a context such as mx.cpu() or mx.gpu(0), not {ctx!r}.")
    return cpu()


def _normaliser(
    mean: Sequence[float], std: Sequence[float], scale: float, dtype: str
) -> Callable[[Array, Array], None]:
    """A function that normalises a uint8 (H, W, C) picture into a (C, H, W) place in a batch.

    A byte has only 256 values, so the arithmetic and the change of dtype are done once for each,
    and every pixel is then looked up. That takes one pass and no temporary float arrays.
    """
    values = np.arange(256)
    tables = np.empty((4, 256))
    for channel, name in enumerate("rgba"):
        centred = values - number(f"mean_{name}", mean[channel])
        tables[channel] = (
            centred * number("scale", scale) / number(f"std_{name}", std[channel], 1e-9)
        )
    if dtype == "uint8" and (tables != values).any():
        raise MXNetError("uint8 cannot hold normalised values. Leave out mean, std and scale.")
    if are_for_unit_range(mean, std) and (max(mean) > 0 or scale == 1):
        raise MXNetError(
            "mean and std look meant for pixels in 0-1, but ImageRecordIter's are 0-255. "
            "Multiply both by 255, and leave scale at 1."
        )
    bits = "int16" if dtype == "float16" else dtype  # OpenCV 4 looks up no float16
    tables = tables.astype(dtype).view(bits)

    def store(image: Array, place: Array) -> None:
        for plane, table, out in zip(cv2.split(image), tables, place.view(bits), strict=False):
            cv2.LUT(plane, table, dst=out)

    return store
