"""Finding the copies of a picture, so that `split` can keep them on one side."""

import hashlib
from collections.abc import Callable

import numpy as np

from ndkit.arguments import Array


def digest(image: Array) -> bytes:
    """Equal for pictures with the same shape and pixels, and for no others."""
    hashed = hashlib.sha256(str(image.shape).encode())
    hashed.update(np.ascontiguousarray(image).data)
    return hashed.digest()


def find(indices: Array, clues: Array, *digests: Callable[[int], object]) -> Array | None:
    """For each of `indices`, a number that only its copies share; None if there are no copies.

    Copies have equal `clues`, which are quick to get. Samples that share a clue are copies if one
    of the `digests` is equal for them. Each is slower than the last, and is tried only on samples
    that still seem to differ.

    >>> find(np.arange(4), np.array([7, 7, 7, 8]), lambda index: "abaa"[index]).tolist()
    [0, 1, 0, 3]
    """
    groups, order = np.arange(len(indices)), np.argsort(clues, kind="stable")
    _, starts, sizes = np.unique(clues[order], return_index=True, return_counts=True)
    for start, size in zip(starts[sizes > 1], sizes[sizes > 1], strict=True):
        alike = order[start : start + size]
        for digest_of in digests:
            if len(unlike := np.unique(groups[alike]).tolist()) > 1:
                first: dict[object, int] = {}
                same = {at: first.setdefault(digest_of(int(indices[at])), at) for at in unlike}
                groups[alike] = [same[at] for at in groups[alike].tolist()]
    return groups if (groups != np.arange(len(groups))).any() else None
