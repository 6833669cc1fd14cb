"""The studio's pictures, and the code that fetches the same ones."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import ndkit.dataset as ds
from ndkit.dataset.sources.loading import is_dataset
from ndkit.explore.parts import load_picture
from ndkit.explore.parts.examples import examples
from ndkit.transforms import Inter, Resize
from ndkit.transforms.base import as_picture

COUNT = 16
SHORT_EDGE = 128
STUDIO = "where studio = explore.AugmentationStudio(...)"

_SHRINK = Resize(SHORT_EDGE, Inter.AREA)
_FROM_MEMORY = f"pictures = studio.pictures  # {STUDIO}"


class Pictures(NamedTuple):
    """Up to `COUNT` small pictures, their labels, and Python that sets `pictures` to them."""

    arrays: list[Any]
    labels: list[str]
    code: str

    @property
    def side(self) -> int:
        """A typical short edge."""
        return int(np.median([min(array.shape[:2]) for array in self.arrays]))


def gather(data: object) -> Pictures:
    """From a picture's path or array, a dataset or its path, or None for a sample photo."""
    path = Path(data).expanduser() if isinstance(data, str | os.PathLike) else None
    if path and is_dataset(path):
        return _from_dataset(path)
    if isinstance(data, ds.Dataset):
        return _from_dataset(data)
    if path or data is None:
        return from_file(load_picture(path), repr(str(path)) if path else "samples.photo()")
    return Pictures([_small(load_picture(data))], [""], _FROM_MEMORY)


def from_file(picture: Any, path_code: str) -> Pictures:
    """From one decoded picture, and Python for its file's path."""
    arrays = [_small(picture)]
    code = f"pictures = [image.imread({path_code}).asnumpy()]"
    return Pictures(arrays, [""], code + _shrinking_code(arrays))


def _from_dataset(data: Path | ds.Dataset) -> Pictures:
    found = examples(data, COUNT, _small)
    arrays, code = [example.picture for example in found], _FROM_MEMORY
    if isinstance(data, Path):
        code = (
            f"dataset = ds.load({str(data)!r})\n"
            f"chosen = {[example.position for example in found]}\n"
            f"pictures = [dataset[n][0] for n in chosen]{_shrinking_code(arrays)}"
        )
    return Pictures(arrays, [example.label for example in found], code)


def _small(picture: Any) -> Any:
    as_picture(picture)
    return _SHRINK(picture) if min(picture.shape[:2]) > SHORT_EDGE else picture


def _shrinking_code(arrays: list[Any]) -> str:
    shrunk = [min(array.shape[:2]) == SHORT_EDGE for array in arrays]
    if not any(shrunk):
        return ""
    only_large = "" if all(shrunk) else f" if min(p.shape[:2]) > {SHORT_EDGE} else p"
    return f"\nshrink = {_SHRINK!r}\npictures = [shrink(p){only_large} for p in pictures]"
