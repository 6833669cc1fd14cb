"""The data flags of MXNet's image-classification scripts, and the iterators that they describe."""

import argparse
import ast
from typing import Any

from ndkit.arguments import known_as
from ndkit.errors import MXNetError
from ndkit.io.arrays import SyntheticDataIter
from ndkit.io.protocol import DataIter
from ndkit.io.records import ImageRecordIter
from ndkit.transforms.levels import GREY, level_flags

SYNTHETIC_BATCHES = 50

# Name: (type, default, help).
_DATA_FLAGS = {
    "data_train": (str, None, "the .rec file to train on"),
    "data_val": (str, None, "the .rec file to validate on"),
    "rgb_mean": (str, "123.68,116.779,103.939", "red, green and blue to subtract, on 0-255"),
    "pad_size": (int, 0, "pixels of grey border to add before cropping"),
    "image_shape": (str, None, "channels, height and width, such as 3,224,224"),
    "num_classes": (int, None, "how many classes there are"),
    "num_examples": (int, None, "how many training pictures there are"),
    "data_nthreads": (int, 4, "threads that decode and augment"),
    "benchmark": (int, 0, "1 trains on random numbers, to time the network alone"),
    "dtype": (str, "float32", "float32 or float16"),
}

# Name: (ImageRecordIter's name for it, type, default, help).
_AUGMENTATION_FLAGS = {
    "random_crop": ("rand_crop", int, 1, "1 crops at a random place, 0 in the centre"),
    "random_mirror": ("rand_mirror", int, 1, "1 mirrors half of the pictures"),
    "max_random_h": ("random_h", int, 0, "largest shift of hue, 0-180"),
    "max_random_s": ("random_s", int, 0, "largest shift of saturation, 0-255"),
    "max_random_l": ("random_l", int, 0, "largest shift of lightness, 0-255"),
    "max_random_aspect_ratio": ("max_aspect_ratio", float, 0, "largest stretch, below 1"),
    "max_random_rotate_angle": ("max_rotate_angle", int, 0, "largest turn in degrees, 0-360"),
    "max_random_shear_ratio": ("max_shear_ratio", float, 0, "largest shear, 0-1"),
    "max_random_scale": ("max_random_scale", float, 1, "largest factor to resize by"),
    "min_random_scale": ("min_random_scale", float, 1, "smallest factor to resize by"),
}


def add_data_args(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """Add --data-train, --data-val, --image-shape, --rgb-mean, --benchmark and their like."""
    group = parser.add_argument_group("Data")
    for name, (kind, default, text) in _DATA_FLAGS.items():
        group.add_argument(_flag(name), type=kind, default=default, help=text)
    return group


def add_data_aug_args(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """Add --random-crop, --random-mirror and the --max-random-... flags."""
    group = parser.add_argument_group("Image augmentations")
    for name, (_, kind, default, text) in _AUGMENTATION_FLAGS.items():
        group.add_argument(_flag(name), type=kind, default=default, help=text)
    return group


def set_data_aug_level(aug: argparse._ActionsContainer, level: int) -> None:
    """Make a level the flags' defaults: 1 crops and mirrors, 2 adds colour, 3 adds a warp.

    `aug` is the parser, or the group that `add_data_aug_args` returned.
    """
    aug.set_defaults(**level_flags(level))


def level_arguments(level: int) -> dict[str, Any]:
    """A level as arguments for ImageRecordIter. Level 0 is no augmentation.

    >>> level_arguments(1)
    {'rand_crop': 1, 'rand_mirror': 1}
    """
    return {_AUGMENTATION_FLAGS[name][0]: value for name, value in level_flags(level).items()}


# Each of ImageRecordIter's arguments, and the flag that it comes from.
_FLAGS_BY_ARGUMENT = {
    **{argument: name for name, (argument, *_) in _AUGMENTATION_FLAGS.items()},
    **{"preprocess_threads": "data_nthreads", "pad": "pad_size", "data_shape": "image_shape"},
    **dict.fromkeys(("mean_r", "mean_g", "mean_b"), "rgb_mean"),
}


def get_rec_iter(args: Any, kv: Any = None) -> tuple[DataIter, DataIter | None]:
    """The training iterator, and the validation one or None, from parsed flags and `batch_size`.

    `kv` is any object with `rank` and `num_workers`; each worker gets its own part of the records.
    """
    batch_size = _required(args, "batch_size")
    shape, dtype = _numbers(args, "image_shape"), _value(args, "dtype")
    if _value(args, "benchmark"):
        classes = _required(args, "num_classes")
        return SyntheticDataIter(classes, (batch_size, *shape), SYNTHETIC_BATCHES, dtype), None

    red, green, blue = _numbers(args, "rgb_mean")
    shared = {
        "data_shape": shape,
        "batch_size": batch_size,
        "dtype": dtype,
        "mean_r": red,
        "mean_g": green,
        "mean_b": blue,
        "preprocess_threads": _value(args, "data_nthreads"),
        "num_parts": 1 if kv is None else kv.num_workers,
        "part_index": 0 if kv is None else kv.rank,
    }
    augmentation: dict[str, Any] = {
        argument: getattr(args, name, default)
        for name, (argument, _, default, _) in _AUGMENTATION_FLAGS.items()
    }
    augmentation |= {"pad": _value(args, "pad_size"), "fill_value": GREY}
    path = _required(args, "data_train")
    with known_as({argument: _flag(name) for argument, name in _FLAGS_BY_ARGUMENT.items()}):
        train = ImageRecordIter(path, shuffle=True, **shared, **augmentation)
    if not _value(args, "data_val"):
        return train, None
    return train, ImageRecordIter(args.data_val, **shared)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _value(args: Any, name: str) -> Any:
    return getattr(args, name, _DATA_FLAGS[name][1] if name in _DATA_FLAGS else None)


def _required(args: Any, name: str) -> Any:
    if (value := _value(args, name)) is None:
        raise MXNetError(f"get_rec_iter needs {_flag(name)}. Pass the flag, or set args.{name}.")
    return value


def _numbers(args: Any, name: str) -> tuple[Any, ...]:
    """Three numbers, written as 3,224,224 or (3, 224, 224)."""
    value = _required(args, name)
    try:
        first, second, third = ast.literal_eval(value.strip()) if isinstance(value, str) else value
    except (SyntaxError, TypeError, ValueError):
        raise MXNetError(
            f"{_flag(name)} needs three numbers with commas between them, not {value!r}."
        ) from None
    return first, second, third
