"""Labels, and the class names that they stand for."""

import os
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from ndkit.arguments import Array
from ndkit.errors import MXNetError
from ndkit.formats.float32 import changed_by_float32

ClassIndexing = Mapping[str, int] | Sequence[str]
MAX_CLASSES = 1_000_000
_MOST_UNUSED = 25_000  # labels that stand for no folder; ImageNet has 21,841 classes


def class_name(folder_name: str) -> str:
    """macOS may store "é" as "e" and an accent. Both spellings must be one class."""
    return unicodedata.normalize("NFC", printable(folder_name))


def printable(name: str) -> str:
    """A file's name, with any bytes that are not UTF-8 written out, as in \\xe9."""
    return os.fsencode(name).decode(errors="backslashreplace")


def in_order(names: Iterable[str]) -> list[str]:
    """Names sorted as text, except that the numbers in them count by their value.

    >>> in_order(["10", "2", "ant 10", "ant 9", "Zebra"])
    ['2', '10', 'Zebra', 'ant 9', 'ant 10']
    """

    def padded(name: str) -> str:
        return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(40), name)

    return sorted(names, key=lambda name: (padded(name), name))


def indexing(classes: ClassIndexing) -> dict[str, int]:
    """{name: label}, checked, from such a dict or from a list of names in order."""
    if isinstance(classes, Mapping):
        pairs = list(classes.items())
    elif isinstance(classes, list | tuple):
        pairs = [(name, label) for label, name in enumerate(classes)]
    else:
        pairs = []
    valid = all(
        isinstance(name, str) and isinstance(label, Integral) and 0 <= label < MAX_CLASSES
        for name, label in pairs
    )
    if not pairs or not valid or len(dict(pairs)) < len(pairs):
        raise MXNetError(
            "class_indexing must be a list of different folder names, or a dict from name to a "
            f"label from 0 to {MAX_CLASSES - 1:,}, not {classes!r}."
        )
    return {class_name(name): int(label) for name, label in pairs}


def names_in_order(labels: Mapping[str, int]) -> list[str]:
    """The name for each label. An unused label is named by its number, a shared one as "a/b"."""
    names: dict[int, list[str]] = {}
    for name, label in labels.items():
        names.setdefault(label, []).append(name)
    return ["/".join(names.get(label, [str(label)])) for label in range(max(names) + 1)]


def named(classes: Sequence[str]) -> list[int]:
    """The labels that deserve a row in a table even if no picture has them: not a long gap's."""
    few = len(classes) <= 1000
    return [label for label, name in enumerate(classes) if few or name != str(label)]


def tidy(labels: ArrayLike) -> Array:
    """One whole number for each picture becomes int32 (N,). Anything else becomes float32.

    Labels that those would change get 64 bits.

    >>> [tidy(labels).dtype.name for labels in ([1.0], [0.5], [2**31], [[2**24 + 1, 0.5]])]
    ['int32', 'float32', 'int64', 'float64']
    """
    array = np.asarray(labels)
    if array.dtype.kind not in "biuf":
        raise MXNetError(f"Labels must be numbers of up to 64 bits, not {array.ravel()[:3]}.")
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim == 1 and (array.dtype.kind != "f" or (array == np.floor(array)).all()):
        low, high = array.min(initial=0).item(), array.max(initial=0).item()
        for dtype in (np.int32, np.int64):
            if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max:
                return array.astype(dtype)
    return array if changed_by_float32(array).any() else array.astype(np.float32)


def are_classes(labels: Array) -> bool:
    """Whether each label can be a position in a list of class names."""
    whole = labels.ndim == 1 and labels.dtype.kind in "iu"
    return whole and bool(((labels >= 0) & (labels < MAX_CLASSES)).all())


def names_from_paths(paths: Iterable[str], labels: Array) -> list[str] | None:
    """The folders' names, if each folder has one label and each label one folder."""
    if not are_classes(labels) or labels.max() > len(labels) + _MOST_UNUSED:
        return None
    folders = (path.rpartition("/")[0].rpartition("/")[2] for path in paths)
    pairs = set(zip(map(class_name, folders), labels.tolist(), strict=True))
    by_name = dict(pairs)
    one_to_one = len(pairs) == len(by_name) == len(set(by_name.values()))
    return names_in_order(by_name) if one_to_one and "" not in by_name else None
