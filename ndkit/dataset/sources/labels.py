"""Labels, and the class names that they stand for."""

import os
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from ndkit.arguments import Array
from ndkit.errors import MXNetError

ClassIndexing = Mapping[str, int] | Sequence[str]
MAX_CLASSES = 1_000_000


def class_name(folder_name: str) -> str:
    """macOS may store "é" as "e" and an accent. Both spellings must be one class."""
    return unicodedata.normalize("NFC", printable(folder_name))


def printable(name: str) -> str:
    """A file's name, with any bytes that are not UTF-8 written out, as in \\xe9."""
    return os.fsencode(name).decode(errors="backslashreplace")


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


def tidy(labels: ArrayLike) -> Array:
    """One whole number for each picture becomes int32 (N,). Anything else becomes float32."""
    array = np.asarray(labels)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    whole = array.ndim == 1 and (abs(array) < 2.0**31).all() and (array == array // 1).all()
    return array.astype(np.int32 if whole else np.float32)


def are_classes(labels: Array) -> bool:
    """Whether each label can be a position in a list of class names."""
    whole = labels.ndim == 1 and labels.dtype.kind in "iu"
    return whole and bool(((labels >= 0) & (labels < MAX_CLASSES)).all())


def names_from_paths(paths: Iterable[str], labels: Array) -> list[str] | None:
    """The folders' names, if each folder has one label and each label one folder."""
    if not are_classes(labels):
        return None
    folders = (path.rpartition("/")[0].rpartition("/")[2] for path in paths)
    pairs = set(zip(map(class_name, folders), labels.tolist(), strict=True))
    by_name = dict(pairs)
    one_to_one = len(pairs) == len(by_name) == len(set(by_name.values()))
    return names_in_order(by_name) if one_to_one and "" not in by_name else None
