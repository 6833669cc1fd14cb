"""Finding the images, labels and class names among the contents of other people's files."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ndkit.arguments import Array
from ndkit.dataset.sources.labels import in_order
from ndkit.dataset.sources.notes import some
from ndkit.errors import FormatError
from ndkit.formats import version
from ndkit.formats.binary import MAX_BYTES_IN_MEMORY

_IMAGES = {"images", "image", "imgs", "data", "x", "features", "arr_0"}
_LABELS = {"labels", "label", "y", "targets", "target", "arr_1"}
_CLASSES = ("classes", "class_names", "label_names", "list_classes")
_PARTS = {2: ("train", "test"), 3: ("train", "val", "test")}


class Stored(NamedTuple):
    """One part of a dataset, as it was found in a file."""

    images: Any
    labels: Any
    classes: list[str] | None = None


def find_parts(contents: Any, origin: object) -> dict[str, Stored]:
    """The parts, such as "train" and "test", in what a file held. A lone part is called ""."""
    if isinstance(contents, list) and len(contents) in _PARTS and all(map(is_pair, contents)):
        contents = dict(zip(_PARTS[len(contents)], contents, strict=True))
    if is_pair(contents):
        return {"": Stored(*contents)}
    found = f"a {type(contents).__name__}"
    if isinstance(contents, Mapping):
        version.check(contents, origin)
        named = {_text(key).lower(): value for key, value in contents.items()}
        listed = next((named[key] for key in _CLASSES if key in named), None)
        classes = None if listed is None else _names(listed, origin)
        if parts := _by_key(named, classes) or _nested(named, classes):
            return parts
        found = f"the keys {some(list(named))}"
    raise FormatError(
        f"{origin} holds {found}. A dataset is a pair (images, labels), pairs for training and "
        "testing, or a dict with keys such as 'images' and 'labels' or 'x_train' and 'y_train'."
    )


def is_pair(value: Any) -> bool:
    """Whether `value` is [images, labels]."""
    if not isinstance(value, list) or len(value) != 2:
        return False
    images, labels = value
    pictures = images if isinstance(images, list) else [images]
    holds_pictures = all(getattr(item, "ndim", 0) >= 2 for item in pictures)
    return holds_pictures and isinstance(labels, list | np.ndarray)


def text_labels(of_each_part: list[Any], origin: object) -> list[str] | None:
    """If the labels are text, the classes of all the parts. One part may lack some."""
    is_numeric = (getattr(labels, "dtype", np.dtype("O")).kind in "biuf" for labels in of_each_part)
    if all(is_numeric):
        return None
    arrays = [flat_array(labels, "labels", origin) for labels in of_each_part]
    texts = {text for array in arrays if array.dtype.kind == "U" for text in array.ravel().tolist()}
    return in_order(texts) or None


def _by_key(named: dict[str, Any], classes: list[str] | None) -> dict[str, Stored]:
    """In a key such as "x_train", one word says what the array is, and the rest name the part."""
    images: dict[str, Any] = {}
    labels: dict[str, Any] = {}
    for key, value in named.items():
        words = [word for word in re.split(r"[-_ ](?!\d)", key) if word != "set"]
        kinds = [word for word in words if word in _IMAGES | _LABELS]
        if kinds and key not in _CLASSES:
            part = "_".join(word for word in words if word not in kinds)
            (labels if kinds[-1] in _LABELS else images).setdefault(part, value)
    return {part: Stored(images[part], labels[part], classes) for part in images if part in labels}


def _nested(named: dict[str, Any], classes: list[str] | None) -> dict[str, Stored]:
    """A dict of parts, each of which is a pair or a dict."""
    parts = {}
    for key, value in named.items():
        if is_pair(value):
            parts[key] = Stored(value[0], value[1], classes)
        elif isinstance(value, Mapping):
            inner = _by_key({_text(k).lower(): item for k, item in value.items()}, classes)
            if "" in inner:
                parts[key] = inner[""]
    return parts


def _text(value: object) -> str:
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def _names(value: Any, origin: object) -> list[str]:
    return [_text(name) for name in flat_array(value, "class names", origin).ravel()]


def flat_array(value: Any, what: str, origin: object) -> Array:
    """Labels or names in memory, as numbers or as text."""
    wrong = FormatError(f"The {what} in {origin} are not an array of numbers or a list of text.")
    if isinstance(value, list):
        if not all(isinstance(item, int | float | str | bytes) for item in value):
            raise wrong
        value = [_text(item) if isinstance(item, bytes) else item for item in value]
    elif getattr(value, "ndim", 0) not in (1, 2) or value.nbytes > MAX_BYTES_IN_MEMORY // 8:
        raise wrong
    try:
        array = np.asarray(value)
    except OSError as error:
        raise FormatError(f"The {what} in {origin} are damaged ({error}).") from error
    if isinstance(value, list) and array.dtype.kind in "fO":
        pairs = zip(value, array.tolist(), strict=True)
        if array.dtype.kind == "O" or any(a != b for a, b in pairs if isinstance(a, int)):
            raise FormatError(f"The {what} in {origin} hold a number that 64 bits would change.")
    if array.dtype.kind in "OS":  # HDF5 and Python 2 give text as bytes
        return np.array([_text(item) for item in array.ravel()])
    if array.dtype.kind not in "biufU":
        raise wrong
    return array
